"""What each prospect is worth, given what is asked for and what earlier looks have failed to show."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.cells import cell_keys
from mavscout.core.pose import Pose
from mavscout.mapping.grid import Grid
from mavscout.mapping.search import Search
from mavscout.planner.config import ScoutConfig
from mavscout.planner.prospects import Prospects
from mavscout.planner.relevance import Judge
from mavscout.planner.visibility import members, visible

_CELL = 0.3
"""The side of the cells that remember failed looks (m)."""
_TRUST, _MOST_FAILURES = 0.3, 3
"""Each failed look at a cell leaves this share of its worth, and after this many it has none."""
_MATCHING = 0.3
_SURVEY, _SEARCH = 3.0, 0.6
"""This much room doubles a prospect's worth, without a query and with one (m)."""


class Appraiser:
    def __init__(self, camera: Camera, config: ScoutConfig) -> None:
        self._camera, self._config = camera, config
        self._poses: list[Pose] = []
        self._failures: Counter[int] = Counter()
        self._judges: dict[Search, Judge] = {}

    def remember(self, T_world_body: Pose) -> None:
        self._poses = [*self._poses[-7:], T_world_body]

    def appraise(self, grid: Grid, prospects: Prospects, searches: Sequence[Search]) -> tuple[np.ndarray, np.ndarray]:
        """Each one's worth (m^2), and whether it is likely to be a part of a target.

        Without a query all count much alike, so each room is finished while the robot is there. With one, those with
        much room count far more, since they are places not yet searched; cues weigh that, and a match adds to it.
        """
        config, weights = self._config, prospects.areas * self._trust(grid, prospects)
        if not searches:
            return weights * (1 + prospects.rooms / _SURVEY), np.zeros(len(weights), bool)
        self._judges = {search: self._judges.get(search) or Judge(search) for search in searches}
        match, cue = np.max([judge(prospects) for judge in self._judges.values()], axis=0)
        promise = (1 + (prospects.rooms / _SEARCH) ** 2) * np.exp(config.cue * cue)
        return weights * (promise + config.match * match), match > _MATCHING

    def _trust(self, grid: Grid, prospects: Prospects) -> np.ndarray:
        """A prospect that the last frames should have shown is a mirage: glass, a black surface, a chink."""
        eyes = (np.array([pose.position for pose in self._poses]) - grid.origin) / grid.voxel
        sights = visible(grid, self._camera, eyes, np.array([[pose.yaw] for pose in self._poses]), prospects)
        missed = members(np.bitwise_or.reduce(sights[:, 0]), len(prospects.areas))
        keys, self._poses = cell_keys(grid.origin + prospects.points * grid.voxel, _CELL), []
        self._failures.update(np.unique(keys[missed]).tolist())
        failures = np.array([self._failures.get(key, 0) for key in keys.tolist()])
        return _TRUST**failures * (failures < _MOST_FAILURES) * ~missed
