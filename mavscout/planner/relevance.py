"""What the words say of each prospect: whether it is a part of what is asked for, and whether it may lead there."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from mavscout.core.kernel import kernel
from mavscout.mapping.grid import FREE, OCCUPIED
from mavscout.mapping.search import Search
from mavscout.mapping.sight import state_at
from mavscout.planner.prospects import Prospects

_LOOKS = np.array([(np.cos(a), np.sin(a), -0.4) for a in np.arange(6) * np.pi / 3] + [(0, 0, -1), (0, 0, 1)])
_LOOKS /= np.linalg.norm(_LOOKS, axis=1, keepdims=True)
_REACH = 1.6
"""Surfaces in sight within this distance are a frontier's surroundings (m)."""
_DOUBT = 0.3
"""Surroundings of this weight that tell of nothing, so that one glimpse is no sure cue."""
_HOT = 0.3
"""The least similarity of a segment that may be a part of a target."""
_SPREAD = 0.3
"""A match fades by 1 / e over this distance from such a segment (m)."""


class Relevance(NamedTuple):
    match: np.ndarray
    """From 0 to 1: how likely it is to be a part of a target."""
    cue: np.ndarray
    """From -1 to 1: whether its surroundings look like somewhere else, or like where targets are."""


class Judge:
    """Of one query. What it reads from the segments holds until the map takes in a keyframe or moves."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._read: tuple[int, ...] = ()

    def __call__(self, prospects: Prospects) -> Relevance:
        map, grid = self._search.map, self._search.map.grid
        if self._read != (state := (len(map.keyframes), len(map.segments), len(map.corrections))):
            self._read = state
            self._read_segments()
        ends, lengths = _look_around(grid.states, prospects.frontiers, _LOOKS, int(_REACH / grid.voxel))
        ids = np.zeros(lengths.shape, np.int32)
        ids[lengths > 0] = map.segments_at(grid.origin + ends[lengths > 0] * grid.voxel)
        weights = (ids > 0) / (1 + lengths * grid.voxel / (2 * _SPREAD))
        fitting, telling = ((weights * hint[ids]).sum(1) for hint in self._hints)
        cue = (2 * fitting - telling) / (telling + _DOUBT)
        if self._search.query.is_place:
            return Relevance(fitting / (telling + _DOUBT), cue)
        gaps, nearest = self._hot.query(grid.origin + prospects.points * grid.voxel, distance_upper_bound=3 * _SPREAD)
        return Relevance(self._heat[nearest] * np.exp(-gaps / _SPREAD), cue)

    def _read_segments(self) -> None:
        search, map = self._search, self._search.map
        self._hints = search.hints()
        if not search.query.is_place:
            similarities = search.similarities() * map.segments.confidence(0.0) ** 0.25
            hot = map.footprint(similarities >= _HOT)
            self._hot, self._heat = KDTree(hot.points, balanced_tree=False), np.append(similarities[hot.ids], 0)


@kernel
def _look_around(
    states: np.ndarray, points: np.ndarray, looks: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where each look from each point meets a surface, and after how many steps; 0 for none."""
    ends, lengths = np.zeros((len(points), len(looks), 3)), np.zeros((len(points), len(looks)), np.int64)
    for n in range(len(points)):
        for look in range(len(looks)):
            for step in range(1, reach):
                x, y = points[n, 0] + step * looks[look, 0], points[n, 1] + step * looks[look, 1]
                z = points[n, 2] + step * looks[look, 2]
                state = state_at(states, x, y, z)
                if state == OCCUPIED:
                    ends[n, look, 0], ends[n, look, 1], ends[n, look, 2], lengths[n, look] = x, y, z, step
                if state != FREE:
                    break
    return ends, lengths
