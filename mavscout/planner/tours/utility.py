"""The utility of seeing each surface sample, given what is asked for and what earlier views have failed to show."""

from collections import Counter, deque
from collections.abc import Sequence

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
from mavscout.planner.tours.visibility import members, visible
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
_SURVEY, _SEARCH = 3.0, 0.6
"""This free length doubles a sample's utility, without a query and with one (m)."""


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

    def evaluate(
        self, grid: Grid, samples: SurfaceSamples, searches: Sequence[Search]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each one's utility (m^2), and whether it is likely to be a part of a target.

        Without a query all count much alike, so each room is finished while the robot is there. With one, those with
        a long free length count far more, since they are places not yet searched. Cues weigh that, and a match adds.
        """
        weights = samples.areas * self._trust(grid, samples)
        concepts = [concept for search in searches for concept in search.concepts]
        if not concepts:
            return weights * (1 + samples.free_lengths / _SURVEY), np.zeros(len(weights), bool)
        self._relevances = {each: self._relevances.get(each) or QueryRelevance(self._map, each) for each in concepts}
        match, cue = np.max([relevance(grid, samples) for relevance in self._relevances.values()], axis=0)
        promise = (1 + (samples.free_lengths / _SEARCH) ** 2) * np.exp(self._config.cue * cue)
        return weights * (promise + self._config.match * match), match > _MATCHING

    def _trust(self, grid: Grid, samples: SurfaceSamples) -> np.ndarray:
        """A sample that the last frames should have shown cannot be seen: it is glass, a black surface or a chink."""
        eyes = (np.array([pose.position for pose in self._views]) - grid.origin) / grid.voxel
        yaws = np.array([[pose.yaw] for pose in self._views])
        self._views.clear()
        sights = visible(grid, self._camera, eyes, yaws, samples)
        missed = members(np.bitwise_or.reduce(sights[:, 0]), len(samples.areas))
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
