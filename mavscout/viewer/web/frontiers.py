"""The edge of what is known, as a thin cloud of points."""

import numpy as np

from mavscout.mapping.volumes.grid import Grid

_MIN_VOXELS = 16
"""A block with fewer frontier voxels is not shown."""
_THINNING = 23
"""One voxel in so many is shown."""


class FrontierCloud:
    """A sample of a grid's frontier voxels, cached by block."""

    def __init__(self) -> None:
        self._blocks: dict[tuple[int, ...], np.ndarray] = {}

    def points(self, grid: Grid) -> np.ndarray:
        """(n, 3). A block is looked at again only when its count has changed."""
        blocks = np.argwhere(grid.frontiers >= _MIN_VOXELS)
        keys = map(tuple, np.column_stack([blocks + grid.first_block, grid.frontiers[tuple(blocks.T)]]).tolist())
        self._blocks = {
            key: self._blocks[key]
            if key in self._blocks
            else grid.frontier_points(block)[_MIN_VOXELS // 2 :: _THINNING]
            for key, block in zip(keys, blocks, strict=True)
        }
        return np.concatenate([np.zeros((0, 3)), *self._blocks.values()])
