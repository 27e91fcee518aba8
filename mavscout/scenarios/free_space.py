"""The cells of a grid over a box in which a sphere fits."""

import numpy as np

from mavscout.core.mesh import Box
from mavscout.scenarios.scene import Scene

_BLOCK = 3
"""Cells along each side of a block, which one distance query settles if it is far from everything."""


def grid_shape(box: Box, cell: float) -> np.ndarray:
    return np.maximum(np.round(box.size / cell), 1).astype(int)


def clear_cells(scene: Scene, box: Box, cell: float, clearance: float) -> np.ndarray:
    """A mask of the cells whose centres are `clearance` from every surface, and as far within the box.

    A planner keeps the whole robot in its bounds, so they count as a surface. Cell 0 is at the box's low corner.
    """
    origin = box.low + cell / 2
    shape = grid_shape(box, cell)
    blocks = -(-shape // _BLOCK)
    block_reach = cell * np.sqrt(3) * (_BLOCK - 1) / 2
    slab_blocks = np.indices((1, *blocks[1:])).reshape(3, -1).T
    block_cells = np.indices((_BLOCK,) * 3).reshape(3, -1).T

    clear = np.ones(blocks * _BLOCK, bool)
    for x in range(blocks[0]):  # a slab at a time, to bound the memory
        corners = _BLOCK * (slab_blocks + np.array([x, 0, 0]))
        gaps = scene.proximity.distance(origin + cell * (corners + (_BLOCK - 1) / 2), clearance + block_reach)
        cells = (corners[np.isfinite(gaps), None] + block_cells).reshape(-1, 3)
        clear[tuple(cells.T)] = np.isinf(scene.proximity.distance(origin + cell * cells, clearance))

    clear = clear[: shape[0], : shape[1], : shape[2]]
    for axis, side in enumerate(box.size):
        offsets = cell * (np.arange(shape[axis]) + 0.5)
        np.moveaxis(clear, axis, 0)[np.minimum(offsets, side - offsets) < clearance - 1e-6] = False
    return clear
