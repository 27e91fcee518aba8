"""Pot plants."""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.modelling.assembly import Group, item, moved
from mavscout.scenarios.generator.modelling.materials import (
    any_of,
    paint,
    pick,
)
from mavscout.scenarios.generator.modelling.shapes import (
    curve,
    lathe,
    surface,
    tube,
)
from mavscout.scenarios.scene import Material, Part

_GOLDEN_ANGLE = 2.4


def plant(rng: Generator) -> Group:
    """A small leafy tree, or long leaves that arch from the soil."""
    radius, height = rng.uniform(0.14, 0.18), rng.uniform(0.28, 0.38)
    clay = any_of(rng, "b5643c b5643c e8e6e0 45484c", gloss=0.2)
    lip = [(radius, height - 0.04), (radius + 0.012, height - 0.04), (radius + 0.012, height), (radius - 0.012, height)]
    parts = [
        lathe([(0.7 * radius, 0), *lip, (radius - 0.015, height - 0.04)], clay),
        lathe([(radius - 0.014, height - 0.035), (0, height - 0.025)], paint("33251a")),
    ]
    greens = [paint(colour, gloss=0.35) for colour in ("2f6b2c", "3f8236", "579640")]
    foliage = pick(rng, [_tree, _rosette])(rng, greens)
    return item("plant", moved(parts + moved(foliage, z=height - 0.03), y=0.4))


def _tree(rng: Generator, greens: list[Material]) -> list[Part]:
    height = rng.uniform(0.7, 1.05)
    trunk = curve((0, 0, 0), (rng.normal(0, 0.04), 0.03, height / 2), (0, 0, height), steps=40)
    parts = [tube(trunk[::13], [0.016, 0.013, 0.01, 0.006], paint("5c4630"))]
    leaves = [_leaf(curve((0, 0, 0), (0, 0.14, 0.07), (0, 0.31, -0.02), steps=6), 0.065, green) for green in greens]
    for index, (x, y, z) in enumerate(trunk[10:]):
        parts += moved([pick(rng, leaves)], x, y, z, index * _GOLDEN_ANGLE, rng.uniform(-0.4, 0.4) + index / 40)
    return parts


def _rosette(rng: Generator, greens: list[Material]) -> list[Part]:
    parts = []
    for index, reach in enumerate(np.linspace(0.08, 0.37, 24)):
        height = rng.uniform(0.8, 1.05) - 1.3 * reach
        rib = curve((0, 0.02, 0), (0, 0.25 * reach, 1.2 * height), (0, reach, height - 0.3 * reach), steps=7)
        parts += moved([_leaf(rib, 0.04, pick(rng, greens))], yaw=index * _GOLDEN_ANGLE)
    return parts


def _leaf(rib: np.ndarray, half_width: float, material: Material) -> Part:
    """A pointed blade, folded along a midrib in the plane x = 0."""
    width = half_width * np.sin(np.pi * np.linspace(0.06, 0.99, len(rib)) ** 1.3)[:, None, None]
    return surface(rib[:, None] + width * np.array([(-1, 0, 0.35), (0, 0, 0), (1, 0, 0.35)]), material)
