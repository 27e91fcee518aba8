"""Resampling a submap into the world's volume, after its anchor has moved."""

from typing import NamedTuple

import numpy as np

from mavscout.core.cells import cell_keys, unpack
from mavscout.core.kernel import inline, kernel, lean
from mavscout.core.pose import Pose
from mavscout.mapping.volumes.volume import FULL, SIDE, VOXELS, Blocks, Volume, claim, claim_surface_row, find, within

_CORNERS = 0, 1, 16, 17, 256, 257, 272, 273
"""Steps in a cube of 16 voxels a side, which holds a block however it is turned."""
_UNSEEN, _CLEAR, _OTHER = 1, 2, 4
"""Most voxels lie wholly among the first kind or the second, and need no interpolation."""


class _Near(NamedTuple):
    """The source's voxels in that cube."""

    weights: np.ndarray
    odds: np.ndarray
    hits: np.ndarray
    colours: np.ndarray
    segments: np.ndarray
    kinds: np.ndarray


def merge(target: Volume, source: Volume, T_target_source: Pose, max_weight: int) -> None:
    """Average `source` into `target`, by their weights. Its colours and segments replace the target's."""
    lattice = np.indices((3, 3, 3)).reshape(3, -1).T / 2
    points = (source.coords[:, None] + lattice).reshape(-1, 3) * SIDE * source.voxel
    coords = unpack(np.unique(cell_keys(T_target_source.apply(points), SIDE * target.voxel)))
    target.reserve(len(coords))
    target.clock += 1
    T_source_target = T_target_source.inverse()
    offset = T_source_target.position / source.voxel
    near = _Near(*(np.zeros(16**3, kind) for kind in (np.uint8, np.int16, np.uint8, np.uint32, np.int32, np.uint8)))
    _merge(target.blocks, target.clock, coords, source.blocks, T_source_target.rotation, offset, max_weight, near)


@kernel
def _merge(
    target: Blocks,
    clock: int,
    coords: np.ndarray,
    source: Blocks,
    rotation: np.ndarray,
    offset: np.ndarray,
    cap: int,
    near: _Near,
) -> None:
    """Trilinear over the known corners. A hit passes to each voxel that it has an eighth in, so none is lost."""
    start, low, high = np.empty(3), np.empty(3, np.int64), np.empty(3, np.int64)
    weights, all_odds, hits, colours, segments, kinds = near
    for block in coords:
        for axis in range(3):
            start[axis], back, on = offset[axis] - 0.5, 0.0, 0.0
            for other in range(3):
                start[axis] += rotation[axis, other] * (block[other] * SIDE + 0.5)
                back, on = back + min(rotation[axis, other], 0), on + max(rotation[axis, other], 0)
            low[axis], high[axis] = np.floor(start[axis] + 7 * back - 1e-6), np.floor(start[axis] + 7 * on + 1e-6) + 1
            start[axis] -= low[axis]
        if not _gather(source, low, high, near):
            continue
        row = -1
        for voxel in range(VOXELS):
            i, j, k = voxel >> 6, voxel >> 3 & 7, voxel & 7
            x = start[0] + rotation[0, 0] * i + rotation[0, 1] * j + rotation[0, 2] * k
            y = start[1] + rotation[1, 0] * i + rotation[1, 1] * j + rotation[1, 2] * k
            z = start[2] + rotation[2, 0] * i + rotation[2, 1] * j + rotation[2, 2] * k
            first, x, y, z = int(x) << 8 | int(y) << 4 | int(z), x - int(x), y - int(y), z - int(z)
            kind = 0
            for step in _CORNERS:
                kind |= kinds[np.uint32(first + step)]
            known = odds = weight = nearest = 0.0
            colour = segment = hit = 0
            if kind == _UNSEEN:
                continue
            if kind == _CLEAR:
                known, odds, weight = 1.0, -FULL, weights[first]
            else:
                for step in _CORNERS:
                    share = (x if step & 256 else 1 - x) * (y if step & 16 else 1 - y) * (z if step & 1 else 1 - z)
                    at, seen = np.uint32(first + step), share * (weights[np.uint32(first + step)] > 0)
                    known, odds, weight = known + seen, odds + seen * all_odds[at], weight + seen * weights[at]
                    hit = max(hit, hits[at] * (share > 0.12))
                    if share > max(nearest, 1e-6) and (colours[at] or segments[at]):
                        nearest, colour, segment = share, colours[at], segments[at]
            if known < 0.5 and not hit:
                continue
            if row < 0:
                row = claim(target, block[0], block[1], block[2])
                target.stamps[row] = clock
            if known >= 0.5:
                old, weight = target.weights[row, voxel], weight / known
                target.odds[row, voxel] = round(
                    (old * float(target.odds[row, voxel]) + weight * odds / known) / (old + weight)
                )
                target.weights[row, voxel] = min(round(old + weight), cap)
            if hit or nearest or odds > 0:
                surface_row = claim_surface_row(target, row)
                target.colours[surface_row, voxel] = colour or target.colours[surface_row, voxel]
                target.segments[surface_row, voxel] = segment or target.segments[surface_row, voxel]
                target.hits[surface_row, voxel] = hit or target.hits[surface_row, voxel]


@lean
def _gather(source: Blocks, low: np.ndarray, high: np.ndarray, near: _Near) -> bool:
    """Copy the voxels from `low` to `high`, finding each of their blocks once. Returns whether any is stored."""
    stored = False
    for a in range(low[0] >> 3, (high[0] >> 3) + 1):
        for b in range(low[1] >> 3, (high[1] >> 3) + 1):
            for c in range(low[2] >> 3, (high[2] >> 3) + 1):
                row = find(source.table, a, b, c)
                surface_row, stored = source.surface_rows[row] if row >= 0 else -1, stored or row >= 0
                for x in range(max(low[0], a * SIDE), min(high[0] + 1, (a + 1) * SIDE)):
                    for y in range(max(low[1], b * SIDE), min(high[1] + 1, (b + 1) * SIDE)):
                        for z in range(max(low[2], c * SIDE), min(high[2] + 1, (c + 1) * SIDE)):
                            at = np.uint32(x - low[0] << 8 | y - low[1] << 4 | z - low[2])
                            _copy(source, row, surface_row, np.uint32(within(x, y, z)), near, at)
    return stored


@inline
def _copy(source: Blocks, row: int, surface_row: int, index: np.uint32, near: _Near, at: np.uint32) -> None:
    weight = odds = hit = colour = segment = 0
    if row >= 0:
        weight, odds = source.weights[row, index], source.odds[row, index]
    if surface_row >= 0:
        hit, colour, segment = (
            source.hits[surface_row, index],
            source.colours[surface_row, index],
            source.segments[surface_row, index],
        )
    near.weights[at], near.odds[at], near.hits[at] = weight, odds, hit
    near.colours[at], near.segments[at] = colour, segment
    is_plain = not (hit | colour | segment) and (weight == 0 or odds == -FULL)
    near.kinds[at] = (_CLEAR if weight else _UNSEEN) if is_plain else _OTHER
