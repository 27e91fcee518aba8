"""Windows, lamps, pictures, rugs and small clutter."""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.modelling import materials, pictures
from mavscout.scenarios.generator.modelling.assembly import Group, item, moved
from mavscout.scenarios.generator.modelling.materials import (
    BLACK,
    CHROME,
    GLOW,
    STEEL,
    WHITE,
    any_of,
    paint,
    pick,
    printed,
)
from mavscout.scenarios.generator.modelling.shapes import (
    Span,
    box,
    lathe,
    panel,
    sheet,
    span,
    tube,
    unit_uv,
)
from mavscout.scenarios.scene import Material, Part

RUG_PILE = 0.008
"""The thickness of a rug (m)."""


def window(rng: Generator, width: float, sill: float, curtains: bool) -> Group:
    """A bright, opaque pane in a frame, to hang on an outer wall."""
    top = 2.15
    parts = [panel(span(width), 0.008, (sill, top), printed(pictures.landscape(rng, haze=0.55), emissive=True))]
    for x in np.linspace(-width / 2, width / 2, 2 + round(width / 1.1)):
        parts.append(box(span(0.055, x), (0, 0.04), (sill, top), WHITE, "back top bottom"))
    for z, depth in ((sill - 0.02, 0.08), (top - 0.35, 0.03), (top + 0.02, 0.045)):
        parts.append(box(span(width + 0.055), (0, depth), span(0.04, z), WHITE, "back"))
    if not curtains:
        return item("window", parts)
    cloth = materials.upholstery(rng)
    across = np.linspace(-0.15, 0.15, 19)
    drop = sheet(across, 0.11 + 0.022 * np.sin(63 * across), [[sill - 0.15], [top + 0.1]], cloth)
    rod = tube([(side * (width / 2 + 0.22), 0.11, top + 0.11) for side in (-1, 1)], 0.012, BLACK)
    sides = [part for x in span(width + 0.1) for part in moved([drop], x)]
    return item("window", parts) + item("curtain", [rod, *sides])


def picture(rng: Generator) -> Group:
    width = rng.uniform(0.5, 0.95)
    art = printed(pick(rng, [pictures.landscape, pictures.abstract])(rng))
    return item("picture", _framed(width, span(0.72 * width, 1.65), pick(rng, [BLACK, materials.wood(rng)]), art))


def whiteboard(rng: Generator) -> Group:
    return item("whiteboard", _framed(rng.uniform(1.3, 1.8), (1.0, 2.0), STEEL, printed(pictures.scribbles(rng))))


def rug(rng: Generator, length: float, width: float) -> Group:
    """Centred on the origin."""
    return item(
        "rug",
        [sheet([span(length)], np.array([span(width)]).T, RUG_PILE, printed(pictures.rug_pattern(rng)), unit_uv(2, 2))],
    )


def dome_light() -> Group:
    """Hangs from z = 0."""
    return item(
        "lamp", [lathe([(0.2, 0), (0.2, -0.025)], CHROME), lathe([(0.2, -0.025), (0.15, -0.08), (0, -0.11)], GLOW)]
    )


def panel_light() -> Group:
    """Hangs from z = 0."""
    glow = sheet([span(0.54)], np.array([span(0.54)]).T, -0.033, paint("fbfdff", emissive=True))
    return item("lamp", [box(span(0.6), span(0.6), (-0.03, 0), STEEL, "top"), glow])


def lamp(height: float) -> Group:
    """A standing lamp with a shade, for a table or the floor."""
    shade = 0.1 + 0.06 * height
    stand = lathe([(0.7 * shade, 0), (0.7 * shade, 0.015), (0.015, 0.04), (0.012, height - shade)], CHROME, 10)
    cone = lathe([(shade, height - 1.4 * shade), (0.6 * shade, height)], paint("fbe9c4"))
    return item("lamp", moved([stand, cone], y=0.2))


def vase(rng: Generator) -> Group:
    profile = np.array([(0.04, 0), (0.07, 0.06), (0.06, 0.13), (0.025, 0.19), (0.038, 0.23)]) * rng.uniform(0.8, 1.2)
    return item("vase", [lathe(profile.tolist(), any_of(rng, "3f6c9a d8d2c4 b5643c 4c7a66", gloss=0.7))])


def waste_bin(rng: Generator) -> Group:
    profile = [(0.11, 0), (0.14, 0.32), (0.13, 0.32), (0.1, 0.02), (0, 0.02)]
    return item("bin", moved([lathe(profile, any_of(rng, "3a3c40 8a8e94 34507c", gloss=0.4))], y=0.15))


def _framed(width: float, z: Span, frame: Material, face: Material) -> list[Part]:
    inside = panel(span(width - 0.07), 0.027, (z[0] + 0.035, z[1] - 0.035), face)
    return [box(span(width), (0, 0.025), z, frame, "back"), inside]
