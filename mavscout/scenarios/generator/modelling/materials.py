"""Fixed materials, and draws of those that vary. Colours are written as sRGB hex and stored as linear RGB."""

from collections.abc import Sequence

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.modelling import textures
from mavscout.scenarios.scene import Material


def pick[Choice](rng: Generator, choices: Sequence[Choice]) -> Choice:
    return choices[int(rng.integers(len(choices)))]


def paint(colour: str, texture: np.ndarray | None = None, gloss: float = 0.0, emissive: bool = False) -> Material:
    red, green, blue = ((channel / 255) ** 2.2 for channel in bytes.fromhex(colour))
    return Material((red, green, blue), texture, gloss, emissive)


def printed(image: np.ndarray, emissive: bool = False) -> Material:
    return paint("ffffff", image, emissive=emissive)


WHITE = paint("ecebe6", gloss=0.2)
BLACK = paint("202124", gloss=0.3)
CERAMIC = paint("f2f3f4", gloss=0.9)
CHROME = paint("9a9fa6", gloss=1.0)
STEEL = paint("b9bdc2", gloss=0.8)
GLASS = paint("101318", gloss=0.9)
LINEN = paint("f4f2ec")
GLOW = paint("fff3d6", emissive=True)


def any_of(rng: Generator, colours: str, texture: np.ndarray | None = None, gloss: float = 0.0) -> Material:
    """One of several colours, written with spaces between them."""
    return paint(pick(rng, colours.split()), texture, gloss)


def wood(rng: Generator) -> Material:
    return any_of(rng, "c9a070 a87848 8a5a36 6b4630 d8ba8e", textures.grain(), 0.2)


def upholstery(rng: Generator) -> Material:
    return any_of(rng, "7d848c 4c6284 5c7a66 9a5a44 b8a98e 55585e 8a3f42 3f7078", textures.speckle(0.025))


def cloth(rng: Generator) -> Material:
    pattern = pick(rng, [textures.speckle(0.015), textures.speckle(0.015), textures.stripes(), textures.plaid()])
    return any_of(rng, "6f93c2 c4726a 86a88a d8b560 9a88b4 a9b6c4 4f6c9a d9a0a0", pattern)


def lacquer(rng: Generator) -> Material:
    """For the fronts of cupboards."""
    return wood(rng) if rng.random() < 0.4 else any_of(rng, "ecebe6 e6dfcc 8fa596 5f7590 b4b8ba", gloss=0.3)


def plaster(rng: Generator) -> Material:
    return any_of(rng, "e8e2d4 dcdcd8 d3dde2 d8dfcf e8d9c4 e6d6d0 eeeae2", textures.speckle(0.006))


def wall_tiles(rng: Generator) -> Material:
    return any_of(rng, "b5d0d8 c9d8cc dccfb8 b9c0c8 9fbccc", textures.tiles(*pick(rng, [(6, 6), (4, 8), (4, 3)])), 0.4)


def floor_tiles(rng: Generator) -> Material:
    return any_of(rng, "a8a49c 80868c bcab90 a48068 6c7074", textures.tiles(*pick(rng, [(3, 3), (4, 4), (2, 2)])), 0.3)


def floorboards(rng: Generator) -> Material:
    return any_of(rng, "c49c6c a67a4e 87603e cdb48e 9c8a76", textures.planks(), 0.2)


def carpet(rng: Generator) -> Material:
    return any_of(rng, "8a8f98 6c7a92 a89c88 7e8a80 74767c", textures.speckle(0.05))
