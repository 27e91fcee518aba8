"""The shape of each region of a frame, from its depth."""

from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.frame import Frame

_LEAST = 20
_NOISE = 0.002
"""Of depth: m at 1 m. It grows with the square."""


class Regions(NamedTuple):
    """Positions are in the world's axes, from the camera."""

    points: np.ndarray
    """A sample of the whole frame's."""
    sizes: np.ndarray
    """Pixels with a depth."""
    depths: np.ndarray
    centres: np.ndarray
    normals: np.ndarray
    """Of the best plane, toward the camera."""
    spreads: np.ndarray
    """(n, 3): standard deviations along the normal and the two other principal axes."""


def noise_at(depths: np.ndarray) -> np.ndarray:
    """m."""
    return _NOISE * depths**2


def measure_regions(frame: Frame, regions: np.ndarray) -> Regions:
    """`regions` numbers the pixels of a strided copy of the frame from 0."""
    step = round(frame.camera.width / regions.shape[1])
    depth, count = frame.depth[::step, ::step], regions.max() + 1
    points = frame.points(step) - frame.T_world_camera.position
    # A region's rim often lies on whatever is behind it, so it is left out, unless it is all that the region has.
    inner = cv2.morphologyEx(regions.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) == 0
    measured = np.isfinite(depth)
    used = (inner | (np.bincount(regions[inner & measured], minlength=count) < _LEAST)[regions])[measured]
    sample, points, owners, depth = points[::13], points[used], regions[measured][used], depth[measured][used]
    sizes = np.bincount(owners, minlength=count)

    def means(values: np.ndarray) -> np.ndarray:
        return (
            np.column_stack([np.bincount(owners, column, count) for column in values.T]) / np.maximum(sizes, 1)[:, None]
        )

    centres = means(points)
    offsets = points - centres[owners]
    variances, axes = np.linalg.eigh(means((offsets[:, :, None] * offsets[:, None]).reshape(-1, 9)).reshape(-1, 3, 3))
    normals = axes[:, :, 0] * -np.sign((axes[:, :, 0] * centres).sum(1, keepdims=True))
    return Regions(sample, sizes, means(depth[:, None])[:, 0], centres, normals, np.sqrt(np.maximum(variances, 0)))
