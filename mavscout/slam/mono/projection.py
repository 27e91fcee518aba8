"""Where a keyframe's pixels land in another view, how that changes with each unknown, and the normal equations."""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import kernel
from mavscout.core.pose import Pose
from mavscout.slam.mono.robust import Kernel, weight

POSE, LENS = 6, 3
"""Unknowns: a twist; the logarithm of the focal length, and the principal point."""
SHARED = POSE + LENS
_AHEAD = 0.1
"""A point whose depth in the other view is less than this share of its own is not seen there."""


def land(pixels: np.ndarray, nearness: np.ndarray, camera: Camera, T_target_source: Pose) -> np.ndarray:
    """(n, 3): column, row and nearness in the target, or NaN behind it. Nearness is the logarithm of inverse depth."""
    return _land(pixels, nearness, camera.lens, T_target_source.matrix)


def linearise(
    pixels: np.ndarray, nearness: np.ndarray, camera: Camera, T_target_source: Pose
) -> tuple[np.ndarray, np.ndarray]:
    """`land`, and the (n, 2, 10) derivatives of column and row: by a twist in the target's frame, lens and nearness."""
    lens, matrix = camera.lens, T_target_source.matrix
    landings = _land(pixels, nearness, lens, matrix)
    return landings, _derivatives(pixels, nearness, lens, matrix, landings)


@kernel
def _land(pixels: np.ndarray, nearness: np.ndarray, lens: np.ndarray, T: np.ndarray) -> np.ndarray:
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    landings = np.empty((len(pixels), 3))
    for n in range(len(pixels)):
        a, b, d = (pixels[n, 0] - cx) / fx, (pixels[n, 1] - cy) / fy, np.exp(nearness[n])
        z = T[2, 0] * a + T[2, 1] * b + T[2, 2] + T[2, 3] * d
        z = z if z > _AHEAD else np.nan
        landings[n, 0] = fx * (T[0, 0] * a + T[0, 1] * b + T[0, 2] + T[0, 3] * d) / z + cx
        landings[n, 1] = fy * (T[1, 0] * a + T[1, 1] * b + T[1, 2] + T[1, 3] * d) / z + cy
        landings[n, 2] = nearness[n] - np.log(z)
    return landings


@kernel
def _derivatives(
    pixels: np.ndarray, nearness: np.ndarray, lens: np.ndarray, T: np.ndarray, landings: np.ndarray
) -> np.ndarray:
    fx, fy, cx, cy = lens[0], lens[1], lens[2], lens[3]
    J = np.empty((len(pixels), 2, SHARED + 1))
    for n in range(len(pixels)):
        a, b = (pixels[n, 0] - cx) / fx, (pixels[n, 1] - cy) / fy
        x, y, d = (landings[n, 0] - cx) / fx, (landings[n, 1] - cy) / fy, np.exp(landings[n, 2])
        shrink = np.exp(landings[n, 2] - nearness[n])
        J[n, 0, 0], J[n, 0, 1], J[n, 0, 2] = -fx * x * y, fx * (1 + x * x), -fx * y
        J[n, 1, 0], J[n, 1, 1], J[n, 1, 2] = -fy * (1 + y * y), fy * x * y, fy * x
        J[n, 0, 3], J[n, 0, 4], J[n, 0, 5] = fx * d, 0.0, -fx * d * x
        J[n, 1, 3], J[n, 1, 4], J[n, 1, 5] = 0.0, fy * d, -fy * d * y
        for row in range(2):
            f, at = (fx, x) if row == 0 else (fy, y)
            by_a, by_b = f * shrink * (T[row, 0] - at * T[2, 0]), f * shrink * (T[row, 1] - at * T[2, 1])
            J[n, row, 6] = f * at - by_a * a - by_b * b
            J[n, row, 7], J[n, row, 8] = (row == 0) - by_a / fx, (row == 1) - by_b / fy
            J[n, row, 9] = f * d * (T[row, 3] - at * T[2, 3])
    return J


@kernel
def normal_equations(
    landings: np.ndarray, J: np.ndarray, flow: np.ndarray, look: np.ndarray, alphas: np.ndarray, robust: Kernel
) -> tuple[np.ndarray, np.ndarray]:
    """One edge's terms. `flow` and `look` are `Matches`; the kernel is applied to the first, and is in the second.

    Returns (9, 10), the Hessian of the shared unknowns beside their descent direction, and (n, 11): each pixel's row of
    the Hessian, its own diagonal entry last, and then its descent direction.
    """
    shared, own = np.zeros((SHARED, SHARED + 1)), np.zeros((len(J), SHARED + 2))
    for n in range(len(J)):
        if np.isnan(landings[n, 0]) or flow[n, 2] + flow[n, 4] + look[n, 2] + look[n, 4] == 0:
            continue
        du, dv = flow[n, 0] - landings[n, 0], flow[n, 1] - landings[n, 1]
        eu, ev = look[n, 0] - landings[n, 0], look[n, 1] - landings[n, 1]
        pull_u, pull_v = flow[n, 2] * du + flow[n, 3] * dv, flow[n, 3] * du + flow[n, 4] * dv
        w = weight(max(du * pull_u + dv * pull_v, 0.0), alphas[n], robust)
        uu, uv, vv = w * flow[n, 2] + look[n, 2], w * flow[n, 3] + look[n, 3], w * flow[n, 4] + look[n, 4]
        pull_u, pull_v = w * pull_u + look[n, 2] * eu + look[n, 3] * ev, w * pull_v + look[n, 3] * eu + look[n, 4] * ev
        for i in range(SHARED + 1):
            p, q = uu * J[n, 0, i] + uv * J[n, 1, i], uv * J[n, 0, i] + vv * J[n, 1, i]
            descent = J[n, 0, i] * pull_u + J[n, 1, i] * pull_v
            own[n, i] = p * J[n, 0, SHARED] + q * J[n, 1, SHARED]
            if i == SHARED:
                own[n, SHARED + 1] = descent
                continue
            for j in range(SHARED):
                shared[i, j] += p * J[n, 0, j] + q * J[n, 1, j]
            shared[i, SHARED] += descent
    return shared, own
