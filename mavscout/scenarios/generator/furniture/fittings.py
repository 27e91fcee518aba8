"""Legs, cupboard fronts and taps, which many models share."""

import numpy as np

from mavscout.scenarios.generator.modelling.assembly import moved
from mavscout.scenarios.generator.modelling.materials import (
    BLACK,
    CHROME,
)
from mavscout.scenarios.generator.modelling.shapes import (
    Span,
    box,
    curve,
    disc,
    panel,
    span,
    tube,
)
from mavscout.scenarios.scene import Material, Part


def legs(x: Span, y: Span, height: float, radius: float, material: Material) -> list[Part]:
    """Four tapered legs."""
    leg = tube([(0, 0, 0), (0, 0, height)], [0.7 * radius, radius], material)
    return [part for i in x for j in y for part in moved([leg], i, j)]


def cupboard(
    x: Span, depth: float, z: Span, grid: tuple[int, int], material: Material, without: str = ""
) -> list[Part]:
    """A carcass against the wall, fronted by (columns, rows) of doors or drawers with handles."""
    columns, rows = grid
    width, height, face = (x[1] - x[0]) / columns, (z[1] - z[0]) / rows, depth - 0.018
    parts = [box(x, (0, face), z, material, f"back front {without}"), panel(x, face, z, BLACK)]
    for column, row in np.ndindex(grid):
        middle, level = x[0] + (column + 0.5) * width, z[0] + (row + 0.5) * height
        parts.append(box(span(width - 0.012, middle), (face, depth), span(height - 0.012, level), material, "back"))
        if rows > 1:
            grip = span(0.14, middle), span(0.016, level)
        else:
            reach = np.clip(1.1, z[0] + 0.14, z[1] - 0.14)
            grip = span(0.016, middle + (-1) ** column * (width / 2 - 0.05)), span(0.16, reach)
        parts.append(box(grip[0], (depth, depth + 0.025), grip[1], CHROME, "back"))
    return parts


def tap(height: float, reach: float) -> list[Part]:
    """A swan-necked spout between two handles, standing at the origin."""
    neck = curve((0, 0, 0), (0, 0, 1.3 * height), (0, reach, 1.3 * height), (0, reach, 0.6 * height))
    handle = [disc(0.02, (0, 0.045), CHROME, 8), box(span(0.06), span(0.014), (0.045, 0.058), CHROME)]
    return [tube(neck, 0.014, CHROME), *moved(handle, -0.09), *moved(handle, 0.09)]
