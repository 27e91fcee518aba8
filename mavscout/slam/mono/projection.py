"""Where a keyframe's pixels land in another view, how that changes with each unknown, and the normal equations."""

from typing import NamedTuple

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import inline, kernel
from mavscout.core.pose import Pose
from mavscout.slam.mono.robust import Kernel, weight

POSE, LENS = 6, 3
"""Unknowns: a twist; the logarithm of the focal length, and the principal point."""
SHARED = POSE + LENS
_AHEAD = 0.1
"""A point whose depth in the other view is less than this share of its own is not seen there."""


class Terms(NamedTuple):
    """What one edge asks of each pixel."""

    flow: np.ndarray
    look: np.ndarray
    """Both are `Matches`."""
    alphas: np.ndarray
    heights: np.ndarray
    """The kernel's shape, and the weight that it gives a small residual."""


def land(pixels: np.ndarray, nearness: np.ndarray, camera: Camera, T_target_source: Pose) -> np.ndarray:
    """(n, 3): column, row and nearness in the target, or NaN behind it. Nearness is the logarithm of inverse depth."""
    return _land(pixels, nearness, camera.lens, T_target_source.matrix)


@kernel
def _land(pixels: np.ndarray, nearness: np.ndarray, lens: np.ndarray, T: np.ndarray) -> np.ndarray:
    landings = np.empty((len(pixels), 3))
    for n in range(len(pixels)):
        x, y, z = _moved((pixels[n, 0] - lens[2]) / lens[0], (pixels[n, 1] - lens[3]) / lens[1], np.exp(nearness[n]), T)
        landings[n, 0], landings[n, 1] = lens[0] * x + lens[2], lens[1] * y + lens[3]
        landings[n, 2] = nearness[n] - np.log(z)
    return landings


@inline
def _moved(a: float, b: float, inverse: float, T: np.ndarray) -> tuple[float, float, float]:
    """From a ray and its inverse depth to the ray in the target, and the depth there as a share of its own."""
    z = T[2, 0] * a + T[2, 1] * b + T[2, 2] + T[2, 3] * inverse
    z = z if z > _AHEAD else np.nan
    x = T[0, 0] * a + T[0, 1] * b + T[0, 2] + T[0, 3] * inverse
    y = T[1, 0] * a + T[1, 1] * b + T[1, 2] + T[1, 3] * inverse
    return x / z, y / z, z


@inline
def linearise(
    u: float, v: float, nearness: float, lens: np.ndarray, T: np.ndarray, J: np.ndarray
) -> tuple[float, float]:
    """Where one pixel lands. Fills (2, 10) `J` with the derivatives by a twist in the target, lens and nearness."""
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    a, b, inverse = (u - cx) / fx, (v - cy) / fy, np.exp(nearness)
    x, y, z = _moved(a, b, inverse, T)
    d = inverse / z
    J[0, 0], J[0, 1], J[0, 2] = -fx * x * y, fx * (1 + x * x), -fx * y
    J[1, 0], J[1, 1], J[1, 2] = -fy * (1 + y * y), fy * x * y, fy * x
    J[0, 3], J[0, 4], J[0, 5] = fx * d, 0.0, -fx * d * x
    J[1, 3], J[1, 4], J[1, 5] = 0.0, fy * d, -fy * d * y
    for row in range(2):
        f, at = (fx, x) if row == 0 else (fy, y)
        by_a, by_b = f / z * (T[row, 0] - at * T[2, 0]), f / z * (T[row, 1] - at * T[2, 1])
        J[row, 6] = f * at - by_a * a - by_b * b
        J[row, 7], J[row, 8] = (row == 0) - by_a / fx, (row == 1) - by_b / fy
        J[row, 9] = f * d * (T[row, 3] - at * T[2, 3])
    return fx * x + cx, fy * y + cy


@kernel
def normal_equations(
    pixels: np.ndarray, nearness: np.ndarray, lens: np.ndarray, T: np.ndarray, terms: Terms, robust: Kernel
) -> tuple[np.ndarray, np.ndarray]:
    """One edge's. The kernel is applied to the flow term, and is already in the embedding term.

    Returns (9, 10), the Hessian of the shared unknowns beside their descent direction, and (n, 11): each pixel's row of
    the Hessian, its own diagonal entry last, and then its descent direction.
    """
    flow, look, alphas, heights = terms
    shared, own, J = np.zeros((SHARED + 1, SHARED + 1)), np.zeros((len(pixels), SHARED + 2)), np.zeros((2, SHARED + 1))
    for n in range(len(pixels)):
        if flow[n, 2] + flow[n, 4] + look[n, 2] + look[n, 4] == 0:
            continue
        u, v = linearise(pixels[n, 0], pixels[n, 1], nearness[n], lens, T, J)
        if np.isnan(u):
            continue
        du, dv, eu, ev = flow[n, 0] - u, flow[n, 1] - v, look[n, 0] - u, look[n, 1] - v
        pull_u, pull_v = flow[n, 2] * du + flow[n, 3] * dv, flow[n, 3] * du + flow[n, 4] * dv
        w = heights[n] * weight(max(du * pull_u + dv * pull_v, 0.0), alphas[n], robust)
        uu, uv, vv = w * flow[n, 2] + look[n, 2], w * flow[n, 3] + look[n, 3], w * flow[n, 4] + look[n, 4]
        pull_u, pull_v = w * pull_u + look[n, 2] * eu + look[n, 3] * ev, w * pull_v + look[n, 3] * eu + look[n, 4] * ev
        for i in range(SHARED + 1):
            p, q = uu * J[0, i] + uv * J[1, i], uv * J[0, i] + vv * J[1, i]
            own[n, i] = p * J[0, SHARED] + q * J[1, SHARED]
            for j in range(SHARED):
                shared[i, j] += p * J[0, j] + q * J[1, j]
            own[n, SHARED + 1] = J[0, i] * pull_u + J[1, i] * pull_v  # the last is the pixel's own
            shared[i, SHARED] += own[n, SHARED + 1]
    return shared[:SHARED], own
