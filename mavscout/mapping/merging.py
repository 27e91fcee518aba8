"""Resampling a submap into the world's volume, after its anchor has moved."""

import numpy as np

from mavscout.core.cells import cell_keys, unpack
from mavscout.core.kernel import kernel
from mavscout.core.pose import Pose
from mavscout.mapping.volume import SIDE, VOXELS, Blocks, Volume, claim, claim_skin, find, within

_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T.copy()


def merge(target: Volume, source: Volume, T_target_source: Pose, max_weight: int) -> None:
    """Average `source` into `target`, by their weights. Its colours and segments replace the target's."""
    lattice = np.indices((3, 3, 3)).reshape(3, -1).T / 2
    points = (source.coords[:, None] + lattice).reshape(-1, 3) * SIDE * source.voxel
    coords = unpack(np.unique(cell_keys(T_target_source.apply(points), SIDE * target.voxel)))
    target.reserve(len(coords))
    target.clock += 1
    T_source_target = T_target_source.inverse()
    offset = T_source_target.position / source.voxel
    _merge(target.blocks, target.clock, coords, source.blocks, T_source_target.rotation, offset, max_weight)


@kernel
def _merge(
    target: Blocks, clock: int, coords: np.ndarray, source: Blocks, rotation: np.ndarray, offset: np.ndarray, cap: int
) -> None:
    """Trilinear over the known corners. A hit passes to each voxel that it has an eighth in, so none is lost."""
    at, base = np.empty(3), np.empty(3, np.int64)
    for block in coords:
        for voxel in range(VOXELS):
            for axis in range(3):
                at[axis] = offset[axis] - 0.5
                for other, within_block in enumerate((voxel >> 6, voxel >> 3 & 7, voxel & 7)):
                    at[axis] += rotation[axis, other] * (block[other] * SIDE + within_block + 0.5)
                base[axis] = np.floor(at[axis])
            known = odds = weight = nearest = 0.0
            colour = segment = hit = 0
            for corner in range(8):
                x, y, z = base[0] + _CORNERS[corner, 0], base[1] + _CORNERS[corner, 1], base[2] + _CORNERS[corner, 2]
                share = (1 - abs(at[0] - x)) * (1 - abs(at[1] - y)) * (1 - abs(at[2] - z))
                row = find(source.table, x >> 3, y >> 3, z >> 3) if share > 1e-6 else -1
                if row < 0:
                    continue
                index, skin = within(x, y, z), source.skins[row]
                if source.weights[row, index]:
                    known += share
                    odds += share * source.odds[row, index]
                    weight += share * source.weights[row, index]
                if skin >= 0 and share > 0.12:
                    hit = max(hit, source.hits[skin, index])
                if skin >= 0 and share > nearest and (source.colours[skin, index] or source.segments[skin, index]):
                    nearest, colour, segment = share, source.colours[skin, index], source.segments[skin, index]
            if known < 0.5 and not hit:
                continue
            row = claim(target, block[0], block[1], block[2])
            target.stamps[row] = clock
            if known >= 0.5:
                old, weight = target.weights[row, voxel], weight / known
                target.odds[row, voxel] = round(
                    (old * float(target.odds[row, voxel]) + weight * odds / known) / (old + weight)
                )
                target.weights[row, voxel] = min(round(old + weight), cap)
            if hit or nearest or odds > 0:
                skin = claim_skin(target, row)
                target.colours[skin, voxel] = colour or target.colours[skin, voxel]
                target.segments[skin, voxel] = segment or target.segments[skin, voxel]
                target.hits[skin, voxel] = hit or target.hits[skin, voxel]
