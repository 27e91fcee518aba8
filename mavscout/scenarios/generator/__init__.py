"""Furnished buildings, made from a seed.

`plans` lays out the rooms, `shell` builds their walls, doors and stairs, and `furnishing` fills them with the models in
`furniture`. All of it is made of the shapes and materials in `modelling`. So are the bare `arenas`.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from mavscout.core.errors import InputError, unknown
from mavscout.scenarios.generator.furnishing.recipes import furnish
from mavscout.scenarios.generator.plans.drawing import draw_plan
from mavscout.scenarios.generator.plans.programmes import AREAS, PROGRAMMES, Programme
from mavscout.scenarios.generator.plans.spaces import NoFitError
from mavscout.scenarios.generator.shell.enclosure import enclose
from mavscout.scenarios.generator.shell.finishes import draw_finishes
from mavscout.scenarios.generator.start import find_start
from mavscout.scenarios.scene import Scene

KINDS = ("home", "office")
_ATTEMPTS = 2000


def generate(kind: str, layout: int, *, area: float | None = None) -> Scene:
    """The building of this kind and layout number, which is the same every time.

    `area` is the floor area of all storeys together (m^2). Without it, a home has 60 to 140 and an office 150 to 300.
    """
    if kind not in KINDS:
        raise InputError(unknown("kind of building", kind, KINDS))
    if layout < 0:
        raise InputError(f"a layout number cannot be negative (got {layout})")
    least, most = AREAS[kind]
    if area is not None and not least <= area <= most:
        raise InputError(f"the area of a generated {kind} must be from {least:.0f} to {most:.0f} m^2 (got {area})")
    rng = np.random.default_rng([KINDS.index(kind), layout])
    for _ in range(_ATTEMPTS):
        with suppress(NoFitError):
            return _build(rng, kind, f"{kind}:{layout}", PROGRAMMES[kind](rng, layout, area))
    raise InputError(f"no plan was found for {kind}:{layout}; try another layout number or area")


def _build(rng: Generator, kind: str, name: str, programme: Programme) -> Scene:
    spaces, wall_thickness = draw_plan(rng, programme)
    finishes = draw_finishes(rng, kind, [space.label for space in spaces])
    instances = furnish(rng, kind, spaces)
    for space, finish in zip(spaces, finishes, strict=True):
        instances += enclose(rng, space, finish, wall_thickness)
    scene = Scene(name, tuple(instances), tuple(space.room for space in spaces))
    return replace(scene, start=find_start(rng, scene, spaces))
