"""Shortest routes from the robot to every node that it can reach: one Dijkstra search serves all candidates."""

from collections.abc import Iterator

import numpy as np

from mavscout.core.cells import box_offsets
from mavscout.core.kernel import kernel
from mavscout.core.mesh import Box
from mavscout.planner.trajectory.smoothing import smooth, straighten
from mavscout.planner.trajectory.space import Clearances, FlightSpace, nearest_obstacle

_MOVES = np.array([move for move in box_offsets(1) if move.any()])
_UNIT = 10
_COSTS = np.round(_UNIT * np.linalg.norm(_MOVES, axis=1)).astype(np.int32)
_UNREACHED = np.iinfo(np.int32).max
_BUCKETS = 32
"""More than the cost of the longest move."""


class Routes:
    """The shortest route from `position` to each clear node of a flight space."""

    def __init__(self, space: FlightSpace, position: np.ndarray, window: Box | None = None) -> None:
        """With a `window`, the routes stay inside it, and the search takes no longer in a large map."""
        self.space = space
        self.position = position
        self.spacing = 2 * space.grid.voxel
        self._first, end = np.zeros(3, np.int64), np.array(space.counts.shape)
        if window is not None:
            self._first, end = np.clip(space.to_voxels(np.array(window)) // 2, 0, end).astype(np.int64)
        clear = np.pad(space.counts[tuple(map(slice, self._first + 1, end - 1, strict=True))] == space.full, 1)
        self._costs = np.where(clear, np.int32(_UNREACHED), np.int32(-1))
        self.entry: np.ndarray | None = None
        """The nearest node that the robot can get to."""
        steps = _MOVES @ (np.array(clear.strides) // clear.itemsize)
        for node, distance in self._entries():
            start = int(np.ravel_multi_index(tuple(node), clear.shape))
            _search(self._costs.reshape(-1), start, round(_UNIT * distance / self.spacing), steps)
            self.entry = self._centres(node) if self.entry is None else self.entry

    @property
    def is_trapped(self) -> bool:
        return self.entry is None

    def snap(self, points: np.ndarray) -> np.ndarray:
        """The nodes nearest to (n, 3) points."""
        return self._centres(self._nodes(points))

    def lengths(self, points: np.ndarray) -> np.ndarray:
        """Of the route to the node nearest each of (n, 3) points (m), or +inf."""
        costs = self._costs[tuple(self._nodes(points).T)]
        return np.where((costs < 0) | (costs == _UNREACHED), np.inf, costs * (self.spacing / _UNIT))

    def path_to(self, goal: np.ndarray) -> np.ndarray:
        """(n, 3): a smooth path with evenly spaced points, from the robot to the node nearest a reachable goal."""
        return smooth(self.space, self.corners_to(goal))

    def corners_to(self, goal: np.ndarray) -> np.ndarray:
        """That path before it is smoothed: a polyline with few corners."""
        if np.isinf(self.lengths(goal[None])[0]):
            raise ValueError(f"no route leads to {goal}")
        nodes = _descend(self._costs, self._nodes(goal))[::-1]
        return straighten(self.space, np.vstack([self.position, self._centres(nodes)]))

    def _nodes(self, points: np.ndarray) -> np.ndarray:
        nodes = self.space.to_voxels(points) // 2 - self._first
        return np.clip(nodes, 0, np.array(self._costs.shape) - 1).astype(np.int64)

    def _centres(self, nodes: np.ndarray) -> np.ndarray:
        return self.space.to_world(2 * (nodes + self._first) + 1)

    def _entries(self) -> Iterator[tuple[np.ndarray, float]]:
        """Clear nodes that no route has reached yet, on a line that is no tighter than where the robot is.

        The robot may itself lack clearance, and the node nearest to it may be cut off from all others.
        """
        space = self.space
        reach = 3 * space.clearance
        if np.linalg.norm(self.position - space.bubble.centre) < space.bubble.radius:
            reach = max(reach, space.bubble.radius + space.clearance + self.spacing)
        nodes = self._nodes(self.position + box_offsets(int(reach / self.spacing) + 1) * self.spacing)
        nodes = nodes[self._costs[tuple(nodes.T)] == _UNREACHED]
        distances = np.linalg.norm(self._centres(nodes) - self.position, axis=1)
        needed = min(space.clearance_at(self.position[None])[0], space.least) / space.grid.voxel - 1e-6
        start = space.to_voxels(self.position)
        waiting = np.argsort(distances, kind="stable")
        while (
            first := _first_in_reach(space.clearances, start, 2.0 * (nodes[waiting] + self._first) + 1, needed)
        ) >= 0:
            yield nodes[waiting[first]], distances[waiting[first]]
            waiting = waiting[first + 1 :]
            waiting = waiting[self._costs[tuple(nodes[waiting].T)] == _UNREACHED]


def shortest_ways(clear: np.ndarray, start: np.ndarray, goals: np.ndarray) -> np.ndarray | None:
    """(n, 3): cells of any lattice, from `start` to the first of `goals` in reach. No cell at its sides is `clear`."""
    costs = np.where(clear, np.int32(_UNREACHED), np.int32(-1))
    steps = _MOVES @ (np.array(costs.strides) // costs.itemsize)
    _search(costs.reshape(-1), int(np.ravel_multi_index(tuple(start), costs.shape)), 0, steps)
    reached = goals[(costs[tuple(goals.T)] >= 0) & (costs[tuple(goals.T)] < _UNREACHED)]
    return _descend(costs, reached[0])[::-1] if len(reached) else None


@kernel
def _first_in_reach(space: Clearances, start: np.ndarray, ends: np.ndarray, needed: float) -> int:
    """The first of (n, 3) ends to which a straight line keeps the `needed` clearance, or -1. All is in voxels."""
    for n in range(len(ends)):
        dx, dy, dz = ends[n, 0] - start[0], ends[n, 1] - start[1], ends[n, 2] - start[2]
        steps = int(2 * np.sqrt(dx * dx + dy * dy + dz * dz)) + 1
        for step in range(1, steps):
            share = step / steps
            x, y, z = start[0] + share * dx, start[1] + share * dy, start[2] + share * dz
            if nearest_obstacle(space, x, y, z, needed)[0] < needed:
                break
        else:
            return n
    return -1


@kernel
def _search(costs: np.ndarray, start: int, cost: int, steps: np.ndarray) -> None:
    """Dial's algorithm: whole-number costs let a ring of buckets stand in for the heap. Blocked nodes hold -1."""
    buckets, sizes = np.empty((_BUCKETS, 1024), np.int32), np.zeros(_BUCKETS, np.int64)
    costs[start], buckets[cost % _BUCKETS, 0], sizes[cost % _BUCKETS] = cost, start, 1
    while sizes.any():
        bucket = cost % _BUCKETS
        while sizes.max() + sizes[bucket] * len(steps) > buckets.shape[1]:
            buckets = np.hstack((buckets, buckets))
        _relax(costs, buckets, sizes, cost, steps)
        sizes[bucket], cost = 0, cost + 1


@kernel
def _relax(costs: np.ndarray, buckets: np.ndarray, sizes: np.ndarray, cost: int, steps: np.ndarray) -> None:
    for node in buckets[cost % _BUCKETS, : sizes[cost % _BUCKETS]]:
        for move in range(len(_COSTS) if costs[node] == cost else 0):
            other, total = np.uint64(node + steps[move]), cost + _COSTS[move]
            if total < costs[other]:
                costs[other] = total
                buckets[total % _BUCKETS, sizes[total % _BUCKETS]] = other
                sizes[total % _BUCKETS] += 1


@kernel
def _descend(costs: np.ndarray, node: np.ndarray) -> np.ndarray:
    """The nodes from `node` back to where the robot joins the lattice."""
    nodes, count = np.empty((costs[node[0], node[1], node[2]] // _UNIT + 1, 3), np.int64), 1
    nodes[0] = node
    while True:
        cost = costs[node[0], node[1], node[2]]
        for move in range(len(_MOVES)):
            before = node + _MOVES[move]
            if costs[before[0], before[1], before[2]] == cost - _COSTS[move] >= 0:
                break
        else:
            return nodes[:count]
        nodes[count] = node = before
        count += 1
