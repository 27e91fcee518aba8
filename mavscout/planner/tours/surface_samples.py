"""Where unseen surface is expected: a weighted sample of points in the unknown.

From a sample of frontier voxels a ray goes on into the unknown. Its *free length* ends where a surface is likely: at
the back of a known one, at the height of a floor or ceiling, or under or over a piece of wall. The point is there, or
at a random depth before that. A ray that comes out into free space has crossed only air. Each voxel's draws come from
a hash of its place, so that the sample stays the same from plan to plan wherever the map does.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.core.mesh import Box
from mavscout.mapping.volumes.grid import FREE, OCCUPIED, UNKNOWN, Grid, frontier_mask
from mavscout.mapping.volumes.rays import UNLIMITED, Ray, march, point_on, state_on
from mavscout.mapping.volumes.volume import SIDE
from mavscout.planner.structure import Structure, is_likely_surface
from mavscout.planner.trajectory.space import in_box

_MEAN_DEPTH, _MOST_DEPTH = 1.5, 3.0
"""m."""
_FRONTIER_STEPS = 2
"""A ray may still be in free space for this many steps."""
_NEAR = 5.0
"""At this distance the sample is half as dense (m)."""


class SurfaceSamples(NamedTuple):
    """Points at which unseen surface is expected, a row for each."""

    points: np.ndarray
    """(n, 3), in voxels from the grid's corner."""
    frontiers: np.ndarray
    """(n, 3): the voxel that each lies behind."""
    depths: np.ndarray
    """How far behind (m)."""
    free_lengths: np.ndarray
    """How far its ray could go before it met a likely surface (m)."""
    areas: np.ndarray
    """How much frontier each stands for (m^2)."""

    def take(self, rows: np.ndarray) -> SurfaceSamples:
        return SurfaceSamples(*(column[rows] for column in self))

    def join(self, others: SurfaceSamples) -> SurfaceSamples:
        return SurfaceSamples(*map(np.concatenate, zip(self, others, strict=True)))


class _Draws(NamedTuple):
    """Which frontier voxels may be drawn."""

    blocks: np.ndarray
    chances: np.ndarray
    """For each voxel of each of those blocks."""
    corner: np.ndarray
    """The grid's first voxel in the world's lattice, so that a voxel's hash does not change as the grid grows."""
    salt: int
    bounds: np.ndarray


def sample_surface(
    grid: Grid, structure: Structure, window: Box, centre: np.ndarray, count: int, bounds: Box | None, salt: int
) -> SurfaceSamples:
    """About `count` rays from the frontiers in a window, more of them near its `centre`."""
    low, high = np.clip((np.array(window) - grid.origin) // (grid.voxel * SIDE), 0, grid.frontiers.shape).astype(int)
    blocks = np.argwhere(grid.frontiers[tuple(map(slice, low, high, strict=True))]) + low
    odds = 1 / (_NEAR**2 + ((grid.origin + (blocks + 0.5) * SIDE * grid.voxel - centre) ** 2).sum(1))
    chances = np.minimum(odds * count / max(float(odds @ grid.frontiers[tuple(blocks.T)]), 1e-9), 1)
    box = (np.array(bounds or window) - grid.origin) / grid.voxel
    most = 2 * count + 64
    samples = SurfaceSamples(np.empty((most, 3)), np.empty((most, 3)), np.empty(most), np.empty(most), np.empty(most))
    drawn = _draw(_Draws(blocks, chances, grid.first_block * SIDE, salt, box), structure, samples)
    return SurfaceSamples(*(column[:drawn] for column in samples))


@inline
def _hash(value: np.uint64) -> np.uint64:
    value = (value ^ value >> np.uint64(31)) * np.uint64(0x9E3779B97F4A7C15)
    return (value ^ value >> np.uint64(29)) * np.uint64(0xD6E8FEB86659FD93)


@inline
def _share(bits: np.uint64) -> float:
    return (float(bits >> np.uint64(40)) + 0.5) / 2**24


@kernel
def _draw(draws: _Draws, structure: Structure, samples: SurfaceSamples) -> int:
    """Fill the first rows of `samples`. Returns how many."""
    blocks, chances, corner, salt, bounds = draws
    states, _, voxel = structure
    count = 0
    mask = np.empty((SIDE, SIDE, SIDE), np.uint8)
    for n in range(len(blocks)):
        frontier_mask(states, blocks[n, 0], blocks[n, 1], blocks[n, 2], mask)
        columns = mask.view(np.uint64)
        for column in range(SIDE**2):
            for up in range(SIDE if columns[column >> 3, column & 7, 0] else 0):
                if not mask[column >> 3, column & 7, up]:
                    continue
                i = blocks[n, 0] * SIDE + (column >> 3)
                j = blocks[n, 1] * SIDE + (column & 7)
                k = blocks[n, 2] * SIDE + up
                bits = _hash(np.uint64(((i + corner[0] << 21) + j + corner[1] << 21) + k + corner[2] + salt))
                x, y, z = i + 0.5, j + 0.5, k + 0.5
                if _share(bits) >= chances[n] or count == len(samples.areas) or not in_box(bounds, x, y, z):
                    continue
                dx, dy, dz = _direction(states, i, j, k, _hash(bits))
                ray = x, y, z, dx, dy, dz
                length = _free_length(structure, ray)
                if length:
                    depth = min(2 - np.log(_share(_hash(bits + np.uint64(1)))) * _MEAN_DEPTH / voxel, length)
                    samples.points[count] = point_on(ray, depth)
                    samples.frontiers[count] = x, y, z
                    samples.depths[count] = depth * voxel
                    samples.free_lengths[count] = length * voxel
                    samples.areas[count] = voxel**2 / chances[n]
                    count += 1
    return count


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
def _free_length(structure: Structure, ray: Ray) -> int:
    """How many steps the ray takes through the unknown to a likely surface; 0 if it meets none."""
    states, _, voxel = structure
    most = int(_MOST_DEPTH / voxel)
    end, _ = march(states, ray, 1, _FRONTIER_STEPS, OCCUPIED, UNLIMITED)
    if end > _FRONTIER_STEPS:
        end, _ = march(states, ray, end, most, OCCUPIED | FREE, UNLIMITED)
    for step in range(1, end):
        if state_on(states, ray, step) == UNKNOWN and is_likely_surface(structure, point_on(ray, step), ray[5] > 0):
            return step
    if end > most:
        return most
    return end - 1 if end > _FRONTIER_STEPS and state_on(states, ray, end) == OCCUPIED else 0
