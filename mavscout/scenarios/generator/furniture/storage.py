"""Cupboards and shelves."""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.furniture.fittings import cupboard
from mavscout.scenarios.generator.modelling import materials, pictures
from mavscout.scenarios.generator.modelling.assembly import Group, item, put
from mavscout.scenarios.generator.modelling.materials import (
    any_of,
    paint,
    printed,
)
from mavscout.scenarios.generator.modelling.shapes import (
    box,
    panel,
    span,
)
from mavscout.scenarios.scene import Material


def wardrobe(rng: Generator) -> Group:
    doors = int(rng.integers(2, 4))
    return _cased("wardrobe", 0.46 * doors, 0.56, rng.uniform(1.9, 2.05), (doors, 1), materials.lacquer(rng))


def chest_of_drawers(rng: Generator) -> Group:
    return _cased("dresser", rng.uniform(0.8, 1.0), 0.44, rng.uniform(0.8, 0.95), (1, 4), materials.wood(rng))


def nightstand(rng: Generator) -> Group:
    return _cased("nightstand", 0.4, 0.36, 0.5, (1, 2), materials.wood(rng))


def sideboard(rng: Generator) -> Group:
    return _cased("cabinet", rng.uniform(1.2, 1.45), 0.4, rng.uniform(0.45, 0.6), (3, 1), materials.lacquer(rng))


def filing_cabinet(rng: Generator) -> Group:
    return _cased("filing_cabinet", 0.45, 0.55, 1.3, (1, 4), any_of(rng, "9a9ea4 c9c6ba 5c6068", gloss=0.4))


def bookshelf(rng: Generator) -> Group:
    wood, width, shelves = materials.wood(rng), rng.uniform(0.75, 1.0), int(rng.integers(4, 6))
    levels = 0.06 + 0.36 * np.arange(shelves + 1)
    parts = [box(span(0.025, x), (0, 0.3), (0, levels[-1] + 0.025), wood, "back") for x in span(width + 0.025)]
    parts.append(panel(span(width), 0.005, (0, levels[-1]), wood))
    parts += [box(span(width), (0, 0.295), (z, z + 0.025), wood, "back left right") for z in levels]
    for z in levels[:-1] + 0.025:
        edges = np.sort(rng.uniform(-width / 2, width / 2, 2)).tolist()
        for x in ((0.005 - width / 2, edges[0]), (edges[0], edges[1] - 0.06), (edges[1], width / 2 - 0.005)):
            if (count := int((x[1] - x[0]) / 0.035)) > 0:
                tall = z, z + rng.uniform(0.2, 0.29)
                parts.append(box(x, (0.01, 0.25), tall, paint("cfc6b0"), "back front bottom"))
                parts.append(panel(x, 0.25, tall, printed(pictures.spines(rng, count))))
    return item("bookshelf", parts)


def cartons(rng: Generator) -> Group:
    """A stack of taped cardboard boxes."""
    group: Group = []
    size, z = rng.uniform(0.5, 0.6), 0.0
    for _ in range(rng.integers(1, 4)):
        body = box(span(size), span(0.8 * size), (0, 0.65 * size), any_of(rng, "b58d5c a67f50 c29c6c"))
        tape = box(span(0.06), span(0.8 * size + 0.004), (0.45 * size, 0.65 * size + 0.002), paint("dcc8a0"), "bottom")
        group += put(item("box", [body, tape]), 0, 0.3, z, rng.uniform(-0.15, 0.15))
        size, z = 0.85 * size, z + 0.65 * size + 0.002
    return group


def _cased(label: str, width: float, depth: float, height: float, grid: tuple[int, int], material: Material) -> Group:
    """A cupboard between a plinth and a top."""
    plinth = box(span(width - 0.04), (0, depth - 0.04), (0, 0.06), material, "back top")
    top = box(span(width + 0.02), (0, depth + 0.01), (height - 0.025, height), material, "back bottom")
    return item(
        label, [plinth, top, *cupboard(span(width), depth, (0.06, height - 0.025), grid, material, "top bottom")]
    )
