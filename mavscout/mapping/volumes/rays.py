"""Marching rays through the grid, a voxel's side at a step. Positions are in voxels from the grid's corner."""

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.mapping.volumes.grid import OCCUPIED, UNKNOWN, Grid

Ray = tuple[float, float, float, float, float, float]
"""An origin and a unit direction."""
UNLIMITED = 1 << 30


@inline
def ray_between(start: np.ndarray, end: np.ndarray) -> tuple[Ray, float]:
    """The ray and its length."""
    dx, dy, dz = end[0] - start[0], end[1] - start[1], end[2] - start[2]
    length = np.sqrt(dx * dx + dy * dy + dz * dz)
    return (start[0], start[1], start[2], dx / length, dy / length, dz / length), length


@inline
def point_on(ray: Ray, step: float) -> tuple[float, float, float]:
    x, y, z, dx, dy, dz = ray
    return x + step * dx, y + step * dy, z + step * dz


@inline
def in_grid(states: np.ndarray, x: float, y: float, z: float) -> bool:
    return 0 <= x < states.shape[0] and 0 <= y < states.shape[1] and 0 <= z < states.shape[2]


@inline
def state_on(states: np.ndarray, ray: Ray, step: float) -> int:
    """Outside the grid, all is unknown."""
    x, y, z = point_on(ray, step)
    return states[np.uint64(x), np.uint64(y), np.uint64(z)] if in_grid(states, x, y, z) else UNKNOWN


@inline
def march(states: np.ndarray, ray: Ray, first: int, last: int, stops: int, most_unknown: int) -> tuple[int, int]:
    """From step `first` to `last`, until a state in the mask `stops`, or until over `most_unknown` were unknown.

    Returns the step at which it stopped, which is past `last` if it did not, and how many were unknown.
    """
    step, unknown = first, 0
    while step <= last:
        state = state_on(states, ray, step)
        unknown += state == UNKNOWN
        if state & stops or unknown > most_unknown:
            break
        step += 1
    return step, unknown


def in_sight(grid: Grid, eyes: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Which of (n, 3) eyes have nothing occupied between them and a point, both in the world frame."""
    return _in_sight(grid.states, (eyes - grid.origin) / grid.voxel, (point - grid.origin) / grid.voxel)


@kernel
def _in_sight(states: np.ndarray, eyes: np.ndarray, point: np.ndarray) -> np.ndarray:
    seen = np.ones(len(eyes), np.bool_)
    for n in range(len(eyes)):
        ray, length = ray_between(eyes[n], point)
        seen[n] = march(states, ray, 1, int(length) - 1, OCCUPIED, UNLIMITED)[0] >= int(length)
    return seen
