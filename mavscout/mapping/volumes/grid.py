"""The map as planners read it: a dense grid of free, occupied and unknown voxels, and its frontiers.

It grows with the map, and each update touches only the blocks that changed. It is read from the fused volume, so a
frontier is a free voxel beside one that *no* submap has seen.
"""

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.kernel import inline, kernel, lean
from mavscout.mapping.volumes.volume import SIDE, Blocks, Volume

UNKNOWN, FREE, OCCUPIED = 0, 1, 2
MAX_VOXELS = 2_000_000_000
_MARGIN = 3
"""Blocks of unknown space that are kept around the map, so that kernels can look at neighbours unchecked."""
_SLACK = np.array([6, 6, 1])
"""Blocks added beyond the need, so that the grid seldom grows."""
LOW_BITS = np.uint64(0x0101010101010101)
_AROUND = np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])
_FACES = np.array([(x == 7) << 1 | (x == 0) << 2 | (y == 7) << 3 | (y == 0) << 4 for x, y in np.ndindex(SIDE, SIDE)])
"""For each column of a block: a mask with bit n set if it lies on the face toward the neighbour `_AROUND[n]`."""


class Grid:
    """`states[x, y, z]` is `UNKNOWN`, `FREE` or `OCCUPIED`, for the voxel that lies that many from `origin`."""

    def __init__(self, volume: Volume) -> None:
        self.volume = volume
        self.voxel = volume.voxel
        self.first_block = np.zeros(3, np.int64)
        self.states = np.zeros((0, 0, 0), np.uint8)
        self.stamps = np.zeros((0, 0, 0), np.int64)
        """For each block: the volume's clock when one of its states last changed."""
        self.frontiers = np.zeros((0, 0, 0), np.int16)
        """For each block: how many frontier voxels it has."""
        self.clock = 0
        self._box = np.zeros((2, 3), np.int64)
        """The first block that it is to span, and the one past the last..."""
        self._box_clock = 0
        """...as of this time on the volume's clock."""

    @property
    def origin(self) -> np.ndarray:
        """The world position of the grid's low corner."""
        return self.first_block * SIDE * self.voxel

    def cover(self) -> None:
        """Settle how far the grid will reach, which takes no memory yet.

        It grows by steps, so whoever changes the volume calls this each time. Then no reader decides where it begins.
        """
        if self._box_clock < self.volume.clock and len(rows := self.volume.changed_since(self._box_clock)):
            low, high = _extent(self.volume.blocks.coords, rows)
            first, end = self._box if self._box_clock else (low + 1, low + 1)
            self._box = np.array([np.where(low < first, low - _SLACK, first), np.where(high > end, high + _SLACK, end)])
            self._box_clock = self.volume.clock

    def update(self) -> None:
        """Read the blocks that have changed."""
        if self.clock < self.volume.clock and len(rows := self.volume.changed_since(self.clock)):
            self.cover()
            self._allocate()
            self.clock = self.volume.clock
            _refresh(self.volume.blocks, rows, self.first_block, self.states, self.stamps, self.frontiers, self.clock)

    def frontier_points(self, block: np.ndarray) -> np.ndarray:
        """(n, 3): the centres of a block's frontier voxels."""
        mask = np.empty((SIDE,) * 3, np.uint8)
        frontier_mask(self.states, block[0], block[1], block[2], mask)
        return self.origin + (block * SIDE + np.argwhere(mask) + 0.5) * self.voxel

    def state_at(self, points: np.ndarray) -> np.ndarray:
        voxels = np.floor((points - self.origin) / self.voxel).astype(int)
        return self.states[tuple(np.clip(voxels, 0, np.array(self.states.shape) - 1).T)]

    def _allocate(self) -> None:
        first, end = self._box
        if (end - first == self.stamps.shape).all():
            return
        if (end - first).prod() * SIDE**3 > MAX_VOXELS:
            raise InputError(f"the map spans more than the limit of {MAX_VOXELS:,} voxels; use larger ones")
        before = (self.first_block - first) * (self.states.size > 0)
        padding = np.column_stack([before, end - first - before - self.stamps.shape])
        self.first_block = first
        self.states = np.pad(self.states, padding * SIDE)
        self.stamps = np.pad(self.stamps, padding)
        self.frontiers = np.pad(self.frontiers, padding)


def block_states(volume: Volume, rows: np.ndarray) -> np.ndarray:
    """(n, 8, 8, 8): the states of some of a volume's blocks."""
    states = np.empty((len(rows), SIDE**3), np.uint8)
    _all_states(volume.blocks, rows, states)
    return states.reshape(-1, SIDE, SIDE, SIDE)


@lean
def _all_states(blocks: Blocks, rows: np.ndarray, states: np.ndarray) -> None:
    for n in range(len(rows)):
        _states(blocks, rows[n], states[n])


@inline
def _states(blocks: Blocks, row: int, states: np.ndarray) -> None:
    odds, weights, surface_row, hits = blocks.odds, blocks.weights, blocks.surface_rows[row], blocks.hits
    for n in range(SIDE**3):
        states[n] = UNKNOWN if weights[row, n] == 0 else FREE if odds[row, n] < 0 else OCCUPIED
    if surface_row >= 0:
        for n in range(SIDE**3):
            states[n] = OCCUPIED if hits[surface_row, n] else states[n]


@kernel
def _extent(coords: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = coords[rows[0]].copy(), coords[rows[0]].copy()
    for row in rows:
        for axis in range(3):
            low[axis], high[axis] = min(low[axis], coords[row, axis]), max(high[axis], coords[row, axis])
    return low - _MARGIN, high + 1 + _MARGIN


@kernel
def _refresh(
    blocks: Blocks,
    rows: np.ndarray,
    first_block: np.ndarray,
    states: np.ndarray,
    stamps: np.ndarray,
    frontiers: np.ndarray,
    clock: int,
) -> None:
    """Frontiers are counted anew where a state changed, and across each face on which a voxel became known."""
    coords, fresh = blocks.coords, np.empty(SIDE**3, np.uint8)
    fresh_columns, columns = fresh.view(np.uint64), states.view(np.uint64)
    due, count = np.empty((len(rows) * len(_AROUND), 3), np.int64), 0
    for row in rows:
        _states(blocks, row, fresh)
        i, j, k = coords[row, 0] - first_block[0], coords[row, 1] - first_block[1], coords[row, 2] - first_block[2]
        sides = _copy_states(fresh_columns, columns, i, j, k)
        if sides:
            stamps[i, j, k] = clock
        for side in range(len(_AROUND) if sides else 0):
            a, b, c = i + _AROUND[side, 0], j + _AROUND[side, 1], k + _AROUND[side, 2]
            if sides >> side & 1 and frontiers[a, b, c] >= 0:
                frontiers[a, b, c], due[count, 0], due[count, 1], due[count, 2] = -1, a, b, c
                count += 1
    mask = fresh.reshape(SIDE, SIDE, SIDE)
    for n in range(count):
        frontiers[due[n, 0], due[n, 1], due[n, 2]] = frontier_mask(states, due[n, 0], due[n, 1], due[n, 2], mask)


@inline
def _copy_states(fresh: np.ndarray, columns: np.ndarray, i: int, j: int, k: int) -> int:
    """A column of eight states moves as one word. Returns a mask of the blocks in `_AROUND` to count anew."""
    sides, differences, learnt = 0, np.uint64(0), np.uint64(0)
    for n in range(SIDE**2):
        at = np.uint64(i * SIDE + (n >> 3)), np.uint64(j * SIDE + (n & 7)), np.uint64(k)
        old, new = columns[at], fresh[n]
        news = ((old | old >> np.uint64(1)) ^ (new | new >> np.uint64(1))) & LOW_BITS
        sides |= _FACES[n] * (news != 0)
        columns[at], differences, learnt = new, differences | old ^ new, learnt | news
    return sides | (differences != 0) | (learnt >> np.uint64(56) != 0) << 5 | (learnt & np.uint64(1) != 0) << 6


@kernel
def frontier_mask(states: np.ndarray, i: int, j: int, k: int, mask: np.ndarray) -> int:
    """Returns their number.

    Eight voxels at a time: FREE is a byte's bit 0 and OCCUPIED its bit 1, so `w | w >> 1` marks the known.
    """
    columns, marks = states.view(np.uint64), mask.view(np.uint64)
    one, byte, rest = np.uint64(1), np.uint64(8), np.uint64(56)
    bytewise = np.uint64(0)
    for n in range(SIDE**2):
        x, y, z = np.uint64(i * SIDE + (n >> 3)), np.uint64(j * SIDE + (n & 7)), np.uint64(k)
        here, unknown = columns[x, y, z], np.uint64(0)
        if here & LOW_BITS:
            above, below = here >> byte | columns[x, y, z + one] << rest, here << byte | columns[x, y, z - one] >> rest
            across = columns[x - one, y, z], columns[x + one, y, z], columns[x, y - one, z], columns[x, y + one, z]
            for w in (above, below, across[0], across[1], across[2], across[3]):
                unknown |= ~(w | w >> one)
        marks[n >> 3, n & 7, 0] = here & unknown & LOW_BITS
        bytewise += marks[n >> 3, n & 7, 0]
    count = np.int64(0)
    for shift in range(0, 64, 8):
        count += np.int64(bytewise >> np.uint64(shift) & np.uint64(255))
    return int(count)
