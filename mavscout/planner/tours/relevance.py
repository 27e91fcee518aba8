"""What the words say of each sample: whether it is a part of what is asked for, and whether it may lead there."""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from mavscout.core.kernel import kernel
from mavscout.mapping.map import Map
from mavscout.mapping.volumes.grid import OCCUPIED, Grid
from mavscout.mapping.volumes.rays import march, point_on
from mavscout.planner.tours.surface_samples import SurfaceSamples
from mavscout.query import segments
from mavscout.query.concept import Concept

_DIRECTIONS = np.array([(np.cos(a), np.sin(a), -0.4) for a in np.arange(6) * np.pi / 3] + [(0, 0, -1), (0, 0, 1)])
_DIRECTIONS /= np.linalg.norm(_DIRECTIONS, axis=1, keepdims=True)
_REACH = 1.6
"""Surfaces in sight within this distance are a frontier's surroundings (m)."""
_PRIOR_WEIGHT = 0.3
"""Surroundings of this weight that tell of nothing, so that one glimpse is no sure cue."""
_LEAST_SIMILARITY = 0.3
"""The least similarity of a segment that may be a part of a target."""
_SPREAD = 0.3
"""A match fades by 1 / e over this distance from such a segment (m)."""


class Relevance(NamedTuple):
    match: np.ndarray
    """From 0 to 1: how likely it is to be a part of a target."""
    cue: np.ndarray
    """From -1 to 1: whether its surroundings look like somewhere else, or like where targets are."""


class QueryRelevance:
    """Of one thing that is asked for. What it reads from the segments holds until they change."""

    def __init__(self, map: Map, concept: Concept) -> None:
        self._map = map
        self._concept = concept
        self._revision = -1

    def __call__(self, grid: Grid, samples: SurfaceSamples) -> Relevance:
        map = self._map
        if self._revision != map.revision.segments:
            self._revision = map.revision.segments
            self._read_segments()
        ends, lengths = _surroundings(grid.states, samples.frontiers, _DIRECTIONS, int(_REACH / grid.voxel))
        ids = np.zeros(lengths.shape, np.int32)
        ids[lengths > 0] = map.segments_at(grid.origin + ends[lengths > 0] * grid.voxel)
        weights = (ids > 0) / (1 + lengths * grid.voxel / (2 * _SPREAD))
        right_room, any_room = ((weights * hint[ids]).sum(1) for hint in self._hints)
        cue = (2 * right_room - any_room) / (any_room + _PRIOR_WEIGHT)
        if self._concept.is_room:
            return Relevance(right_room / (any_room + _PRIOR_WEIGHT), cue)
        points = grid.origin + samples.points * grid.voxel
        gaps, nearest = self._matches.query(points, distance_upper_bound=3 * _SPREAD)
        return Relevance(self._similarities[nearest] * np.exp(-gaps / _SPREAD), cue)

    def _read_segments(self) -> None:
        map = self._map
        self._hints = segments.hints(map, self._concept)
        if not self._concept.is_room:
            similarities = segments.similarities(map, self._concept) * map.segments.confidence(0.0) ** 0.25
            matching = map.footprint(similarities >= _LEAST_SIMILARITY)
            self._matches = KDTree(matching.points, balanced_tree=False)
            self._similarities = np.append(similarities[matching.ids], 0)


@kernel
def _surroundings(
    states: np.ndarray, points: np.ndarray, directions: np.ndarray, reach: int
) -> tuple[np.ndarray, np.ndarray]:
    """Where a ray from each point in each direction meets a surface through free space, and at which step, or 0."""
    ends = np.zeros((len(points), len(directions), 3))
    lengths = np.zeros((len(points), len(directions)), np.int64)
    for n in range(len(points)):
        for d in range(len(directions)):
            ray = points[n, 0], points[n, 1], points[n, 2], directions[d, 0], directions[d, 1], directions[d, 2]
            step, is_unknown = march(states, ray, 1, reach - 1, OCCUPIED, 0)
            if step < reach and not is_unknown:
                ends[n, d, 0], ends[n, d, 1], ends[n, d, 2] = point_on(ray, step)
                lengths[n, d] = step
    return ends, lengths
