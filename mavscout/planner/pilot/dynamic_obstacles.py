"""The planner's own obstacle layer, for places where things move.

A *dynamic obstacle* is a hit in a voxel that has mostly been seen empty: something has just come there, or is very
thin. The planner assumes more of them than was seen, and later forgets them. Neither belongs in the map, so the layer
keeps its own occupancy, which takes in the same frames.
"""

from dataclasses import replace

import numpy as np

from mavscout.core.frame import Frame
from mavscout.mapping.map import Map
from mavscout.mapping.volumes.grid import Grid
from mavscout.mapping.volumes.hits import mark_hits
from mavscout.mapping.volumes.integration import integrate
from mavscout.mapping.volumes.volume import FULL

_MOSTLY_EMPTY = -FULL // 3
_NEAR = 1.5
"""Dynamic obstacles within this depth are extended downward (m)..."""
_TALL = 1.9
"""...by at most this much (m)."""


class DynamicObstacles:
    grid: Grid
    """The map's, with what the planner assumes and without what it has forgotten."""
    _revision: int

    def __init__(self, map: Map) -> None:
        self._map = map
        self._start_from_map()

    def update(self) -> None:
        """Call it at each frame."""
        map = self._map
        if map.volume is not self._source or map.revision.volume > self._revision + 1:
            self._start_from_map()
        elif map.revision.volume > self._revision and map.frame is not None:
            integrate((self.grid.volume,), replace(map.frame, colour=None), map.config)
            self._revision = map.revision.volume
        if map.frame is not None:
            self._extend_down(map.frame)

    def forget(self) -> None:
        """All of them, wherever they were seen."""
        volume = self.grid.volume
        blocks = volume.blocks
        rows = np.flatnonzero(blocks.surface_rows[: len(volume)] >= 0)
        dynamic = (blocks.hits[blocks.surface_rows[rows]] > 0) & (blocks.odds[rows] < _MOSTLY_EMPTY)
        blocks.hits[blocks.surface_rows[rows]] *= ~dynamic
        volume.clock += 1
        blocks.stamps[rows[dynamic.any(1)]] = volume.clock

    def _start_from_map(self) -> None:
        self._source = self._map.volume
        self._revision = self._map.revision.volume
        self.grid = Grid(self._source.copy())

    def _extend_down(self, frame: Frame) -> None:
        """One that is close by, at the bottom of the picture, is taken to go on down: a head has a body under it."""
        volume, camera = self.grid.volume, frame.camera
        rays = camera.rays[-1 - camera.height // 20, :: max(camera.width // 40, 1)]
        depths = np.arange(camera.near, _NEAR, volume.voxel / 2)
        points = frame.T_world_camera.apply((depths[:, None, None] * rays).reshape(-1, 3))
        points = points[(volume.read("hits", points) > 0) & (volume.read("odds", points) < _MOSTLY_EMPTY)]
        if len(points):
            below = points[:, None] - np.arange(0, _TALL, volume.voxel)[:, None] * (0, 0, 1)
            empty = volume.read("odds", below.reshape(-1, 3)).reshape(len(points), -1) < _MOSTLY_EMPTY
            mark_hits(volume, below[np.logical_and.accumulate(empty, axis=1)])
