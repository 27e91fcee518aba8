"""The inner loops of alignment: a keyframe's points against a frame's images.

Both terms give the same rows: a point p in the frame, the residual's gradient a by that point, the residual, and the
variance of a's direction, all in units of the residual's noise. A twist in the frame changes it by (p x a, a).
"""

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.slam.pyramid import inverse_depth_at
from mavscout.slam.rgbd.points import BORDER

RESIDUAL = 6
"""The column."""
_GREY_NOISE, _PIXEL_NOISE, _GRADIENT_TILT = 2.0, 0.25, 0.1
"""Grey levels, pixels, and rad."""
_HIDDEN = 1.15
"""A point that lies this many times as deep as the frame's own surface is hidden."""
_FACING = -0.1


@inline
def _turned(pose: np.ndarray, x: float, y: float, z: float, w: float) -> tuple[float, float, float]:
    return (
        pose[0, 0] * x + pose[0, 1] * y + pose[0, 2] * z + pose[0, 3] * w,
        pose[1, 0] * x + pose[1, 1] * y + pose[1, 2] * z + pose[1, 3] * w,
        pose[2, 0] * x + pose[2, 1] * y + pose[2, 2] * z + pose[2, 3] * w,
    )


@kernel
def surface_rows(
    patches: np.ndarray, pose: np.ndarray, depth: np.ndarray, lens: np.ndarray, slack: float
) -> np.ndarray:
    """Point to plane. `slack` is added to the noise, as a share of the depth.

    Three more columns: the distance to the plane (m), which is positive if the frame sees through the patch; the
    patch's depth in the frame; and its depth in the keyframe.
    """
    rows, count = np.empty((len(patches), 11)), 0
    for patch in patches:
        x, y, z = _turned(pose, patch[0], patch[1], patch[2], 1.0)
        nx, ny, nz = _turned(pose, patch[3], patch[4], patch[5], 0.0)
        if z < 1e-3 or nx * x + ny * y + nz * z > _FACING * z:
            continue
        near = inverse_depth_at(depth, lens[0] * x / z + lens[2], lens[1] * y / z + lens[3])
        if near > 0:
            stretch, deepest, row = 1 / (near * z), max(z, patch[2]), rows[count]
            distance = (nx * x + ny * y + nz * z) * (1 - stretch)
            weight = 1 / ((patch[6] * deepest + slack) * deepest)
            row[0], row[1], row[2] = x * stretch, y * stretch, z * stretch
            row[3], row[4], row[5] = nx * weight, ny * weight, nz * weight
            row[6], row[7], row[8], row[9], row[10] = distance * weight, (patch[7] * weight) ** 2, distance, z, patch[2]
            count += 1
    return rows[:count]


@kernel
def texture_rows(
    marks: np.ndarray, pose: np.ndarray, image: np.ndarray, lens: np.ndarray, depth: np.ndarray, depth_lens: np.ndarray
) -> np.ndarray:
    """The frame's texture less the keyframe's. Two more columns hold the two."""
    rows, count = np.empty((len(marks), 10)), 0
    for mark in marks:
        x, y, z = _turned(pose, mark[0], mark[1], mark[2], 1.0)
        u, v = lens[0] * x / z + lens[2], lens[1] * y / z + lens[3]
        if not (z > 1e-3 and BORDER <= u < image.shape[1] - 1 - BORDER and BORDER <= v < image.shape[0] - 1 - BORDER):
            continue
        near = inverse_depth_at(depth, depth_lens[0] * x / z + depth_lens[2], depth_lens[1] * y / z + depth_lens[3])
        if near * z > _HIDDEN:
            continue
        i, j, row = int(u), int(v), rows[count]
        a, b, c, d, u, v = image[j, i], image[j, i + 1], image[j + 1, i], image[j + 1, i + 1], u - i, v - j
        above, below = a + u * (b - a), c + u * (d - c)
        value, across, down = above + v * (below - above), b - a + v * (d - c - b + a), below - above
        weight = 1 / np.sqrt(_GREY_NOISE**2 + _PIXEL_NOISE**2 * (across * across + down * down))
        ax, ay = across * lens[0] / z * weight, down * lens[1] / z * weight
        row[0], row[1], row[2], row[3], row[4], row[5] = x, y, z, ax, ay, -(ax * x + ay * y) / z
        row[6], row[7] = (value - mark[3]) * weight, _GRADIENT_TILT**2 * (ax * ax + ay * ay)
        row[8], row[9] = value, mark[3]
        count += 1
    return rows[:count]


@kernel
def weighted(rows: np.ndarray, scale: float, width: float) -> tuple[np.ndarray, np.ndarray]:
    """For sums of squares: rows of (Jacobian, residual), and of (p, 1) times a's noise, under Tukey's weights."""
    terms, noises = np.empty((len(rows), 7)), np.empty((len(rows), 4))
    for n in range(len(rows)):
        row, term, noise = rows[n], terms[n], noises[n]
        root = max(1 - (row[6] / (scale * width)) ** 2, 0.0) / scale
        x, y, z, ax, ay, az = row[0], row[1], row[2], row[3] * root, row[4] * root, row[5] * root
        term[0], term[1], term[2] = y * az - z * ay, z * ax - x * az, x * ay - y * ax
        term[3], term[4], term[5], term[6] = ax, ay, az, row[6] * root
        root *= np.sqrt(row[7])
        noise[0], noise[1], noise[2], noise[3] = x * root, y * root, z * root, root
    return terms, noises
