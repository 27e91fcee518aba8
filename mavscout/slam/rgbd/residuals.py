"""The geometric and photometric residuals of a keyframe's points in a frame.

Each kind has a row for each visible point. Columns 0-2 are the point p in the frame (m), and 3-5 the gradient a
of the residual by p, so that the Jacobian by a twist in the frame is (p x a, a). The constants below name the rest.
Gradients and residuals are whitened: they are in units of the residual's standard deviation.
"""

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.slam.pyramid import inverse_depth_at
from mavscout.slam.rgbd.points import BORDER
from mavscout.slam.surfels import DEPTH_NOISE, NORMAL_NOISE

RESIDUAL = 6
GRADIENT_VARIANCE = 7
"""Of a, from the noise in its direction."""
PLANE_DISTANCE, FRAME_DEPTH, KEYFRAME_DEPTH = 8, 9, 10
"""Geometric rows alone (m). The distance is positive if the frame sees through the surfel."""
FRAME_TEXTURE, KEYFRAME_TEXTURE = 8, 9
"""Photometric rows alone (grey levels)."""

_GREY_NOISE = 2.0
_PIXEL_NOISE = 0.25
_GRADIENT_NOISE = 0.1
"""Of an image gradient's direction (rad)."""
_OCCLUDED = 1.15
"""A point that lies this many times as deep as the frame's own surface is occluded."""
_GRAZING = -0.1
"""A surfel whose normal has a larger product with its ray is seen edge-on or from behind."""


@inline
def _transform(T: np.ndarray, x: float, y: float, z: float, w: float) -> tuple[float, float, float]:
    """Of a point if `w` is 1, or of a direction if it is 0."""
    return (
        T[0, 0] * x + T[0, 1] * y + T[0, 2] * z + T[0, 3] * w,
        T[1, 0] * x + T[1, 1] * y + T[1, 2] * z + T[1, 3] * w,
        T[2, 0] * x + T[2, 1] * y + T[2, 2] * z + T[2, 3] * w,
    )


@inline
def _is_in_view(image: np.ndarray, u: float, v: float, z: float) -> bool:
    return z > 1e-3 and BORDER <= u < image.shape[1] - 1 - BORDER and BORDER <= v < image.shape[0] - 1 - BORDER


@inline
def _sample(image: np.ndarray, u: float, v: float) -> tuple[float, float, float, float]:
    """The bilinear value, its gradient by u and v, and the inverse of its standard deviation."""
    i, j = int(u), int(v)
    a, b, c, d = image[j, i], image[j, i + 1], image[j + 1, i], image[j + 1, i + 1]
    s, t = u - i, v - j
    above, below = a + s * (b - a), c + s * (d - c)
    du, dv = b - a + t * (d - c - b + a), below - above
    return above + t * dv, du, dv, 1 / np.sqrt(_GREY_NOISE**2 + _PIXEL_NOISE**2 * (du * du + dv * dv))


@kernel
def geometric_rows(
    surfels: np.ndarray, T_frame_keyframe: np.ndarray, inverse_depth: np.ndarray, lens: np.ndarray, slack: float
) -> np.ndarray:
    """(n, 11): point-to-plane residuals. `slack` is added to their noise, as a share of the depth."""
    rows = np.empty((len(surfels), 11))
    count = 0
    for surfel in surfels:
        x, y, z = _transform(T_frame_keyframe, surfel[0], surfel[1], surfel[2], 1.0)
        nx, ny, nz = _transform(T_frame_keyframe, surfel[3], surfel[4], surfel[5], 0.0)
        if z < 1e-3 or nx * x + ny * y + nz * z > _GRAZING * z:
            continue
        inverse = inverse_depth_at(inverse_depth, lens[0] * x / z + lens[2], lens[1] * y / z + lens[3])
        if inverse > 0:
            depth_ratio = 1 / (inverse * z)  # measured over predicted
            deepest = max(z, surfel[2])
            row = rows[count]
            distance = (nx * x + ny * y + nz * z) * (1 - depth_ratio)
            weight = 1 / ((surfel[DEPTH_NOISE] * deepest + slack) * deepest)
            row[0], row[1], row[2] = x * depth_ratio, y * depth_ratio, z * depth_ratio
            row[3], row[4], row[5] = nx * weight, ny * weight, nz * weight
            row[RESIDUAL] = distance * weight
            row[GRADIENT_VARIANCE] = (surfel[NORMAL_NOISE] * weight) ** 2
            row[PLANE_DISTANCE] = distance
            row[FRAME_DEPTH], row[KEYFRAME_DEPTH] = z, surfel[2]
            count += 1
    return rows[:count]


@kernel
def photometric_rows(
    points: np.ndarray,
    T_frame_keyframe: np.ndarray,
    image: np.ndarray,
    lens: np.ndarray,
    inverse_depth: np.ndarray,
    depth_lens: np.ndarray,
) -> np.ndarray:
    """(n, 10): the frame's texture less the keyframe's."""
    rows = np.empty((len(points), 10))
    count = 0
    for point in points:
        x, y, z = _transform(T_frame_keyframe, point[0], point[1], point[2], 1.0)
        u, v = lens[0] * x / z + lens[2], lens[1] * y / z + lens[3]
        if not _is_in_view(image, u, v, z):
            continue
        depth_u, depth_v = depth_lens[0] * x / z + depth_lens[2], depth_lens[1] * y / z + depth_lens[3]
        if inverse_depth_at(inverse_depth, depth_u, depth_v) * z > _OCCLUDED:
            continue
        row = rows[count]
        value, du, dv, weight = _sample(image, u, v)
        ax, ay = du * lens[0] / z * weight, dv * lens[1] / z * weight
        az = -(ax * x + ay * y) / z
        row[0], row[1], row[2] = x, y, z
        row[3], row[4], row[5] = ax, ay, az
        row[RESIDUAL] = (value - point[3]) * weight
        row[GRADIENT_VARIANCE] = _GRADIENT_NOISE**2 * (ax * ax + ay * ay)
        row[FRAME_TEXTURE], row[KEYFRAME_TEXTURE] = value, point[3]
        count += 1
    return rows[:count]


@kernel
def texture_misfits(
    points: np.ndarray, T_frame_keyframe: np.ndarray, image: np.ndarray, lens: np.ndarray
) -> np.ndarray:
    """(n,): the size of each point's photometric residual in standard deviations, or NaN if it is out of view."""
    misfits = np.full(len(points), np.nan)
    for n, point in enumerate(points):
        x, y, z = _transform(T_frame_keyframe, point[0], point[1], point[2], 1.0)
        u, v = lens[0] * x / z + lens[2], lens[1] * y / z + lens[3]
        if _is_in_view(image, u, v, z):
            value, _, _, weight = _sample(image, u, v)
            misfits[n] = abs(value - point[3]) * weight
    return misfits


@kernel
def tukey_weighted(rows: np.ndarray, scale: float, width: float) -> tuple[np.ndarray, np.ndarray]:
    """(n, 7) rows of (Jacobian, residual), each times its weight's root, and the (6, 6) Hessian that a's noise gives.

    Residuals are divided by `scale`, and those beyond `width` then have no weight.
    """
    terms = np.empty((len(rows), 7))
    total = sx = sy = sz = xx = yy = zz = xy = xz = yz = 0.0  # moments of p, weighted by the noise
    for n in range(len(rows)):
        row, term = rows[n], terms[n]
        root = max(1 - (row[RESIDUAL] / (scale * width)) ** 2, 0.0) / scale
        x, y, z = row[0], row[1], row[2]
        ax, ay, az = row[3] * root, row[4] * root, row[5] * root
        term[0], term[1], term[2] = y * az - z * ay, z * ax - x * az, x * ay - y * ax
        term[3], term[4], term[5], term[6] = ax, ay, az, row[RESIDUAL] * root
        w = root * root * row[GRADIENT_VARIANCE]
        total += w
        sx, sy, sz = sx + w * x, sy + w * y, sz + w * z
        xx, yy, zz = xx + w * x * x, yy + w * y * y, zz + w * z * z
        xy, xz, yz = xy + w * x * y, xz + w * x * z, yz + w * y * z
    noise = np.array(
        (
            (yy + zz, -xy, -xz, 0.0, -sz, sy),
            (-xy, xx + zz, -yz, sz, 0.0, -sx),
            (-xz, -yz, xx + yy, -sy, sx, 0.0),
            (0.0, sz, -sy, total, 0.0, 0.0),
            (-sz, 0.0, sx, 0.0, total, 0.0),
            (sy, -sx, 0.0, 0.0, 0.0, total),
        )
    )
    return terms, noise
