"""The shapes that are drawn over the map, in the page and in a video alike: lines, as (n, 2, 3) pairs of points."""

import numpy as np
from matplotlib import colormaps

from mavscout.agents import Intent
from mavscout.core.mesh import Box
from mavscout.core.pictures import line
from mavscout.viewer.surface.cutaway import HeightBand

_ARROW, _SOON = 0.45, 4.0
"""m."""
_MOST_ARROWS, _APART = 16, 1.3
"""Of hundreds of candidates, so many are shown: each the best within this distance (m)."""
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


def path(points: np.ndarray, band: HeightBand) -> np.ndarray:
    """Through (n, 3) points, where they are in the band."""
    return line(points)[band.holds(points[1:])]


def plan(intent: Intent | None, band: HeightBand) -> tuple[np.ndarray, np.ndarray]:
    """Its next few metres, and the rest, which may be a tour of the whole building."""
    points = np.zeros((0, 3)) if intent is None else intent.path
    soon = np.searchsorted(np.linalg.norm(np.diff(points, axis=0), axis=1).cumsum(), _SOON) + 1
    return line(points[: soon + 1]), path(points[soon:], band)


def outline(box: Box) -> np.ndarray:
    return np.where(_CORNERS, box.high, box.low)[_EDGES]


def arrows(intent: Intent, band: HeightBand) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For the candidates in the band, best first: their indices, (n, 3, 2, 3) lines, and colours by utility."""
    order = np.argsort(-intent.utilities, kind="stable")
    rest, chosen = order[band.holds(intent.candidates[order]) & np.isfinite(intent.utilities[order])], list[int]()
    while len(rest) and len(chosen) < _MOST_ARROWS:
        chosen.append(rest[0])
        rest = rest[np.linalg.norm(intent.candidates[rest, :2] - intent.candidates[rest[0], :2], axis=1) > _APART]
    order = np.array(chosen, int)
    utilities, yaws = intent.utilities[order].clip(0), intent.yaws[order, None] + [0, 2.6, -2.6]
    steps = _ARROW * np.stack([np.cos(yaws), np.sin(yaws), 0 * yaws], -1) * [[1], [0.4], [0.4]]
    tips = intent.candidates[order, None] + steps[:, :1]
    ends = np.concatenate([intent.candidates[order, None], tips + steps[:, 1:]], 1)
    shares = utilities / (utilities.max(initial=0) + 1e-30)
    colours = colormaps["plasma"](0.2 + 0.55 * np.sqrt(shares), bytes=True)[:, :3]
    return order, np.stack([ends, np.broadcast_to(tips, ends.shape)], 2), colours
