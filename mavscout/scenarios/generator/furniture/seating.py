"""Sofas and chairs. A chair is centred on its seat."""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.furniture.fittings import legs
from mavscout.scenarios.generator.modelling import materials, textures
from mavscout.scenarios.generator.modelling.assembly import Group, item, moved
from mavscout.scenarios.generator.modelling.materials import (
    BLACK,
    CHROME,
    any_of,
)
from mavscout.scenarios.generator.modelling.shapes import (
    box,
    pillow,
    rounded,
    span,
    tube,
)


def sofa(rng: Generator, seats: int) -> Group:
    """With one seat, it is an armchair."""
    cover, accent = materials.upholstery(rng), materials.cloth(rng)
    seat, arm = rng.uniform(0.56, 0.64), rng.uniform(0.15, 0.22)
    inner, arm_top, soft = seats * seat, rng.uniform(0.58, 0.66), rng.uniform(0.05, 0.09)
    parts = [
        *legs(span(inner + arm), (0.08, 0.78), 0.11, 0.028, materials.wood(rng)),
        rounded(span(inner + 0.04), (0.05, 0.85), (0.1, 0.3), 0.03, cover),
        rounded(span(inner + arm), (0, 0.2), (0.1, 0.78), soft, cover),
    ]
    back = rounded(span(seat - 0.01), span(0.19), (0, 0.46), 0.08, cover)
    for x in (np.arange(seats) - (seats - 1) / 2) * seat:
        parts.append(rounded(span(seat - 0.01, x), (0.2, 0.89), (0.29, 0.46), 0.06, cover))
        parts += moved([back], x, 0.32, 0.44, tilt=0.22)
    for side in (-1, 1):
        parts.append(rounded(span(arm, side * (inner + arm) / 2), (0.02, 0.87), (0.1, arm_top), soft, cover))
        if seats > 1:
            parts += moved(pillow(0.4, 0.4, 0.16, accent), side * (inner / 2 - 0.2), 0.48, 0.63, side * 0.45, -1.15)
    return item("sofa" if seats > 1 else "armchair", parts)


def chair(rng: Generator) -> Group:
    """With slats or rails in its back."""
    wood, seat = materials.lacquer(rng), materials.upholstery(rng)
    parts = [
        *legs(span(0.36), span(0.36), 0.43, 0.022, wood),
        rounded(span(0.43), span(0.43), (0.42, 0.47), 0.02, seat),
    ]
    back = [box(span(0.035, x), span(0.03), (0, 0.4), wood, "top") for x in (-0.18, 0.18)]
    back.append(box(span(0.41), span(0.034), (0.4, 0.48), wood))
    if rng.random() < 0.5:
        back += [box(span(0.035, x), span(0.016), (0, 0.4), wood, "top") for x in (-0.09, 0, 0.09)]
    else:
        back += [box(span(0.325), span(0.018), span(0.055, z), wood, "left right") for z in (0.16, 0.29)]
    return item("chair", parts + moved(back, 0, -0.19, 0.46, tilt=0.12))


def swivel_chair(rng: Generator) -> Group:
    cover = any_of(rng, "303236 34466a 4a4d52 6a2e30", textures.speckle(0.025))
    parts = [
        tube([(0, 0, 0.1), (0, 0, 0.44)], 0.026, CHROME),
        rounded(span(0.47), span(0.46), (0.43, 0.51), 0.04, cover),
        tube([(0, -0.1, 0.42), (0, -0.27, 0.43), (0, -0.29, 0.75)], 0.022, BLACK, 4),
        *moved(
            [rounded(span(0.44), span(0.07), (0, rng.uniform(0.42, 0.55)), 0.035, cover)], 0, -0.22, 0.57, tilt=0.12
        ),
    ]
    foot = [tube([(0, 0, 0.13), (0.28, 0, 0.07)], 0.02, BLACK, 4), box(span(0.05, 0.27), span(0.04), (0, 0.06), BLACK)]
    for turn in range(5):
        parts += moved(foot, yaw=turn * 2 * np.pi / 5)
    for x in (-0.26, 0.26):
        parts.append(tube([(0.8 * x, 0, 0.44), (x, 0, 0.47), (x, 0, 0.67)], 0.015, BLACK, 4))
        parts.append(box(span(0.055, x), (-0.14, 0.13), (0.67, 0.695), BLACK))
    return item("chair", parts)
