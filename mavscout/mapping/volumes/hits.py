"""Hits: the voxels in which rays end. Averaging wipes out whatever is thinner than a voxel, so these stay obstacles
until a view from at least as near sees through them.

A camera's rays often miss a wire that they have met before. So a hit on something that is thin in the picture is marked
`THIN`, and no view clears it.
"""

import numpy as np

from mavscout.core.cells import pack
from mavscout.core.kernel import inline, kernel
from mavscout.mapping.volumes.scan import Scan
from mavscout.mapping.volumes.volume import Blocks, Volume, claim, claim_surface_row, within

THIN = 1
"""In place of a hit's depth."""
_STANDS_OUT = 0.2, 0.08
"""What is on both sides of a thin thing is farther by this much (m), and by this share of its depth."""
f32, u64 = np.float32, np.uint64


def mark_ray_ends(targets: tuple[Blocks, ...], clocks: np.ndarray, scan: Scan) -> None:
    _mark_hits(targets, clocks, _ray_ends(scan))
    _mark_hits(targets, clocks, _thin_ends(scan))


def mark_hits(volume: Volume, points: np.ndarray) -> None:
    """Make obstacles of the voxels that hold (n, 3) points, until any view sees through them."""
    volume.reserve(len(points))
    volume.clock += 1
    ends = np.column_stack([np.floor(points / volume.voxel), np.full(len(points), 255)]).astype(np.int32)
    _mark_hits((volume.blocks,), np.array([volume.clock]), ends)


@kernel
def _ray_ends(scan: Scan) -> np.ndarray:
    """(n, 4): the voxel and the depth of each cell's nearest point, without runs of the same voxel."""
    fx, fy, cx, cy = scan.lens
    rotation, position, nearest, cell = scan.rotation, scan.position, scan.nearest, 1 << scan.shift
    columns = nearest.shape[1]
    across = (((np.arange(columns) + 0.5) * cell - cx) / fx).astype(f32)
    lines = np.zeros((2, 4, columns + 1), np.int32)
    ends, count = np.empty((nearest.size + 1, 4), np.int32), u64(0)
    for row in range(len(nearest)):
        line, last, depths = lines[row & 1], lines[~row & 1], nearest[row]
        for column in range(columns):
            depth = depths[column] * scan.per_metre
            line[3, column + 1] = np.int32(
                min(max(depth + f32(1), f32(THIN + 1)), f32(255)) if depth <= scan.far else f32(0)
            )
        for axis in range(3):
            middle = f32(rotation[axis, 1] * ((row + 0.5) * cell - cy) / fy + rotation[axis, 2])
            right, base = f32(rotation[axis, 0]), np.floor(position[axis])
            start, whole = f32(position[axis] - base), np.int32(base)
            for column in range(columns):
                depth = min(depths[column] * scan.per_metre, scan.far)
                line[axis, column + 1] = whole + np.int32(np.floor(start + depth * (middle + right * across[column])))
        for column in range(u64(1), u64(columns + 1)):
            x, y, z, before = line[0, column], line[1, column], line[2, column], column - u64(1)
            ends[count, 0], ends[count, 1], ends[count, 2], ends[count, 3] = x, y, z, line[3, column]
            as_left = (x == line[0, before]) & (y == line[1, before]) & (z == line[2, before]) & (line[3, before] > 0)
            as_above = (x == last[0, column]) & (y == last[1, column]) & (z == last[2, column]) & (last[3, column] > 0)
            count += u64((line[3, column] > 0) & ~as_left & ~as_above)
    return ends[:count]


@kernel
def _thin_ends(scan: Scan) -> np.ndarray:
    """(n, 4): the voxel of each cell's nearest point that stands out from both sides, within a voxel, and `THIN`."""
    fx, fy, cx, cy = scan.lens
    depths, nearest, cell = scan.depth, scan.nearest, 1 << scan.shift
    height, width = depths.shape
    ends, count = np.empty((nearest.size, 4), np.int32), 0
    for row in range(nearest.shape[0]):
        for column in range(nearest.shape[1]):
            metres = nearest[row, column]
            depth = metres * scan.per_metre
            if not depth <= scan.far:
                continue
            beyond = metres + _STANDS_OUT[0] + _STANDS_OUT[1] * metres
            u, v, step = min(column * cell, width - 1), min(row * cell, height - 1), int(fx / depth / 2) + cell
            is_upright = _is_beyond(depths, u, v, -step, 0, beyond) and _is_beyond(depths, u, v, step, 0, beyond)
            if is_upright or (_is_beyond(depths, u, v, 0, -step, beyond) and _is_beyond(depths, u, v, 0, step, beyond)):
                x, y = ((column + 0.5) * cell - cx) / fx, ((row + 0.5) * cell - cy) / fy
                for axis in range(3):
                    ray = scan.rotation[axis, 0] * x + scan.rotation[axis, 1] * y + scan.rotation[axis, 2]
                    ends[count, axis] = np.floor(scan.position[axis] + depth * ray)
                ends[count, 3] = THIN
                count += 1
    return ends[:count]


@inline
def _is_beyond(depths: np.ndarray, u: int, v: int, du: int, dv: int, metres: float) -> bool:
    """Whether the first measured pixel at one, two or three times this offset is farther."""
    for times in range(1, 4):
        column, row = u + times * du, v + times * dv
        if not (0 <= row < depths.shape[0] and 0 <= column < depths.shape[1]):
            break
        if depths[row, column] > 0:
            return bool(depths[row, column] > metres)
    return False


@kernel
def _mark_hits(targets: tuple[Blocks, ...], clocks: np.ndarray, ends: np.ndarray) -> None:
    """The blocks that were met are noted by the low bits of their place, which spares the hash and a wrong guess."""
    for target in range(len(targets)):
        blocks = targets[target]
        hits, stamps = blocks.hits, blocks.stamps
        keys, rows, surface_rows = np.full(512, -1), np.empty(512, np.uint32), np.empty(512, np.uint32)
        for n in range(len(ends)):
            x, y, z, depth = ends[n, 0], ends[n, 1], ends[n, 2], ends[n, 3]
            key, note = pack(x >> 3, y >> 3, z >> 3), u64(within(x >> 3, y >> 3, z >> 3))
            if keys[note] != key:
                keys[note], rows[note] = key, claim(blocks, x >> 3, y >> 3, z >> 3)
                surface_rows[note] = claim_surface_row(blocks, rows[note])
            voxel = surface_rows[note], u64(within(x, y, z))
            stamps[rows[note]] = max(stamps[rows[note]], clocks[target] * (hits[voxel] == 0))
            hits[voxel] = min(np.uint8(hits[voxel] - 1), depth - 1) + 1  # 0, for no hit, wraps to the greatest
