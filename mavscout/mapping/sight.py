"""Lines of sight through the grid."""

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.mapping.grid import OCCUPIED, UNKNOWN, Grid


def in_sight(grid: Grid, eyes: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Which of (n, 3) eyes have nothing occupied between them and a point."""
    return _in_sight(grid.states, (eyes - grid.origin) / grid.voxel, (point - grid.origin) / grid.voxel)


@inline
def state_at(states: np.ndarray, x: float, y: float, z: float) -> int:
    """At a position in voxels, which may be outside the grid."""
    if 0 <= x < states.shape[0] and 0 <= y < states.shape[1] and 0 <= z < states.shape[2]:
        return states[np.uint64(x), np.uint64(y), np.uint64(z)]
    return UNKNOWN


@kernel
def _in_sight(states: np.ndarray, eyes: np.ndarray, point: np.ndarray) -> np.ndarray:
    seen = np.ones(len(eyes), np.bool_)
    for n in range(len(eyes)):
        dx, dy, dz = point[0] - eyes[n, 0], point[1] - eyes[n, 1], point[2] - eyes[n, 2]
        length = np.sqrt(dx * dx + dy * dy + dz * dz)
        for step in range(1, int(length)):
            share = step / length
            if state_at(states, eyes[n, 0] + share * dx, eyes[n, 1] + share * dy, eyes[n, 2] + share * dz) == OCCUPIED:
                seen[n] = False
                break
    return seen
