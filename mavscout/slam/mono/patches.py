"""One pixel in each 8x8 cell of an image, and where the patch around it lies in another, to a fraction of a pixel."""

import cv2
import numpy as np

from mavscout.core.kernel import inline, kernel

CELL = 8
"""Pixels."""
Matches = np.ndarray
"""(n, 5) float32: column, row, and the information matrix's (uu, uv, vv) (1/pixels^2), which is 0 without a match."""

_RADIUS = 4
_NOISE = 0.6
"""Of a smoothed image (grey levels). Fainter gradients tell nothing."""
_BEST_SIGMA = 0.25
"""The standard deviation of a perfect match (pixels)."""
_MAX_SHIFT = 3.0
"""How far a patch may slide from where it started (pixels)."""


def smoothed(grey: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.7)


def pick_pixels(smooth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For the n cells, row by row: the (n, 2) column and row of the best corner or edge, and its strength, 0 to 1."""
    rows, columns = smooth.shape[0] // CELL, smooth.shape[1] // CELL
    strengths = np.sqrt(np.abs(cv2.cornerEigenValsAndVecs(smooth, 3, 3)[..., :2]))
    scores = np.pad((strengths[..., 1] + 0.3 * strengths[..., 0])[5:-5, 5:-5], 5, constant_values=-1)
    cells = scores[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL).swapaxes(1, 2)
    down, across = np.divmod(cells.reshape(rows, columns, -1).argmax(2), CELL)
    pixels = np.stack([across + CELL * np.arange(columns), down + CELL * np.arange(rows)[:, None]], 2)
    return pixels.reshape(-1, 2).astype(float), np.clip(cells.max((2, 3)).ravel() / (4 * _NOISE), 0, 1)


def lucas_kanade(
    source: np.ndarray, target: np.ndarray, pixels: np.ndarray, starts: np.ndarray, flow: np.ndarray
) -> Matches:
    """Lucas-Kanade between `smoothed` images. Each patch's affine warp is the gradient of the cells' `flow`."""
    down, across = np.gradient(flow, CELL, axis=(0, 1))
    warps = (np.stack([across, down], 3) + np.eye(2)).reshape(-1, 2, 2)
    return _lucas_kanade(source, target, pixels, np.ascontiguousarray(starts[:, :2], float), warps)


@kernel
def mahalanobis(matches: Matches, projections: np.ndarray) -> np.ndarray:
    """(n,): how many standard deviations each projection lies from its match; NaN where it has none."""
    distances = np.full(len(matches), np.nan)
    for n in range(len(matches)):
        du, dv = projections[n, 0] - matches[n, 0], projections[n, 1] - matches[n, 1]
        if matches[n, 2] + matches[n, 4] > 0:
            distances[n] = np.sqrt(abs(matches[n, 2] * du * du + 2 * matches[n, 3] * du * dv + matches[n, 4] * dv * dv))
    return distances


@kernel
def inflate_covariance(matches: Matches, shifts: np.ndarray) -> Matches:
    """Add s s^T to each match's covariance, for (n, 2) `shifts` s (pixels), by the Sherman-Morrison formula."""
    inflated = matches.copy()
    for n in range(len(matches)):
        p = matches[n, 2] * shifts[n, 0] + matches[n, 3] * shifts[n, 1]
        q = matches[n, 3] * shifts[n, 0] + matches[n, 4] * shifts[n, 1]
        share = 1 / (1 + p * shifts[n, 0] + q * shifts[n, 1])
        if share > 0:
            inflated[n, 2] -= share * p * p
            inflated[n, 3] -= share * p * q
            inflated[n, 4] -= share * q * q
    return inflated


def confidence(matches: Matches) -> np.ndarray:
    """0 for no match, 0.5 for a perfect one along an edge, and 1 for a perfect corner."""
    return (matches[:, 2] + matches[:, 4]) * _BEST_SIGMA**2 / 2


@kernel
def _lucas_kanade(
    source: np.ndarray, target: np.ndarray, pixels: np.ndarray, starts: np.ndarray, warps: np.ndarray
) -> np.ndarray:
    side = 2 * _RADIUS + 1
    area = side * side
    matches = np.zeros((len(pixels), 5), np.float32)
    patch = np.empty((4, area), np.float32)  # rows: the template, its two gradients, and the target
    for n in range(len(pixels)):
        a, b, c, d = warps[n, 0, 0], warps[n, 0, 1], warps[n, 1, 0], warps[n, 1, 1]
        if not (0.3 < a * d - b * c < 3.3) or not _read_template(source, int(pixels[n, 0]), int(pixels[n, 1]), patch):
            continue
        # The structure tensor, and its two eigenvalues less what noise gives them.
        xx, xy, yy = _dot(patch, 1, 1), _dot(patch, 1, 2), _dot(patch, 2, 2)
        energy = _dot(patch, 0, 0)
        spread = np.sqrt((xx - yy) ** 2 / 4 + xy * xy)
        # An edge's steps and noise look like a gradient along it, so the weaker direction loses a share of the other.
        strong = (xx + yy) / 2 + spread - 0.5 * area * _NOISE**2
        weak = max(strong - 2 * spread - 0.02 * strong, 0.0)
        if strong <= 0:
            continue
        damping = 0.01 * strong + 0.2 * area * _NOISE**2
        x = y = 0.0  # the shift so far, in the template's pixels
        u, v = starts[n, 0], starts[n, 1]
        correlation = 0.0
        for _ in range(6):
            if not _read_target(target, u, v, warps[n], patch):
                correlation = 0.0
                break
            gain = np.sqrt(energy / (_dot(patch, 3, 3) + 1e-6))
            correlation = gain * _dot(patch, 0, 3) / energy if 0.4 < gain < 2.5 else 0.0
            p, q = _dot(patch, 1, 0) - gain * _dot(patch, 1, 3), _dot(patch, 2, 0) - gain * _dot(patch, 2, 3)
            scale = 1 / ((xx + damping) * (yy + damping) - xy * xy)
            dx, dy = ((yy + damping) * p - xy * q) * scale, ((xx + damping) * q - xy * p) * scale
            x, y = x + dx, y + dy
            u, v = u + a * dx + b * dy, v + c * dx + d * dy
            if dx * dx + dy * dy < 1e-3:
                break
        if correlation < 0.7 or x * x + y * y > _MAX_SHIFT**2:
            continue
        # What is left of the difference is not independent noise: it counts as if a patch had ten pixels.
        noise = (area * _NOISE**2 + 2 * energy * (1 - correlation)) / 10
        strong = strong / (strong * _BEST_SIGMA**2 + noise)
        weak = weak / (weak * _BEST_SIGMA**2 + noise)
        angle = np.arctan2(2 * xy, xx - yy) / 2
        p, q = d * np.cos(angle) - c * np.sin(angle), a * np.sin(angle) - b * np.cos(angle)  # the edge's normal there
        strong = (strong - weak) / (p * p + q * q)
        matches[n, 0], matches[n, 1] = u, v
        matches[n, 2], matches[n, 3], matches[n, 4] = weak + strong * p * p, strong * p * q, weak + strong * q * q
    return matches


@inline
def _read_template(image: np.ndarray, u: int, v: int, patch: np.ndarray) -> bool:
    """Fills the first three rows with the patch and its two gradients, each less its mean."""
    if not (_RADIUS < u < image.shape[1] - _RADIUS - 1 and _RADIUS < v < image.shape[0] - _RADIUS - 1):
        return False
    k = 0
    for row in range(v - _RADIUS, v + _RADIUS + 1):
        for column in range(u - _RADIUS, u + _RADIUS + 1):
            patch[0, k] = image[row, column]
            patch[1, k] = (image[row, column + 1] - image[row, column - 1]) / 2
            patch[2, k] = (image[row + 1, column] - image[row - 1, column]) / 2
            k += 1
    for row in range(3):
        _subtract_mean(patch, row)
    return True


@inline
def _read_target(image: np.ndarray, u: float, v: float, warp: np.ndarray, patch: np.ndarray) -> bool:
    """Fills the last row with the warped patch around (u, v), less its mean."""
    a, b, c, d = warp[0, 0], warp[0, 1], warp[1, 0], warp[1, 1]
    across, down = _RADIUS * (abs(a) + abs(b)), _RADIUS * (abs(c) + abs(d))
    if not (across < u < image.shape[1] - 1.01 - across and down < v < image.shape[0] - 1.01 - down):
        return False
    k = 0
    one = np.uint64(1)  # unsigned indices spare Numba the check for negative ones
    for j in range(-_RADIUS, _RADIUS + 1):
        for i in range(-_RADIUS, _RADIUS + 1):
            x, y = u + a * i + b * j, v + c * i + d * j
            left, top = np.uint64(int(x)), np.uint64(int(y))
            s, t = np.float32(x - int(x)), np.float32(y - int(y))
            upper = image[top, left] + s * (image[top, left + one] - image[top, left])
            lower = image[top + one, left] + s * (image[top + one, left + one] - image[top + one, left])
            patch[3, k] = upper + t * (lower - upper)
            k += 1
    _subtract_mean(patch, 3)
    return True


@inline
def _subtract_mean(patch: np.ndarray, row: int) -> None:
    total = np.float32(0)
    for k in range(patch.shape[1]):
        total += patch[row, k]
    for k in range(patch.shape[1]):
        patch[row, k] -= total / np.float32(patch.shape[1])


@inline
def _dot(patch: np.ndarray, first: int, second: int) -> float:
    total = np.float32(0)
    for k in range(patch.shape[1]):
        total += patch[first, k] * patch[second, k]
    return float(total)
