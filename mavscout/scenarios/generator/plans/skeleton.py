"""What all storeys share: corridors, a bay for the stairs, and the blocks left over for rooms.

A wing is a corridor along x with a row of rooms on each side. A large building has several, side by side, with a
cross corridor at each end. A single wing ends blind, in rooms, or in a cross corridor with rooms beyond it.
Rectangles here run to the middle of their walls.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.modelling.materials import pick
from mavscout.scenarios.generator.plans.programmes import Programme
from mavscout.scenarios.generator.plans.spaces import NoFitError, Rect

_STAIR_BAY = 2.62
_LEAST_BLOCK = 2.2
_WALL_SHARE = 0.075


class Skeleton(NamedTuple):
    corridors: list[Rect]
    stairwells: list[Rect]
    rows: list[Rect]
    """Blocks to be cut into rooms along x."""
    ends: list[Rect]
    """Blocks to be cut along y."""


def draw_skeleton(rng: Generator, programme: Programme) -> Skeleton:
    area = programme.area / len(programme.storeys) / (1 - _WALL_SHARE)
    width = programme.corridor
    wings = max(1, round(np.sqrt(area / 1.5) / (sum(programme.depth) + width)))
    bands = np.column_stack(
        [rng.uniform(*programme.depth, wings), [width] * wings, rng.uniform(*programme.depth, wings)]
    )
    edges = [0.0, *np.cumsum(bands).tolist()]
    depth = edges[-1]
    left, right = 0.0, area / depth
    skeleton = Skeleton([], [], [], [])

    ending = "cross" if wings > 1 else pick(rng, ["blind"] + ["rooms"] * 4 + ["cross"] * 3 * (area > 100))
    if ending != "blind":
        reach = rng.uniform(*programme.depth) + 0.4
        low, high = rng.uniform(-0.7, 0.9, 2) * (len(programme.storeys) == 1)
        right -= reach * (1 - (low + high) / depth)
        skeleton.ends.append(Rect(right, low, right + reach, depth - high))
    if ending == "cross":
        right -= width
        skeleton.corridors.append(Rect(right, 0, right + width, depth))
    if wings > 1:
        left += width
        skeleton.corridors.append(Rect(0, 0, left, depth))

    for band in range(3 * wings):
        (skeleton.corridors if band % 3 == 1 else skeleton.rows).append(Rect(left, edges[band], right, edges[band + 1]))
    if ending != "cross" and rng.random() < 0.45:
        skeleton.corridors.append(_take_bay(rng, skeleton.rows, -1, width))
    if len(programme.storeys) > 1:
        skeleton.stairwells.append(_take_bay(rng, skeleton.rows, 0, _STAIR_BAY))
    return skeleton


def _take_bay(rng: Generator, rows: list[Rect], index: int, width: float) -> Rect:
    """Cut a bay out of a row, and leave what remains on each side of it in `rows`."""
    row = rows.pop(index)
    slack = row.size[0] - width
    if slack < _LEAST_BLOCK:
        raise NoFitError
    before = rng.uniform(0, slack)
    before = 0 if before < _LEAST_BLOCK else slack if slack - before < _LEAST_BLOCK else before
    bay = row._replace(x0=row.x0 + before, x1=row.x0 + before + width)
    rows += [rest for rest in (row._replace(x1=bay.x0), row._replace(x0=bay.x1)) if rest.size[0] > 1e-6]
    return bay
