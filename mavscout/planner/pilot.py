"""Flying: the take-off turn, following a trajectory and its headings, and braking when the way is blocked."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mavscout.core.mesh import Box
from mavscout.core.pose import T_BODY_CAMERA, Pose, wrap
from mavscout.core.robot import RESPONSE_TIME, Command, Robot
from mavscout.mapping.map import Map
from mavscout.mapping.passers import forget_passers, ground_passers
from mavscout.planner import wariness
from mavscout.planner.config import PlannerConfig
from mavscout.planner.routes import Routes
from mavscout.planner.smoothing import blend
from mavscout.planner.space import Bubble, FlightSpace
from mavscout.planner.trajectory import Trajectory

Headings = Sequence[tuple[float, float]]
"""(time, yaw): each is turned toward until it is reached and its time has come."""
_POSITION_GAIN = 2.0
"""1/s."""
_ON_HEADING = 0.03
"""rad."""
_LOOK_AHEAD = 2.0
"""How much of the trajectory is checked at each frame, beyond the time to stop (s)."""
_TOLERATED = 0.35
"""The share of the margin that a path may lose to new voxels before the robot brakes."""


class Start(NamedTuple):
    """How the robot will be when a plan that is made now takes effect."""

    lead: np.ndarray
    """(n, 3): from there to where it could stop. A new route begins at the end of this."""
    velocity: np.ndarray
    yaw: float


class Pilot:
    """Call `observe` and `command` at each frame, and `fly` when it is no longer `busy`, or `onward` at any time."""

    space: FlightSpace
    corrections: list[Pose]
    """The map's since the frame before: what else was planned must move by them too."""

    def __init__(self, map: Map, robot: Robot, config: PlannerConfig, bounds: Box | None) -> None:
        self._map, self._config, self._bounds, self.is_wary = map, config, bounds, bool(config.wary)
        self.robot = wariness.slowed(robot) if self.is_wary else robot
        """Build trajectories with this one."""
        self._pace = 1.0
        """The rate of the trajectory's clock, which a wary pilot slows until it is looking along the path."""
        self._delay = math.ceil(config.delay / robot.step_time - 1e-9) * robot.step_time
        self._velocity, self._yaw_rate, self.is_braking = np.zeros(3), 0.0, False
        self.time, self._corrected = -np.inf, len(map.corrections)
        self.trail: list[np.ndarray] = []
        """Where it was at each frame."""
        self._start: Start | None = None
        self._next: tuple[float, Trajectory, Headings, np.ndarray] | None = None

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
        return (self._next[1] if self._next else self._trajectory).points

    @property
    def start(self) -> Start:
        self._start = self._start or Start(*self._lead(), self._yaw_in(self._delay))
        return self._start

    def observe(self, time: float, T_world_body: Pose) -> None:
        if time == self.time:
            return
        is_first, self.time, self.T_world_body, self._start = self.time == -np.inf, time, T_world_body, None
        self._yaw = T_world_body.yaw + RESPONSE_TIME * self._yaw_rate
        if is_first:
            self._take_off()
        self._started += (1 - self._pace) * self.robot.step_time
        self.corrections, self._corrected = self._map.corrections[self._corrected :], len(self._map.corrections)
        for T_new_old in self.corrections:
            self._correct(T_new_old)
        self.trail.append(T_world_body.position)
        if self.is_wary:
            ground_passers(self._map.volume, self.robot.camera.model, T_world_body @ T_BODY_CAMERA)
        if self.space.grid is not self._map.grid:
            self.space = FlightSpace(self._map.grid, self._clearance, self._bounds, self._bubble)
        self.space.update()
        if self._next is not None and self._elapsed >= self._next[0] - 1e-9:
            self._follow(*self._next[1:])
        while self._headings and self._is_done(*self._headings[0]):
            self._headings.popleft()
        if not self.is_braking and self._is_blocked():
            self._follow(self._trajectory.braking(self._elapsed), [], None)
            self.is_braking = True

    def routes(self) -> Routes:
        return Routes(self.space, self.start.lead[-1])

    def entry(self) -> np.ndarray | None:
        """The first node of those routes, without the search."""
        origin = self.start.lead[-1]
        return Routes(
            self.space, origin, Box(origin, origin).grown(3 * self._clearance + 4 * self.space.grid.voxel)
        ).entry

    def onward(self, corners: np.ndarray) -> Trajectory:
        """On from the present motion along a clear polyline, which begins at the end of `start.lead`."""
        lead, velocity, _ = self.start
        speed = float(np.linalg.norm(velocity))
        for kept in (2, len(lead) // 2 + 1, len(lead)):  # the whole lead always serves: the robot can stop on it
            trajectory = Trajectory(blend(self.space, lead, corners, min(kept, len(lead))), self.robot, speed)
            if trajectory.start_speed >= speed - 0.1:
                break
        return trajectory

    def fly(self, trajectory: Trajectory, headings: Headings) -> None:
        """From the time of `start`."""
        plan = trajectory, headings, self.space.clearance_at(trajectory.points)
        if self._delay:
            self._next = self._elapsed + self._delay, *plan
        else:
            self._follow(*plan)

    def look_around(self) -> None:
        """From rest: turn on the spot until the camera has swept the full circle."""
        turns = np.linspace(0, 2 * np.pi - self.robot.camera.horizontal_fov / 2, 4)[1:]
        here = Trajectory(self.T_world_body.position[None], self.robot)
        self._follow(here, [(0.0, self._yaw + turn) for turn in turns], None)

    def look_again(self) -> None:
        """From rest: give whoever is in the way time to leave, and forget those who passed, wherever that was."""
        forget_passers(self._map.volume)
        self.look_around()

    def command(self) -> Command:
        """The trajectory's velocity at the next frame, plus a pull toward where the robot should be now."""
        robot, step = self.robot, self.robot.step_time
        error = self._trajectory.position(self._elapsed) - self.T_world_body.position - RESPONSE_TIME * self._velocity
        planned = self._trajectory.velocity(self._elapsed + self._pace * step, step / 2)
        if self.is_wary:
            most = wariness.braking(robot) * step / (float(np.linalg.norm(planned)) + 1e-9)
            self._pace += np.clip(wariness.pace_for(self._course, self._yaw, robot) - self._pace, -most, most / 2)
        velocity = self._pace * planned + min(_POSITION_GAIN, 0.4 / step) * error
        self._velocity = velocity / max(float(np.linalg.norm(velocity)) / robot.max_speed, 1)
        self._yaw_rate = float(np.clip(self._turn() / step, -robot.max_yaw_rate, robot.max_yaw_rate))
        return Command(Pose.from_yaw((0, 0, 0), -self.T_world_body.yaw).apply(self._velocity), self._yaw_rate)

    @property
    def _elapsed(self) -> float:
        return self.time - self._started

    @property
    def _clearance(self) -> float:
        return self.robot.radius + self._config.margin

    @property
    def _course(self) -> float | None:
        return wariness.course_of(self._trajectory, self._elapsed) if self.is_wary else None

    def _follow(self, way: Trajectory, headings: Headings, clearances: np.ndarray | None) -> None:
        self._trajectory, self._headings, self._planned = way, deque(headings), clearances
        self._started, self._next, self._start, self.is_braking = self.time, None, None, False

    def _lead(self) -> tuple[np.ndarray, np.ndarray]:
        if (time := self._elapsed + self._delay) >= self._trajectory.duration:
            place = self.T_world_body.position if self._elapsed >= self._trajectory.duration else self.path[-1]
            return place[None], np.zeros(3)
        return self._trajectory.braking(time).points, self._trajectory.velocity(time, 1e-3)

    def _correct(self, T_new_old: Pose) -> None:
        """A loop has closed, and the map and the robot's pose in it have moved: the path goes with them."""
        turn = T_new_old.yaw
        self._trajectory, self._velocity = self._trajectory.moved(T_new_old), T_new_old.rotation @ self._velocity
        self._headings, self._next = deque((time, yaw + turn) for time, yaw in self._headings), None

    def _take_off(self) -> None:
        self.home, camera = self.T_world_body.position, self.robot.camera.model
        self._bubble = Bubble.at(self.home, self._clearance + self._map.config.voxel, camera)
        self.space = FlightSpace(self._map.grid, self._clearance, self._bounds, self._bubble)
        self.look_around()

    def _turn(self) -> float:
        """What remains of it."""
        heading = self._headings[0][1] if self._headings else self._yaw
        if (course := self._course) is not None:
            most = wariness.glance(self.robot) if self._headings else 0.0
            heading = course + float(np.clip(wrap(heading - course), -most, most))
        return float(wrap(heading - self._yaw))

    def _yaw_in(self, delay: float) -> float:
        most = self.robot.max_yaw_rate * delay
        return self.T_world_body.yaw + float(np.clip(self._turn(), -most, most))

    def _is_done(self, time: float, yaw: float) -> bool:
        """A heading on the way is passed through; the last one is settled on."""
        slack = _ON_HEADING if len(self._headings) == 1 else self.robot.max_yaw_rate * self.robot.step_time
        is_missed = len(self._headings) > 1 and self._course is not None
        return self._elapsed >= time and (is_missed or abs(wrap(yaw - self._yaw)) <= slack)

    def _is_blocked(self) -> bool:
        if self._planned is None or self._elapsed >= self._trajectory.duration:
            return False
        horizon = self._elapsed + _LOOK_AHEAD + self.robot.max_speed / self.robot.max_acceleration
        ahead = slice(self._trajectory.index(self._elapsed) + 1, self._trajectory.index(horizon) + 2)
        lost = self._planned[ahead] - self.space.clearance_at(self._trajectory.points[ahead])
        return bool((lost > _TOLERATED * self._config.margin).any())
