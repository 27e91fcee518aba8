"""Bare, sealed arenas of 20 to 30 m, like those in which exploration planners are compared.

`layout` draws each storey's plan on a grid of cells, and this module raises the plans into a scene.
"""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.arenas.layout import STYLES, Layout, draw_layout
from mavscout.scenarios.generator.modelling import materials, shapes
from mavscout.scenarios.generator.modelling.assembly import Group, item
from mavscout.scenarios.generator.modelling.materials import LINEN
from mavscout.scenarios.scene import Scene, Start

ARENAS = tuple(STYLES)
_SLAB = 0.3
"""The thickness of the floor between two storeys (m)."""
_START_HEIGHT = 1.2
"""m."""


def generate_arena(kind: str, number: int) -> Scene:
    """The arena of this kind and layout number, which is the same every time."""
    rng = np.random.default_rng([*kind.encode(), number])
    layout = draw_layout(rng, STYLES[kind])
    start = Start(position=(*layout.start, _START_HEIGHT), yaw=round(rng.uniform(-np.pi, np.pi), 3))
    return Scene(f"{kind}:{number}", tuple(_raised(rng, layout)), start=start)


def _raised(rng: Generator, layout: Layout) -> Group:
    """Only surfaces that face the free space are made."""
    plaster = materials.plaster(rng)
    carpet = materials.carpet(rng)
    wood = materials.wood(rng)
    instances = []
    for level, storey in enumerate(layout.storeys):
        floor = level * (layout.height + _SLAB)
        ceiling = floor + layout.height
        is_top = storey is layout.storeys[-1]
        pierced = storey.free.difference(layout.voids)
        instances += item("wall", shapes.upright(storey.free, (floor, ceiling), plaster))
        instances += item("floor", [shapes.level(pierced if level else storey.free, floor, "top", carpet)])
        instances += item("ceiling", [shapes.level(storey.free if is_top else pierced, ceiling, "bottom", LINEN)])
        if not is_top:
            instances += item("wall", shapes.upright(layout.voids, (ceiling, ceiling + _SLAB), plaster))
        for x, y, height in storey.cabinets:
            instances += item("cabinet", [shapes.box(x, y, (floor, floor + height), wood, without="bottom")])
    return instances
