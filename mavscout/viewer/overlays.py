"""The shapes that are drawn over the map, in the page and in a video alike: lines, as (n, 2, 3) pairs of points."""

from typing import NamedTuple

import numpy as np
from matplotlib import colormaps

from mavscout.agents import Intent
from mavscout.core.mesh import Box
from mavscout.core.pictures import line
from mavscout.viewer.surface.cutaway import HeightBand

_NEXT_STRETCH = 4.0
"""This much of a plan is drawn bold (m)."""
_MAX_ARROWS = 16
_ARROW_LENGTH = 0.45
_ARROW_SPACING = 1.3
"""Of hundreds of candidates, one is shown only if it is the best within this distance (m)."""
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


class Arrows(NamedTuple):
    """The candidate views that are shown, best first."""

    indices: np.ndarray
    """(n,), into the intent's candidates."""
    lines: np.ndarray
    """(n, 3, 2, 3): a shaft and two barbs each."""
    colours: np.ndarray
    """(n, 3) RGB, by utility."""


def path(points: np.ndarray, band: HeightBand) -> np.ndarray:
    """Through (n, 3) points, where they are in the band."""
    return line(points)[band.holds(points[1:])]


def plan(intent: Intent | None, band: HeightBand) -> tuple[np.ndarray, np.ndarray]:
    """Its next few metres, and the rest, which may be a tour of the whole building."""
    points = np.zeros((0, 3)) if intent is None else intent.path
    soon = np.searchsorted(np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum(), _NEXT_STRETCH) + 1
    return line(points[: soon + 1]), path(points[soon:], band)


def outline(box: Box) -> np.ndarray:
    """Its twelve edges."""
    return np.where(_CORNERS, box.high, box.low)[_EDGES]


def arrows(intent: Intent, band: HeightBand) -> Arrows:
    order = _best_of_each_place(intent, band)
    utilities = intent.utilities[order].clip(0)
    yaws = intent.yaws[order, None] + [0, 2.6, -2.6]
    steps = _ARROW_LENGTH * np.stack([np.cos(yaws), np.sin(yaws), 0 * yaws], -1) * [[1], [0.4], [0.4]]
    tips = intent.candidates[order, None] + steps[:, :1]
    ends = np.concatenate([intent.candidates[order, None], tips + steps[:, 1:]], 1)
    shares = utilities / (utilities.max(initial=0) + 1e-30)
    colours = colormaps["plasma"](0.2 + 0.55 * np.sqrt(shares), bytes=True)[:, :3]
    return Arrows(order, np.stack([ends, np.broadcast_to(tips, ends.shape)], 2), colours)


def _best_of_each_place(intent: Intent, band: HeightBand) -> np.ndarray:
    """The indices of the candidates in the band that survive non-maximum suppression by utility."""
    order = np.argsort(-intent.utilities, kind="stable")
    rest = order[band.holds(intent.candidates[order]) & np.isfinite(intent.utilities[order])]
    chosen: list[int] = []
    while len(rest) and len(chosen) < _MAX_ARROWS:
        chosen.append(rest[0])
        distances = np.linalg.norm(intent.candidates[rest, :2] - intent.candidates[rest[0], :2], axis=1)
        rest = rest[distances > _ARROW_SPACING]
    return np.array(chosen, int)
