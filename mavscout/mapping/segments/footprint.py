"""Where segments lie: a row for each segment in each cube of 2 x 2 x 2 voxels that it has surface in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import kernel
from mavscout.mapping.volumes.volume import SIDE, VOXELS, Blocks, Volume

CUBE = 2
"""Voxels."""


class Footprint(NamedTuple):
    ids: np.ndarray
    points: np.ndarray
    """The centroid of the segment's surface voxels in the cube."""
    voxels: np.ndarray
    """How many they are."""

    def take(self, rows: np.ndarray) -> Footprint:
        return Footprint(*(np.take(column, rows, axis=0) for column in self))

    @staticmethod
    def joined(parts: Sequence[Footprint]) -> Footprint:
        empty = Footprint(np.zeros(0, np.int32), np.zeros((0, 3)), np.zeros(0, np.float32))
        return Footprint(*map(np.concatenate, zip(empty, *parts, strict=True)))


def footprint_of(volume: Volume) -> Footprint:
    ids, points, voxels = _footprint(volume.blocks)
    return Footprint(ids, points * np.float32(volume.voxel), voxels)


@kernel
def _footprint(blocks: Blocks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts, _, coords, _, _, _, surface_rows, _, segments, hits = blocks
    most = np.count_nonzero(hits[: counts[1]])
    ids, sums, voxels = np.zeros(most, np.int32), np.zeros((most, 3), np.float32), np.zeros(most, np.float32)
    count = 0
    for row in range(counts[0]):
        surface_row = surface_rows[row]
        for cube in range(VOXELS // 8 if surface_row >= 0 else 0):
            first = count
            for corner in range(8):
                x, y = (cube >> 4) * 2 + (corner >> 2), (cube >> 2 & 3) * 2 + (corner >> 1 & 1)
                z = (cube & 3) * 2 + (corner & 1)
                voxel = x << 6 | y << 3 | z
                if hits[surface_row, voxel] and segments[surface_row, voxel]:
                    entry = first
                    while entry < count and ids[entry] != segments[surface_row, voxel]:
                        entry += 1
                    count = max(count, entry + 1)
                    ids[entry] = segments[surface_row, voxel]
                    voxels[entry] += 1
                    for axis, offset in enumerate((x, y, z)):
                        sums[entry, axis] += coords[row, axis] * SIDE + offset + 0.5
    return ids[:count].copy(), sums[:count] / voxels[:count].reshape(-1, 1), voxels[:count].copy()
