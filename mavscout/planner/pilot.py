"""Flying: the take-off turn, following a trajectory and its headings, and braking when the way is blocked."""

from collections import deque
from collections.abc import Sequence

import numpy as np

from mavscout.core.mesh import Box
from mavscout.core.pose import Pose, wrap
from mavscout.core.robot import RESPONSE_TIME, Command, Robot
from mavscout.mapping.map import Map
from mavscout.planner.config import PlannerConfig
from mavscout.planner.routes import Routes
from mavscout.planner.space import Bubble, FlightSpace
from mavscout.planner.trajectory import Trajectory

_POSITION_GAIN = 2.0
"""1/s."""
_ON_HEADING = 0.03
"""rad."""
_LOOK_AHEAD = 2.0
"""How much of the trajectory is checked at each frame, beyond the time to stop (s)."""
_TOLERATED = 0.35
"""The share of the margin that a path may lose to new voxels before the robot brakes."""


class Pilot:
    """Call `observe` and `command` at each frame, and `fly` whenever it is no longer `busy`."""

    def __init__(self, map: Map, robot: Robot, config: PlannerConfig, bounds: Box | None) -> None:
        self._map, self._robot, self._config, self._bounds = map, robot, config, bounds
        self._space: FlightSpace | None = None
        self._velocity, self._yaw_rate, self._braking = np.zeros(3), 0.0, False

    @property
    def busy(self) -> bool:
        return bool(self._headings) or self._elapsed < self._trajectory.duration

    def observe(self, time: float, T_world_body: Pose) -> None:
        self._time, self.T_world_body = time, T_world_body
        self._yaw = T_world_body.yaw + RESPONSE_TIME * self._yaw_rate
        if self._space is None:
            self._take_off()
        if self._space is None or self._space.grid is not self._map.grid:
            self._space = FlightSpace(self._map.grid, self._clearance, self._bounds, self._bubble)
        self._space.update()
        while self._headings and self._is_done(*self._headings[0]):
            self._headings.popleft()
        if not self._braking and self._is_blocked(self._space):
            self.fly(self._trajectory.braking(self._elapsed), [])
            self._braking = True

    def routes(self) -> Routes:
        assert self._space is not None, "observe() comes first"
        return Routes(self._space, self.T_world_body.position)

    def fly(self, trajectory: Trajectory, headings: Sequence[tuple[float, float]]) -> None:
        """`headings` are (time, yaw): each is turned toward until it is reached and its time has come."""
        self._trajectory, self._headings, self._started = trajectory, deque(headings), self._time
        self._braking = False
        self._planned = None if self._space is None else self._space.clearance_at(trajectory.points)

    def command(self) -> Command:
        """The trajectory's velocity at the next frame, plus a pull toward where the robot should be now."""
        robot, step = self._robot, self._robot.step_time
        error = self._trajectory.position(self._elapsed) - self.T_world_body.position - RESPONSE_TIME * self._velocity
        velocity = self._trajectory.velocity(self._elapsed + step, step / 2) + min(_POSITION_GAIN, 0.4 / step) * error
        self._velocity = velocity / max(float(np.linalg.norm(velocity)) / robot.max_speed, 1)
        turn = wrap(self._headings[0][1] - self._yaw) if self._headings else 0.0
        self._yaw_rate = float(np.clip(turn / step, -robot.max_yaw_rate, robot.max_yaw_rate))
        return Command(Pose.from_yaw((0, 0, 0), -self.T_world_body.yaw).apply(self._velocity), self._yaw_rate)

    @property
    def _elapsed(self) -> float:
        return self._time - self._started

    @property
    def _clearance(self) -> float:
        return self._robot.radius + self._config.margin

    def _take_off(self) -> None:
        """Nothing is known yet, so turn on the spot until the camera has swept the full circle."""
        position, camera = self.T_world_body.position, self._robot.camera.model
        self._bubble = Bubble.at(position, self._clearance + self._map.config.voxel, camera)
        turns = np.linspace(0, 2 * np.pi - camera.horizontal_fov / 2, 4)[1:]
        self.fly(Trajectory(position[None], self._robot), [(0.0, self._yaw + turn) for turn in turns])

    def _is_done(self, time: float, yaw: float) -> bool:
        """A heading on the way is passed through; the last one is settled on."""
        slack = _ON_HEADING if len(self._headings) == 1 else self._robot.max_yaw_rate * self._robot.step_time
        return self._elapsed >= time and abs(wrap(yaw - self._yaw)) <= slack

    def _is_blocked(self, space: FlightSpace) -> bool:
        if self._planned is None or self._elapsed >= self._trajectory.duration:
            return False
        horizon = self._elapsed + _LOOK_AHEAD + self._robot.max_speed / self._robot.max_acceleration
        ahead = slice(self._trajectory.index(self._elapsed) + 1, self._trajectory.index(horizon) + 2)
        lost = self._planned[ahead] - space.clearance_at(self._trajectory.points[ahead])
        return bool((lost > _TOLERATED * self._config.margin).any())
