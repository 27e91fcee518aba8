"""A sparse roadmap of the space that the robot can reach, with the flight time between any two of its places.

The lattice of clear nodes is flooded from the robot, cell by cell. Each connected piece of a cell is a region, and
gives one place, so no doorway is missed. Cells grow with their distance from the robot, and the flood has a budget:
the roadmap is made anew for each plan, in a time that does not depend on the size of the map.
"""

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.planner.trajectory.space import FlightSpace

_MOST_REGIONS = 320
_MOST_NODES = 350_000
_CELL = 8
"""The side of the smallest cells, in nodes."""
_DOUBLINGS = 30, 130
"""The distances at which cells double in size, in nodes."""
UNIT = 4
"""Lengths are whole numbers, this many to a node, so that all pairs fit in 16 bits."""
FAR = 16_000
_CORNER, _DETOUR = 2 * UNIT, 1.3
"""What a corner costs, and how much longer than a straight line the way between two regions that touch may be."""


class Roadmap:
    """Places in the clear space around a position, and the edges between them."""

    edges: np.ndarray
    """(places, places): their lengths, in `UNIT`s, or `FAR`..."""
    lengths: np.ndarray
    """...and those of the shortest ways."""

    def __init__(self, space: FlightSpace, position: np.ndarray) -> None:
        """`position` is in a clear node."""
        self.space = space
        self.regions = np.zeros(space.counts.shape, np.int16)
        """For each node: its region, counted from 1."""
        start = (space.to_voxels(position) // 2).astype(np.int64)
        corner = space.grid.first_block * 4
        self.places, self._touching, self._nodes = _flood(space.counts, space.full, start, corner, self.regions)
        """(n, 3), in nodes from the grid's corner: one for each region, and then those that were added."""
        self.is_whole = len(self.places) < _MOST_REGIONS and len(self._nodes) < _MOST_NODES
        """Whether it spans all that the robot can reach."""

    @property
    def points(self) -> np.ndarray:
        """The places in the world frame."""
        return self.space.to_world(2 * self.places)

    def add(self, points: np.ndarray) -> np.ndarray:
        """Places at (n, 3) more points. Returns the index of each, or -1 if it is in no region."""
        places = self.space.to_voxels(points) / 2
        held = self.regions[tuple(np.clip(places.astype(int), 0, np.array(self.regions.shape) - 1).T)] > 0
        first, self.places = len(self.places), np.vstack([self.places, places[held]])
        return np.where(held, first + held.cumsum() - 1, -1)

    def scatter(self, count: int, rng: np.random.Generator) -> None:
        """Places at random nodes, more of them near the robot."""
        drawn = self._nodes[(rng.random(count) ** 2 * len(self._nodes)).astype(int)]
        self.places = np.vstack([self.places, np.column_stack(np.unravel_index(drawn, self.regions.shape)) + 0.5])

    def connect(self) -> None:
        """Once all places are added."""
        self.edges = _edges(self.regions, self.places, self._touching)
        self.lengths = all_pairs(self.edges.copy(), np.arange(len(self.edges)))


@kernel
def _flood(
    counts: np.ndarray, full: int, start: np.ndarray, corner: np.ndarray, regions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each region's most central node, which regions touch, and all their nodes as flat indices."""
    _, across, up = counts.shape
    flat_counts, labels = counts.reshape(-1), regions.reshape(-1)
    places, distances = np.zeros((_MOST_REGIONS, 3)), np.zeros(_MOST_REGIONS)
    touching = np.zeros((_MOST_REGIONS, _MOST_REGIONS), np.bool_)
    room = _MOST_NODES + (4 * _CELL) ** 3
    nodes = np.empty(room, np.int64)
    coords = np.empty(((4 * _CELL) ** 3, 3), np.int64)
    seeds = np.empty((room, 2), np.int64)
    seeds[0] = (start[0] * across + start[1]) * up + start[2], 0
    taken, queued, total, count = 0, 1, 0, 0
    while taken < queued and count < _MOST_REGIONS and total < _MOST_NODES:
        seed, parent = seeds[taken, 0], seeds[taken, 1]
        taken += 1
        if labels[seed]:
            continue
        shift = 3 + (distances[parent] > _DOUBLINGS[0]) + (distances[parent] > _DOUBLINGS[1])
        coords[0] = seed // (across * up), seed // up % across, seed % up
        a, b, c = (
            coords[0, 0] + corner[0] >> shift,
            coords[0, 1] + corner[1] >> shift,
            coords[0, 2] + corner[2] >> shift,
        )
        labels[seed], nodes[total], size, done = count + 1, seed, 1, 0
        while done < size:
            node, x, y, z = nodes[total + done], coords[done, 0], coords[done, 1], coords[done, 2]
            done += 1
            for dx, dy, dz in ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)):
                other = np.uint64(node + (dx * across + dy) * up + dz)
                if labels[other]:
                    touching[count, labels[other] - 1] = True
                elif flat_counts[other] == full:
                    i, j, k = x + dx, y + dy, z + dz
                    if i + corner[0] >> shift == a and j + corner[1] >> shift == b and k + corner[2] >> shift == c:
                        labels[other], nodes[total + size] = count + 1, other
                        coords[size, 0], coords[size, 1], coords[size, 2] = i, j, k
                        size += 1
                    elif queued < room:
                        seeds[queued, 0], seeds[queued, 1] = other, count
                        queued += 1
        places[count] = _most_central(coords[:size]) + 0.5
        distances[count] = distances[parent] + _distance(places, count, parent)
        total, count = total + size, count + 1
    return places[:count], touching, nodes[:total]


@kernel
def _most_central(coords: np.ndarray) -> np.ndarray:
    x, y, z = coords[:, 0].mean(), coords[:, 1].mean(), coords[:, 2].mean()
    return coords[np.argmin((coords[:, 0] - x) ** 2 + (coords[:, 1] - y) ** 2 + (coords[:, 2] - z) ** 2)]


@inline
def _distance(places: np.ndarray, a: int, b: int) -> float:
    x, y, z = places[a, 0] - places[b, 0], places[a, 1] - places[b, 1], places[a, 2] - places[b, 2]
    return np.sqrt(x * x + y * y + z * z)


@inline
def region_between(regions: np.ndarray, places: np.ndarray, a: int, b: int, share: float) -> int:
    """The region at a share of the way from one place to another, or -1."""
    x = places[a, 0] + share * (places[b, 0] - places[a, 0])
    y = places[a, 1] + share * (places[b, 1] - places[a, 1])
    z = places[a, 2] + share * (places[b, 2] - places[a, 2])
    return regions[np.uint64(x), np.uint64(y), np.uint64(z)] - 1


@kernel
def _edges(regions: np.ndarray, places: np.ndarray, touching: np.ndarray) -> np.ndarray:
    """Between places that see each other along a clear line, and between regions that touch."""
    edges = np.full((len(places), len(places)), FAR, np.int16)
    for a in range(len(places)):
        edges[a, a], own = 0, region_between(regions, places, a, a, 0.0)
        for b in range(a):
            length = _distance(places, a, b)
            steps = int(length / 1.5) + 1
            step = 1 if length < _DOUBLINGS[0] + 20 else 0
            while 0 < step < steps and region_between(regions, places, a, b, step / steps) >= 0:
                step += 1
            if step == steps:
                edges[a, b] = edges[b, a] = round(UNIT * length) + _CORNER
            elif b == own or (a == own and touching[a, b]):
                edges[a, b] = edges[b, a] = round(UNIT * _DETOUR * length) + 2 * _CORNER
    return edges


@kernel
def all_pairs(lengths: np.ndarray, vias: np.ndarray) -> np.ndarray:
    """Floyd-Warshall in place, by way of these places. Its inner loop takes 16 or 32 pairs at a time."""
    for via in vias:
        onward = lengths[via].copy()
        for a in range(len(lengths)):
            row, first = lengths[a], lengths[a, via]
            for b in range(len(row) if first < FAR else 0):
                row[b] = min(row[b], np.int16(first + onward[b]))
    return lengths
