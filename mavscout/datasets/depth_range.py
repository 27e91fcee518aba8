"""How far a depth camera can measure, where nothing states it.

+inf says "nothing within range", and may clear only that range. The greatest depth that the camera has measured is a
range that it is sure to have.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

_MARGIN = 1e-3
"""Keeps the greatest depth within the range, whatever the rounding (m)."""


class DepthRange(NamedTuple):
    far: float
    """The range to map with (m)."""
    is_measured: bool
    """Whether the camera is known to reach `far`. If not, its +inf must clear nothing."""


def measure_range(depths: Iterable[np.ndarray], far: float) -> DepthRange:
    """The range, at most `far`, for these images (m). It is cut only if one of them holds +inf."""
    greatest = 0.0
    has_inf = False
    for depth in depths:
        greatest = max(greatest, float(depth[np.isfinite(depth)].max(initial=0)))
        has_inf |= bool(np.isposinf(depth).any())
        if greatest + _MARGIN >= far:
            return DepthRange(far, is_measured=True)
    if has_inf and greatest > 0:
        return DepthRange(greatest + _MARGIN, is_measured=True)
    return DepthRange(far, is_measured=False)
