"""A sparse volume as upright columns of voxels, and what those say of floors and of the space above them."""

from typing import NamedTuple

import numpy as np
from scipy import ndimage
from scipy.signal import find_peaks

from mavscout.core.kernel import kernel
from mavscout.mapping.volumes.grid import FREE, OCCUPIED, block_states
from mavscout.mapping.volumes.volume import SIDE, Volume

_HEADROOM = 1.0
"""A floor has this much free space above it (m), which the top of a wardrobe has not."""
_STOREY_HEIGHT = 2.0
"""The least (m)."""
_FURNITURE_HEIGHT = 1.2
"""Beds, tables and counters are lower than this (m)."""
_FIRST_FLOOR_AREA = 0.5
"""The least for the largest floor (m²)."""
_FLOOR_AREA = 2.0
"""Every other has at least this area (m²), which a stair's tread has not..."""
_FLOOR_SHARE = 0.05
"""...and this share of the largest one's."""
_FLOOR_FILL = 0.6
"""That area counts only the blocks that it fills to this share, which the top of a wall does not."""
_SHARE_UNDER_FURNITURE = 0.2
"""A level is furniture if another, just below it, has this share of its area."""
_BAND = 0.2, 2.5
"""The heights above a floor between which walls are told from open space (m)."""
_OVERHEAD = 2.2
"""What is higher than this (m) is a ceiling or a wall. The free space above it, if there is no roof, is outdoors."""
_SLAB = 0.15
"""A floor's surface lies within this distance of its storey's height (m)."""


class Section(NamedTuple):
    """One storey seen from above. The arrays have one shape, with an entry for each column."""

    free: np.ndarray
    """How much of the column is free (m)."""
    top: np.ndarray
    """The height above the floor at which its free space ends (m), or 0 if it has none."""
    is_capped: np.ndarray
    """Whether something is above that, and above the furniture: a wall, a lintel or a low ceiling."""
    has_surface: np.ndarray
    """Whether any of it is occupied, from the floor to the ceiling."""
    is_void: np.ndarray
    """Whether it is free where the floor would be, as over stairs."""


class Columns:
    """It takes memory for the ground that the map covers, and none for the gaps in a long, sparse map."""

    def __init__(self, volume: Volume) -> None:
        """The volume must not be empty."""
        self.voxel = volume.voxel
        coords = volume.coords
        _, first, stack = np.unique(coords[:, 0] << 32 | coords[:, 1] & 0xFFFFFFFF, True, True)
        self.stacks = coords[first, :2]
        """(n, 2): the x and y of each stack of blocks, in blocks."""
        level = coords[:, 2] - coords[:, 2].min()
        states = np.zeros((len(first), SIDE, SIDE, level.max() + 1), np.uint64)
        states[stack, :, :, level] = block_states(volume, np.arange(len(volume))).view(np.uint64)[..., 0]
        self._states = states.view(np.uint8).reshape(len(first) * SIDE**2, -1)
        self.bottom = float(coords[:, 2].min() * SIDE * self.voxel)
        """The height at which the columns begin (m)..."""
        self.top = self.bottom + self._states.shape[1] * self.voxel
        """...and end."""

    def floor_heights(self) -> np.ndarray:
        """From the lowest (m). There are none if no floor has been seen, or if Z is not up."""
        counts = _count_floors(self._states, max(round(_HEADROOM / self.voxel), 1))
        # A surface is rough, so each level counts its two neighbours too. The padding lets the outermost be peaks.
        fills = ndimage.convolve1d(np.pad(counts, ((0, 0), (2, 2))), np.ones(3))
        areas = fills.sum(0) * self.voxel**2
        broad_areas = (fills * (fills >= _FLOOR_FILL * SIDE**2)).sum(0) * self.voxel**2
        least = max(_FLOOR_AREA, _FLOOR_SHARE * areas.max())
        peaks, _ = find_peaks(areas)
        floors: list[int] = []
        for peak in peaks[np.argsort(-areas[peaks], kind="stable")]:
            is_near = peaks >= peak - _FURNITURE_HEIGHT / self.voxel
            floor = peaks[is_near & (areas[peaks] >= _SHARE_UNDER_FURNITURE * areas[peak])][0]
            is_apart = all(abs(floor - other) * self.voxel >= _STOREY_HEIGHT for other in floors)
            if is_apart and broad_areas[peak] >= (least if floors else _FIRST_FLOOR_AREA):
                floors.append(floor)
        heights = self.bottom + (np.arange(counts.shape[1]) + 0.5) * self.voxel
        moments = ndimage.convolve1d(np.pad(counts.sum(0) * heights, 2), np.ones(3)) * self.voxel**2
        return np.sort(moments[floors] / areas[floors])

    def lowest(self) -> float:
        """The height of the lowest known voxel (m)."""
        return float(self.bottom + self._states.any(0).argmax() * self.voxel)

    def section(self, floor: float, ceiling: float) -> Section:
        """Of the storey between two heights (m). Its arrays are (stacks, 8, 8)."""
        heights = floor + np.array([-_SLAB, _BAND[0], _FURNITURE_HEIGHT, _OVERHEAD, _BAND[1], np.inf])
        levels = np.ceil((np.minimum(heights, ceiling) - self.bottom) / self.voxel - 0.5)
        return self._section(floor, levels.clip(0, self._states.shape[1]).astype(int))

    def silhouette(self, floor: float) -> Section:
        """All of the map as one storey without walls, for when there is no floor to tell them by."""
        end = self._states.shape[1]
        return self._section(floor, np.array([0, 0, end, end, end, end]))

    def _section(self, floor: float, levels: np.ndarray) -> Section:
        under, low, tall, overhead, high, over = levels
        free, top, is_capped = _scan(self._states, (low, tall, overhead, high))
        top = np.where(free > 0, self.bottom + top * self.voxel - floor, 0)
        has_surface = self._states[:, under:over].max(1, initial=0) == OCCUPIED
        is_void = (self._states[:, under:low] == FREE).all(1)
        arrays = (free * self.voxel).astype(np.float32), top.astype(np.float32), is_capped, has_surface, is_void
        return Section(*(array.reshape(-1, SIDE, SIDE) for array in arrays))


@kernel
def _count_floors(states: np.ndarray, headroom: int) -> np.ndarray:
    """(stacks, levels): how many voxels are occupied, with `headroom` free ones above."""
    counts = np.zeros((len(states) // SIDE**2, states.shape[1]), np.int32)
    for column in range(len(states)):
        free = 0
        for level in range(states.shape[1] - 1, -1, -1):
            state = states[column, level]
            if state == OCCUPIED and free >= headroom:
                counts[column // SIDE**2, level] += 1
            free = free + 1 if state == FREE else 0
    return counts


@kernel
def _scan(states: np.ndarray, levels: tuple[int, int, int, int]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each column: its count of free voxels, the level above the last of them, and whether it is capped."""
    low, tall, overhead, high = levels
    free = np.zeros(len(states), np.int32)
    top = np.zeros(len(states), np.int32)
    is_capped = np.zeros(len(states), np.bool_)
    for column in range(len(states)):
        count, last_free, last_occupied = 0, -1, -1
        for level in range(low, high):
            state = states[column, level]
            count += state == FREE
            last_free = level if state == FREE else last_free
            last_occupied = level if state == OCCUPIED else last_occupied
            if last_occupied >= overhead:
                break
        free[column] = count
        top[column] = last_free + 1
        is_capped[column] = last_occupied >= max(last_free, tall)
    return free, top, is_capped
