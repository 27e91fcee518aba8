"""Which points a level camera can see, at any yaw, from a position that the robot can reach."""

import numpy as np
from scipy.stats import qmc

from mavscout.core.camera import Camera
from mavscout.scenarios.reachable import Reachable
from mavscout.scenarios.scene import Scene

DIRECTIONS = 1024
_BATCH = 400_000
"""Rays at a time."""


def observable(points: np.ndarray, scene: Scene, reachable: Reachable, camera: Camera) -> np.ndarray:
    """Trying every position would take hours, so each point looks outward for one, in up to `DIRECTIONS` directions.

    A position that a ray passes is then checked exactly: a point is never called observable wrongly, but one that
    shows only through a chink can be missed.
    """
    spread = qmc.Sobol(2, rng=0).random(DIRECTIONS)
    shifts = np.random.default_rng(0).random((len(points), 2))
    seen, done = np.zeros(len(points), bool), 0
    while done < DIRECTIONS and len(hidden := np.flatnonzero(~seen)):
        count = min(max(done, 4), max(_BATCH // len(hidden), 1), DIRECTIONS - done)
        draws = ((spread[done : done + count] + shifts[hidden, None]) % 1).reshape(-1, 2)
        owners = hidden.repeat(count)
        seen[owners[_witnessed(points[owners], draws, scene, reachable, camera)]] = True
        done += count
    return seen


def _witnessed(points: np.ndarray, draws: np.ndarray, scene: Scene, reachable: Reachable, camera: Camera) -> np.ndarray:
    """The indices of the points that are seen from a reachable cell in the direction drawn for them."""
    yaw, slope = 2 * np.pi * draws[:, 0], (2 * draws[:, 1] - 1) * np.tan(camera.vertical_fov / 2)
    directions = np.column_stack([np.cos(yaw), np.sin(yaw), slope]) / np.hypot(1, slope)[:, None]
    free = scene.rays.cast(points + 0.002 * directions, directions).distance
    longest = camera.far * np.linalg.norm(camera.rays[0, 0])
    eyes = reachable.first_along(points, directions, np.column_stack([np.full(len(free), 0.2), np.minimum(free, longest)]))
    tried = np.flatnonzero(~np.isnan(eyes[:, 0]))
    tried = tried[in_level_view(points[tried] - eyes[tried], camera)]
    return tried[scene.rays.visible(eyes[tried], points[tried])]


def in_level_view(offsets: np.ndarray, camera: Camera) -> np.ndarray:
    """Whether some yaw puts each offset in the frustum: one at an angle a from the axis has depth r cos a."""
    reach = np.hypot(offsets[:, 0], offsets[:, 1])
    least = np.maximum(np.abs(offsets[:, 2]) / np.tan(camera.vertical_fov / 2), camera.near)
    return np.maximum(least, reach * np.cos(camera.horizontal_fov / 2)) <= np.minimum(reach, camera.far)
