"""Openings: the ways, wide enough for the hull, from where the robot can fly to a room's worth of unseen space.

It is optimistic, where `FlightSpace` is careful: a node is *roomy* unless something has been seen near it. So the gap
under a sofa is no opening, being too low, and nor is the inside of a cupboard, being too small.
"""

from typing import NamedTuple

import numpy as np
from scipy import ndimage

from mavscout.core.cells import box_offsets
from mavscout.core.kernel import kernel
from mavscout.mapping.volumes.grid import OCCUPIED, UNKNOWN
from mavscout.planner.structure import is_in_wall
from mavscout.planner.trajectory.routes import Routes
from mavscout.planner.trajectory.space import FlightSpace

_LEAST_ROOM = 1.0
"""Behind an opening, the robot's centre might be anywhere in this much unseen space (m^3)."""
_LEAST_CORNER = 0.05
"""Or in this much, beside an *island*: a place to fly in, seen through a passage that no route takes (m^3)."""
_LEAST_ISLAND = 0.5
"""m^3."""
_BESIDE = 0.4
"""m."""
_SCRAP, _LARGEST_SCRAP = 0.005, 6.0
"""Unseen space right beside the flyable space is a scrap if it is under this share of that, and under this (m^3)."""
_LEAST_RADIUS = 1.3
"""Of a roomy node, in voxels. With less, a way could leak through a wall."""
_SLACK = 0.04, 1.2
"""A passage counts if it has this much more than the least clearance (m). The lattice may hide this many voxels."""
_APART = 0.8
"""Openings that begin nearer together than this are one (m)."""
_FACES = np.r_[np.eye(3, dtype=np.int64), -np.eye(3, dtype=np.int64)]


class Opening(NamedTuple):
    """A way to unseen space that the robot has not taken."""

    way: np.ndarray
    """(n, 3): from the last place that it can fly to, through what it has seen, to the first unseen place."""
    volume: float
    """Of the unseen space that may be behind it, within the bounds (m^3)."""

    @property
    def position(self) -> np.ndarray:
        """Where the robot can get no farther."""
        return self.way[0]


def find_openings(routes: Routes) -> list[Opening]:
    """The nearest first."""
    space = routes.space
    roomy = _roomy_nodes(space)
    is_seen = space.clearances.passable[1::2, 1::2, 1::2]
    rooms, _ = ndimage.label(roomy & ~is_seen)
    volumes = np.bincount(rooms.ravel()) * routes.spacing**3
    volumes[0] = 0
    nodes = np.argwhere(space.counts == space.full)
    is_reached = np.isfinite(routes.lengths(space.to_world(2 * nodes + 1)))
    is_large = volumes >= _LEAST_ROOM
    beside_islands = rooms[_around_islands(nodes[~is_reached], roomy.shape, routes.spacing)]
    is_large[beside_islands] = volumes[beside_islands] >= _LEAST_CORNER
    is_room = is_large[rooms]

    nodes = nodes[is_reached]
    if not len(nodes):
        nodes = (space.to_voxels(routes.position) // 2).astype(np.int64)[None]
    strides = np.array(roomy.strides) // roomy.itemsize
    before, mouths = _spread(roomy.ravel() & is_seen.ravel(), is_room.ravel(), nodes @ strides, _FACES @ strides)

    def centres(flat: np.ndarray) -> np.ndarray:
        return space.to_world(2 * np.column_stack(np.unravel_index(flat, roomy.shape)) + 1)

    openings = []
    throats = centres(mouths[:, 1])
    while len(mouths):
        way = [mouths[0, 0]]
        while before[way[-1]] != way[-1]:
            way.append(before[way[-1]])
        openings.append(Opening(centres(np.array(way[::-1])), float(volumes[rooms.flat[way[0]]])))
        is_other = np.linalg.norm(throats - throats[0], axis=1) > _APART
        mouths, throats = mouths[is_other], throats[is_other]
    scrap = min(_SCRAP * len(nodes) * routes.spacing**3, _LARGEST_SCRAP)
    beside = space.clearance / routes.spacing + 3
    openings = [opening for opening in openings if opening.volume > scrap or len(opening.way) > beside]
    return sorted(openings, key=lambda opening: routes.lengths(opening.way[:1])[0])


def _around_islands(cut_off: np.ndarray, shape: tuple[int, ...], spacing: float) -> np.ndarray:
    """A mask of the nodes in or beside an island, from the (n, 3) clear nodes that no route reaches."""
    mask = np.zeros(shape, bool)
    if len(cut_off) * spacing**3 < _LEAST_ISLAND:
        return mask
    mask[tuple(cut_off.T)] = True
    islands, _ = ndimage.label(mask)
    mask &= (np.bincount(islands.ravel()) * spacing**3 >= _LEAST_ISLAND)[islands]
    return np.asarray(ndimage.maximum_filter(mask, 2 * round(_BESIDE / spacing) + 1))


def _roomy_nodes(space: FlightSpace) -> np.ndarray:
    """The nodes in bounds that may be next to a place with the least clearance, as far as occupied voxels tell."""
    voxel = space.grid.voxel
    radius = max((space.least + _SLACK[0]) / voxel - _SLACK[1], _LEAST_RADIUS)
    offsets = box_offsets(int(radius) + 1)
    roomy = np.zeros(space.counts.shape, bool)
    low, high = space.to_voxels(np.array(space.bounds.grown(-space.least)))
    first = np.maximum(np.ceil((low - 1) / 2), 1).astype(int)
    end = np.minimum(np.floor((high - 1) / 2) + 1, np.array(roomy.shape) - 1).astype(int)
    roomy[tuple(map(slice, first, np.maximum(end, first), strict=True))] = True
    _close_around_occupied(space.grid.states, offsets[np.linalg.norm(offsets - 0.5, axis=1) < radius], roomy)
    _close_walls(space.grid.states, voxel, roomy)
    return roomy


@kernel
def _close_walls(states: np.ndarray, voxel: float, roomy: np.ndarray) -> None:
    """An unseen patch of a wall is no way into what is behind that wall."""
    for i, j, k in np.ndindex(roomy.shape):
        if roomy[i, j, k] and states[2 * i + 1, 2 * j + 1, 2 * k + 1] == UNKNOWN:
            for column in range(4):
                roomy[i, j, k] &= not is_in_wall(states, 2 * i + (column >> 1), 2 * j + (column & 1), 2 * k + 1, voxel)


@kernel
def _close_around_occupied(states: np.ndarray, ball: np.ndarray, roomy: np.ndarray) -> None:
    """`ball` leads from a voxel to the corners near it, of which the odd ones are nodes. The grid has a margin."""
    for x in range(states.shape[0]):
        for y in range(states.shape[1]):
            for z in range(states.shape[2]):
                for n in range(len(ball) if states[x, y, z] == OCCUPIED else 0):
                    i, j, k = x + ball[n, 0], y + ball[n, 1], z + ball[n, 2]
                    if i & j & k & 1:
                        roomy[i >> 1, j >> 1, k >> 1] = False


@kernel
def _spread(
    is_open: np.ndarray, is_room: np.ndarray, sources: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Breadth first, over flat indices. Returns the node before each, and (n, 2): each room node met and its source."""
    before = np.full(len(is_open), -1, np.int32)
    queue = np.empty((len(sources) + is_open.sum(), 2), np.int64)
    queue[: len(sources), 0] = queue[: len(sources), 1] = before[sources] = sources
    mouths = [(0, 0)][:0]
    taken, queued = 0, len(sources)
    while taken < queued:
        node, source = queue[taken, 0], queue[taken, 1]
        taken += 1
        for step in steps:
            other = node + step
            if before[other] < 0 and is_room[other]:
                before[other] = node
                mouths.append((other, source))
            elif before[other] < 0 and is_open[other]:
                before[other] = node
                queue[queued, 0], queue[queued, 1] = other, source
                queued += 1
    found = np.empty((len(mouths), 2), np.int64)
    for n in range(len(mouths)):
        found[n, 0], found[n, 1] = mouths[n]
    return before, found
