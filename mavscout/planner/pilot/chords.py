"""A path's points may each be clear while the chord between two of them cuts a corner. This moves such chords out."""

import copy

import numpy as np

from mavscout.core.kernel import lean
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.trajectory.space import Clearances, FlightSpace, nearest_obstacle

_ROUNDS = 4
_CLOSE_ENOUGH = 0.02
"""Voxels."""


def with_clear_chords(space: FlightSpace, trajectory: Trajectory) -> Trajectory:
    """The same timing, along points that have moved by a fraction of a voxel at most."""
    before = space.to_voxels(trajectory.points)
    points = before.copy()
    _move_out(space.clearances, points)
    cleared = copy.copy(trajectory)
    cleared.points = trajectory.points + (points - before) * space.grid.voxel
    return cleared


@lean
def _move_out(space: Clearances, points: np.ndarray) -> None:
    """Both ends of a chord move by what its middle lacks, unless that costs them clearance. The path's ends stay."""
    for _ in range(_ROUNDS):
        for n in range(len(points) - 1):
            x = (points[n, 0] + points[n + 1, 0]) / 2
            y = (points[n, 1] + points[n + 1, 1]) / 2
            z = (points[n, 2] + points[n + 1, 2]) / 2
            gap, dx, dy, dz = nearest_obstacle(space, x, y, z, space.needed)
            if not 0 < gap < space.needed - _CLOSE_ENOUGH:
                continue
            push = min(space.needed - gap, 0.25) / gap
            for end in range(max(n, 1), min(n + 2, len(points) - 1)):
                x, y, z = points[end, 0], points[end, 1], points[end, 2]
                before = nearest_obstacle(space, x, y, z, space.needed)[0]
                x, y, z = x + push * dx, y + push * dy, z + push * dz
                if nearest_obstacle(space, x, y, z, before)[0] >= before:
                    points[end, 0], points[end, 1], points[end, 2] = x, y, z
