"""What a view would reveal: the entropy along sparse rays, all around, up to the first occupied voxel.

A voxel that has been measured once has almost no entropy left, so a ray's sum is the unknown length that it crosses.
"""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import kernel
from mavscout.core.mesh import Box
from mavscout.core.pose import Pose, wrap
from mavscout.mapping.anchored import AnchoredPlaces
from mavscout.mapping.map import Map
from mavscout.mapping.volumes.grid import OCCUPIED, Grid
from mavscout.mapping.volumes.rays import UNLIMITED, march, point_on
from mavscout.planner.trajectory.space import in_box

COLUMNS, ROWS = 36, 10
YAWS = wrap(np.arange(COLUMNS) * 2 * np.pi / COLUMNS)
_NEARBY = 0.5
"""The side of the cells that remember which directions were viewed (m)."""


class Gain:
    """The information gain of viewpoints. Given the `map`, its memory of views moves when a loop is closed."""

    def __init__(self, camera: Camera, bounds: Box | None, map: Map | None = None) -> None:
        self._camera = camera
        self._bounds = np.array(bounds or (np.full(3, -np.inf), np.full(3, np.inf)))
        pitch, yaw = np.meshgrid(((np.arange(ROWS) + 0.5) / ROWS - 0.5) * camera.vertical_fov, YAWS)
        self._rays = np.stack([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)], -1)
        self._windows = np.array([self._in_view(yaw) for yaw in YAWS])
        self._viewed: dict[tuple[int, ...], np.ndarray] = {}
        """For each cell: which of `YAWS` have been in view from it."""
        self._views = None if map is None else AnchoredPlaces(map, self._index_views)

    def remember(self, T_world_body: Pose) -> None:
        """What stays unknown after a look will stay so after another: directions viewed from nearby give no gain."""
        self._mark_viewed(T_world_body.position, T_world_body.yaw)
        if self._views is not None:
            self._views.add(T_world_body.position, T_world_body.yaw)

    def by_yaw(self, grid: Grid, position: np.ndarray) -> np.ndarray:
        """For each of `YAWS`: the unknown length along the mean ray in the field of view (m)."""
        origin = (position - grid.origin) / grid.voxel
        bounds = (self._bounds - grid.origin) / grid.voxel
        columns = _unknown_lengths(grid.states, origin, self._rays, int(self._camera.far / grid.voxel), bounds)
        columns[self._viewed.get(_cell(position), False)] = 0
        return (self._windows * columns).sum(1) * grid.voxel / (ROWS * self._windows[0].sum())

    def _mark_viewed(self, position: np.ndarray, yaw: float) -> None:
        cell = _cell(position)
        self._viewed[cell] = self._viewed.get(cell, False) | self._in_view(yaw)

    def _index_views(self) -> None:
        assert self._views is not None
        self._viewed = {}
        for position, yaw in zip(self._views.positions, self._views.yaws, strict=True):
            self._mark_viewed(position, yaw)

    def _in_view(self, yaw: float) -> np.ndarray:
        return np.abs(wrap(YAWS - yaw)) < self._camera.horizontal_fov / 2


def _cell(position: np.ndarray) -> tuple[int, ...]:
    return tuple(np.floor(position / _NEARBY).astype(int).tolist())


@kernel
def _unknown_lengths(
    states: np.ndarray, origin: np.ndarray, rays: np.ndarray, reach: int, bounds: np.ndarray
) -> np.ndarray:
    """A ray that leaves the bounds through known space gains nothing more: there is no gain in the sky."""
    lengths = np.zeros(COLUMNS)
    for column in range(COLUMNS):
        for row in range(ROWS):
            ray = origin[0], origin[1], origin[2], rays[column, row, 0], rays[column, row, 1], rays[column, row, 2]
            frontier, is_unknown = march(states, ray, 1, reach, OCCUPIED, 0)
            x, y, z = point_on(ray, frontier)
            if is_unknown and in_box(bounds, x, y, z):
                lengths[column] += march(states, ray, frontier, reach, OCCUPIED, UNLIMITED)[1]
    return lengths
