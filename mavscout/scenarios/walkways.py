"""Where a person can walk on one storey, and by which way."""

import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra

from mavscout.core.errors import InputError
from mavscout.scenarios.people import HEIGHT, RADIUS
from mavscout.scenarios.scene import Scene

CELL = 0.1
"""m."""
_STEP = 0.12
"""A rug or a sill this high is walked over (m)."""
_ROOMY = 0.7
"""People keep this far from things where they can (m)."""
_DOWN = np.array([0.0, 0.0, -1.0])


class Walkways:
    """The largest connected floor of the storey that holds the point `above`."""

    def __init__(self, scene: Scene, above: np.ndarray) -> None:
        shape = np.maximum(np.round(scene.bounds.size[:2] / CELL), 1).astype(int)
        places = scene.bounds.low[:2] + CELL * (np.indices(shape.tolist()).reshape(2, -1).T + 0.5)

        def at(height: float) -> np.ndarray:
            return np.column_stack([places, np.full(len(places), height)])

        grounds = above[2] - scene.rays.cast(at(above[2]), np.tile(_DOWN, (len(places), 1))).distance
        nearby = np.isfinite(grounds) & (np.linalg.norm(places - above[:2], axis=1) < 1.5)
        floor = float(np.quantile(grounds[nearby], 0.25, method="lower")) if nearby.any() else above[2]
        heights = floor + np.linspace(RADIUS + _STEP + 0.02, HEIGHT - RADIUS, 6)
        gaps = np.min([scene.proximity.distance(at(height), _ROOMY) for height in heights], axis=0)
        regions, count = ndimage.label(((gaps > RADIUS) & (np.abs(grounds - floor) < _STEP)).reshape(shape))
        if not count:
            raise InputError(f"{scene.name} has no floor under the start on which a person could walk")
        mask = regions == 1 + np.bincount(regions.ravel())[1:].argmax()
        self.points = at(floor)[mask.ravel()]
        """(n, 3): the centres of the walkable cells."""
        self.room = CELL * ndimage.distance_transform_edt(np.pad(mask, 1))[1:-1, 1:-1][mask]
        """(n,): how far each is from the edge of the walkable floor (m)."""
        self._graph = _graph(mask, 1 + 4 * np.maximum(1 - self.room / (_ROOMY - RADIUS), 0) ** 2)

    def route(self, start: np.ndarray, goal: np.ndarray) -> np.ndarray:
        """(n, 3): a smooth way between the cells nearest to two points, in steps of about a cell."""
        first, last = (int(np.linalg.norm((self.points - end)[:, :2], axis=1).argmin()) for end in (start, goal))
        _, towards = dijkstra(self._graph, directed=False, indices=last, return_predecessors=True)
        cells = [first]
        while cells[-1] != last:
            cells.append(towards[cells[-1]])
        return ndimage.gaussian_filter1d(self.points[cells], 1.5, axis=0, mode="nearest")


def _graph(mask: np.ndarray, costs: np.ndarray) -> coo_array:
    numbers = np.pad(np.where(mask, np.cumsum(mask).reshape(mask.shape) - 1, -1), 1, constant_values=-1)
    steps = np.array([(1, 0), (0, 1), (1, 1), (1, -1)])
    others = numbers[tuple((np.argwhere(mask)[:, None] + 1 + steps).transpose(2, 0, 1))]
    cells, step = np.nonzero(others >= 0)
    lengths = np.linalg.norm(steps, axis=1)[step] * costs[cells]
    return coo_array((lengths, (cells, others[cells, step])), (len(costs), len(costs)))
