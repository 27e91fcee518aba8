"""What changed in a map's surface since it was last scored."""

import numpy as np

from mavscout.core.cells import box_offsets
from mavscout.core.kernel import kernel
from mavscout.evaluation.comparison import Change
from mavscout.mapping.volumes.meshing import mesh_blocks
from mavscout.mapping.volumes.volume import SIDE, Volume, find, hashed

_INFLUENCE = 2
"""A voxel moves the surface up to this many voxels away."""


def change_since(volume: Volume, clock: int, threshold: float) -> Change:
    """The pieces are blocks: those that changed, and enough around them to hold all that is near an affected point."""
    changed = volume.coords[volume.changed_since(clock)]
    size = SIDE * volume.voxel
    reach = _INFLUENCE * volume.voxel + threshold
    around = box_offsets(int(np.ceil((reach + threshold + volume.voxel) / size)))
    rows = volume.rows((changed[:, None] + around).reshape(-1, 3))
    rows = np.unique(rows[rows >= 0])
    mesh, face_rows = mesh_blocks(volume, rows)
    table = hashed(changed)
    return Change(mesh, face_rows, rows, lambda points: _near(table, points / size, reach / size))


@kernel
def _near(table: np.ndarray, points: np.ndarray, reach: float) -> np.ndarray:
    """Which points have a block of the table within `reach` on every axis, all in blocks."""
    near = np.zeros(len(points), np.bool_)
    for n in range(len(points)):
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        for i in range(int(np.floor(x - reach)), int(np.floor(x + reach)) + 1):
            for j in range(int(np.floor(y - reach)), int(np.floor(y + reach)) + 1):
                for k in range(int(np.floor(z - reach)), int(np.floor(z + reach)) + 1):
                    near[n] |= find(table, i, j, k) >= 0
    return near
