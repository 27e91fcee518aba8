"""Toilets, basins, baths and what hangs beside them."""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.furniture.fittings import cupboard, legs, tap
from mavscout.scenarios.generator.modelling import materials, pictures
from mavscout.scenarios.generator.modelling.assembly import Group, item, moved
from mavscout.scenarios.generator.modelling.materials import (
    CERAMIC,
    CHROME,
    LINEN,
    WHITE,
    paint,
    printed,
)
from mavscout.scenarios.generator.modelling.shapes import (
    Span,
    box,
    disc,
    lathe,
    loft,
    panel,
    rounded,
    sheet,
    span,
    tube,
)
from mavscout.scenarios.scene import Material


def toilet(rng: Generator) -> Group:
    seat = materials.wood(rng) if rng.random() < 0.2 else WHITE
    size, tank = rng.uniform(0.97, 1.06), rng.uniform(0.76, 0.84)
    outside = [(0, 0.125, 0.25, 0.33), (0.05, 0.11, 0.23, 0.33), (0.17, 0.11, 0.22, 0.34), (0.27, 0.16, 0.24, 0.41)]
    rim = [(0.35, 0.185, 0.25, 0.45), (0.4, 0.19, 0.255, 0.45), (0.4, 0.14, 0.2, 0.45)]
    bowl = [(0.39, 0.14, 0.2, 0.45), (0.3, 0.115, 0.16, 0.44), (0.24, 0.07, 0.1, 0.42)]
    ring = [(0.405, 0.195, 0.25, 0.46), (0.43, 0.19, 0.245, 0.46), (0.435, 0.14, 0.19, 0.46), (0.405, 0.12, 0.17, 0.46)]
    lid = loft(
        [
            (0, 0, 0, 0.23),
            (0, 0.18, 0.23, 0.23),
            (0.012, 0.19, 0.235, 0.23),
            (0.025, 0.17, 0.22, 0.23),
            (0.03, 0, 0, 0.23),
        ],
        seat,
        2.3,
    )
    wider = np.array([1, size, 1, 1])
    parts = [
        loft(wider * (outside + rim), CERAMIC, 2.2),
        loft(wider * bowl, paint("cdd2d6", gloss=0.9), 2.2),
        loft(wider * [bowl[-1], (0.24, 0, 0, 0.42)], paint("7fa6b8", gloss=1.0), 2.2),
        loft(wider * ring, seat, 2.2),
        *moved([lid], 0, 0.245, 0.43, tilt=1.6),
        rounded(span(0.24), (0.03, 0.28), (0.2, 0.405), 0.04, CERAMIC),
        rounded(span(0.42), (0, 0.19), (0.39, tank), 0.035, CERAMIC),
        rounded(span(0.45), (0, 0.205), (tank, tank + 0.04), 0.015, CERAMIC),
        tube([(0.19, 0.19, tank - 0.06), (0.19, 0.215, tank - 0.06), (0.13, 0.22, tank - 0.07)], 0.009, CHROME),
    ]
    return item("toilet", parts)


def toilet_roll() -> Group:
    roll = lathe([(0.02, -0.05), (0.055, -0.05), (0.055, -0.05), (0.055, 0.05), (0.055, 0.05), (0.02, 0.05)], LINEN)
    holder = tube([(-0.07, 0, 0.7), (-0.07, 0.07, 0.7), (0.07, 0.07, 0.7)], 0.007, CHROME)
    tail = panel(span(0.1), 0.126, (0.58, 0.7), LINEN)
    return item("toilet_paper", [*moved([roll], 0, 0.07, 0.7, np.pi / 2, np.pi / 2), holder, tail])


def washbasin(rng: Generator) -> Group:
    """On a pedestal or a cupboard, under a mirror."""
    outside = [
        (0.7, 0.12, 0.11, 0.22),
        (0.75, 0.23, 0.19, 0.23),
        (0.84, 0.29, 0.235, 0.235),
        (0.87, 0.29, 0.235, 0.235),
    ]
    rim = [(0.875, 0.28, 0.225, 0.235), (0.875, 0.245, 0.165, 0.27), (0.86, 0.235, 0.155, 0.27)]
    bowl = [rim[-1], (0.79, 0.18, 0.12, 0.27), (0.765, 0.08, 0.06, 0.26), (0.76, 0, 0, 0.26)]
    squareness = rng.uniform(2.3, 4.0)
    parts = [
        loft(outside + rim, CERAMIC, squareness),
        loft(bowl, paint("d9dde0", gloss=0.9), squareness),
        *moved([disc(0.025, (0.76, 0.77), CHROME)], y=0.26),
        *moved(tap(0.17, 0.14), 0, 0.06, 0.875),
    ]
    glass = panel(span(0.5), 0.022, (1.2, 1.85), printed(pictures.sheen()))
    fitted = item("mirror", [box(span(0.54), (0, 0.02), (1.18, 1.87), CHROME, "back"), glass])
    if rng.random() < 0.5:
        parts.append(loft([(0, 0.13, 0.11, 0.2), (0.08, 0.09, 0.08, 0.2), (0.71, 0.1, 0.09, 0.21)], CERAMIC))
    else:
        fitted += item("cabinet", cupboard(span(0.66), 0.48, (0, 0.7), (2, 1), materials.wood(rng)))
    return item("sink", parts) + fitted


def bathtub(rng: Generator) -> Group:
    """Built in, or on feet."""
    length, width, top = rng.uniform(0.78, 0.86), 0.37, rng.uniform(0.54, 0.6)

    def rings(*profile: Span) -> list[tuple[float, ...]]:
        """From (z, how far inside the rim's edge)."""
        return [(z, length - 1.4 * inset, width - inset, width) for z, inset in profile]

    if rng.random() < 0.5:
        squareness, parts = 6.0, []
        outside = rings((0, 0.025), (top - 0.06, 0.025))
    else:
        squareness, parts = 3.0, legs(span(1.2 * length), span(0.36, width), 0.14, 0.04, CHROME)
        outside = rings((0.1, 0.3), (0.12, 0.13), (0.25, 0.06), (top - 0.06, 0.03))
    rim = rings((top - 0.045, 0), (top - 0.01, 0), (top, 0.015), (top, 0.06), (top - 0.03, 0.08))
    inside = [rim[-1], *rings((0.27, 0.11), (0.18, 0.16), (0.16, 0.24)), (0.16, 0, 0, width)]
    parts += [loft(outside + rim, CERAMIC, squareness, 32), loft(inside, paint("d9dfe3", gloss=0.9), squareness, 32)]
    parts += moved(tap(0.2, 0.18), length - 0.045, width, top, yaw=np.pi / 2)
    return item("bathtub", parts)


def towel(rng: Generator) -> Group:
    rail = tube([(-0.28, 0, 1.4), (-0.28, 0.05, 1.4), (0.28, 0.05, 1.4), (0.28, 0, 1.4)], 0.009, CHROME)
    x = np.linspace(-0.2, 0.2, 12)
    y, z, wave = np.array([(0.02, 1.0, 1), (0.03, 1.4, 0), (0.05, 1.42, 0), (0.07, 1.4, 0), (0.08, 0.8, 1)]).T[
        ..., None
    ]
    return item("towel", [rail, sheet(x, y + 0.01 * wave * np.sin(40 * x), z, materials.cloth(rng))])


def partition(material: Material) -> Group:
    """The side of a toilet's stall."""
    return item("partition", [box(span(0.035), (0, 0.95), (0.12, 1.75), material, "back")])
