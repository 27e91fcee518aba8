"""Tables and desks."""

from numpy.random import Generator

from mavscout.scenarios.generator.furniture.fittings import cupboard, legs
from mavscout.scenarios.generator.modelling import materials
from mavscout.scenarios.generator.modelling.assembly import Group, item, moved
from mavscout.scenarios.generator.modelling.materials import BLACK, STEEL, WHITE, pick
from mavscout.scenarios.generator.modelling.shapes import box, panel, span
from mavscout.scenarios.scene import Material

TABLE_HEIGHT = 0.75
DESK_DEPTH = 0.7


def table(length: float, width: float, wood: Material, height: float = TABLE_HEIGHT) -> Group:
    """Centred on the origin, with its length along x."""
    x, y = span(length - 0.16), span(width - 0.16)
    top = box(span(length), span(width), (height - 0.035, height), wood)
    apron = box(x, y, (height - 0.1, height - 0.035), wood, "top bottom")
    return item("table", [top, apron, *legs(x, y, height - 0.035, 0.036, wood)])


def desk(rng: Generator, width: float) -> Group:
    """With drawers on one side."""
    top, frame = pick(rng, [materials.wood(rng), materials.wood(rng), WHITE]), pick(rng, [BLACK, STEEL])
    under = TABLE_HEIGHT - 0.03
    parts = [
        box(span(width), (0, DESK_DEPTH), (under, TABLE_HEIGHT), top),
        *legs(span(width - 0.06), (0.04, DESK_DEPTH - 0.04), under, 0.025, frame),
        *moved(cupboard(span(0.36), 0.58, (0, under), (1, 3), top, "top"), width / 2 - 0.25, 0.06),
        panel(span(0.36, width / 2 - 0.25), 0.06, (0, under), top),
    ]
    return item("desk", parts)
