"""The map as planners read it: a dense grid of free, occupied and unknown voxels, and its frontiers.

It grows with the map, and each update touches only the blocks that changed. It is read from the fused volume, so a
frontier is a free voxel beside one that *no* submap has seen.
"""

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.kernel import inline, kernel, lean
from mavscout.mapping.volume import SIDE, Blocks, Volume

UNKNOWN, FREE, OCCUPIED = 0, 1, 2
MAX_VOXELS = 2_000_000_000
_MARGIN = 3
"""Blocks of unknown space that are kept around the map, so that kernels can look at neighbours unchecked."""
_SLACK = np.array([6, 6, 1])
"""Blocks added beyond the need, so that the grid seldom grows."""
_LOW_BITS = np.uint64(0x0101010101010101)
_AROUND = np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)])


class Grid:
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

    @property
    def origin(self) -> np.ndarray:
        """The world position of the grid's low corner."""
        return self.first_block * SIDE * self.voxel

    def update(self) -> None:
        if self.clock < self.volume.clock and len(rows := self.volume.changed_since(self.clock)):
            self._cover(self.volume.coords[rows])
            self.clock = self.volume.clock
            changed = _copy_states(self.volume.blocks, rows, self.first_block, self.states)
            self.stamps[tuple(changed.T)] = self.clock
            _count_frontiers(self.states, changed, self.frontiers)

    def frontier_points(self, block: np.ndarray) -> np.ndarray:
        """(n, 3): the centres of a block's frontier voxels."""
        mask = np.empty((SIDE,) * 3, np.uint8)
        frontier_mask(self.states, block[0], block[1], block[2], mask)
        return self.origin + (block * SIDE + np.argwhere(mask) + 0.5) * self.voxel

    def state_at(self, points: np.ndarray) -> np.ndarray:
        voxels = np.floor((points - self.origin) / self.voxel).astype(int)
        return self.states[tuple(np.clip(voxels, 0, np.array(self.states.shape) - 1).T)]

    def _cover(self, coords: np.ndarray) -> None:
        axes = coords.T.copy()  # reducing along rows is ten times as fast
        low, high = axes.min(1) - _MARGIN, axes.max(1) + 1 + _MARGIN
        first = self.first_block if self.states.size else low + 1
        end = first + self.stamps.shape
        before, after = (first - low + _SLACK) * (low < first), (high - end + _SLACK) * (high > end)
        if before.any() or after.any():
            if (end - first + before + after).prod() * SIDE**3 > MAX_VOXELS:
                raise InputError(f"the map spans more than the limit of {MAX_VOXELS:,} voxels; use larger ones")
            padding = np.column_stack([before, after])
            self.first_block = first - before
            self.states = np.pad(self.states, padding * SIDE)
            self.stamps, self.frontiers = np.pad(self.stamps, padding), np.pad(self.frontiers, padding)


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
    odds, weights, skin, hits = blocks.odds, blocks.weights, blocks.skins[row], blocks.hits
    for n in range(SIDE**3):
        states[n] = UNKNOWN if weights[row, n] == 0 else FREE if odds[row, n] < 0 else OCCUPIED
    if skin >= 0:
        for n in range(SIDE**3):
            states[n] = OCCUPIED if hits[skin, n] else states[n]


@kernel
def _copy_states(blocks: Blocks, rows: np.ndarray, first_block: np.ndarray, states: np.ndarray) -> np.ndarray:
    """Returns the grid's blocks in which a state changed. A block's column of eight states moves as one word."""
    coords = blocks.coords
    changed, count = np.empty((len(rows), 3), np.int64), 0
    fresh = np.empty(SIDE**3, np.uint8)
    fresh_columns, columns = fresh.view(np.uint64), states.view(np.uint64)
    for row in rows:
        _states(blocks, row, fresh)
        i, j, k = coords[row, 0] - first_block[0], coords[row, 1] - first_block[1], coords[row, 2] - first_block[2]
        differs = False
        for n in range(SIDE**2):
            x, y = i * SIDE + (n >> 3), j * SIDE + (n & 7)
            differs |= columns[x, y, k] != fresh_columns[n]
            columns[x, y, k] = fresh_columns[n]
        changed[count, 0], changed[count, 1], changed[count, 2] = i, j, k
        count += differs
    return changed[:count]


@kernel
def _count_frontiers(states: np.ndarray, changed: np.ndarray, frontiers: np.ndarray) -> None:
    """In those blocks and beside them, each once: a count of -1 marks the ones that are due."""
    mask = np.empty((SIDE, SIDE, SIDE), np.uint8)
    for is_counting in (False, True):
        for n in range(len(changed) * len(_AROUND)):
            block, side = changed[n // len(_AROUND)], _AROUND[n % len(_AROUND)]
            i, j, k = block[0] + side[0], block[1] + side[1], block[2] + side[2]
            if not is_counting:
                frontiers[i, j, k] = -1
            elif frontiers[i, j, k] < 0:
                frontiers[i, j, k] = frontier_mask(states, i, j, k, mask)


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
        if here & _LOW_BITS:
            above, below = here >> byte | columns[x, y, z + one] << rest, here << byte | columns[x, y, z - one] >> rest
            across = columns[x - one, y, z], columns[x + one, y, z], columns[x, y - one, z], columns[x, y + one, z]
            for w in (above, below, across[0], across[1], across[2], across[3]):
                unknown |= ~(w | w >> one)
        marks[n >> 3, n & 7, 0] = here & unknown & _LOW_BITS
        bytewise += marks[n >> 3, n & 7, 0]
    count = np.int64(0)
    for shift in range(0, 64, 8):
        count += np.int64(bytewise >> np.uint64(shift) & np.uint64(255))
    return int(count)
