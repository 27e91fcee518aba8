"""The utility of seeing each surface sample, given what is asked for and what earlier views have failed to show."""

from collections import Counter, deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.cells import cell_keys, unpack
from mavscout.core.pose import Pose
from mavscout.mapping.anchored import AnchoredPlaces
from mavscout.mapping.map import Correction, Map
from mavscout.mapping.volumes.grid import Grid
from mavscout.planner.config import ScoutConfig
from mavscout.planner.tours.relevance import QueryRelevance
from mavscout.planner.tours.surface_samples import SurfaceSamples
from mavscout.planner.tours.visibility import visible
from mavscout.query.concept import Concept
from mavscout.query.search import Search

_CELL = 0.3
"""The side of the cells that remember failed views (m)."""
_TRUST = 0.3
"""Each failed view of a cell leaves this share of its utility..."""
_MOST_FAILURES = 3
"""...and after this many it has none."""
_RECENT_VIEWS = 8
_MATCHING = 0.3
_SURVEY, _SEARCH = 1.0, 0.6
"""This free length doubles the surface that is expected behind a sample, and its urgency in a search (m)."""


class Values(NamedTuple):
    """A row for each sample."""

    surfaces: np.ndarray
    """The unseen surface that it stands for (m^2)."""
    targets: np.ndarray
    """How much more it counts for as a likely part of a target (m^2)."""
    urgencies: np.ndarray
    """What seeing it soon does for the search, by its free length, cue and match; 0 without a query (m^2)."""
    matching: np.ndarray
    """The frontier that it stands for, if it is likely to be a part of a target (m^2)."""

    def take(self, rows: np.ndarray) -> Values:
        return Values(*(column[rows] for column in self))


class Utility:
    def __init__(self, map: Map, camera: Camera, config: ScoutConfig) -> None:
        self._map = map
        self._camera = camera
        self._config = config
        self._views: deque[Pose] = deque(maxlen=_RECENT_VIEWS)
        """Since the last plan."""
        self._failed_cells = AnchoredPlaces(map, self._count_failures)
        self._failures: Counter[int] = Counter()
        self._relevances: dict[Concept, QueryRelevance] = {}
        map.on_correction(self._correct)

    def remember(self, T_world_body: Pose) -> None:
        self._views.append(T_world_body)

    def evaluate(self, grid: Grid, samples: SurfaceSamples, searches: Sequence[Search]) -> Values:
        weights = samples.areas * self._trust(grid, samples)
        concepts = [concept for search in searches for concept in search.concepts]
        surface = 1 + (samples.free_lengths / _SURVEY) ** 2
        if not concepts:
            return Values(weights * surface, 0 * weights, 0 * weights, 0 * weights)
        self._relevances = {each: self._relevances.get(each) or QueryRelevance(self._map, each) for each in concepts}
        match, cue = np.max([relevance(grid, samples) for relevance in self._relevances.values()], axis=0)
        promise = (1 + (samples.free_lengths / _SEARCH) ** 2) * np.exp(self._config.cue * cue)
        target = self._config.match * match
        return Values(
            weights * surface, weights * target, weights * (promise + target), samples.areas * (match > _MATCHING)
        )

    def _trust(self, grid: Grid, samples: SurfaceSamples) -> np.ndarray:
        """A sample that the last frames should have shown cannot be seen: it is glass, a black surface or a chink."""
        eyes = (np.array([pose.position for pose in self._views]).reshape(-1, 3) - grid.origin) / grid.voxel
        yaws = np.array([pose.yaw for pose in self._views]).reshape(-1, 1)
        self._views.clear()
        missed = visible(grid, self._camera, eyes, samples, yaws).any(1)
        keys = cell_keys(grid.origin + samples.points * grid.voxel, _CELL)
        failed = np.unique(keys[missed])
        self._failed_cells.add((unpack(failed) + 0.5) * _CELL)
        self._failures.update(failed.tolist())
        failures = np.array([self._failures.get(key, 0) for key in keys.tolist()])
        return _TRUST**failures * (failures < _MOST_FAILURES) * ~missed

    def _count_failures(self) -> None:
        self._failures = Counter(cell_keys(self._failed_cells.positions.copy(), _CELL).tolist())

    def _correct(self, correction: Correction) -> None:
        self._views = deque((correction.robot @ pose for pose in self._views), _RECENT_VIEWS)
