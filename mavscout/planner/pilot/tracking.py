"""Flying: the take-off turn, following a trajectory and its headings, and braking when the way is blocked."""

import math
from collections import deque
from collections.abc import Sequence
from statistics import median
from typing import NamedTuple

import numpy as np

from mavscout.core.bubble import Bubble
from mavscout.core.mesh import Box
from mavscout.core.pose import Pose, wrap
from mavscout.core.robot import RESPONSE_TIME, Command, Robot
from mavscout.mapping.anchored import AnchoredPlaces
from mavscout.mapping.map import Correction, Map
from mavscout.mapping.volumes.grid import Grid
from mavscout.planner import margins
from mavscout.planner.config import PlannerConfig
from mavscout.planner.pilot import caution
from mavscout.planner.pilot.chords import with_clear_chords
from mavscout.planner.pilot.dynamic_obstacles import DynamicObstacles
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.trajectory.optimisation import optimise
from mavscout.planner.trajectory.routes import Routes
from mavscout.planner.trajectory.smoothing import blend
from mavscout.planner.trajectory.space import FlightSpace

Headings = Sequence[tuple[float, float]]
"""(time, yaw): each is turned toward until it is reached and its time has come."""
_POSITION_GAIN = 4.0
"""1/s."""
_ROUNDING = 0.25
"""The trajectory's velocity is averaged over this long, so that the robot begins to turn before a corner (s)."""
_SLACK = 0.02
"""The trajectory waits for a robot that is farther behind than this (m)."""
_ON_HEADING = 0.03
"""rad."""
_LOOK_AHEAD = 2.0
"""How much of the trajectory is checked at each frame, beyond the time to stop (s)."""
_TOLERATED = 0.005
"""The clearance that a path may lose to new voxels before the robot brakes (m)."""
_COMPASS = np.array([(np.cos(yaw), np.sin(yaw), 0) for yaw in np.arange(24) * np.pi / 12])
_UNSURE_FOR = 3.0
"""It stays cautious this long after its pose was last uncertain (s)."""
_RECENT_FRAMES = 5
"""The next frame is expected after the median of this many intervals."""


class PlanStart(NamedTuple):
    """How the robot will be when a plan that is made now takes effect."""

    lead: np.ndarray
    """(n, 3): from there to where it could stop. A new route begins at the end of this."""
    velocity: np.ndarray
    yaw: float


class _Plan(NamedTuple):
    trajectory: Trajectory
    headings: Headings
    clearances: np.ndarray | None = None
    """At the trajectory's points when it was planned. Without them the pilot does not brake for obstacles."""


class Pilot:
    """Tracks trajectories, and keeps the robot in space that is known to be free.

    Call `observe` and `command` at each frame, and `fly` when it is no longer `busy`, or `onward` at any time.
    """

    space: FlightSpace
    T_world_body: Pose
    take_off_time: float

    def __init__(self, map: Map, robot: Robot, config: PlannerConfig, bounds: Box | None) -> None:
        self.map = map
        self.bounds = bounds
        self._acceleration = min(robot.max_acceleration, margins.MOST_ACCELERATION)
        """What commands may ask for, corrections included."""
        robot = margins.trackable(robot)
        self._robots = robot, caution.slowed(robot)
        self._unsure_until = -np.inf
        self._widening = 0.0
        self.time = -np.inf
        """Of the latest frame (s)."""
        self.trail = AnchoredPlaces(map)
        """Where it was at each frame."""
        self.is_braking = False
        self._config = config
        self._is_taking_off = True
        self._obstacles: DynamicObstacles | None = None
        self._intervals = deque([robot.step_time], _RECENT_FRAMES)
        self._pace = 1.0
        """The rate of the trajectory's clock, which a cautious pilot slows until it is looking along the path."""
        self._velocity = np.zeros(3)
        self._yaw_rate = 0.0
        self._start: PlanStart | None = None
        self._next: tuple[float, _Plan] | None = None
        """A plan that the planning delay holds back, and when it takes effect on the trajectory's clock."""

    @property
    def is_cautious(self) -> bool:
        """Whether the map may be wrong about free space: things move, or the pose is uncertain."""
        return bool(self._config.wary) or self.time < self._unsure_until

    @property
    def robot(self) -> Robot:
        """Build trajectories with this one."""
        return self._robots[self.is_cautious]

    @property
    def busy(self) -> bool:
        return self.is_waiting or bool(self._headings) or self._elapsed < self._trajectory.duration

    @property
    def is_waiting(self) -> bool:
        """Whether a plan has been made that the planning delay still holds back."""
        return self._next is not None

    @property
    def path(self) -> np.ndarray:
        """Of the latest plan."""
        return (self._next[1].trajectory if self._next else self._trajectory).points

    @property
    def home(self) -> np.ndarray:
        """Where it took off."""
        return self._home.positions[0]

    @property
    def start(self) -> PlanStart:
        self._start = self._start or PlanStart(*self._lead(), self._yaw_in(self._delay))
        return self._start

    def allow_for(self, uncertainty: float) -> None:
        """Take the standard deviation of the position relative to the map nearby (m)."""
        if uncertainty > margins.WIDENING / 2:
            self._widening = margins.WIDENING
        if uncertainty > margins.WIDENING:
            self._unsure_until = self.time + _UNSURE_FOR

    def observe(self, time: float, T_world_body: Pose) -> None:
        """Take the pose of a frame that is in the map. A second call for the same frame does nothing."""
        if time == self.time:
            return
        interval = round(time - self.time, 6)  # time stamps since 1970 are good for no more
        self.time = time
        self.T_world_body = T_world_body
        self._yaw = T_world_body.yaw + RESPONSE_TIME * self._yaw_rate
        self._start = None
        if math.isinf(interval):
            self._take_off()
        else:
            self._intervals.append(interval)
            self._started += (1 - self._pace) * interval
            self._started += min(self._lag(), self._pace * interval / 2)
        self.trail.add(T_world_body.position)
        self._update_space()
        if self._next is not None and self._elapsed >= self._next[0] - 1e-9:
            self._follow(self._next[1])
        while self._headings and self._is_done(*self._headings[0]):
            self._headings.popleft()
        if not self.is_braking and self._is_blocked():
            self._follow(_Plan(self._trajectory.braking(self._elapsed), []))
            self.is_braking = True

    def routes(self) -> Routes:
        """To everywhere that the robot can reach."""
        return Routes(self.space, self.start.lead[-1])

    def entry(self) -> np.ndarray | None:
        """The first node of those routes, without the search. None until the robot has seen a way to one.

        A robot that stands on the floor first finishes its turn: only then is the floor all that is too near.
        """
        space = self.space
        origin = self.start.lead[-1]
        if self._is_taking_off and self.busy and space.clearance_at(origin[None])[0] < space.least:
            return None
        reach = max(3 * space.clearance, space.bubble.radius + space.clearance)
        entry = Routes(space, origin, Box(origin, origin).grown(reach + 6 * space.grid.voxel)).entry
        if self._is_taking_off and self.busy and not self._leads_out(entry):
            return None
        return entry

    def onward(self, corners: np.ndarray) -> Trajectory:
        """On from the present motion along a clear polyline, which begins at the end of `start.lead`."""
        lead, velocity, _ = self.start
        speed = float(np.linalg.norm(velocity))
        if (path := optimise(self.space, np.vstack([lead, corners[1:]]), velocity, self.robot)) is not None:
            trajectory = Trajectory(path, self.robot, speed)
            if trajectory.start_speed >= speed - 0.1:
                return trajectory
        for kept in (2, len(lead) // 2 + 1, len(lead)):  # the whole lead always serves: the robot can stop on it
            trajectory = Trajectory(blend(self.space, lead, corners, min(kept, len(lead))), self.robot, speed)
            if trajectory.start_speed >= speed - 0.1:
                break
        return trajectory

    def fly(self, trajectory: Trajectory, headings: Headings) -> None:
        """From the time of `start`."""
        self._is_taking_off = False
        trajectory = with_clear_chords(self.space, trajectory)
        plan = _Plan(trajectory, headings, self.space.clearance_at(trajectory.points))
        if self._delay:
            self._next = self._elapsed + self._delay, plan
        else:
            self._follow(plan)

    def look_around(self) -> None:
        """From rest: turn on the spot until the camera has swept the full circle."""
        turns = np.linspace(0, 2 * np.pi - self.robot.camera.horizontal_fov / 2, 4)[1:]
        hover = Trajectory(self.T_world_body.position[None], self.robot)
        self._follow(_Plan(hover, [(0.0, self._yaw + turn) for turn in turns]))

    def look_again(self) -> None:
        """From rest: give whoever is in the way time to leave, and forget those who passed, wherever that was."""
        if self._obstacles is not None:
            self._obstacles.forget()
        self.look_around()

    def command(self) -> Command:
        """The trajectory's velocity at the next frame, plus a pull toward where the robot should be now."""
        robot, step = self._robots[0], self._step
        ahead = self._elapsed + self._pace * step
        planned = self._trajectory.velocity(ahead, min(max(step / 2, _ROUNDING), 2 * ahead + 1e-3))
        if self.is_cautious or self._pace < 1:
            most = caution.braking(robot) * step / (float(np.linalg.norm(planned)) + 1e-9)
            self._pace += np.clip(caution.pace_for(self._course, self._yaw, robot) - self._pace, -most, most / 2)
        velocity = self._pace * planned + min(_POSITION_GAIN, 0.5 / step) * self._error()
        velocity /= max(float(np.linalg.norm(velocity)) / robot.max_speed, 1)
        change = velocity - self._velocity
        self._velocity = self._velocity + change / max(float(np.linalg.norm(change)) / (self._acceleration * step), 1)
        self._yaw_rate = float(np.clip(self._turn() / step, -robot.max_yaw_rate, robot.max_yaw_rate))
        return Command(Pose.from_yaw((0, 0, 0), -self.T_world_body.yaw).apply(self._velocity), self._yaw_rate)

    def _error(self) -> np.ndarray:
        """From where the robot will be, once it has caught up with its last command, to where it should be (m)."""
        return self._trajectory.position(self._elapsed) - self.T_world_body.position - RESPONSE_TIME * self._velocity

    def _lag(self) -> float:
        """How far the robot is behind its trajectory (s). Catching up would take the acceleration that curves need."""
        velocity = self._trajectory.velocity(self._elapsed, 1e-3)
        speed = float(np.linalg.norm(velocity))
        return max(float(self._error() @ velocity) - _SLACK * speed, 0.0) / (speed**2 + 0.1)

    @property
    def _step(self) -> float:
        """How long the next frame is expected to take (s)."""
        return median(self._intervals)

    @property
    def _delay(self) -> float:
        return math.ceil(self._config.delay / self._step - 1e-4) * self._step

    @property
    def _elapsed(self) -> float:
        return self.time - self._started

    @property
    def _clearance(self) -> float:
        return margins.clearance(self.robot, self._config.margin)

    @property
    def _course(self) -> float | None:
        return caution.course_of(self._trajectory, self._elapsed) if self.is_cautious else None

    def _take_off(self) -> None:
        self.take_off_time = self.time
        self._home = AnchoredPlaces(self.map)
        self._home.add(self.T_world_body.position)
        self._obstacles = DynamicObstacles(self.map) if self._config.wary else None
        self.space = self._space_in(self._grid)
        self.map.on_correction(self._correct)
        self.look_around()

    @property
    def _grid(self) -> Grid:
        return (self._obstacles or self.map).grid

    def _update_space(self) -> None:
        if self._obstacles is not None:
            self._obstacles.update()
        if self.space.grid is not self._grid or self.space.clearance != self._clearance + self._widening:
            self.space = self._space_in(self._grid)
        self.space.update()

    def _space_in(self, grid: Grid) -> FlightSpace:
        bubble = Bubble.at(self.home, self._clearance, self.robot.camera)
        return FlightSpace(
            grid, self._clearance + self._widening, self.bounds, bubble, margins.least_clearance(self.robot)
        )

    def _leads_out(self, entry: np.ndarray | None) -> bool:
        """Whether a route from this node gets clear of the bubble."""
        if entry is None:
            return False
        space = self.space
        reach = space.bubble.radius + space.clearance
        routes = Routes(space, entry, Box(entry, entry).grown(reach + 4 * space.grid.voxel))
        return bool(np.isfinite(routes.lengths(entry + reach * _COMPASS)).any())

    def _follow(self, plan: _Plan) -> None:
        self._trajectory = plan.trajectory
        self._headings = deque(plan.headings)
        self._planned_clearances = plan.clearances
        self._started = self.time
        self._next = self._start = None
        self.is_braking = False

    def _lead(self) -> tuple[np.ndarray, np.ndarray]:
        time = self._elapsed + self._delay
        if time >= self._trajectory.duration:
            place = self.T_world_body.position if self._elapsed >= self._trajectory.duration else self.path[-1]
            return place[None], np.zeros(3)
        return self._trajectory.braking(time).points, self._trajectory.velocity(time, 1e-3)

    def _correct(self, correction: Correction) -> None:
        """The robot's pose in the map has moved, and the path goes with it."""
        T_new_old = correction.robot
        self._trajectory = self._trajectory.moved(T_new_old)
        self._velocity = T_new_old.rotation @ self._velocity
        self._headings = deque((time, yaw + T_new_old.yaw) for time, yaw in self._headings)
        self._next = None

    def _turn(self) -> float:
        """What remains of it (rad)."""
        heading = self._headings[0][1] if self._headings else self._yaw
        if (course := self._course) is not None:
            most = caution.glance(self.robot) if self._headings else 0.0
            heading = course + float(np.clip(wrap(heading - course), -most, most))
        return float(wrap(heading - self._yaw))

    def _yaw_in(self, delay: float) -> float:
        most = self.robot.max_yaw_rate * delay
        return self.T_world_body.yaw + float(np.clip(self._turn(), -most, most))

    def _is_done(self, time: float, yaw: float) -> bool:
        """A heading on the way is passed through; the last one is settled on."""
        slack = _ON_HEADING if len(self._headings) == 1 else self.robot.max_yaw_rate * self._step
        is_missed = len(self._headings) > 1 and self._course is not None
        return self._elapsed >= time and (is_missed or abs(wrap(yaw - self._yaw)) <= slack)

    def _is_blocked(self) -> bool:
        if self._planned_clearances is None or self._elapsed >= self._trajectory.duration:
            return False
        horizon = self._elapsed + _LOOK_AHEAD + self.robot.max_speed / self.robot.max_acceleration
        ahead = slice(self._trajectory.index(self._elapsed) + 1, self._trajectory.index(horizon) + 2)
        lost = self._planned_clearances[ahead] - self.space.clearance_at(self._trajectory.points[ahead])
        return bool((lost > _TOLERATED).any())
