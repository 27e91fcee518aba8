"""One pixel in each 8x8 cell of an image, and where the patch around it lies in another, to a fraction of a pixel."""

import cv2
import numpy as np

from mavscout.core.kernel import inline, kernel

CELL = 8
"""Pixels."""
Matches = np.ndarray
"""(n, 5) float32: column, row, and the inverse covariance (uu, uv, vv) in pixels. It is zero where nothing matched."""

_RADIUS = 4
_NOISE = 0.6
"""Of a smoothed image (grey levels). Fainter gradients tell nothing."""
_BEST = 0.25
"""The standard deviation of a perfect match (pixels)."""
_STRAY = 3.0
"""How far a patch may slide from where it started (pixels)."""


def smoothed(grey: np.ndarray) -> np.ndarray:
    return cv2.GaussianBlur(grey.astype(np.float32), (0, 0), 0.7)


def pick_pixels(smooth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Row by row: the column and row of each cell's best corner or edge, and the strength of its texture, 0 to 1."""
    rows, columns = smooth.shape[0] // CELL, smooth.shape[1] // CELL
    strengths = np.sqrt(np.abs(cv2.cornerEigenValsAndVecs(smooth, 3, 3)[..., :2]))
    scores = np.pad((strengths[..., 1] + 0.3 * strengths[..., 0])[5:-5, 5:-5], 5, constant_values=-1)
    cells = scores[: rows * CELL, : columns * CELL].reshape(rows, CELL, columns, CELL).swapaxes(1, 2)
    down, across = np.divmod(cells.reshape(rows, columns, -1).argmax(2), CELL)
    pixels = np.stack([across + CELL * np.arange(columns), down + CELL * np.arange(rows)[:, None]], 2)
    return pixels.reshape(-1, 2).astype(float), np.clip(cells.max((2, 3)).ravel() / (4 * _NOISE), 0, 1)


def refine(source: np.ndarray, target: np.ndarray, pixels: np.ndarray, starts: np.ndarray, flow: np.ndarray) -> Matches:
    """Lucas-Kanade between `smoothed` images. Patches are stretched as `flow`, at one value a cell, stretches them."""
    down, across = np.gradient(flow, CELL, axis=(0, 1))
    stretches = (np.stack([across, down], 3) + np.eye(2)).reshape(-1, 2, 2)
    return _refine(source, target, pixels, np.ascontiguousarray(starts[:, :2], float), stretches)


@kernel
def misfit(matches: Matches, landings: np.ndarray) -> np.ndarray:
    """How many standard deviations each landing lies from its match; NaN where it has none."""
    misfits = np.full(len(matches), np.nan)
    for n in range(len(matches)):
        du, dv = landings[n, 0] - matches[n, 0], landings[n, 1] - matches[n, 1]
        if matches[n, 2] + matches[n, 4] > 0:
            misfits[n] = np.sqrt(abs(matches[n, 2] * du * du + 2 * matches[n, 3] * du * dv + matches[n, 4] * dv * dv))
    return misfits


@kernel
def loosened(matches: Matches, slides: np.ndarray) -> Matches:
    """The same, if each landing may also slide by so much across and down, as one standard deviation."""
    loose = matches.copy()
    for n in range(len(matches)):
        p = matches[n, 2] * slides[n, 0] + matches[n, 3] * slides[n, 1]
        q = matches[n, 3] * slides[n, 0] + matches[n, 4] * slides[n, 1]
        share = 1 / (1 + p * slides[n, 0] + q * slides[n, 1])
        if share > 0:
            loose[n, 2] -= share * p * p
            loose[n, 3] -= share * p * q
            loose[n, 4] -= share * q * q
    return loose


def certainty(matches: Matches) -> np.ndarray:
    """0 for no match, 0.5 for a perfect one along an edge, and 1 for a perfect corner."""
    return (matches[:, 2] + matches[:, 4]) * _BEST**2 / 2


@kernel
def _refine(
    source: np.ndarray, target: np.ndarray, pixels: np.ndarray, starts: np.ndarray, stretches: np.ndarray
) -> np.ndarray:
    side = 2 * _RADIUS + 1
    area = side * side
    matches, patch = np.zeros((len(pixels), 5), np.float32), np.empty((4, area), np.float32)
    for n in range(len(pixels)):
        a, b, c, d = stretches[n, 0, 0], stretches[n, 0, 1], stretches[n, 1, 0], stretches[n, 1, 1]
        if not (0.3 < a * d - b * c < 3.3) or not _cut(source, int(pixels[n, 0]), int(pixels[n, 1]), patch):
            continue
        xx, xy, yy, energy = _dot(patch, 1, 1), _dot(patch, 1, 2), _dot(patch, 2, 2), _dot(patch, 0, 0)
        spread = np.sqrt((xx - yy) ** 2 / 4 + xy * xy)
        # An edge's steps and noise look like a gradient along it, so the weaker direction loses a share of the other.
        strong = (xx + yy) / 2 + spread - 0.5 * area * _NOISE**2
        weak = max(strong - 2 * spread - 0.02 * strong, 0.0)
        if strong <= 0:
            continue
        damping = 0.01 * strong + 0.2 * area * _NOISE**2
        x = y = 0.0
        u, v, likeness = starts[n, 0], starts[n, 1], 0.0
        for _ in range(6):
            if not _sample(target, u, v, stretches[n], patch):
                likeness = 0.0
                break
            gain = np.sqrt(energy / (_dot(patch, 3, 3) + 1e-6))
            likeness = gain * _dot(patch, 0, 3) / energy if 0.4 < gain < 2.5 else 0.0
            p, q = _dot(patch, 1, 0) - gain * _dot(patch, 1, 3), _dot(patch, 2, 0) - gain * _dot(patch, 2, 3)
            scale = 1 / ((xx + damping) * (yy + damping) - xy * xy)
            dx, dy = ((yy + damping) * p - xy * q) * scale, ((xx + damping) * q - xy * p) * scale
            x, y, u, v = x + dx, y + dy, u + a * dx + b * dy, v + c * dx + d * dy
            if dx * dx + dy * dy < 1e-3:
                break
        if likeness < 0.7 or x * x + y * y > _STRAY**2:
            continue
        # What is left of the difference is not independent noise: it counts as if a patch had ten pixels.
        noise = (area * _NOISE**2 + 2 * energy * (1 - likeness)) / 10
        strong, weak = strong / (strong * _BEST**2 + noise), weak / (weak * _BEST**2 + noise)
        angle = np.arctan2(2 * xy, xx - yy) / 2
        p, q = d * np.cos(angle) - c * np.sin(angle), a * np.sin(angle) - b * np.cos(angle)  # the edge's normal there
        strong = (strong - weak) / (p * p + q * q)
        matches[n, 0], matches[n, 1] = u, v
        matches[n, 2], matches[n, 3], matches[n, 4] = weak + strong * p * p, strong * p * q, weak + strong * q * q
    return matches


@inline
def _cut(image: np.ndarray, u: int, v: int, patch: np.ndarray) -> bool:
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
        _centre(patch, row)
    return True


@inline
def _sample(image: np.ndarray, u: float, v: float, stretch: np.ndarray, patch: np.ndarray) -> bool:
    """Fills the last row with the stretched patch around (u, v), less its mean."""
    a, b, c, d = stretch[0, 0], stretch[0, 1], stretch[1, 0], stretch[1, 1]
    across, down = _RADIUS * (abs(a) + abs(b)), _RADIUS * (abs(c) + abs(d))
    if not (across < u < image.shape[1] - 1.01 - across and down < v < image.shape[0] - 1.01 - down):
        return False
    k, one = 0, np.uint64(1)
    for j in range(-_RADIUS, _RADIUS + 1):
        for i in range(-_RADIUS, _RADIUS + 1):
            x, y = u + a * i + b * j, v + c * i + d * j
            left, top = np.uint64(int(x)), np.uint64(int(y))
            s, t = np.float32(x - int(x)), np.float32(y - int(y))
            upper = image[top, left] + s * (image[top, left + one] - image[top, left])
            lower = image[top + one, left] + s * (image[top + one, left + one] - image[top + one, left])
            patch[3, k] = upper + t * (lower - upper)
            k += 1
    _centre(patch, 3)
    return True


@inline
def _centre(patch: np.ndarray, row: int) -> None:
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
