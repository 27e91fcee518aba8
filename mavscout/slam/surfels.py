"""Surfels: small planes fitted to an inverse depth image, each with its noise.

They are the rows of an (n, 8) float32 array, in the camera's frame. The constants below name its columns.
"""

import numpy as np

from mavscout.core.kernel import kernel
from mavscout.slam.pyramid import Image

POSITION = slice(0, 3)
"""m."""
NORMAL = slice(3, 6)
"""A unit vector, toward the camera."""
DEPTH_NOISE = 6
"""The standard deviation of inverse depth (1/m)."""
NORMAL_NOISE = 7
"""The standard deviation of the normal (rad)."""

_MAX_SURFELS = 2000
_RADIUS = 2
"""Of the window that a plane is fitted to (pixels)."""
_MIN_DEPTH_NOISE = 2e-4
_MAX_NORMAL_NOISE = 0.3
"""A window whose normal is less certain than this is not flat."""


def extract_surfels(inverse_depth: Image) -> np.ndarray:
    """(n, 8), on a regular grid over the image."""
    surfels = _fit_planes(inverse_depth.pixels, inverse_depth.lens, grid_step(inverse_depth, _MAX_SURFELS))
    if len(surfels):
        # The median noise is added to all, since quantised depth has steps that look perfectly flat.
        floor = max(np.median(surfels[:, DEPTH_NOISE]), _MIN_DEPTH_NOISE)
        surfels[:, DEPTH_NOISE] = np.hypot(surfels[:, DEPTH_NOISE], floor)
        surfels[:, NORMAL_NOISE] *= surfels[:, DEPTH_NOISE]
    return surfels[surfels[:, NORMAL_NOISE] < _MAX_NORMAL_NOISE]


def grid_step(image: Image, count: int) -> int:
    """The side (pixels) of the square cells that divide an image into about `count`."""
    return max(round((image.pixels.size / count) ** 0.5), 1)


@kernel
def _fit_planes(image: np.ndarray, lens: np.ndarray, step: int) -> np.ndarray:
    """Least squares, as inverse depth is linear across a plane. `NORMAL_NOISE` is left per unit of `DEPTH_NOISE`."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    surfels = np.empty((image.size, 8), np.float32)
    count = 0
    area = (2 * _RADIUS + 1) ** 2
    moment = area * _RADIUS * (_RADIUS + 1) / 3  # the sum of i^2 over the window
    for v in range(_RADIUS, image.shape[0] - _RADIUS, step):
        for u in range(_RADIUS, image.shape[1] - _RADIUS, step):
            mean = slope_u = slope_v = squares = 0.0
            for j in range(-_RADIUS, _RADIUS + 1):
                for i in range(-_RADIUS, _RADIUS + 1):
                    value = np.float64(image[v + j, u + i])
                    mean = mean + value / area
                    squares = squares + value * value
                    slope_u = slope_u + value * i / moment
                    slope_v = slope_v + value * j / moment
            if not 1e-3 < mean < 1e3:
                continue
            unexplained = squares - area * mean * mean - moment * (slope_u * slope_u + slope_v * slope_v)
            x, y = (u - cx) / fx, (v - cy) / fy
            nx, ny, nz = slope_u * fx, slope_v * fy, mean - slope_u * fx * x - slope_v * fy * y
            scale = -1 / np.sqrt(nx * nx + ny * ny + nz * nz)
            surfel = surfels[count]
            surfel[0], surfel[1], surfel[2] = x / mean, y / mean, 1 / mean
            surfel[3], surfel[4], surfel[5] = nx * scale, ny * scale, nz * scale
            surfel[DEPTH_NOISE] = np.sqrt(max(unexplained, 0.0) / (area - 3))
            surfel[NORMAL_NOISE] = -scale * fx / np.sqrt(moment)
            count += 1
    return surfels[:count]
