"""Heat maps of CrossMaps' memories."""

import cv2
import numpy as np
from matplotlib import colormaps

from mavscout.mapping.segments.memory import Cells

_WIDTH = 900
_GAP = 4
"""Cells between storeys."""


def memory_picture(extent: np.ndarray, cells: Cells, heat: np.ndarray, cell: float) -> np.ndarray:
    """RGB from above, with +y at the top and the storeys side by side. It covers the (n, 3) points of `extent`.

    `heat` has a value from 0 to 1 for each of `cells`, whose side is `cell` (m).
    """
    if not len(extent):
        return np.full((1, 1, 3), 255, np.uint8)
    low = extent[:, :2].min(0)
    floors = np.unique(extent[:, 2])
    across, down = np.round((extent[:, :2].max(0) - low) / cell).astype(int) + 1
    image = np.full((down, (across + _GAP) * len(floors) - _GAP, 3), 255, np.uint8)
    column, row = np.round((cells.points[:, :2] - low) / cell).astype(int).T
    column = column + (across + _GAP) * np.searchsorted(floors, cells.points[:, 2])
    image[down - 1 - row, column] = colormaps["inferno"](0.08 + 0.92 * heat, bytes=True)[:, :3]
    zoom = max(_WIDTH // image.shape[1], 1)
    return cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_NEAREST)
