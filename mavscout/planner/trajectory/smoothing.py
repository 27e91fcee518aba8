"""From a route along the lattice to a path that can be flown fast: straightened, rounded, and kept off the walls."""

import numpy as np

from mavscout.core.kernel import inline, kernel, lean
from mavscout.planner.trajectory.space import COMFORT, Clearances, FlightSpace, nearest_obstacle

_SPACING = 2.0
"""Between a path's points, in voxels."""
_ROUNDS, _BLENDING_ROUNDS = 40, 16
_QUIET = 0.3
"""The share of the rounds, at the end, that have no push."""


def straighten(space: FlightSpace, route: np.ndarray) -> np.ndarray:
    return space.to_world(_straighten(space.clearances, space.to_voxels(route)))


def is_clear(space: FlightSpace, start: np.ndarray, end: np.ndarray) -> bool:
    return _is_clear(space.clearances, space.to_voxels(start), space.to_voxels(end))


def smooth(space: FlightSpace, corners: np.ndarray) -> np.ndarray:
    points = resample(space.to_voxels(corners), _SPACING)
    _relax(space.clearances, points, _ROUNDS)
    return space.to_world(points)


def blend(space: FlightSpace, lead: np.ndarray, corners: np.ndarray, kept: int) -> np.ndarray:
    """One path along both, whose first `kept` points are the lead's. It cuts corners less than `smooth` does."""
    points = space.to_voxels(lead)
    if arc_lengths(corners)[-1] > space.grid.voxel / 2:
        points = np.vstack([points, resample(space.to_voxels(corners), _SPACING)[1:]])
    _relax(space.clearances, points[kept - 1 :], _BLENDING_ROUNDS)
    return space.to_world(points)


def arc_lengths(points: np.ndarray) -> np.ndarray:
    return np.append(0, np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum())


def resample(points: np.ndarray, spacing: float) -> np.ndarray:
    """At least three evenly spaced points along a polyline, no farther apart than `spacing`."""
    along = arc_lengths(points)
    stations = np.linspace(0, along[-1], max(int(along[-1] / spacing) + 2, 3))
    return np.column_stack([np.interp(stations, along, axis) for axis in points.T])


@kernel
def _straighten(space: Clearances, route: np.ndarray) -> np.ndarray:
    """Skip the points that a clear straight line passes by."""
    kept = [0]
    while kept[-1] < len(route) - 1:
        reached, stride = kept[-1] + 1, 32
        while stride:
            ahead = min(reached + stride, len(route) - 1)
            if ahead > reached and _is_clear(space, route[kept[-1]], route[ahead]):
                reached = ahead
            else:
                stride //= 2
        kept.append(reached)
    return route[np.array(kept)]


@kernel
def _is_clear(space: Clearances, start: np.ndarray, end: np.ndarray) -> bool:
    count = int(np.sqrt(((end - start) ** 2).sum()) / _SPACING) + 1
    for n in range(1, count):
        x, y, z = start + (end - start) * (n / count)
        if nearest_obstacle(space, x, y, z, space.needed)[0] < space.needed:
            return False
    return True


@lean
def _relax(space: Clearances, points: np.ndarray, rounds: int) -> None:
    """An elastic band: each point is drawn between its neighbours and pushed by the nearest obstacle.

    No move may cost clearance that is needed. The last rounds have no push, which irons out the voxels' grain.
    """
    comfort = COMFORT * space.needed
    for round_ in range(rounds):
        for n in range(1, len(points) - 1):
            gap, dx, dy, dz = nearest_obstacle(space, points[n, 0], points[n, 1], points[n, 2], comfort)
            push = 0.08 * (comfort - gap) / max(gap, 1.0) if round_ < rounds - round(_QUIET * rounds) else 0.0
            x, y, z = _mean(points, n, 0) + push * dx, _mean(points, n, 1) + push * dy, _mean(points, n, 2) + push * dz
            moved = np.sqrt((x - points[n, 0]) ** 2 + (y - points[n, 1]) ** 2 + (z - points[n, 2]) ** 2)
            least = min(gap, space.needed)
            if gap >= comfort or gap - moved >= least or nearest_obstacle(space, x, y, z, least)[0] >= least:
                points[n, 0], points[n, 1], points[n, 2] = x, y, z


@inline
def _mean(points: np.ndarray, n: int, axis: int) -> float:
    return (points[n - 1, axis] + points[n, axis] + points[n + 1, axis]) / 3
