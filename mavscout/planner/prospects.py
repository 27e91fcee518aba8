"""Where unseen surface is expected: a weighted sample of points in the unknown.

From a sample of frontier voxels a ray goes on into the unknown. Its *room* ends where a surface is likely: at the back
of a known one, at the height of a floor or ceiling, or under or over a piece of wall. The point is there, or at a
random depth before that. A ray that comes out into free space has crossed only air. Each voxel's draws come from a hash
of its place, so that the sample stays the same from plan to plan wherever the map does.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.core.mesh import Box
from mavscout.mapping.grid import FREE, OCCUPIED, UNKNOWN, Grid, frontier_mask
from mavscout.mapping.sight import state_at
from mavscout.mapping.volume import SIDE
from mavscout.planner.space import in_box

_MEAN_DEPTH, _MOST_DEPTH = 1.5, 3.0
"""m."""
_NEAR = 5.0
"""At this distance the sample is half as dense (m)."""
_LEVEL_SHARE = 0.3
"""A height is a floor's or a ceiling's if it has this share of the largest one's area."""
_WALL_REACH, _WALL_HEIGHT = 1.2, 0.5
"""A column is a wall's if, within this far up and down, this much of it is occupied (m)."""


class Prospects(NamedTuple):
    points: np.ndarray
    """(n, 3), in voxels from the grid's corner."""
    frontiers: np.ndarray
    """(n, 3): the voxel that each lies behind."""
    depths: np.ndarray
    """How far behind (m)."""
    rooms: np.ndarray
    """How far its ray could go before it met a likely surface (m)."""
    areas: np.ndarray
    """How much frontier each stands for (m^2)."""

    def take(self, rows: np.ndarray) -> "Prospects":
        return Prospects(*(column[rows] for column in self))


def draw_prospects(grid: Grid, window: Box, centre: np.ndarray, count: int, bounds: Box | None, salt: int) -> Prospects:
    """About `count` rays from the frontiers in a window, more of them near its `centre`."""
    low, high = np.clip((np.array(window) - grid.origin) // (grid.voxel * SIDE), 0, grid.frontiers.shape).astype(int)
    blocks = np.argwhere(grid.frontiers[tuple(map(slice, low, high))]) + low
    odds = 1 / (_NEAR**2 + ((grid.origin + (blocks + 0.5) * SIDE * grid.voxel - centre) ** 2).sum(1))
    chances = np.minimum(odds * count / max(float(odds @ grid.frontiers[tuple(blocks.T)]), 1e-9), 1)
    box = (np.array(bounds or window) - grid.origin) / grid.voxel
    levels = _levels(grid.states, low * SIDE, high * SIDE)
    shell = levels > _LEVEL_SHARE * levels.max(1, keepdims=True)
    rows = _draw(grid.states, blocks, chances, grid.first_block * SIDE, salt, box, shell, grid.voxel, 2 * count + 64)
    depths, rooms = rows[:, 6:8].T * grid.voxel
    return Prospects(rows[:, :3], rows[:, 3:6], depths, rooms, grid.voxel**2 / rows[:, 8])


@kernel
def _levels(states: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(2, heights): in a sample of columns, how often the height is a floor's and how often a ceiling's."""
    counts = np.zeros((2, states.shape[2]), np.int32)
    stride = max(int(np.sqrt((high[0] - low[0]) * (high[1] - low[1]) / 8000)), 2)
    for x in range(low[0], high[0], stride):
        for y in range(low[1], high[1], stride):
            for z in range(1, states.shape[2] - 1):
                if states[x, y, z] == OCCUPIED:
                    counts[0, z] += states[x, y, z + 1] == FREE
                    counts[1, z] += states[x, y, z - 1] == FREE
    return counts


@inline
def _hash(value: np.uint64) -> np.uint64:
    value = (value ^ value >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return (value ^ value >> np.uint64(29)) * np.uint64(0xD6E8FEB86659FD93)


@inline
def _share(bits: np.uint64) -> float:
    return (float(bits >> np.uint64(40)) + 0.5) / 2**24


@kernel
def _draw(
    states: np.ndarray,
    blocks: np.ndarray,
    chances: np.ndarray,
    corner: np.ndarray,
    salt: int,
    box: np.ndarray,
    shell: np.ndarray,
    voxel: float,
    most: int,
) -> np.ndarray:
    """Rows of the point, its frontier voxel, its depth, its room and the chance that it had."""
    rows, count = np.empty((most, 9)), 0
    mask = np.empty((SIDE, SIDE, SIDE), np.uint8)
    for n in range(len(blocks)):
        frontier_mask(states, blocks[n, 0], blocks[n, 1], blocks[n, 2], mask)
        columns = mask.view(np.uint64)
        for column in range(SIDE**2):
            for up in range(SIDE if columns[column >> 3, column & 7, 0] else 0):
                if not mask[column >> 3, column & 7, up]:
                    continue
                i, j = blocks[n, 0] * SIDE + (column >> 3), blocks[n, 1] * SIDE + (column & 7)
                k = blocks[n, 2] * SIDE + up
                bits = _hash(np.uint64(((i + corner[0] << 21) + j + corner[1] << 21) + k + corner[2] + salt))
                x, y, z = i + 0.5, j + 0.5, k + 0.5
                if _share(bits) >= chances[n] or count == most or not in_box(box, x, y, z):
                    continue
                dx, dy, dz = _direction(states, i, j, k, _hash(bits))
                room = float(_length(states, x, y, z, dx, dy, dz, int(_MOST_DEPTH / voxel), shell, voxel))
                if room:
                    depth = min(2 - np.log(_share(_hash(bits + np.uint64(1)))) * _MEAN_DEPTH / voxel, room)
                    rows[count] = x + depth * dx, y + depth * dy, z + depth * dz, x, y, z, depth, room, chances[n]
                    count += 1
    return rows[:count]


@inline
def _direction(states: np.ndarray, i: int, j: int, k: int, bits: np.uint64) -> tuple[float, float, float]:
    """Cosine-weighted about the frontier's normal: that plus a random unit vector."""
    x = y = z = 0.0
    for n in range(27):
        a, b, c = n // 9 - 1, n // 3 % 3 - 1, n % 3 - 1
        if states[i + a, j + b, k + c] == UNKNOWN:
            x, y, z = x + a, y + b, z + c
    norm, up, around = np.sqrt(x * x + y * y + z * z) + 1e-9, 2 * _share(bits) - 1, 2 * np.pi * _share(_hash(bits))
    out = np.sqrt(1 - up * up)
    x, y, z = x / norm + out * np.cos(around), y / norm + out * np.sin(around), z / norm + up
    norm = np.sqrt(x * x + y * y + z * z) + 1e-9
    return x / norm, y / norm, z / norm


@inline
def _length(
    states: np.ndarray,
    x: float,
    y: float,
    z: float,
    dx: float,
    dy: float,
    dz: float,
    most: int,
    shell: np.ndarray,
    voxel: float,
) -> int:
    """How many steps the ray takes through the unknown to a likely surface; 0 if it meets none."""
    reach, facing = int(_WALL_REACH / voxel), int(dz > 0)
    for step in range(1, most + 1):
        a, b, c = x + step * dx, y + step * dy, z + step * dz
        state = state_at(states, a, b, c)
        if state == OCCUPIED:
            return step - 1 if step > 2 else 0
        if state == FREE:
            if step > 2:
                return 0
        elif 0 <= a < states.shape[0] and 0 <= b < states.shape[1] and 0 <= c < states.shape[2]:
            if shell[facing, int(c)]:
                return step
            occupied = 0
            for height in range(max(int(c) - reach, 0), min(int(c) + reach, states.shape[2])):
                occupied += states[int(a), int(b), height] == OCCUPIED
            if occupied * voxel >= _WALL_HEIGHT:
                return step
    return most if state_at(states, x + most * dx, y + most * dy, z + most * dz) == UNKNOWN else 0
