"""`--poses drift`: true poses spoilt as odometry would spoil them, and mended as loop closures would.

It reads the truth, so it is a model of an estimator and not one itself. As with an IMU, roll and pitch do not drift.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array
from scipy.sparse.linalg import spsolve

from mavscout.core.arrays import grown
from mavscout.core.config import Config
from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import Pose, Track
from mavscout.slam.estimator import Estimate

_LOOP_NOISE = 0.005, 0.002
"""Of a loop's position (m) and heading (rad)."""
_LOOP_TURN = 0.7
"""The most that two views of a loop may differ by (rad)."""
_LEAST_LOOP, _BETWEEN_LOOPS, _BETWEEN_CORRECTIONS = 8.0, 1.0, 5.0
"""Of travel (m). A radian of turning counts as a metre."""
_NEARBY = 2.0
"""The map round the camera is taken to be made by the frames within this distance (m)."""


class DriftConfig(Config):
    position: float = Field(0.01, ge=0, le=1)
    """The position's random walk (m for each square root of a metre travelled)."""
    yaw: float = Field(0.001, ge=0, le=1)
    """The heading's (rad for each square root of a metre)."""
    yaw_bias: float = Field(0.0005, ge=0, le=1)
    """A steady turn, to the left or right as the seed has it (rad/m)."""
    loops: bool = True
    """Whether coming back to a place corrects the poses."""
    loop_radius: float = Field(1.5, gt=0)
    """How near to an earlier pose counts as coming back (m)."""
    correction: float = Field(0.05, ge=0)
    """The least error that a loop must reveal for the poses and the map to be corrected before the end (m)."""


class _Link(NamedTuple):
    first: int
    second: int
    shift: np.ndarray
    """Along the true world's axes."""
    slip: float
    """The error that it adds to the heading."""
    spreads: tuple[float, float]


class Drift:
    def __init__(self, config: DriftConfig, truth: Callable[[], Pose], rng: np.random.Generator) -> None:
        """`truth` gives the true pose of the shot at hand."""
        self._config, self._truth, self._rng = config, truth, rng
        self._bias = config.yaw_bias * rng.choice([-1, 1])
        self._true: list[tuple[float, Pose]] = []
        self._views = np.zeros((0, 7))
        """For each frame: its true position and optical axis, and the travel up to it."""
        self._states = np.zeros((0, 4))
        """Its estimated position, and the error of its heading."""
        self._links: list[_Link] = []
        self._travelled = self._looped = self._corrected = 0.0
        self._loop_error = 0.0
        """How far off the latest loop found the position, if that has not been corrected (m)."""

    def track(self, shot: UnposedFrame) -> Estimate:
        true, now = self._truth(), len(self._true)
        self._true.append((shot.time, true))
        if now == len(self._states):
            self._views, self._states = (grown(array, 2 * now + 64) for array in (self._views, self._states))
        if now == 0:
            self._states[0, :3] = true.position
        else:
            self._travelled += (step := sum(true.separation(self._true[-2][1])))
            spreads = self._config.position * step**0.5, self._config.yaw * step**0.5
            self._states[now] = self._link(now - 1, spreads, self._bias * step)
        self._views[now] = *true.position, *true.rotation[:, 2], self._travelled
        pose = self._pose(now)
        if not (self._config.loops and self._loop_shows_drift()):
            return Estimate(pose, uncertainty=self._uncertainty())
        self._optimise()
        return Estimate(self._pose(now), T_new_old=self._pose(now) @ pose.inverse(), uncertainty=self._uncertainty())

    def recognise(self, time: float, embedding: np.ndarray) -> None:
        """It knows its places without."""

    def trajectory(self) -> Track:
        return {time: self._pose(index) for index, (time, _) in enumerate(self._true)}

    def finish(self) -> dict[str, int]:
        if loops := len(self._links) + 1 - len(self._true):
            self._optimise()
        return {"loops": loops}

    def _pose(self, index: int) -> Pose:
        *position, slip = self._states[index]
        return Pose.from_yaw(tuple(position), slip) @ Pose(self._true[index][1].rotation)

    def _uncertainty(self) -> float:
        """What the model's noise adds up to since the first frame nearby, or since the latest loop if that is later."""
        views, config = self._views[: len(self._true)], self._config
        offsets = views[-1, :3] - views[:, :3]
        first_nearby = np.argmax(np.linalg.norm(offsets, axis=1) < _NEARBY)
        latest_loop = np.searchsorted(views[:, 6], self._looped)
        first = max(first_nearby, latest_loop)
        steps = np.diff(views[first:, 6])
        levers = offsets[first + 1 :, :2]  # a slip of the heading swings the rest of the path about that point
        walk = config.position**2 * steps.sum() + config.yaw**2 * steps @ (levers**2).sum(1)
        turn = config.yaw_bias * np.linalg.norm(steps @ levers)
        unmended = self._loop_error if latest_loop >= first_nearby else 0.0
        return float(np.sqrt(walk + turn**2 + unmended**2))

    def _link(self, first: int, spreads: tuple[float, float], bias: float = 0.0) -> np.ndarray:
        """Measure the latest frame from an earlier one. Returns the state that this gives it."""
        shift = self._rng.normal(self._true[-1][1].position - self._true[first][1].position, spreads[0])
        self._links.append(
            link := _Link(first, len(self._true) - 1, shift, self._rng.normal(bias, spreads[1]), spreads)
        )
        return self._states[first] + np.append(self._shift(link), link.slip)

    def _shift(self, link: _Link) -> np.ndarray:
        return Pose.from_yaw((0, 0, 0), self._states[link.first, 3]).apply(link.shift)

    def _loop_shows_drift(self) -> bool:
        """Tie the latest frame to the oldest that shares its view, if there is one."""
        views, config = self._views[: len(self._true)], self._config
        near = np.linalg.norm(views[:, :3] - views[-1, :3], axis=1) < config.loop_radius
        near &= (views[:, 3:6] @ views[-1, 3:6] > np.cos(_LOOP_TURN)) & (views[:, 6] < self._travelled - _LEAST_LOOP)
        if self._travelled < self._looped + _BETWEEN_LOOPS or not near.any():
            return False
        self._looped = self._travelled
        error = self._link(int(near.argmax()), _LOOP_NOISE) - self._states[len(views) - 1]
        self._loop_error = float(np.linalg.norm(error[:3]))
        return bool(
            np.linalg.norm(error) > config.correction and self._travelled > self._corrected + _BETWEEN_CORRECTIONS
        )

    def _optimise(self) -> None:
        """Least squares, which is linear for the headings, and then for the positions."""
        count, self._corrected = len(self._true), self._travelled
        self._loop_error = _LOOP_NOISE[0]
        ends, spreads = (
            np.array(rows) for rows in zip(*((link[:2], link.spreads) for link in self._links), strict=True)
        )
        differences = csr_array((np.tile([-1.0, 1], len(ends)), ends.ravel(), 2 * np.arange(len(ends) + 1)))[:, 1:]

        def solved(measured: list, spreads: np.ndarray) -> np.ndarray:
            weighted = differences.T / (spreads**2 + 1e-12)
            return spsolve((weighted @ differences).tocsc(), weighted @ np.array(measured))

        self._states[1:count, 3] = solved([link.slip for link in self._links], spreads[:, 1])
        self._states[1:count, :3] = self._states[0, :3] + solved(list(map(self._shift, self._links)), spreads[:, 0])
