"""The shortest flights to targets, with the true map known: into a room, or to within 1 m of an object in view."""

from functools import cache
from itertools import permutations

import numpy as np
from scipy.sparse import block_array, coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from mavscout.config import RunConfig
from mavscout.core.mesh import Box
from mavscout.evaluation.observable import in_level_view
from mavscout.evaluation.truth import Truth

_SAMPLES, _REACH = 30, 1.0
_EXACT = 4
"""Up to this many instances, every order is tried; beyond, the nearest is taken next."""


class KnownMap:
    def __init__(self, scene):
        config = RunConfig(scene=scene)
        env = config.open_env()
        self._scene, self._camera, self._cells = env.scene, config.robot.camera.model, env.reachable.points
        self._truth, self._tree = Truth(env.scene, env.reachable, self._camera, config.evaluation), KDTree(self._cells)
        pairs = self._tree.query_pairs(0.18, output_type="ndarray")
        steps = np.linalg.norm(self._cells[pairs[:, 0]] - self._cells[pairs[:, 1]], axis=1)
        graph = coo_array((steps, pairs.T), (len(self._cells),) * 2)
        self._graph, self._lookouts = (graph + graph.T).tocsr(), cache(self._find_lookouts)

    def lengths(self, start, label):
        """To each instance by itself, and to each in turn on one flight, in the order with the least mean (m)."""
        lookouts = self._lookouts(label)

        @cache
        def after(order):
            """The length to each cell, by way of these instances."""
            if not order:
                return dijkstra(self._graph, indices=self._tree.query(start)[1])
            cells = lookouts[order[-1]]
            row = coo_array((after(order[:-1])[cells] + 1e-9, (0 * cells, cells)), (1, len(self._cells)))
            graph = block_array([[self._graph, None], [row, coo_array((1, 1))]], format="csr")
            return dijkstra(graph, indices=len(self._cells))[:-1]

        def arrival(order, instance):
            return after(order)[lookouts[instance]].min()

        instances, nearest = range(len(lookouts)), ()
        while len(nearest) < len(lookouts):
            nearest += (min(set(instances) - set(nearest), key=lambda instance: arrival(nearest, instance)),)
        orders = permutations(instances) if len(lookouts) <= _EXACT else [nearest]
        tours = ([arrival(order[:n], instance) for n, instance in enumerate(order)] for order in orders)
        return [arrival((), instance) for instance in instances], min(tours, key=sum)

    def _find_lookouts(self, label):
        """For each instance: the cells, of a sample of those at it, from which some of it is in view."""
        rng, lookouts = np.random.default_rng(0), []
        for subject in (subject for subject in self._truth.target(label) if subject.observable.any()):
            is_object = isinstance(subject.shape, Box)
            at = subject.shape.distance(self._cells) <= _REACH if is_object else subject.covers(self._cells)
            near = np.flatnonzero(at)[::3]
            points = rng.choice(subject.points[subject.observable], _SAMPLES)
            cells, points = near.repeat(_SAMPLES), np.tile(points, (len(near), 1))
            framed = in_level_view(points - self._cells[cells], self._camera)
            cells, points = cells[framed], points[framed]
            lookouts.append(np.unique(cells[self._scene.rays.visible(self._cells[cells], points)]))
        return [cells for cells in lookouts if len(cells)]
