"""Spatial relations between boxes, each as a probability. Z is up."""

from collections.abc import Callable

import numpy as np

from mavscout.core.mesh import Box

_BESIDE = 0.6, 1.2
"""Over this range of gaps, two things cease to be next to each other (m)."""
_RESTING = 0.15, 0.4
"""Likewise for a thing's bottom and its support (m)."""
_SEAT = 0.35
"""A thing rests on a support at no less than this share of its height."""
_OVERHANG = 0.1, 0.35
"""Likewise for a thing's middle and the outline of what holds it (m)."""
_OFFSET = 0.25, 0.6
"""Likewise for what is above or under it, which may hang on the wall behind (m)."""
_HEIGHT = 2.0
"""Farther apart than this, one is not under the other but on another storey (m)."""


def gap(one: Box, other: Box) -> float:
    """m."""
    return float(gaps(one, other))


def gaps(one: Box, others: Box) -> np.ndarray:
    """To several boxes, whose corners are the rows of `others` (m)."""
    return np.linalg.norm(np.maximum(np.maximum(one.low - others.high, others.low - one.high), 0), axis=-1)


def next_to(one: Box, other: Box) -> float:
    return _fading(gap(one, other), _BESIDE)


def on(one: Box, support: Box) -> float:
    """A support's box may reach higher than its seat, as a sofa's does."""
    is_raised = one.low[2] > support.low[2] + _SEAT * support.size[2] - _RESTING[0] / 3
    is_smaller = one.size[:2].prod() < support.size[:2].prod()
    return (is_raised and is_smaller) * _over(one, support) * _fading(one.low[2] - support.high[2], _RESTING)


def above(one: Box, other: Box) -> float:
    rise = one.centre[2] - other.high[2]
    return (0 < rise < _HEIGHT) * _in_line(one, other)


def under(one: Box, other: Box) -> float:
    is_lower = one.centre[2] < other.centre[2] and other.low[2] - one.high[2] < _HEIGHT
    return is_lower * _in_line(one, other)


def inside(one: Box, container: Box) -> float:
    return _fading(float(container.distance(one.centre)), _OVERHANG)


def between(one: Box, first: Box, second: Box) -> float:
    direct = np.linalg.norm(first.centre - second.centre)
    detour = np.linalg.norm(one.centre - first.centre) + np.linalg.norm(one.centre - second.centre) - direct
    return _fading(float(detour), _BESIDE)


BINARY: dict[str, Callable[[Box, Box], float]] = {
    "in": inside,
    "on": on,
    "under": under,
    "above": above,
    "next_to": next_to,
    "with": lambda one, other: _fading(gap(one, other), _RESTING),
}


def _in_line(one: Box, other: Box) -> float:
    """Seen from above."""
    return max(_over(one, other, _OFFSET), _over(other, one, _OFFSET))


def _over(one: Box, other: Box, limits: tuple[float, float] = _OVERHANG) -> float:
    """Whether its middle is within the other's outline, seen from above."""
    return _fading(float(other.distance(np.append(one.centre[:2], other.centre[2]))), limits)


def _fading(distance: float, limits: tuple[float, float]) -> float:
    return float(np.interp(distance, limits, (1, 0)))
