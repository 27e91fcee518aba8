"""Which points a level camera can see, at any yaw, from a position that the robot can reach."""

import numpy as np
from scipy.stats import qmc

from mavscout.core.camera import Camera
from mavscout.scenarios.reachable import Reachable
from mavscout.scenarios.scene import Scene

DIRECTIONS = 512
_DIRECTIONS_IF_SHUT_IN = 64
"""For a point whose rays all end at once or never: it is buried in something, or outside the building."""
_AT_ONCE = 0.25
"""m."""
_BATCH = 100_000
"""Rays at a time."""


def observable(
    points: np.ndarray, scene: Scene, reachable: Reachable, camera: Camera, tries: int = DIRECTIONS
) -> np.ndarray:
    """Trying every position would take hours, so each point looks outward for one, in up to `tries` directions.

    A position that a ray passes is then checked exactly: a point is never called observable wrongly, but one that
    shows only through a chink can be missed.
    """
    spread = qmc.Sobol(2, rng=0).random(tries)
    yaw, slope = 2 * np.pi * spread[:, 0], (2 * spread[:, 1] - 1) * np.tan(camera.vertical_fov / 2)
    fan = np.column_stack([np.cos(yaw), np.sin(yaw), slope]) / np.hypot(1, slope)[:, None]
    longest = camera.far * float(np.linalg.norm(camera.rays[0, 0]))
    seen, in_the_open, done = np.zeros(len(points), bool), np.zeros(len(points), bool), 0
    while done < tries and len(hidden := np.flatnonzero(~seen & (in_the_open | (done < _DIRECTIONS_IF_SHUT_IN)))):
        count = min(max(done, 4), max(_BATCH // len(hidden), 1), tries - done)
        owners, directions = hidden.repeat(count), np.tile(fan[done : done + count], (len(hidden), 1))
        origins = np.take(points, owners, axis=0)
        free = scene.rays.cast(origins + 0.002 * directions, directions).distance
        in_the_open[owners[np.isfinite(free) & (free > _AT_ONCE)]] = True
        rays, eyes = reachable.first_along(origins, directions, np.minimum(free, longest))
        witnessed = in_level_view(origins[rays] - eyes, camera) & scene.rays.visible(eyes, origins[rays])
        seen[owners[rays[witnessed]]] = True
        done += count
    return seen


def in_level_view(offsets: np.ndarray, camera: Camera) -> np.ndarray:
    """Whether some yaw puts each offset in the frustum: one at an angle a from the axis has depth r cos a."""
    reach = np.hypot(offsets[:, 0], offsets[:, 1])
    least = np.maximum(np.abs(offsets[:, 2]) / np.tan(camera.vertical_fov / 2), camera.near)
    return np.maximum(least, reach * np.cos(camera.horizontal_fov / 2)) <= np.minimum(reach, camera.far)
