"""Shortest routes from the robot to every node that it can reach: one Dijkstra search serves all candidates."""

import numpy as np

from mavscout.core.cells import box_offsets
from mavscout.core.kernel import kernel
from mavscout.planner.smoothing import smooth
from mavscout.planner.space import FlightSpace

_MOVES = np.array([move for move in box_offsets(1) if move.any()])
_UNIT = 10
_COSTS = np.round(_UNIT * np.linalg.norm(_MOVES, axis=1)).astype(np.int32)
_UNREACHED = np.iinfo(np.int32).max
_BUCKETS = 32
"""More than the dearest move."""


class Routes:
    def __init__(self, space: FlightSpace, position: np.ndarray) -> None:
        self.space, self.position = space, position
        self._spacing = 2 * space.grid.voxel
        clear = space.clear_nodes
        self._costs = np.where(clear, np.int32(_UNREACHED), np.int32(-1))
        entry = self._entry(clear)
        self.is_trapped = entry is None
        """Whether the robot cannot get to any node."""
        if entry is not None:
            steps = _MOVES @ (np.array(clear.strides) // clear.itemsize)
            _search(self._costs.reshape(-1), int(np.ravel_multi_index(tuple(entry), clear.shape)), steps)

    def snap(self, points: np.ndarray) -> np.ndarray:
        """The nodes nearest to (n, 3) points."""
        return self._centres(self._nodes(points))

    def lengths(self, points: np.ndarray) -> np.ndarray:
        """Of the route to the node nearest each of (n, 3) points (m), or +inf."""
        costs = self._costs[tuple(self._nodes(points).T)]
        return np.where((costs < 0) | (costs == _UNREACHED), np.inf, costs * (self._spacing / _UNIT))

    def path_to(self, goal: np.ndarray) -> np.ndarray:
        """(n, 3): a smooth path with evenly spaced points, from the robot to the node nearest a reachable goal."""
        if np.isinf(self.lengths(goal[None])[0]):
            raise ValueError(f"no route leads to {goal}")
        nodes = _descend(self._costs, self._nodes(goal))[::-1]
        return smooth(self.space, np.vstack([self.position, self._centres(nodes)]))

    def _nodes(self, points: np.ndarray) -> np.ndarray:
        return np.clip(self.space.to_voxels(points) // 2, 0, np.array(self._costs.shape) - 1).astype(np.int64)

    def _centres(self, nodes: np.ndarray) -> np.ndarray:
        return self.space.to_world(2 * nodes + 1)

    def _entry(self, clear: np.ndarray) -> np.ndarray | None:
        """The nearest clear node on a line that is no tighter than where the robot is, which may lack clearance."""
        reach = box_offsets(int(2 * self.space.clearance / self._spacing) + 1)
        nodes = self._nodes(self.position + reach * self._spacing)
        nodes = nodes[clear[tuple(nodes.T)]]
        here = self.space.clearance_at(self.position[None])[0]
        for node in nodes[np.argsort(np.linalg.norm(self._centres(nodes) - self.position, axis=1), kind="stable")]:
            if self.space.clearance_at(np.linspace(self.position, self._centres(node), 8)).min() >= 0.9 * here:
                return node
        return None


@kernel
def _search(costs: np.ndarray, start: int, steps: np.ndarray) -> None:
    """Dial's algorithm: whole-number costs let a ring of buckets stand in for the heap. Blocked nodes hold -1."""
    buckets, sizes = np.empty((_BUCKETS, 1024), np.int32), np.zeros(_BUCKETS, np.int64)
    costs[start], buckets[0, 0], sizes[0] = 0, start, 1
    cost = 0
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
    """The nodes from `node` back to the start."""
    nodes, count = np.empty((costs[node[0], node[1], node[2]] // _UNIT + 1, 3), np.int64), 1
    nodes[0] = node
    while costs[node[0], node[1], node[2]] > 0:
        cost = costs[node[0], node[1], node[2]]
        for move in range(len(_MOVES)):
            before = node + _MOVES[move]
            if costs[before[0], before[1], before[2]] == cost - _COSTS[move] >= 0:
                node = before
                break
        nodes[count] = node
        count += 1
    return nodes[:count]
