"""Where the robot may fly: through space known to be free, within bounds, and through the take-off bubble.

Routes run over a lattice of *nodes*, one at the centre of every 2 x 2 x 2 voxels. Each node counts the passable
voxels within the robot's clearance, and is clear when that is all of them. A voxel that changes updates the counts
around it, so the work follows the change, where a distance transform would follow the size of the map.

Clearance is measured to the nearest face, edge or corner of a voxel, since a surface may be anywhere inside it.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.bubble import Bubble
from mavscout.core.cells import box_offsets
from mavscout.core.kernel import inline, kernel, lean
from mavscout.core.mesh import Box
from mavscout.mapping.volumes.grid import FREE, LOW_BITS, OCCUPIED, UNKNOWN, Grid
from mavscout.mapping.volumes.volume import SIDE

COMFORT = 1.6
"""Paths bend away from what is within this many clearances."""
_FLOOR_SHARE = 0.1
"""A layer of the voxels around the bubble's lower cone is a floor if this share of it is occupied."""


class Clearances(NamedTuple):
    """What kernels need to measure clearance. Positions are in voxels from the grid's corner."""

    passable: np.ndarray
    words: np.ndarray
    """The same memory, eight voxels to a word."""
    offsets: np.ndarray
    """(n, 3): the columns around one, nearest first, with their distances."""
    needed: float


class FlightSpace:
    """The nodes of a grid that have `clearance` (m) from all that is not passable. Call `update` when it changes."""

    def __init__(
        self, grid: Grid, clearance: float, bounds: Box | None, bubble: Bubble, least: float | None = None
    ) -> None:
        self.grid = grid
        self.clearance = clearance
        self.least = least or clearance
        """The clearance that is enough at a crawl (m)."""
        self.bounds = bounds or Box(np.full(3, -np.inf), np.full(3, np.inf))
        self.bubble = bubble
        """It ends at the floor, once that has been seen."""
        radius = clearance / grid.voxel
        offsets = box_offsets(int(COMFORT * radius) + 2)
        level = offsets[offsets[:, 2] == 0, :2]
        lengths = np.linalg.norm(level, axis=1)
        self._offsets = np.column_stack([level, lengths])[np.argsort(lengths, kind="stable")]
        self._ball = offsets[np.linalg.norm(np.abs(offsets - 0.5) - 0.5, axis=1) < radius - 1e-6]
        """From a voxel, to the far voxel of each node whose clearance it is in."""
        self.full = len(self._ball)
        """The count of a clear node."""
        self.counts = np.zeros((0, 0, 0), np.int32)
        self._passable = np.zeros((0, 0, 0), bool)
        self._first_block = grid.first_block
        self._clock = 0
        first = np.floor(bubble.centre / grid.voxel).astype(np.int64)
        extent = int(max(bubble._replace(floor=0).radius, 2 * bubble.reach) / grid.voxel) + 2
        self._bubble_corner = first - extent
        self._bubble_voxels = (first + box_offsets(extent) + 0.5) * grid.voxel
        """The centres of a cube of voxels that holds the bubble."""
        self._in_bubble = bubble.touches(self._bubble_voxels, grid.voxel).reshape((2 * extent + 1,) * 3)
        offsets = self._bubble_voxels - bubble.centre
        is_near = np.hypot(offsets[:, 0], offsets[:, 1]) < bubble.radius + 2 * grid.voxel
        is_low = (offsets[:, 2] < -bubble.reach / 2) & (offsets[:, 2] > -bubble.reach - grid.voxel / 2)
        self._beneath = self._bubble_voxels[is_near & is_low]
        """Where a floor that cuts the bubble shows."""

    def update(self) -> None:
        grid = self.grid
        grid.update()
        if self._passable.shape != grid.states.shape:
            before = (self._first_block - grid.first_block) * SIDE * (self._passable.size > 0)
            padding = np.column_stack([before, np.array(grid.states.shape) - self._passable.shape - before])
            self._passable = np.pad(self._passable, padding)
            self.counts = np.pad(self.counts, padding // 2)
            self._first_block = grid.first_block
        changed = grid.stamps > self._clock
        corner, trusted = self._trusted()
        low, end = corner // SIDE, (corner + trusted.shape - 1) // SIDE + 1
        changed[tuple(map(slice, np.maximum(low, 0), end, strict=True))] = True
        bounds = self.to_voxels(np.array(self.bounds))
        blocks = np.argwhere(changed).copy()
        _recount(grid.states, blocks, bounds, (corner, trusted), self._ball, self._passable, self.counts)
        self._clock = grid.clock

    @property
    def clearances(self) -> Clearances:
        return Clearances(
            self._passable, self._passable.view(np.uint64), self._offsets, self.clearance / self.grid.voxel
        )

    def to_voxels(self, points: np.ndarray) -> np.ndarray:
        return (points - self.grid.origin) / self.grid.voxel

    def to_world(self, voxels: np.ndarray) -> np.ndarray:
        return self.grid.origin + voxels * self.grid.voxel

    def clearance_at(self, points: np.ndarray) -> np.ndarray:
        """From each of (n, 3) points to the nearest voxel that is not passable (m), up to the clearance."""
        return _clearances(self.clearances, self.to_voxels(points)) * self.grid.voxel

    def _trusted(self) -> tuple[np.ndarray, np.ndarray]:
        """The first voxel of a cube around the bubble, and a mask over that cube.

        A surface that shows beside the lower cone is taken to be a floor, and to go on under the robot.
        """
        seen = self._beneath[self.grid.state_at(self._beneath) == OCCUPIED]
        if len(seen):
            heights, counts = np.unique(seen[:, 2], return_counts=True)
            layer = np.count_nonzero(self._beneath[:, 2] == heights[0])
            floors = heights[counts > _FLOOR_SHARE * layer]
            floor = self.bubble.centre[2] - floors.max(initial=-np.inf) - self.grid.voxel / 2
            if floor < self.bubble.floor:
                self.bubble = self.bubble._replace(floor=floor)
                self._in_bubble[:] = self.bubble.touches(self._bubble_voxels, self.grid.voxel).reshape(
                    self._in_bubble.shape
                )
        return self._bubble_corner - self.grid.first_block * SIDE, self._in_bubble


@kernel
def _recount(
    states: np.ndarray,
    blocks: np.ndarray,
    bounds: np.ndarray,
    bubble: tuple[np.ndarray, np.ndarray],
    ball: np.ndarray,
    passable: np.ndarray,
    counts: np.ndarray,
) -> None:
    # A voxel's parity decides which of the ball's offsets land on nodes: sort them once, as steps in the flat array.
    _, across, up = counts.shape
    steps, ends = np.empty((8, len(ball)), np.int64), np.zeros(8, np.int64)
    for i, j, k in ball:
        parity = (~i & 1) << 2 | (~j & 1) << 1 | ~k & 1
        steps[parity, ends[parity]] = ((i >> 1) * across + (j >> 1)) * up + (k >> 1)
        ends[parity] += 1
    flat = counts.reshape(-1)
    for i, j, k in blocks:
        for x in range(i * SIDE, (i + 1) * SIDE):
            for y in range(j * SIDE, (j + 1) * SIDE):
                for z in range(k * SIDE, (k + 1) * SIDE):
                    now = states[x, y, z] == FREE or (states[x, y, z] == UNKNOWN and _in_bubble(bubble, x, y, z))
                    if now != passable[x, y, z] and in_box(bounds, x + 0.5, y + 0.5, z + 0.5):
                        passable[x, y, z] = now
                        parity = (x & 1) << 2 | (y & 1) << 1 | z & 1
                        node = ((x >> 1) * across + (y >> 1)) * up + (z >> 1)
                        for n in range(ends[parity]):
                            if 0 <= node + steps[parity, n] < len(flat):
                                flat[np.uint64(node + steps[parity, n])] += 1 if now else -1


@inline
def _in_bubble(bubble: tuple[np.ndarray, np.ndarray], x: int, y: int, z: int) -> bool:
    corner, mask = bubble
    i, j, k = x - corner[0], y - corner[1], z - corner[2]
    return min(i, j, k) >= 0 and max(i, j, k) < len(mask) and mask[i, j, k]


@inline
def in_box(box: np.ndarray, x: float, y: float, z: float) -> bool:
    return box[0, 0] <= x <= box[1, 0] and box[0, 1] <= y <= box[1, 1] and box[0, 2] <= z <= box[1, 2]


@lean
def nearest_obstacle(
    space: Clearances, x: float, y: float, z: float, limit: float
) -> tuple[float, float, float, float]:
    """The distance to the nearest voxel that is not passable, up to `limit`, and the vector from it to the point."""
    passable, words, offsets, _ = space
    best, away = limit, (0.0, 0.0, 0.0)
    first, last = _heights(z, best)
    for n in range(len(offsets)):
        if offsets[n, 2] - 1.42 >= best:  # seen from above, each of two voxels reaches 0.71 from its centre
            break
        i, j = int(x) + int(offsets[n, 0]), int(y) + int(offsets[n, 1])
        if _outside(x, i) ** 2 + _outside(y, j) ** 2 >= best * best:
            continue
        inside = (i >= 0) & (i < passable.shape[0]) & (j >= 0) & (j < passable.shape[1])
        if inside and first >= 0 and last < passable.shape[2] and _all_set(words, i, j, first, last):
            continue
        for k in range(first, last + 1):
            if not (inside and 0 <= k < passable.shape[2] and passable[i, j, k]):
                dx, dy, dz = _outside(x, i), _outside(y, j), _outside(z, k)
                distance = np.sqrt(dx * dx + dy * dy + dz * dz)
                if distance < best:
                    best, away = distance, (dx, dy, dz)
        first, last = _heights(z, best)
    return best, away[0], away[1], away[2]


@inline
def _outside(position: float, voxel: int) -> float:
    """Along one axis: from the nearest point of the voxel to the position."""
    return position - min(max(position, voxel), voxel + 1)


@inline
def _heights(z: float, reach: float) -> tuple[int, int]:
    """The first and the last voxel of a column that can be nearer than `reach`."""
    return int(np.floor(z - reach)), int(np.ceil(z + reach)) - 1


@inline
def _all_set(words: np.ndarray, i: int, j: int, first: int, last: int) -> bool:
    """In a column, from `first` to `last`, eight voxels at a time."""
    missing = np.uint64(0)
    for word in range(first >> 3, (last >> 3) + 1):
        below, above = np.uint64(8 * max(first - 8 * word, 0)), np.uint64(8 * max(8 * word + 7 - last, 0))
        missing |= LOW_BITS << below & LOW_BITS >> above & ~words[np.uint64(i), np.uint64(j), np.uint64(word)]
    return bool(missing == 0)


@kernel
def _clearances(space: Clearances, points: np.ndarray) -> np.ndarray:
    return np.array([nearest_obstacle(space, x, y, z, space.needed)[0] for x, y, z in points])
