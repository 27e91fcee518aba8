"""Grey patterns that repeat without a seam. A material's colour tints them, so each is made only once."""

from functools import cache

import numpy as np
from scipy.ndimage import gaussian_filter

TEXTURE_SIZE = 1.2
"""The side of one repeat (m)."""

_TEXELS = 240
_ROW, _COLUMN = np.mgrid[:_TEXELS, :_TEXELS]


@cache
def grain() -> np.ndarray:
    return _grey(0.9 + 0.035 * _noise(0.8, 25) + 0.025 * _noise(5, 50))


@cache
def planks() -> np.ndarray:
    rng = np.random.default_rng(0)
    plank = _ROW // 24
    joints = (_ROW % 24 == 0) | (rng.integers(_TEXELS, size=10)[plank] == _COLUMN)
    return _grey((rng.uniform(0.8, 0.95, 10)[plank] + 0.035 * _noise(0.7, 14)) * np.where(joints, 0.62, 1))


@cache
def tiles(across: int, down: int) -> np.ndarray:
    """So many tiles to a repeat, with grout between them."""
    width, height = _TEXELS // across, _TEXELS // down
    shades = np.random.default_rng(0).uniform(0.92, 0.98, (down, across))[_ROW // height, _COLUMN // width]
    return _grey(np.where((_ROW % height == 0) | (_COLUMN % width == 0), 0.62, shades + 0.008 * _noise(5, 5)))


@cache
def speckle(strength: float) -> np.ndarray:
    """Plaster when faint, cloth or stone when stronger, carpet at about 0.06."""
    return _grey(1 - strength * (2 + _noise(0.6, 0.6) + 0.3 * _noise(7, 7)))


@cache
def stripes() -> np.ndarray:
    return _grey(np.where(_COLUMN % 30 < 10, 0.98, 0.8) + 0.015 * _noise(0.6, 0.6))


@cache
def plaid() -> np.ndarray:
    return _grey(0.98 - 0.13 * (_ROW % 40 < 16) - 0.13 * (_COLUMN % 40 < 16) + 0.015 * _noise(0.6, 0.6))


def _noise(down: float, across: float) -> np.ndarray:
    """Noise of unit variance, blurred by so many texels each way."""
    noise = gaussian_filter(np.random.default_rng(0).normal(size=_ROW.shape), (down, across), mode="wrap")
    return noise / noise.std()


def _grey(values: np.ndarray) -> np.ndarray:
    return np.repeat((255 * np.clip(values, 0, 1)).astype(np.uint8)[..., None], 3, axis=2)
