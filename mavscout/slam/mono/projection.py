"""Reprojection of a keyframe's pixels into another image, its Jacobians, and the normal equations of one edge.

Depth is parametrised as `log_inv_depth`, the logarithm of inverse depth. `T` is `T_target_source`, as a 4x4 matrix.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import inline, kernel
from mavscout.core.pose import Pose
from mavscout.slam.mono.patches import Matches
from mavscout.slam.mono.robust import RobustKernel, robust_weight

POSE = 6
"""How many unknowns a pose has: a twist."""
LENS = 3
"""How many the intrinsics have: the logarithm of the focal length, and the principal point."""
SHARED = POSE + LENS
"""How many all pixels of an edge share."""
_MIN_DEPTH_RATIO = 0.1
"""A point whose depth in the target is less than this share of that in the source is not seen there."""


class EdgeTerms(NamedTuple):
    """One edge's cost: for each of the source's n pixels, where in the target it should project."""

    flow: Matches
    """By optical flow."""
    embedding: Matches
    """By the embedding term, as a quadratic about its present projection."""
    alphas: np.ndarray
    """(n,): the shape of the flow term's robust kernel."""
    weights: np.ndarray
    """(n,): the height of that kernel, which is the weight of a small residual."""


def reproject(pixels: np.ndarray, log_inv_depth: np.ndarray, camera: Camera, T_target_source: Pose) -> np.ndarray:
    """(n, 3): the column, row and log inverse depth of (n, 2) pixels in the target, or NaN behind it."""
    return _reproject(pixels, log_inv_depth, camera.lens, T_target_source.matrix)


def in_view(projections: np.ndarray, camera: Camera) -> np.ndarray:
    """(n,): which lie inside the image."""
    u, v = projections[:, 0], projections[:, 1]
    return (u >= 0) & (u <= camera.width - 1) & (v >= 0) & (v <= camera.height - 1)


@kernel
def _reproject(pixels: np.ndarray, log_inv_depth: np.ndarray, lens: np.ndarray, T: np.ndarray) -> np.ndarray:
    projections = np.empty((len(pixels), 3))
    for n in range(len(pixels)):
        a, b = (pixels[n, 0] - lens[2]) / lens[0], (pixels[n, 1] - lens[3]) / lens[1]
        x, y, z = _transform_ray(a, b, np.exp(log_inv_depth[n]), T)
        projections[n, 0], projections[n, 1] = lens[0] * x + lens[2], lens[1] * y + lens[3]
        projections[n, 2] = log_inv_depth[n] - np.log(z)
    return projections


@inline
def _transform_ray(a: float, b: float, inverse_depth: float, T: np.ndarray) -> tuple[float, float, float]:
    """From a ray (a, b, 1) to the ray (x, y, 1) in the target, and the ratio z of the depth there to that here."""
    z = T[2, 0] * a + T[2, 1] * b + T[2, 2] + T[2, 3] * inverse_depth
    z = z if z > _MIN_DEPTH_RATIO else np.nan
    x = T[0, 0] * a + T[0, 1] * b + T[0, 2] + T[0, 3] * inverse_depth
    y = T[1, 0] * a + T[1, 1] * b + T[1, 2] + T[1, 3] * inverse_depth
    return x / z, y / z, z


@inline
def linearise(
    u: float, v: float, log_inv_depth: float, lens: np.ndarray, T: np.ndarray, J: np.ndarray
) -> tuple[float, float]:
    """One pixel's projection. Fills (2, 10) `J`: by a twist in the target, the intrinsics, and `log_inv_depth`."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    a, b = (u - cx) / fx, (v - cy) / fy
    inverse_depth = np.exp(log_inv_depth)
    x, y, z = _transform_ray(a, b, inverse_depth, T)
    d = inverse_depth / z
    J[0, 0], J[0, 1], J[0, 2] = -fx * x * y, fx * (1 + x * x), -fx * y
    J[1, 0], J[1, 1], J[1, 2] = -fy * (1 + y * y), fy * x * y, fy * x
    J[0, 3], J[0, 4], J[0, 5] = fx * d, 0.0, -fx * d * x
    J[1, 3], J[1, 4], J[1, 5] = 0.0, fy * d, -fy * d * y
    for row in range(2):
        f, ray = (fx, x) if row == 0 else (fy, y)
        by_a, by_b = f / z * (T[row, 0] - ray * T[2, 0]), f / z * (T[row, 1] - ray * T[2, 1])
        J[row, 6] = f * ray - by_a * a - by_b * b
        J[row, 7], J[row, 8] = (row == 0) - by_a / fx, (row == 1) - by_b / fy
        J[row, 9] = f * d * (T[row, 3] - ray * T[2, 3])
    return fx * x + cx, fy * y + cy


@kernel
def normal_equations(
    pixels: np.ndarray,
    log_inv_depth: np.ndarray,
    lens: np.ndarray,
    T: np.ndarray,
    terms: EdgeTerms,
    robust: RobustKernel,
) -> tuple[np.ndarray, np.ndarray]:
    """H x = b for one edge. The robust kernel is applied to the flow term; the embedding term already includes it.

    Returns two arrays. (9, 10): H of the shared unknowns, beside their b. (n, 11): for each pixel's depth, its entries
    of H with the shared unknowns, its diagonal entry, and its b.
    """
    flow, embedding, alphas, weights = terms
    shared = np.zeros((SHARED + 1, SHARED + 1))
    per_pixel = np.zeros((len(pixels), SHARED + 2))
    J = np.zeros((2, SHARED + 1))
    for n in range(len(pixels)):
        if flow[n, 2] + flow[n, 4] + embedding[n, 2] + embedding[n, 4] == 0:
            continue
        u, v = linearise(pixels[n, 0], pixels[n, 1], log_inv_depth[n], lens, T, J)
        if np.isnan(u):
            continue
        du, dv = flow[n, 0] - u, flow[n, 1] - v
        eu, ev = embedding[n, 0] - u, embedding[n, 1] - v
        # The 2x2 information of both terms together, and its product (bu, bv) with their residuals.
        bu, bv = flow[n, 2] * du + flow[n, 3] * dv, flow[n, 3] * du + flow[n, 4] * dv
        w = weights[n] * robust_weight(max(du * bu + dv * bv, 0.0), alphas[n], robust)
        uu = w * flow[n, 2] + embedding[n, 2]
        uv = w * flow[n, 3] + embedding[n, 3]
        vv = w * flow[n, 4] + embedding[n, 4]
        bu = w * bu + embedding[n, 2] * eu + embedding[n, 3] * ev
        bv = w * bv + embedding[n, 3] * eu + embedding[n, 4] * ev
        for i in range(SHARED + 1):
            p, q = uu * J[0, i] + uv * J[1, i], uv * J[0, i] + vv * J[1, i]
            per_pixel[n, i] = p * J[0, SHARED] + q * J[1, SHARED]
            for j in range(SHARED):
                shared[i, j] += p * J[0, j] + q * J[1, j]
            per_pixel[n, SHARED + 1] = J[0, i] * bu + J[1, i] * bv  # the last i leaves the depth's own b here
            shared[i, SHARED] += per_pixel[n, SHARED + 1]
    return shared[:SHARED], per_pixel
