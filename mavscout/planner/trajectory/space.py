"""Where the robot may fly: through space known to be free, within bounds, and through the take-off bubble.

Routes run over a lattice of *nodes*, one at the centre of every 2 x 2 x 2 voxels. Each node counts the passable
voxels within the robot's clearance, and is clear when that is all of them. A voxel that changes updates the counts
around it, so the work follows the change, where a distance transform would follow the size of the map.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.cells import box_offsets
from mavscout.core.kernel import inline, kernel, lean
from mavscout.core.mesh import Box
from mavscout.core.robot import CameraConfig
from mavscout.mapping.volumes.grid import FREE, LOW_BITS, UNKNOWN, Grid
from mavscout.mapping.volumes.volume import SIDE

COMFORT = 1.6
"""Paths bend away from what is within this many clearances."""


class Bubble(NamedTuple):
    """The unknown space that is taken to be free: what a level camera cannot see of its own surroundings by turning.

    It is two cones, above and below the take-off point, as high as the clearance plus a voxel. A camera that is not
    at the robot's centre blunts them.
    """

    centre: np.ndarray
    height: float
    slope: float
    """Up for each unit outward, of the highest direction that a full turn is sure to show."""
    waist: float = 0.0
    """The radius at which the cones meet."""

    @property
    def radius(self) -> float:
        return self.waist + self.height / self.slope

    @staticmethod
    def at(position: np.ndarray, height: float, camera: CameraConfig) -> Bubble:
        slope = 0.9 * np.tan(camera.model.vertical_fov / 2)
        forward, left, up = camera.position
        return Bubble(position, height, slope, np.hypot(forward, left) + abs(up) / slope)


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

    def __init__(self, grid: Grid, clearance: float, bounds: Box | None, bubble: Bubble) -> None:
        self.grid = grid
        self.clearance = clearance
        self._bounds = bounds or Box(np.full(3, -np.inf), np.full(3, np.inf))
        self._bubble = bubble
        radius = clearance / grid.voxel
        offsets = box_offsets(int(COMFORT * radius) + 2)
        level = offsets[offsets[:, 2] == 0, :2]
        lengths = np.linalg.norm(level, axis=1)
        self._offsets = np.column_stack([level, lengths])[np.argsort(lengths, kind="stable")]
        self._ball = offsets[np.linalg.norm(offsets - 0.5, axis=1) < radius]
        """From a voxel, to the far voxel of each node whose clearance it is in."""
        self.full = len(self._ball)
        """The count of a clear node."""
        self.counts = np.zeros((0, 0, 0), np.int32)
        self._passable = np.zeros((0, 0, 0), bool)
        self._first_block = grid.first_block
        self._clock = 0

    def update(self) -> None:
        grid = self.grid
        grid.update()
        if self._passable.shape != grid.states.shape:
            before = (self._first_block - grid.first_block) * SIDE * (self._passable.size > 0)
            padding = np.column_stack([before, np.array(grid.states.shape) - self._passable.shape - before])
            self._passable = np.pad(self._passable, padding)
            self.counts = np.pad(self.counts, padding // 2)
            self._first_block = grid.first_block
        centre, height, slope, waist = self._bubble
        bubble = Bubble(self.to_voxels(centre), height / grid.voxel, slope, waist / grid.voxel)
        changed = grid.stamps > self._clock
        if not self._clock:
            low, high = (bubble.centre + np.c_[[-1, 1]] * max(bubble.radius, bubble.height)).astype(int) // SIDE
            changed[tuple(slice(max(a, 0), b + 1) for a, b in zip(low, high, strict=True))] = True
        bounds = self.to_voxels(np.array(self._bounds))
        _recount(grid.states, np.argwhere(changed).copy(), bounds, bubble, self._ball, self._passable, self.counts)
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


@kernel
def _recount(
    states: np.ndarray,
    blocks: np.ndarray,
    bounds: np.ndarray,
    bubble: Bubble,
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
def _in_bubble(bubble: Bubble, x: int, y: int, z: int) -> bool:
    up = abs(z + 0.5 - bubble.centre[2])
    outward = np.hypot(x + 0.5 - bubble.centre[0], y + 0.5 - bubble.centre[1]) - bubble.waist
    return up <= bubble.height and outward * bubble.slope <= up + 1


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
        if offsets[n, 2] - 0.71 >= best:  # seen from above, a point is within 0.71 of its own voxel's centre
            break
        i, j = int(x) + int(offsets[n, 0]), int(y) + int(offsets[n, 1])
        inside = (i >= 0) & (i < passable.shape[0]) & (j >= 0) & (j < passable.shape[1])
        if inside and first >= 0 and last < passable.shape[2] and _all_set(words, i, j, first, last):
            continue
        for k in range(first, last + 1):
            if not (inside and 0 <= k < passable.shape[2] and passable[i, j, k]):
                dx, dy, dz = x - i - 0.5, y - j - 0.5, z - k - 0.5
                distance = np.sqrt(dx * dx + dy * dy + dz * dz)
                if distance < best:
                    best, away = distance, (dx, dy, dz)
        first, last = _heights(z, best)
    return best, away[0], away[1], away[2]


@inline
def _heights(z: float, reach: float) -> tuple[int, int]:
    """The first and the last voxel of a column that can be nearer than `reach`."""
    return int(np.floor(z - 0.5 - reach)) + 1, int(np.ceil(z - 0.5 + reach)) - 1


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
