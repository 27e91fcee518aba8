"""What is kept of a keyframe for aligning other frames to it: patches of its surfaces, and points of its texture."""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import kernel
from mavscout.slam.pyramid import Image, Pyramid, inverse_depth_at

_PATCHES, _MARKS = 2000, 3000
"""The most in an image."""
_REACH = 2
"""Of a patch, from its middle pixel."""
_LEAST_NOISE = 2e-4
"""Of inverse depth (1/m)."""
_MOST_TILT = 0.3
"""A patch is not flat if its normal is more uncertain than this (rad)."""
_LEAST_GRADIENT = 1.5
"""Grey levels a pixel."""
BORDER = 2
"""Pixels."""


class Points(NamedTuple):
    """In the keyframe's camera frame, as float32."""

    patches: np.ndarray
    """(n, 8): position, normal, the noise of inverse depth there (1/m), and that of the normal (rad)."""
    marks: list[np.ndarray]
    """For each level of the pyramid, (n, 4): position and texture."""

    @staticmethod
    def of(pyramid: Pyramid) -> "Points":
        depth = pyramid.inverse_depth
        marks = [
            _marks(texture.pixels, texture.lens, depth.pixels, depth.lens, _cell(texture, _MARKS >> level))
            for level, texture in enumerate(pyramid.textures)
        ]
        return Points(patches_of(depth), marks)


def patches_of(depth: Image) -> np.ndarray:
    """A patch counts as at least as noisy as most are: a quantised depth image has steps that look perfectly flat."""
    patches = _planes(depth.pixels, depth.lens, _cell(depth, _PATCHES))
    if len(patches):
        patches[:, 6] = np.hypot(patches[:, 6], max(np.median(patches[:, 6]), _LEAST_NOISE))
        patches[:, 7] *= patches[:, 6]
    return patches[patches[:, 7] < _MOST_TILT]


def _cell(image: Image, count: int) -> int:
    return max(round((image.pixels.size / count) ** 0.5), 1)


@kernel
def _planes(image: np.ndarray, lens: np.ndarray, cell: int) -> np.ndarray:
    """Inverse depth is linear across a plane. The last column is the normal's error for each unit of its noise."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    patches, count = np.empty((image.size, 8), np.float32), 0
    pixels = (2 * _REACH + 1) ** 2
    spread = pixels * _REACH * (_REACH + 1) / 3
    for v in range(_REACH, image.shape[0] - _REACH, cell):
        for u in range(_REACH, image.shape[1] - _REACH, cell):
            mean = across = down = squares = 0.0
            for j in range(-_REACH, _REACH + 1):
                for i in range(-_REACH, _REACH + 1):
                    value = np.float64(image[v + j, u + i])
                    mean, squares = mean + value / pixels, squares + value * value
                    across, down = across + value * i / spread, down + value * j / spread
            if not 1e-3 < mean < 1e3:
                continue
            left = squares - pixels * mean * mean - spread * (across * across + down * down)
            x, y = (u - cx) / fx, (v - cy) / fy
            nx, ny, nz = across * fx, down * fy, mean - across * fx * x - down * fy * y
            scale, patch = -1 / np.sqrt(nx * nx + ny * ny + nz * nz), patches[count]
            patch[0], patch[1], patch[2] = x / mean, y / mean, 1 / mean
            patch[3], patch[4], patch[5] = nx * scale, ny * scale, nz * scale
            patch[6], patch[7] = np.sqrt(max(left, 0.0) / (pixels - 3)), -scale * fx / np.sqrt(spread)
            count += 1
    return patches[:count]


@kernel
def _marks(texture: np.ndarray, lens: np.ndarray, depth: np.ndarray, depth_lens: np.ndarray, cell: int) -> np.ndarray:
    """The pixel with the steepest texture in each cell, of those that have a depth."""
    (height, width), count = texture.shape, 0
    marks = np.empty((texture.size, 4), np.float32)
    for top in range(BORDER, height - BORDER, cell):
        for left in range(BORDER, width - BORDER, cell):
            best, found, mark = (2 * _LEAST_GRADIENT) ** 2, False, marks[count]
            for v in range(top, min(top + cell, height - BORDER)):
                for u in range(left, min(left + cell, width - BORDER)):
                    steep = (texture[v, u + 1] - texture[v, u - 1]) ** 2 + (texture[v + 1, u] - texture[v - 1, u]) ** 2
                    if steep <= best:
                        continue
                    x, y = (u - lens[2]) / lens[0], (v - lens[3]) / lens[1]
                    near = inverse_depth_at(depth, x * depth_lens[0] + depth_lens[2], y * depth_lens[1] + depth_lens[3])
                    if near > 0:
                        best, found = steep, True
                        mark[0], mark[1], mark[2], mark[3] = x / near, y / near, 1 / near, texture[v, u]
            count += found
    return marks[:count].copy()
