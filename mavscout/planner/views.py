"""Candidate views: where they are drawn, what they are worth, and the headings on the way to one."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mavscout.core.cells import box_offsets
from mavscout.core.pose import wrap
from mavscout.core.robot import Robot
from mavscout.mapping.grid import FREE
from mavscout.mapping.sight import in_sight
from mavscout.planner.gain import YAWS, Gain
from mavscout.planner.routes import Routes
from mavscout.planner.trajectory import Trajectory

_TRIES = 200
"""Places around a frontier that are tried for one from which it can be seen."""
_STANDOFF = 0.4, 2.0
"""m."""
_WAYPOINT_TIME = 1.0
"""s."""


class View(NamedTuple):
    position: np.ndarray
    yaw: float
    gain: float
    time: float
    """To get there and turn (s)."""

    @property
    def utility(self) -> float:
        return self.gain / self.time


class Viewer:
    """Judges views from where the robot is now."""

    def __init__(self, routes: Routes, yaw: float, gain: Gain, robot: Robot) -> None:
        self.routes, self.grid = routes, routes.space.grid
        self._yaw, self._gain, self._robot = yaw, gain, robot

    def view_at(self, position: np.ndarray, length: float) -> View:
        """With the yaw whose field of view holds the most; of equals, the nearest."""
        gains, turns = self._gain.by_yaw(self.grid, position), np.abs(wrap(YAWS - self._yaw))
        best = np.lexsort((turns, -gains))[0]
        time = max(length / self._robot.max_speed, turns[best] / self._robot.max_yaw_rate, self._robot.step_time)
        return View(position, float(YAWS[best]), float(gains[best]), time)

    def view_toward(self, point: np.ndarray) -> View | None:
        """At a point in free space or, if the robot has no room there, at the nearest place that sees it."""
        if self.grid.state_at(point) != FREE:
            return None
        reach = 2 * self.routes.space.clearance
        around = box_offsets(int(reach / self.routes.spacing)) * self.routes.spacing
        return self._first_seeing(point + around[np.argsort(np.linalg.norm(around, axis=1), kind="stable")], point)

    def view_of(self, frontier: np.ndarray, rng: np.random.Generator) -> View | None:
        """A frontier touches unknown space, so it cannot be flown to: take a reachable place that has it in sight."""
        yaw, reach = rng.uniform(-np.pi, np.pi, _TRIES), rng.uniform(*_STANDOFF, _TRIES)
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

    def _first_seeing(self, places: np.ndarray, point: np.ndarray) -> View | None:
        eyes = self.routes.snap(places[np.isfinite(self.routes.lengths(places))])
        eyes = eyes[in_sight(self.grid, eyes, point)]
        return self.view_at(eyes[0], self.routes.lengths(eyes[:1])[0]) if len(eyes) else None


class FrontierSampler:
    """Draws frontier blocks at random, and sets aside those that lead to no view worth having."""

    def __init__(self, least_gain: float, rng: np.random.Generator) -> None:
        self._least_gain, self._rng = least_gain, rng
        self._set_aside: dict[tuple[int, ...], int] = {}
        """A block, and the count of frontier voxels that it had: it returns when that changes."""

    def views(self, viewer: Viewer) -> Iterator[View]:
        """Ends only when every frontier block has been tried. If none served, those set aside get another try."""
        served = False
        for view in self._draw(viewer):
            served = True
            yield view
        if not served:
            self._set_aside.clear()
            yield from self._draw(viewer)

    def _draw(self, viewer: Viewer) -> Iterator[View]:
        grid = viewer.grid
        for block in self._rng.permutation(np.argwhere(grid.frontiers)):
            key, count = tuple((block + grid.first_block).tolist()), int(grid.frontiers[tuple(block)])
            if self._set_aside.get(key) == count:
                continue
            view = viewer.view_of(self._rng.choice(grid.frontier_points(block)), self._rng)
            if view is not None and view.gain >= self._least_gain:
                yield view
            else:
                self._set_aside[key] = count
