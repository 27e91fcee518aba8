"""Fitted kitchens and their appliances."""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.furniture.fittings import cupboard, tap
from mavscout.scenarios.generator.modelling import materials, pictures, textures
from mavscout.scenarios.generator.modelling.assembly import Group, item, moved, put
from mavscout.scenarios.generator.modelling.materials import (
    BLACK,
    CERAMIC,
    CHROME,
    GLASS,
    STEEL,
    WHITE,
    any_of,
    paint,
    pick,
    printed,
)
from mavscout.scenarios.generator.modelling.shapes import (
    box,
    curve,
    disc,
    lathe,
    loft,
    panel,
    rounded,
    span,
    tube,
)

UNIT = 0.6
"""The width and the depth of a kitchen unit (m)."""
_WORKTOP = 0.9


def kitchen_run(rng: Generator, units: int) -> Group:
    """At least three units in a row, among them a sink and a cooker, under wall cupboards."""
    fronts = materials.lacquer(rng)
    stone = any_of(rng, "3c3d40 57534e c9c2b4 9a7248", textures.speckle(0.04), 0.5)
    sink, cooker = rng.permutation([rng.integers(units // 2), rng.integers(units // 2 + 1, units)])
    splashback = panel(span(units * UNIT), 0.002, (_WORKTOP, 1.48), paint("f0eee8", textures.tiles(8, 12), 0.5))
    group: Group = []
    cabinets = [splashback]
    appliances = {0: _microwave(), 1: _kettle()}
    for index in range(units):
        x = (index - (units - 1) / 2) * UNIT
        if index == cooker:
            group += put(_cooker(rng) + _hood(), x)
            continue
        unit = [box(span(UNIT), (0, 0.52), (0, 0.1), BLACK, "back top")]
        unit += cupboard(
            span(UNIT),
            0.58,
            (0.1, 0.86),
            (2, 1) if index == sink else pick(rng, [(1, 1), (1, 3)]),
            fronts,
            "top bottom",
        )
        unit += cupboard(span(UNIT), 0.33, (1.48, 2.15), (2, 1), fronts)
        if index == sink:
            unit.append(box(span(UNIT), (0, 0.61), (0.86, _WORKTOP), stone, "back top bottom"))
            group += put(_sink(), x)
        else:
            unit.append(box(span(UNIT), (0, 0.61), (0.86, _WORKTOP), stone, "back bottom"))
            group += put(appliances.pop(int(rng.integers(3)), []), x, 0.08, _WORKTOP)
        cabinets += moved(unit, x)
    return item("cabinet", cabinets) + group


def refrigerator(rng: Generator) -> Group:
    body = pick(rng, [STEEL, CERAMIC])
    width, height = rng.uniform(0.64, 0.76), rng.uniform(1.68, 1.85)
    split = height * pick(rng, [0.38, 0.68])
    parts = [box(span(width), (0, 0.58), (0, height), body, "back front"), panel(span(width), 0.58, (0, height), BLACK)]
    x = width / 2 - 0.07
    for z, grip in (((0.06, split - 0.008), split - 0.42), ((split + 0.008, height), split + 0.06)):
        parts.append(rounded(span(width), (0.585, 0.65), z, 0.022, body))
        handle = curve((x, 0.64, grip), (x, 0.72, grip), (x, 0.72, grip + 0.36), (x, 0.64, grip + 0.36))
        parts.append(tube(handle, 0.014, CHROME if body is CERAMIC else BLACK))
    for left in (-0.22, -0.08):
        note = any_of(rng, "f2e27a f4f4f0 d95f4c 6fa8d8")
        parts.append(panel((left, left + 0.08), 0.652, span(0.1, height - rng.uniform(0.2, 0.4)), note))
    return item("refrigerator", parts)


def _cooker(rng: Generator) -> Group:
    body = pick(rng, [STEEL, CERAMIC])
    parts = [
        box(span(0.59), (0.005, 0.59), (0, 0.89), body, "back top"),
        box(span(0.59), (0.005, 0.6), (0.89, 0.905), GLASS, "back bottom"),
        box(span(0.59), (0.005, 0.05), (0.905, 1.0), body, "back bottom"),
        box(span(0.55), (0.59, 0.605), (0.2, 0.74), BLACK, "back"),
        panel(span(0.4), 0.607, (0.3, 0.6), paint("4a4540", gloss=1.0)),
        box(span(0.48), (0.605, 0.64), (0.68, 0.7), STEEL, "back"),
    ]
    burner = [disc(0.095, (0.905, 0.912), CHROME), disc(0.06, (0.912, 0.93), BLACK)]
    burner += [box(span(x), span(y), (0.931, 0.94), BLACK) for x, y in ((0.22, 0.012), (0.012, 0.22))]
    for x, y in np.ndindex(2, 2):
        parts += moved(burner, 0.28 * x - 0.14, 0.26 * y + 0.2)
    for x in np.linspace(-0.22, 0.22, 5):
        parts += moved([disc(0.022, (0, 0.025), BLACK, 8)], x, 0.59, 0.815, tilt=-np.pi / 2)
    pot = [disc(0.09, (0, 0.12), STEEL), disc(0.015, (0.12, 0.145), BLACK, 6)]
    return item("cooker", parts + moved(pot, 0.14, 0.2, 0.94))


def _hood() -> Group:
    rings = [(1.6, 0, 0, 0.24), *[(1.6, 0.29, 0.235, 0.24)] * 2, *[(1.65, 0.29, 0.235, 0.24)] * 2]
    chimney = [*[(1.84, 0.12, 0.11, 0.115)] * 2, *[(2.3, 0.12, 0.11, 0.115)] * 2, (2.3, 0, 0, 0.115)]
    return item("cooker_hood", [loft(rings + chimney, STEEL, 12)])


def _sink() -> Group:
    """A steel top for one unit, with a bowl pressed into it."""
    rim = [(0.9, 0.3, 0.305, 0.305), (0.904, 0.24, 0.2, 0.34), (0.904, 0.23, 0.19, 0.34)]
    bowl = [rim[-1], (0.76, 0.21, 0.17, 0.34), (0.74, 0.17, 0.13, 0.34), (0.74, 0, 0, 0.34)]
    drain = moved([disc(0.035, (0.74, 0.745), BLACK)], y=0.34)
    parts = [loft(rim, STEEL, 40, 16), loft(bowl, CHROME, 40, 16), *drain, *moved(tap(0.3, 0.2), 0, 0.08, 0.9)]
    return item("sink", parts)


def _microwave() -> Group:
    body = box(span(0.48), (0, 0.34), (0, 0.28), WHITE)
    keypad = panel((-0.22, -0.14), 0.342, (0.04, 0.24), printed(pictures.keys()[:, :25]))
    return item("microwave", [body, keypad, panel((-0.11, 0.22), 0.342, (0.035, 0.245), GLASS)])


def _kettle() -> Group:
    body = lathe([(0.085, 0), (0.085, 0.05), (0.06, 0.18), (0.02, 0.2), (0, 0.22)], STEEL)
    handle = tube(curve((0.06, 0, 0.18), (0.17, 0, 0.2), (0.15, 0, 0.05), (0.08, 0, 0.04)), 0.011, BLACK)
    spout = tube([(-0.07, 0, 0.1), (-0.125, 0, 0.18)], [0.022, 0.011], STEEL)
    return put(item("kettle", [body, handle, spout]), y=0.15)
