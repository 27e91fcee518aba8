"""The coverage path, and what it asks of the next tour.

The path takes no account of yaw. The tour must show what the path will not come by again, and must end on the way to
where the path goes on: its first place in the unknown, or its first beyond the horizon.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from mavscout.core.pose import Pose
from mavscout.planner.tours.coverage.graph import CoverageGraph
from mavscout.planner.tours.coverage.search import Covering, best_path
from mavscout.planner.tours.sets import Layout

_ROUNDS = 150
_LOYALTY = 4.0
"""Another path must be this much better than the one being flown, or the robot would dither (s)."""
_COMMITTED = 1.5
"""The path is judged from this far along the tour being flown, as turning back takes time (s)."""
_DWELL = 0.4
"""What each stop costs (s)."""
_PESSIMISM = 0.7
"""The share of a sample's worth that the path counts on, as it leaves out the time to turn."""
_HORIZON = 12.0
"""The most of the path that one tour follows (s)."""
_EARLY = 0.25
"""Seeing a sample before the path would saves this share of the path's mean time for such a sample."""
_GATE = 8.0
"""The least price of the first place in the unknown, which must be seen before the path can go on (s)."""
_PULL = 1.3
"""The time to go counts this many times, so that the tour flies as much of it as it can."""
_NEVER = 1e4
"""s."""


class Guidance(NamedTuple):
    prices: np.ndarray
    """For each sample: the time that seeing it on this tour would save (s)."""
    stops: np.ndarray
    """The roadmap's places that the path goes by first."""
    time_to_go: np.ndarray
    """From each of the roadmap's places to where the path goes on (s). All 0 if it ends within this tour."""
    onward: np.ndarray
    """(n, 3): the path's stops from there on."""


class CoveragePlanner:
    """Each search begins from the last path."""

    def __init__(self, rng: np.random.Generator) -> None:
        self._rng = rng
        self.points = np.zeros((0, 3))
        """The last path's stops."""

    def move(self, T_new_old: Pose) -> None:
        self.points = T_new_old.apply(self.points)

    def plan(self, graph: CoverageGraph, worths: np.ndarray, start: int, tour: np.ndarray) -> Guidance | None:
        """`worths` are the flight times that the samples are worth (s), and `tour` the places being flown to.

        None if no path is worth flying.
        """
        sights = graph.yaws > 0
        layout = Layout.of(_PESSIMISM * worths * sights.any(1))
        times = np.pad(np.minimum(graph.times, _NEVER), (0, 1)).astype(np.float32)
        times[start] = times[:, start] = times[_ahead(graph, start, tour)]
        problem = Covering(layout.sets(sights.view(np.uint8), 1)[:, 0].copy(), layout.values, times, _DWELL)
        reached = np.flatnonzero(np.isfinite(graph.times[start]))
        earlier = reached[cdist(self.points, graph.points[reached]).argmin(1)]
        path = best_path(problem, np.append(start, earlier), _ROUNDS, _LOYALTY, self._rng)
        self.points = graph.points[path[1:]]
        return _guidance(graph, path, worths) if len(path) > 1 else None


def _ahead(graph: CoverageGraph, start: int, tour: np.ndarray) -> int:
    """The place that the robot is as good as committed to."""
    times = graph.times[:, : graph.known]
    ahead = start
    for stop in tour:
        on_the_way = (times[start] + times[stop] <= times[start, stop] + _DWELL) & (times[start] <= _COMMITTED)
        ahead = int(np.where(on_the_way, times[stop], np.inf).argmin())
        if times[start, stop] > _COMMITTED:
            break
    return ahead


def _guidance(graph: CoverageGraph, path: np.ndarray, worths: np.ndarray) -> Guidance:
    stops = path[1:]
    arrivals = np.cumsum(graph.times[path[:-1], stops] + _DWELL)
    near = int(np.append((stops >= graph.known) | (arrivals > _HORIZON), True).argmax())
    if near == len(stops):
        return Guidance(worths, stops, np.zeros(graph.known), np.zeros((0, 3)))
    shown = graph.yaws[:, stops] > 0
    early = min(_EARLY * arrivals[-1] / worths[shown.any(1)].sum(), 1)
    prices = worths * np.where(shown[:, near:].any(1), early, 1)
    gate = _gate(graph, path[near], stops[near])
    if gate >= graph.known:
        sample = gate - len(graph.points)
        prices[sample] = max(prices[sample], _GATE)
    last = graph.times[gate, : graph.known].argmin()
    time_to_go = _PULL * graph.times[stops[near], : graph.known].astype(float)
    return Guidance(prices, np.append(stops[:near], last), time_to_go, graph.points[stops[near:]])


def _gate(graph: CoverageGraph, start: int, goal: int) -> int:
    """The first place in the unknown on the way to the goal, or else the goal."""
    outward = graph.times[start, graph.known :]
    on_the_way = np.flatnonzero(outward + graph.times[goal, graph.known :] <= graph.times[start, goal] + 1e-3)
    return graph.known + int(on_the_way[outward[on_the_way].argmin()]) if len(on_the_way) else goal
