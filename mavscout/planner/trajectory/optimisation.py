"""A path that keeps the robot's speed: from its present velocity, along a polyline, swinging through the corners.

The polyline is sampled at even times, which gives the reference r. The path p minimises

    sum |p - r|^2 + (_SMOOTHING / dt)^4 sum |p[k-1] - 2 p[k] + p[k+1]|^2

with its acceleration within the limit and its points clear of obstacles. ADMM splits that into a banded solve and
two projections (Boyd et al. 2011). Kernels work in voxels and time steps.
"""

import numpy as np
from scipy.linalg import cholesky_banded

from mavscout.core.kernel import inline, kernel, lean
from mavscout.core.robot import Robot
from mavscout.planner.trajectory.smoothing import arc_lengths, resample
from mavscout.planner.trajectory.space import Clearances, FlightSpace, nearest_obstacle
from mavscout.planner.trajectory.timing import limited

_CUT = 0.3
"""How far inside a corner the path may pass (m)."""
_SMOOTHING = 0.25
"""Changes of the reference that are quicker than this are smoothed away (s)."""
_STIFFNESS, _REPULSION = 6.0, 6.0
"""ADMM's penalties on the acceleration, over the weight of its own term, and on the distance to clear space."""
_ROUNDS, _REFRESH = 48, 3
"""The nearest obstacles are looked for once in so many rounds."""
_ROOM = 1.3
"""The path keeps this many clearances from obstacles where it can..."""
_MOST_PUSH = 2.0
"""...and is pushed by no more than this (voxels), so that it settles in the middle of a narrow door."""
_ACCELERATION = 0.8
"""The share of the limit that is planned with."""
_FIXED = 2
"""Points at the start, which hold the robot's velocity. The last point is fixed too."""


def optimise(space: FlightSpace, corners: np.ndarray, velocity: np.ndarray, robot: Robot) -> np.ndarray | None:
    """(n, 3), from the first of the corners to the last. None if it is not as clear as they are."""
    voxel = space.grid.voxel
    if np.ptp(corners, axis=0).max() < 2 * voxel:
        return None
    acceleration = _ACCELERATION * robot.max_acceleration
    step = min(2 * voxel / robot.max_speed, _SMOOTHING / 2)
    reference = _reference(
        resample(corners, voxel), float(np.linalg.norm(velocity)), robot.max_speed, acceleration, step
    )
    points = space.to_voxels(np.vstack([corners[0] - step * velocity, reference]))
    bending = (_SMOOTHING / step) ** 4
    _solve(space.clearances, points, _factor(len(points), bending), bending, acceleration * step**2 / voxel)
    path = space.to_world(points[1:])
    return path if space.clearance_at(path).min() >= 0.98 * space.clearance_at(corners).min() else None


def _factor(count: int, bending: float) -> np.ndarray:
    """The Cholesky factor of the normal equations in the points that are not fixed, as its three bands."""
    weight = (1 + _STIFFNESS) * bending
    bands = weight * np.repeat([[6.0], [-4.0], [1.0]], count - _FIXED - 1, 1)
    bands[0] += 1 + _REPULSION
    bands[0, -1] -= weight
    return np.ascontiguousarray(cholesky_banded(bands, lower=True))


def _reference(points: np.ndarray, speed: float, max_speed: float, acceleration: float, step: float) -> np.ndarray:
    """A corner of angle t that is flown at speed v is cut by (v sin(t / 2))^2 / 2a. One that turns back is not cut."""
    along = arc_lengths(points)
    index = np.arange(len(points))
    reach = max(round(_CUT / along[1]), 1)
    before = points - points[np.maximum(index - reach, 0)]
    after = points[np.minimum(index + reach, index[-1])] - points
    cosines = (before * after).sum(1) / (np.linalg.norm(before, axis=1) * np.linalg.norm(after, axis=1) + 1e-12)
    sines = np.sqrt(np.clip((1 - cosines) / 2, 1e-6, 1))
    squares = np.minimum(max_speed**2, 2 * acceleration * _CUT * np.sqrt(1 - sines**2) / sines**2)
    squares[0], squares[-1] = speed**2, 0
    squares = limited(squares, np.diff(along), 0 * along, acceleration)
    speeds = np.sqrt(np.maximum(squares, speed**2 - 2 * acceleration * along))
    times = np.append(0, np.cumsum(2 * np.diff(along) / np.maximum(speeds[1:] + speeds[:-1], 0.1)))
    stations = np.arange(max(int(times[-1] / step) + 2, 5)) * step
    return np.column_stack([np.interp(stations, times, axis) for axis in points.T])


@kernel
def _solve(space: Clearances, points: np.ndarray, factor: np.ndarray, bending: float, limit: float) -> None:
    """`points` are the reference, and become the path. `limit` is the greatest second difference."""
    reference = points.copy()
    fixed = points.copy()
    fixed[_FIXED:-1] = 0
    right = np.empty_like(points)
    obstacles = np.empty_like(points)
    bend_duals = np.zeros_like(points)
    clear_duals = np.zeros_like(points)
    for round_ in range(_ROUNDS):
        right[:] = reference
        if round_ % _REFRESH == 0:
            _find_obstacles(space, points, obstacles)
        _add_bending(points, fixed, bending, limit, bend_duals, right)
        _add_repulsion(points, obstacles, _ROOM * space.needed, clear_duals, right)
        _substitute(factor, right[_FIXED:-1])
        points[_FIXED:-1] = right[_FIXED:-1]


@inline
def _bend(points: np.ndarray, n: int, axis: int) -> float:
    return points[n - 1, axis] - 2 * points[n, axis] + points[n + 1, axis]


@lean
def _add_bending(
    points: np.ndarray, fixed: np.ndarray, bending: float, limit: float, duals: np.ndarray, right: np.ndarray
) -> None:
    """Project each second difference on to the ball of those allowed, and add its term to the right-hand side."""
    for n in range(1, len(points) - 1):
        for axis in range(3):
            duals[n, axis] += _bend(points, n, axis)
        share = min(limit / (np.sqrt(duals[n, 0] ** 2 + duals[n, 1] ** 2 + duals[n, 2] ** 2) + 1e-12), 1.0)
        for axis in range(3):
            allowed = share * duals[n, axis]
            duals[n, axis] -= allowed
            force = bending * (_STIFFNESS * (allowed - duals[n, axis]) - (1 + _STIFFNESS) * _bend(fixed, n, axis))
            right[n - 1, axis] += force
            right[n, axis] -= 2 * force
            right[n + 1, axis] += force


@lean
def _find_obstacles(space: Clearances, points: np.ndarray, obstacles: np.ndarray) -> None:
    """The nearest to each point, or a place far away."""
    reach = _ROOM * space.needed + 1
    for n in range(_FIXED, len(points) - 1):
        gap, dx, dy, dz = nearest_obstacle(space, points[n, 0], points[n, 1], points[n, 2], reach)
        obstacles[n, 0] = points[n, 0] - dx if gap < reach else -1e6
        obstacles[n, 1] = points[n, 1] - dy
        obstacles[n, 2] = points[n, 2] - dz


@lean
def _add_repulsion(
    points: np.ndarray, obstacles: np.ndarray, room: float, duals: np.ndarray, right: np.ndarray
) -> None:
    """Project each point to `room` from its obstacle, and add its term to the right-hand side."""
    for n in range(_FIXED, len(points) - 1):
        dx, dy, dz = points[n, 0] - obstacles[n, 0], points[n, 1] - obstacles[n, 1], points[n, 2] - obstacles[n, 2]
        gap = np.sqrt(dx * dx + dy * dy + dz * dz) + 1e-9
        held = -(duals[n, 0] * dx + duals[n, 1] * dy + duals[n, 2] * dz) / gap
        push = min(max(room - gap + held, 0.0), _MOST_PUSH) / gap
        for axis, away in enumerate((dx, dy, dz)):
            right[n, axis] += _REPULSION * (points[n, axis] + duals[n, axis] + 2 * push * away)
            duals[n, axis] = -push * away


@lean
def _substitute(factor: np.ndarray, right: np.ndarray) -> None:
    """Solve L L' x = right in place, for a Cholesky factor L with two bands below its diagonal."""
    count = len(right)
    for axis in range(3):
        for n in range(count):
            for band in range(1, min(n, 2) + 1):
                right[n, axis] -= factor[band, n - band] * right[n - band, axis]
            right[n, axis] /= factor[0, n]
        for n in range(count - 1, -1, -1):
            for band in range(1, min(count - 1 - n, 2) + 1):
                right[n, axis] -= factor[band, n] * right[n + band, axis]
            right[n, axis] /= factor[0, n]
