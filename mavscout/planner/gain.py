"""What a view would reveal: the entropy along sparse rays, all around, up to the first occupied voxel.

A voxel that has been measured once has almost no entropy left, so a ray's sum is the unknown length that it crosses.
"""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import kernel
from mavscout.core.mesh import Box
from mavscout.core.pose import Pose, wrap
from mavscout.mapping.grid import OCCUPIED, UNKNOWN, Grid
from mavscout.mapping.sight import state_at
from mavscout.planner.space import in_box

COLUMNS, ROWS = 36, 10
YAWS = wrap(np.arange(COLUMNS) * 2 * np.pi / COLUMNS)
_NEARBY = 0.5
"""The side of the cells that remember which directions were viewed (m)."""


class Gain:
    def __init__(self, camera: Camera, bounds: Box | None) -> None:
        self._camera = camera
        self._bounds = np.array(bounds or (np.full(3, -np.inf), np.full(3, np.inf)))
        pitch, yaw = np.meshgrid(((np.arange(ROWS) + 0.5) / ROWS - 0.5) * camera.vertical_fov, YAWS)
        self._rays = np.stack([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)], -1)
        self._windows = np.array([self._in_view(yaw) for yaw in YAWS])
        self._viewed: dict[tuple[int, ...], np.ndarray] = {}

    def remember(self, T_world_body: Pose) -> None:
        """What stays unknown after a look will stay so after another: directions viewed from nearby give no gain."""
        cell = _cell(T_world_body.position)
        self._viewed[cell] = self._viewed.get(cell, False) | self._in_view(T_world_body.yaw)

    def by_yaw(self, grid: Grid, position: np.ndarray) -> np.ndarray:
        """For each of `YAWS`: the unknown length along the mean ray in the field of view (m)."""
        origin, bounds = (position - grid.origin) / grid.voxel, (self._bounds - grid.origin) / grid.voxel
        columns = _unknown_lengths(grid.states, origin, self._rays, int(self._camera.far / grid.voxel), bounds)
        columns[self._viewed.get(_cell(position), False)] = 0
        return (self._windows * columns).sum(1) * grid.voxel / (ROWS * self._windows[0].sum())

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
            dx, dy, dz = rays[column, row, 0], rays[column, row, 1], rays[column, row, 2]
            unknown = 0
            for step in range(1, reach + 1):
                x, y, z = origin[0] + step * dx, origin[1] + step * dy, origin[2] + step * dz
                state = state_at(states, x, y, z)
                if state == OCCUPIED or not (unknown or in_box(bounds, x, y, z)):
                    break
                unknown += state == UNKNOWN
            lengths[column] += unknown
    return lengths
