"""Candidate viewpoints: their gain and their cost, and the headings on the way to one."""

from typing import NamedTuple

import numpy as np

from mavscout.core.cells import box_offsets
from mavscout.core.pose import wrap
from mavscout.core.robot import Robot
from mavscout.mapping.volumes.grid import FREE
from mavscout.mapping.volumes.rays import in_sight
from mavscout.planner.gain import YAWS, Gain
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.trajectory.routes import Routes

_TRIES = 200
"""Places around a frontier that are tried for one from which it can be seen."""
_STANDOFF = 0.4, 2.0
"""m."""
_WAYPOINT_TIME = 1.0
"""s."""


class Viewpoint(NamedTuple):
    """A position and a heading to look from."""

    position: np.ndarray
    yaw: float
    gain: float
    """The unknown length along its mean ray (m)."""
    time: float
    """To get there and turn (s)."""

    @property
    def utility(self) -> float:
        return self.gain / self.time


class Viewer:
    """Evaluates viewpoints from where the robot is now."""

    def __init__(self, routes: Routes, yaw: float, gain: Gain, robot: Robot) -> None:
        self.routes = routes
        self.grid = routes.space.grid
        self._yaw = yaw
        self._gain = gain
        self._robot = robot

    def view_at(self, position: np.ndarray, length: float) -> Viewpoint:
        """With the yaw whose field of view holds the most; of equals, the nearest."""
        gains = self._gain.by_yaw(self.grid, position)
        turns = np.abs(wrap(YAWS - self._yaw))
        best = np.lexsort((turns, -gains))[0]
        time = max(length / self._robot.max_speed, turns[best] / self._robot.max_yaw_rate, self._robot.step_time)
        return Viewpoint(position, float(YAWS[best]), float(gains[best]), time)

    def view_toward(self, point: np.ndarray) -> Viewpoint | None:
        """At a point in free space or, if the robot has no room there, at the nearest place that sees it."""
        if self.grid.state_at(point) != FREE:
            return None
        reach = 2 * self.routes.space.clearance
        around = box_offsets(int(reach / self.routes.spacing)) * self.routes.spacing
        return self._first_seeing(point + around[np.argsort(np.linalg.norm(around, axis=1), kind="stable")], point)

    def view_of(self, frontier: np.ndarray, rng: np.random.Generator) -> Viewpoint | None:
        """A frontier touches unknown space, so it cannot be flown to: take a reachable place that has it in sight."""
        yaw = rng.uniform(-np.pi, np.pi, _TRIES)
        reach = rng.uniform(*_STANDOFF, _TRIES)
        slope = np.tan(rng.uniform(-0.4, 0.4, _TRIES) * self._robot.camera.model.vertical_fov)
        return self._first_seeing(
            frontier + reach[:, None] * np.column_stack([np.cos(yaw), np.sin(yaw), slope]), frontier
        )

    def headings(self, trajectory: Trajectory, goal_yaw: float) -> list[tuple[float, float]]:
        """The best yaw at each waypoint, of those that do not delay the arrival, and then the goal's."""
        rate = self._robot.max_yaw_rate
        arrival = max(trajectory.duration, abs(wrap(goal_yaw - self._yaw)) / rate)
        headings = [(0.0, self._yaw)]
        for time in np.arange(_WAYPOINT_TIME, trajectory.duration - _WAYPOINT_TIME / 2, _WAYPOINT_TIME):
            last_time, last_yaw = headings[-1]
            in_time = np.abs(wrap(YAWS - last_yaw)) <= rate * (time - last_time)
            in_time &= np.abs(wrap(YAWS - goal_yaw)) <= rate * (arrival - time)
            gains = self._gain.by_yaw(self.grid, trajectory.position(time)) * in_time
            if gains.any():
                headings.append((float(time), float(YAWS[gains.argmax()])))
        return [*headings[1:], (trajectory.duration, goal_yaw)]

    def _first_seeing(self, places: np.ndarray, point: np.ndarray) -> Viewpoint | None:
        eyes = self.routes.snap(places[np.isfinite(self.routes.lengths(places))])
        eyes = eyes[in_sight(self.grid, eyes, point)]
        return self.view_at(eyes[0], self.routes.lengths(eyes[:1])[0]) if len(eyes) else None
