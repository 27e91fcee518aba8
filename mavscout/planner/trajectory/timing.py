"""A path with the fastest timing that the robot's speed and acceleration allow."""

import copy
import math

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.core.pose import Pose
from mavscout.core.robot import Robot
from mavscout.planner.trajectory.smoothing import arc_lengths

_SPEED, _ACCELERATION = 0.985, 0.88
"""The shares of the limits that a trajectory uses. The rest is for correcting errors."""


class Trajectory:
    """A path through (n, 3) points, timed from 0."""

    def __init__(self, points: np.ndarray, robot: Robot, start_speed: float = 0.0) -> None:
        """It ends at rest. A path of one point is a hover."""
        self.points = points[np.append(True, np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-9)]
        self._robot = robot
        self._along = arc_lengths(self.points)
        self._speeds = _speeds(self.points, robot, start_speed)
        mean_speeds = np.maximum((self._speeds[1:] + self._speeds[:-1]) / 2, 0.05)
        self.times = np.append(0, np.cumsum(np.diff(self._along) / mean_speeds))
        """When each point is passed (s)."""

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    @property
    def start_speed(self) -> float:
        """Less than was asked for, if the path bends or ends too soon for that."""
        return float(self._speeds[0])

    def position(self, time: float) -> np.ndarray:
        return self.ahead(time, 0.0)

    def ahead(self, time: float, distance: float) -> np.ndarray:
        """The place that is this far along the path from that of `time`."""
        time = min(max(time, 0.0), self.duration)
        last = self.index(time)
        along = self._along[last] + (time - self.times[last]) * (self._speeds[last] + self._speed(time)) / 2 + distance
        return np.array([np.interp(along, self._along, axis) for axis in self.points.T])

    def velocity(self, time: float, window: float) -> np.ndarray:
        """The mean over a window of time."""
        return (self.position(time + window / 2) - self.position(time - window / 2)) / window

    def index(self, time: float) -> int:
        """Of the last point passed."""
        return int(np.searchsorted(self.times, time, "right")) - 1

    def moved(self, T_new_old: Pose) -> Trajectory:
        moved = copy.copy(self)
        moved.points = T_new_old.apply(self.points)
        return moved

    def braking(self, time: float) -> Trajectory:
        """From where this one is at `time`, along the same path, to rest as soon as can be."""
        passed, speed = self.index(time), self._speed(time)
        points = np.vstack([self.position(time), self.points[passed + 1 :]])
        if len(points) < 3:
            return Trajectory(points, self._robot, speed)
        limit, square, end = _ACCELERATION * self._robot.max_acceleration, speed**2, 0
        for length, curvature in zip(np.diff(arc_lengths(points)), _curvatures(self.points)[passed:], strict=False):
            square, end = square - 2 * _spare(limit, curvature, square) * length, end + 1
            if square <= 0:
                break
        return Trajectory(points[: end + 2], self._robot, speed)

    def _speed(self, time: float) -> float:
        return float(np.interp(time, self.times, self._speeds))


def _speeds(points: np.ndarray, robot: Robot, start_speed: float) -> np.ndarray:
    """Cap the speed in curves; then, forward and backward, change it with the acceleration that the curve leaves."""
    limit = _ACCELERATION * robot.max_acceleration
    lengths, curvatures = np.diff(arc_lengths(points)), _curvatures(points)
    squares = np.minimum((_SPEED * robot.max_speed) ** 2, 0.9 * limit / curvatures)
    squares[0], squares[-1] = start_speed**2, 0
    return np.sqrt(limited(squares, lengths, curvatures, limit))


@kernel
def limited(squares: np.ndarray, lengths: np.ndarray, curvatures: np.ndarray, limit: float) -> np.ndarray:
    """The greatest squared speeds under these caps, with the acceleration that the curves leave of the `limit`."""
    squares = squares.copy()
    for n in range(len(lengths)):
        squares[n + 1] = min(squares[n + 1], squares[n] + 2 * _spare(limit, curvatures[n], squares[n]) * lengths[n])
    for n in range(len(lengths), 0, -1):
        squares[n - 1] = min(squares[n - 1], squares[n] + 2 * _spare(limit, curvatures[n], squares[n]) * lengths[n - 1])
    return squares


def _curvatures(points: np.ndarray) -> np.ndarray:
    chords = np.diff(points, axis=0)
    lengths = np.linalg.norm(chords, axis=1)
    curvatures = np.full(len(points), 1e-9)
    turns = np.linalg.norm(np.diff(chords / lengths[:, None], axis=0), axis=1)
    curvatures[1:-1] += turns / ((lengths[1:] + lengths[:-1]) / 2)
    return curvatures


@inline
def _spare(limit: float, curvature: float, squared_speed: float) -> float:
    """The acceleration along the path that turning leaves."""
    return math.sqrt(max(limit**2 - (curvature * squared_speed) ** 2, 0))
