"""What a keyframe keeps for dense alignment: surfels, and points of strong texture."""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import kernel
from mavscout.slam.pyramid import Pyramid, inverse_depth_at
from mavscout.slam.surfels import extract_surfels, grid_step

BORDER = 2
"""Texture is not read this near the image's edge (pixels)."""
_MAX_TEXTURE_POINTS = 3000
"""At the finest level. Each coarser one has half as many."""
_MIN_GRADIENT = 1.5
"""Grey levels a pixel."""


class KeyframePoints(NamedTuple):
    """In the keyframe's camera frame, as float32."""

    surfels: np.ndarray
    """(n, 8), as `slam.surfels` describes."""
    texture_points: list[np.ndarray]
    """For each level of the pyramid, (n, 4): position (m), and texture (grey levels)."""

    @staticmethod
    def of(pyramid: Pyramid) -> KeyframePoints:
        depth = pyramid.inverse_depth
        texture_points = []
        for level, texture in enumerate(pyramid.textures):
            cell = grid_step(texture, _MAX_TEXTURE_POINTS >> level)
            texture_points.append(_select_points(texture.pixels, texture.lens, depth.pixels, depth.lens, cell))
        return KeyframePoints(extract_surfels(depth), texture_points)

    def without_texture(self) -> KeyframePoints:
        return KeyframePoints(self.surfels, [points[:0] for points in self.texture_points])


@kernel
def _select_points(
    texture: np.ndarray, lens: np.ndarray, inverse_depth: np.ndarray, depth_lens: np.ndarray, cell: int
) -> np.ndarray:
    """In each cell, the pixel with the largest gradient, of those that have a depth."""
    height, width = texture.shape
    points = np.empty((texture.size, 4), np.float32)
    count = 0
    for top in range(BORDER, height - BORDER, cell):
        for left in range(BORDER, width - BORDER, cell):
            best = (2 * _MIN_GRADIENT) ** 2
            found = False
            point = points[count]
            for v in range(top, min(top + cell, height - BORDER)):
                for u in range(left, min(left + cell, width - BORDER)):
                    du, dv = texture[v, u + 1] - texture[v, u - 1], texture[v + 1, u] - texture[v - 1, u]
                    squared_gradient = du**2 + dv**2
                    if squared_gradient <= best:
                        continue
                    x, y = (u - lens[2]) / lens[0], (v - lens[3]) / lens[1]
                    depth_u, depth_v = x * depth_lens[0] + depth_lens[2], y * depth_lens[1] + depth_lens[3]
                    inverse = inverse_depth_at(inverse_depth, depth_u, depth_v)
                    if inverse > 0:
                        best = squared_gradient
                        found = True
                        point[0], point[1], point[2] = x / inverse, y / inverse, 1 / inverse
                        point[3] = texture[v, u]
            count += found
    return points[:count].copy()
