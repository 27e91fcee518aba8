"""The floors of a building, from its mesh."""

import numpy as np
from scipy.signal import find_peaks

from mavscout.core.mesh import Mesh

_BIN = 0.1
_LEAST_HEIGHT = 2.0
"""Of a storey (m)."""
_LEAST_SHARE = 0.15
"""A floor has at least this share of the largest one's area."""


def floor_heights(mesh: Mesh) -> np.ndarray:
    """The heights, from the lowest, at which a lot of surface faces up. There is always one."""
    heights, up = mesh.triangles[:, 0, 2], mesh.area_vectors[:, 2] > 0.9 * mesh.areas
    if not up.any():
        return np.array([heights.min(initial=0.0)])
    low = heights[up].min() - 2 * _BIN
    areas = np.convolve(np.bincount(((heights[up] - low) / _BIN).astype(int), mesh.areas[up]), [1, 2, 1])[1:]
    peaks, _ = find_peaks(areas, height=_LEAST_SHARE * areas.max(), distance=_LEAST_HEIGHT / _BIN)
    return low + (peaks + 0.5) * _BIN
