"""A sparse voxel volume without bounds: blocks of 8 x 8 x 8 voxels in a pool, found through a hash table.

Voxel (i, j, k) has its centre at (i + 0.5, j + 0.5, k + 0.5) * voxel. Only the blocks that touch a surface have a
row in the *surface arrays*, which hold what free space has no use for.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.arrays import grown
from mavscout.core.cells import pack
from mavscout.core.kernel import inline, kernel

SIDE = 8
VOXELS = SIDE**3
FULL = 32000
"""The stored value of the greatest log-odds sample, L."""
PAINTED = 1 << 24
"""Set in a colour that has been measured."""
_FIRST_SIZE = 12_000
"""Rows enough for a home. Those that are not in use take no memory."""


class Blocks(NamedTuple):
    """A volume's arrays, as kernels take them."""

    counts: np.ndarray
    """How many blocks and how many surface rows are in use."""
    table: np.ndarray
    """(a power of two, 2): a block's key and its row, or -1."""
    coords: np.ndarray
    """(blocks, 3), in blocks."""
    stamps: np.ndarray
    """(blocks,): the volume's `clock` when the block last changed."""
    odds: np.ndarray
    """(blocks, 512) int16: the mean log-odds sample, from -FULL (free) to FULL (occupied)."""
    weights: np.ndarray
    """(blocks, 512) uint8: how many samples; 0 is unknown."""
    surface_rows: np.ndarray
    """(blocks,): the block's row in the arrays below, or -1."""
    colours: np.ndarray
    """(surface rows, 512) uint32: red in the low byte, green, blue, and `PAINTED`."""
    segments: np.ndarray
    """(surface rows, 512) int32: a segment's id, or 0."""
    hits: np.ndarray
    """(surface rows, 512) uint8: the least depth, in voxels, at which a ray ended in the voxel, or 0."""


BLOCK_ARRAYS = ("coords", "stamps", "odds", "weights", "surface_rows")
SURFACE_ARRAYS = ("colours", "segments", "hits")
_STORED_AS = {"surface_rows": "skins"}
"""Where an array's name in files is another."""


class Volume:
    """Occupancy, colour and segment ids in voxels whose side is `voxel` (m)."""

    def __init__(self, voxel: float) -> None:
        self.voxel = voxel
        self.clock = 0
        """Counts the updates."""
        self.blocks = Blocks(
            counts=np.zeros(2, np.int64),
            table=np.full((1, 2), -1),
            coords=np.zeros((0, 3), np.int64),
            stamps=np.zeros(0, np.int64),
            odds=np.zeros((0, VOXELS), np.int16),
            weights=np.zeros((0, VOXELS), np.uint8),
            surface_rows=np.zeros(0, np.int64),
            colours=np.zeros((0, VOXELS), np.uint32),
            segments=np.zeros((0, VOXELS), np.int32),
            hits=np.zeros((0, VOXELS), np.uint8),
        )

    def __len__(self) -> int:
        return int(self.blocks.counts[0])

    @property
    def coords(self) -> np.ndarray:
        return self.blocks.coords[: len(self)]

    def changed_since(self, clock: int) -> np.ndarray:
        """The rows of the blocks that changed after `clock`."""
        return np.flatnonzero(self.blocks.stamps[: len(self)] > clock)

    def reserve(self, extra: int) -> None:
        """Make room for `extra` more blocks and surface rows: kernels add them, but cannot grow the arrays."""
        for names, used in zip((BLOCK_ARRAYS, SURFACE_ARRAYS), self.blocks.counts, strict=True):
            if used + extra > len(getattr(self.blocks, names[0])):
                size = max(3 * (used + extra), _FIRST_SIZE)
                larger = {name: grown(getattr(self.blocks, name)[:used], size) for name in names}
                self.blocks = self.blocks._replace(**larger)
        if len(self.blocks.table) < 2 * len(self.blocks.coords):
            self.blocks = self.blocks._replace(table=hashed(self.coords, len(self.blocks.coords)))

    def arrays(self) -> dict[str, np.ndarray]:
        """The rows in use, which `from_arrays` takes."""
        groups = zip((BLOCK_ARRAYS, SURFACE_ARRAYS), self.blocks.counts, strict=True)
        return {_STORED_AS.get(n, n): getattr(self.blocks, n)[:used] for names, used in groups for n in names}

    @staticmethod
    def from_arrays(voxel: float, arrays: dict[str, np.ndarray]) -> Volume:
        volume = Volume(voxel)
        fields = {name: arrays[_STORED_AS.get(name, name)] for name in BLOCK_ARRAYS + SURFACE_ARRAYS}
        volume.blocks = volume.blocks._replace(counts=np.array([len(arrays["odds"]), len(arrays["hits"])]), **fields)
        volume.clock = int(arrays["stamps"].max(initial=0))
        volume.reserve(0)
        return volume

    def copy(self) -> Volume:
        return Volume.from_arrays(self.voxel, {name: array.copy() for name, array in self.arrays().items()})

    def rows(self, coords: np.ndarray) -> np.ndarray:
        """The row of each of (n, 3) blocks, or -1."""
        return _rows(self.blocks.table, np.ascontiguousarray(coords, np.int64))

    def read(self, name: str, points: np.ndarray) -> np.ndarray:
        """The value in the array `name` of the voxel that holds each point; 0 where nothing is stored."""
        voxels = np.floor(points / self.voxel).astype(np.int64)
        rows = self.rows(voxels >> 3)
        if name in SURFACE_ARRAYS:
            rows[rows >= 0] = self.blocks.surface_rows[rows[rows >= 0]]
        array, stored = getattr(self.blocks, name), rows >= 0
        values = np.zeros(len(points), array.dtype)
        values[stored] = array[rows[stored], np.ravel_multi_index((voxels[stored] & 7).T, (SIDE,) * 3)]
        return values


@inline
def within(x: int, y: int, z: int) -> int:
    """A voxel's index in its block."""
    return (x & 7) << 6 | (y & 7) << 3 | z & 7


@inline
def slot(table: np.ndarray, key: int) -> int:
    """Where `key` is, or else where it belongs (open addressing)."""
    mask = len(table) - 1
    at = np.int64((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(36)) & mask
    while table[at, 0] != key and table[at, 0] >= 0:
        at = (at + 1) & mask
    return int(at)


@inline
def find(table: np.ndarray, x: int, y: int, z: int) -> int:
    """A block's row, or -1."""
    return table[slot(table, pack(x, y, z)), 1]


@inline
def claim(blocks: Blocks, x: int, y: int, z: int) -> int:
    """A block's row, added if need be."""
    key = pack(x, y, z)
    at = slot(blocks.table, key)
    if blocks.table[at, 1] < 0:
        row = blocks.counts[0]
        blocks.counts[0] += 1
        blocks.table[at, 0], blocks.table[at, 1] = key, row
        blocks.coords[row, 0], blocks.coords[row, 1], blocks.coords[row, 2], blocks.surface_rows[row] = x, y, z, -1
    return blocks.table[at, 1]


@inline
def claim_surface_row(blocks: Blocks, row: int) -> int:
    if blocks.surface_rows[row] < 0:
        blocks.surface_rows[row] = blocks.counts[1]
        blocks.counts[1] += 1
    return blocks.surface_rows[row]


def hashed(coords: np.ndarray, room: int = 0) -> np.ndarray:
    """A table that finds (n, 3) blocks, and has `room` for that many."""
    return _hashed(coords, 2 << max(len(coords), room).bit_length())


@kernel
def _hashed(coords: np.ndarray, size: int) -> np.ndarray:
    table = np.full((size, 2), -1)
    for row in range(len(coords)):
        key = pack(coords[row, 0], coords[row, 1], coords[row, 2])
        at = slot(table, key)
        table[at, 0], table[at, 1] = key, row
    return table


@kernel
def segments_near(blocks: Blocks, voxels: np.ndarray) -> np.ndarray:
    """The id in each of (n, 3) voxels, or else in the first of its six neighbours that has one."""
    table, surface_rows, segments, ids = (
        blocks.table,
        blocks.surface_rows,
        blocks.segments,
        np.zeros(len(voxels), np.int32),
    )
    for n in range(len(voxels)):
        for dx, dy, dz in ((0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1), (-1, 0, 0), (0, -1, 0), (0, 0, -1)):
            x, y, z = voxels[n, 0] + dx, voxels[n, 1] + dy, voxels[n, 2] + dz
            row = find(table, x >> 3, y >> 3, z >> 3)
            if row >= 0 and surface_rows[row] >= 0 and segments[surface_rows[row], within(x, y, z)]:
                ids[n] = segments[surface_rows[row], within(x, y, z)]
                break
    return ids


@kernel
def _rows(table: np.ndarray, coords: np.ndarray) -> np.ndarray:
    rows = np.empty(len(coords), np.int64)
    for i in range(len(coords)):
        rows[i] = find(table, coords[i, 0], coords[i, 1], coords[i, 2])
    return rows
