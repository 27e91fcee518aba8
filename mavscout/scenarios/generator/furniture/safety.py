"""Fire extinguishers and exit signs."""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.modelling import pictures
from mavscout.scenarios.generator.modelling.assembly import Group, item, moved
from mavscout.scenarios.generator.modelling.materials import (
    BLACK,
    CHROME,
    WHITE,
    paint,
    pick,
    printed,
)
from mavscout.scenarios.generator.modelling.shapes import (
    box,
    curve,
    disc,
    lathe,
    panel,
    sheet,
    span,
    tube,
    unit_uv,
)

_RED = paint("d01818", gloss=0.8)


def fire_extinguisher(rng: Generator) -> Group:
    """On a bracket, at about hand height."""
    radius, top = rng.uniform(0.078, 0.09), rng.uniform(0.44, 0.52)
    dome = [(radius * np.cos(angle), top - radius + radius * np.sin(angle)) for angle in np.linspace(0, 1.35, 5)]
    around = np.linspace(0.9, -0.9, 7)
    label = (radius + 0.002) * np.sin(around), (radius + 0.002) * np.cos(around), [[0.25 * top], [0.68 * top]]
    side = radius + 0.03
    hose = curve((0.02, 0, top + 0.03), (side + 0.04, 0, top + 0.06), (side, 0, top - 0.1), (side, 0, 0.2))
    parts = [
        lathe([(0, 0), (radius - 0.01, 0), (radius, 0.015), *dome], _RED, 18),
        lathe([(radius + 0.003, 0), (radius + 0.003, 0.035)], BLACK, 18),
        sheet(*label, printed(pictures.extinguisher_label()), unit_uv(2, 7)),
        disc(0.02, (top - 0.005, top + 0.06), CHROME, 8),
        *moved([disc(0.02, (0, 0.018), WHITE, 10)], 0, 0.018, top + 0.028, tilt=-np.pi / 2),
        tube([(0.02, 0, top + 0.065), (-0.04, 0, top + 0.085), (-0.13, 0, top + 0.125)], 0.011, BLACK),
        tube([(0, 0, top + 0.045), (-0.06, 0, top + 0.045), (-0.125, 0, top + 0.025)], 0.011, BLACK),
        tube(hose, 0.012, BLACK),
        tube([hose[-1], (side, 0, 0.09)], [0.014, 0.026], BLACK),
        box(span(0.04), (-radius - 0.01, -radius + 0.01), (0.2, top - 0.1), BLACK, "back"),
    ]
    return item("fire_extinguisher", moved(parts, 0, radius + 0.01, rng.uniform(0.75, 0.95)))


def exit_sign(rng: Generator) -> Group:
    """Lit, and high enough to be over a door."""
    ink, ground = pick(rng, [((255, 255, 255), (0, 150, 70))] * 2 + [((225, 20, 20), (250, 248, 240))])
    face = panel(span(0.42), 0.062, (2.19, 2.39), printed(pictures.exit_lettering(ink, ground), emissive=True))
    return item("exit_sign", [box(span(0.45), (0, 0.06), (2.175, 2.405), WHITE, "back"), face])
