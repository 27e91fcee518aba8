"""Drawing candidate viewpoints from the frontiers."""

from collections.abc import Iterator

import numpy as np

from mavscout.planner.views.viewpoints import Viewer, Viewpoint


class FrontierSampler:
    """Draws frontier blocks at random, and sets aside those that lead to no view worth having."""

    def __init__(self, least_gain: float, rng: np.random.Generator) -> None:
        self._least_gain = least_gain
        self._rng = rng
        self._set_aside: dict[tuple[int, ...], int] = {}
        """A block, and the count of frontier voxels that it had: it returns when that changes, as by a correction."""

    def views(self, viewer: Viewer) -> Iterator[Viewpoint]:
        """Ends only when every frontier block has been tried. If none served, those set aside get another try."""
        served = False
        for view in self._draw(viewer):
            served = True
            yield view
        if not served:
            self._set_aside.clear()
            yield from self._draw(viewer)

    def _draw(self, viewer: Viewer) -> Iterator[Viewpoint]:
        grid = viewer.grid
        for block in self._rng.permutation(np.argwhere(grid.frontiers)):
            key = tuple((block + grid.first_block).tolist())
            count = int(grid.frontiers[tuple(block)])
            if self._set_aside.get(key) == count:
                continue
            view = viewer.view_of(self._rng.choice(grid.frontier_points(block)), self._rng)
            if view is not None and view.gain >= self._least_gain:
                yield view
            else:
                self._set_aside[key] = count
