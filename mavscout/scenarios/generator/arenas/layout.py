"""An arena's plan: a grid of cells, of which a spanning tree and some loops are joined by doors or left open."""

from itertools import pairwise, product
from typing import NamedTuple

import numpy as np
import shapely
from numpy.random import Generator
from scipy.cluster.hierarchy import DisjointSet

from mavscout.scenarios.generator.modelling.shapes import Span, span

_WALL = 0.2
"""Thickness (m)."""
_DOOR = (1.0, 1.5)
"""The least and the greatest width (m)."""
_JAMB = 0.4
"""From a cell's corner to a door, and from its sides to a void (m)."""
_SECOND_DOORS = 0.1
"""The share of a room's other walls that have a door too."""
_UNEVENNESS = 0.15
"""How far a row's or a column's width may differ from the mean, as a share of it."""
_VOIDS = (2, 3)
"""The fewest and the most between two storeys."""
_CABINET_DEPTH = 0.8
_CABINET_HEIGHT = (0.75, 1.4)
_AISLE = 1.3
"""From the ends of a cabinet to its cell's sides (m)."""

Cell = tuple[int, int]
"""A column and a row."""
Grid = dict[Cell, tuple[Span, Span]]
"""Each cell's extent in x and in y, between the middles of its walls."""


class Style(NamedTuple):
    side: Span
    """The least and the greatest length of the arena (m)."""
    cell: float
    """About how wide a cell is (m)."""
    height: Span
    """Of a storey (m)."""
    loops: float
    """The share of the walls between halls that are left out, beyond those that must be."""
    outer_rooms: float = 0.0
    """The share of the cells along the outside that are rooms, behind doors. The other cells are halls."""
    inner_rooms: float = 0.0
    """The same of the cells within."""
    cabinets: float = 0.0
    """The share of cells that have one."""
    pillar: float = _WALL
    """The width of what stands where four cells meet (m)."""
    storeys: int = 1


STYLES = {
    "maze": Style((20, 28), 3.0, (2.2, 2.8), loops=0.12),
    "open_plan": Style((22, 30), 4.6, (2.6, 3.2), loops=0.8, outer_rooms=0.45, cabinets=0.45, pillar=0.5),
    "duplex": Style(
        (20, 23), 5.2, (2.2, 2.6), loops=0.5, outer_rooms=0.55, inner_rooms=0.2, cabinets=0.2, pillar=0.5, storeys=2
    ),
}


class Cabinet(NamedTuple):
    x: Span
    y: Span
    height: float


class StoreyPlan(NamedTuple):
    free: shapely.Geometry
    """All that is not a wall or a pillar."""
    cabinets: list[Cabinet]


class Layout(NamedTuple):
    storeys: list[StoreyPlan]
    height: float
    """Of each storey (m)."""
    voids: shapely.Geometry
    """The openings in the floor between storeys. Each fills a cell, so that a shallow climb leads through it."""
    start: tuple[float, float]


def draw_layout(rng: Generator, style: Style) -> Layout:
    columns = _draw_spans(rng, style)
    rows = _draw_spans(rng, style)
    grid = {(i, j): (x, y) for (i, x), (j, y) in product(enumerate(columns), enumerate(rows))}
    start, *others = (list(grid)[index] for index in rng.permutation(len(grid)))
    voids = others[: rng.integers(*_VOIDS, endpoint=True) if style.storeys > 1 else 0]
    furnishable = [grid[cell] for cell in others if cell not in voids]
    storeys = [
        StoreyPlan(_draw_free_space(rng, style, grid), _draw_cabinets(rng, style, furnishable))
        for _ in range(style.storeys)
    ]
    x, y = np.mean(grid[start], axis=1).round(3).tolist()
    openings = shapely.union_all([_rectangle(*grid[cell], inset=_JAMB) for cell in voids])
    return Layout(storeys, round(rng.uniform(*style.height), 2), openings, (x, y))


def _draw_spans(rng: Generator, style: Style) -> list[Span]:
    side = rng.uniform(*style.side)
    widths = rng.uniform(1 - _UNEVENNESS, 1 + _UNEVENNESS, round(side / style.cell))
    edges = np.r_[0, widths.cumsum()] * side / widths.sum()
    return list(pairwise(edges.round(2).tolist()))


def _draw_free_space(rng: Generator, style: Style, grid: Grid) -> shapely.Geometry:
    """Kruskal's algorithm joins halls first, so that rooms lie off them."""
    last_column, last_row = max(grid)
    is_room = {
        (i, j): rng.random() < (style.inner_rooms if 0 < i < last_column and 0 < j < last_row else style.outer_rooms)
        for i, j in grid
    }
    walls = [((i, j), other) for i, j in grid for other in ((i + 1, j), (i, j + 1)) if other in grid]
    walls.sort(key=lambda wall: is_room[wall[0]] + is_room[wall[1]] + rng.random())
    joined = DisjointSet(grid)
    pieces = [_rectangle(x, y, inset=_WALL / 2) for x, y in grid.values()]
    for a, b in walls:
        has_door = is_room[a] or is_room[b]
        if joined.merge(a, b) or rng.random() < (_SECOND_DOORS if has_door else style.loops):
            pieces.append(_draw_opening(rng, grid[a], axis=int(a[0] == b[0]), has_door=has_door))
    corners = [(x[1], y[1]) for (i, j), (x, y) in grid.items() if i < last_column and j < last_row]
    pillars = [_rectangle(span(style.pillar, x), span(style.pillar, y)) for x, y in corners]
    return shapely.union_all(pieces).difference(shapely.union_all(pillars)).simplify(0)


def _draw_opening(rng: Generator, cell: tuple[Span, Span], axis: int, has_door: bool) -> shapely.Geometry:
    """Through the wall at the cell's high end on this axis: a door, or else the whole wall."""
    across = span(2 * _WALL, cell[axis][1])
    low, high = cell[1 - axis]
    along = (low + _WALL / 2, high - _WALL / 2)
    if has_door:
        width = rng.uniform(*_DOOR)
        along = span(width, rng.uniform(low + _JAMB + width / 2, high - _JAMB - width / 2))
    return _rectangle(along, across) if axis else _rectangle(across, along)


def _draw_cabinets(rng: Generator, style: Style, cells: list[tuple[Span, Span]]) -> list[Cabinet]:
    """Each in the middle of its cell, along x or along y."""
    cabinets = []
    for cell in cells:
        if rng.random() < style.cabinets:
            axis = rng.integers(2)
            extents = [span(_CABINET_DEPTH, (low + high) / 2) for low, high in cell]
            extents[axis] = (cell[axis][0] + _AISLE, cell[axis][1] - _AISLE)
            cabinets.append(Cabinet(extents[0], extents[1], rng.uniform(*_CABINET_HEIGHT)))
    return cabinets


def _rectangle(x: Span, y: Span, inset: float = 0.0) -> shapely.Geometry:
    """Its corners are rounded to millimetres, so that edges which should meet do."""
    return shapely.box(*np.round([x[0] + inset, y[0] + inset, x[1] - inset, y[1] - inset], 3))
