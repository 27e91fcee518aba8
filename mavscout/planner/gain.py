"""What a view would reveal: the entropy along sparse rays, all around, up to the first occupied voxel.

A voxel that has been measured once has almost no entropy left, so a ray's sum is the unknown length that it crosses.
"""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import inline, kernel
from mavscout.core.mesh import Box
from mavscout.core.pose import Pose, wrap
from mavscout.mapping.grid import OCCUPIED, UNKNOWN, Grid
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
                state = _state(states, x, y, z)
                if state == OCCUPIED or not (unknown or in_box(bounds, x, y, z)):
                    break
                unknown += state == UNKNOWN
            lengths[column] += unknown
    return lengths


@inline
def _state(states: np.ndarray, x: float, y: float, z: float) -> int:
    if 0 <= x < states.shape[0] and 0 <= y < states.shape[1] and 0 <= z < states.shape[2]:
        return states[np.uint64(x), np.uint64(y), np.uint64(z)]
    return UNKNOWN


@kernel
def in_sight(states: np.ndarray, eyes: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Which eyes have nothing occupied between them and a point, all in voxels."""
    seen = np.ones(len(eyes), np.bool_)
    for n in range(len(eyes)):
        dx, dy, dz = point[0] - eyes[n, 0], point[1] - eyes[n, 1], point[2] - eyes[n, 2]
        length = np.sqrt(dx * dx + dy * dy + dz * dz)
        for step in range(1, int(length)):
            share = step / length
            if _state(states, eyes[n, 0] + share * dx, eyes[n, 1] + share * dy, eyes[n, 2] + share * dz) == OCCUPIED:
                seen[n] = False
                break
    return seen
