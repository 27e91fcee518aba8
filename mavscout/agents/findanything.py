"""`findanything`: the planner of FindAnything (Barbas Laina et al.), which prefers views at what matches the query."""

import numpy as np

from mavscout.agents.frontier import FrontierAgent
from mavscout.planner.views import Viewer, Viewpoint

CUBE = 1.0
"""The side of the cube around a matching segment's centroid (m)."""
_SUPPRESSING_IOU = 0.25


class FindAnythingAgent(FrontierAgent):
    """`frontier`, with viewpoints drawn and weighted by the segments that match the query."""

    matches: np.ndarray
    """For each of the views last ranked: the similarity of the best cube that holds it, or 0."""
    inspected = -np.inf

    def rank(self, viewer: Viewer, views: list[Viewpoint]) -> tuple[list[Viewpoint], np.ndarray]:
        """Sample in the cubes first. A view's utility is weighted by its cube's similarity, or by beta / 2."""
        centres, similarities = self._cubes()
        drawn = self._views_in(centres, viewer, len(views))
        points = [view.position for view in views] + [point for point, _ in drawn]
        views, utilities = super().rank(viewer, views + [view for _, view in drawn])
        points += [view.position for view in views[len(points) :]]
        self.matches = np.array([similarities[_contain(centres, point)].max(initial=0) for point in points])
        if not self.matches.any():
            self.inspected = self.pilot.time
        return views, utilities * np.maximum(self.matches, self.briefing.planner.beta / 2)

    def _cubes(self) -> tuple[np.ndarray, np.ndarray]:
        """The centres and similarities of the cubes."""
        if not self.briefing.searches:
            return np.zeros((0, 3)), np.zeros(0)
        similarities = np.max([search.similarities() for search in self.briefing.searches], axis=0)
        ids, centres = self.briefing.map.centroids(similarities >= self.briefing.planner.beta)
        kept = suppress(centres, similarities[ids])
        return centres[kept], similarities[ids[kept]]

    def _views_in(self, centres: np.ndarray, viewer: Viewer, taken: int) -> list[tuple[np.ndarray, Viewpoint]]:
        """Points drawn in the cubes, and their views. Most of a cube is too near its object to fly in, so a view is
        as near its point as the robot can get, and is weighted as if it were there."""
        config = self.briefing.planner
        rng = self.briefing.rng
        drawn: list[tuple[np.ndarray, Viewpoint]] = []
        for _ in range(3 * config.candidates if len(centres) else 0):
            if taken + len(drawn) >= config.candidates:
                break
            point = rng.choice(centres) + rng.uniform(-CUBE / 2, CUBE / 2, 3)
            view = viewer.view_toward(point)
            if view is not None and view.gain >= config.least_gain:
                drawn.append((point, view))
        return drawn


def suppress(centres: np.ndarray, scores: np.ndarray) -> list[int]:
    """3D non-maximum suppression: the cubes that overlap no better one, best first."""
    kept, rest = [], np.argsort(-scores, kind="stable")
    while len(rest):
        kept.append(int(rest[0]))
        shared = np.clip(CUBE - np.abs(centres[rest] - centres[rest[0]]), 0, None).prod(1)
        rest = rest[shared / (2 * CUBE**3 - shared) < _SUPPRESSING_IOU]
    return kept


def _contain(centres: np.ndarray, point: np.ndarray) -> np.ndarray:
    return (np.abs(centres - point) <= CUBE / 2).all(1)
