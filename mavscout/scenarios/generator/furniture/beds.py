"""Beds, with their bedding."""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.furniture.fittings import legs
from mavscout.scenarios.generator.modelling import materials, textures
from mavscout.scenarios.generator.modelling.assembly import Group, item, moved
from mavscout.scenarios.generator.modelling.materials import (
    LINEN,
)
from mavscout.scenarios.generator.modelling.shapes import (
    Span,
    box,
    pillow,
    rounded,
    span,
    surface,
)
from mavscout.scenarios.scene import Material, Part

_LENGTH = 2.02


def bed(rng: Generator, width: float) -> Group:
    wood, cover = materials.wood(rng), materials.cloth(rng)
    top, head = rng.uniform(0.5, 0.58), rng.uniform(1.0, 1.2)
    padded = rng.random() < 0.4
    frame = materials.upholstery(rng) if padded else wood
    parts = [
        *legs(span(width - 0.1), (0.12, _LENGTH - 0.06), 0.14, 0.035, wood),
        box(span(width + 0.04), (0.07, _LENGTH + 0.02), (0.14, top - 0.22), frame, "back top"),
        rounded(span(width + 0.1), (0, 0.08), (0, head), 0.04 if padded else 0.015, frame),
        rounded(span(width), (0.08, _LENGTH), (top - 0.25, top), 0.06, LINEN),
        _drape(rng, width, (0.72, _LENGTH + 0.3), top + 0.035, 0.3, cover),
        _drape(rng, width + 0.03, (0.62, 0.9), top + 0.065, 0.28, LINEN),
    ]
    if not padded and rng.random() < 0.5:
        parts.append(rounded(span(width + 0.1), (_LENGTH + 0.085, _LENGTH + 0.13), (0, top + 0.1), 0.015, wood))
    for x in (-width / 4, width / 4) if width > 1.2 else (0,):
        parts += moved(pillow(0.66, 0.46, 0.2, LINEN), x, 0.3, top + 0.16, rng.normal(0, 0.04), tilt=-0.65)
        if rng.random() < 0.5:
            parts += moved(pillow(0.4, 0.34, 0.14, cover), x, 0.5, top + 0.18, rng.normal(0, 0.1), tilt=-0.9)
    return item("bed", parts)


def _drape(rng: Generator, width: float, y: Span, top: float, hang: float, material: Material) -> Part:
    """A wrinkled cloth over the stretch `y` of the mattress. What overhangs the sides and the foot falls."""
    across, along = np.meshgrid(np.linspace(-width / 2 - hang, width / 2 + hang, 33), np.arange(*y, 0.06))
    flat = np.stack([across, along], -1)
    resting = np.clip(flat, (0.02 - width / 2, 0), (width / 2 - 0.02, _LENGTH - 0.02))
    overhang = np.linalg.norm(flat - resting, axis=-1)
    radius = 0.07
    bend = np.minimum(overhang / radius, np.pi / 2)
    waves = np.sin(flat @ rng.normal(0, 9, (2, 6)) + rng.uniform(0, 2 * np.pi, 6)).mean(-1)
    outward = (radius + 0.025 * waves) * np.sin(bend) / (overhang + 1e-9)
    z = top + (radius + 0.025 * waves) * np.cos(bend) - radius - (overhang - radius * bend)
    grid = np.dstack([resting + (flat - resting) * outward[..., None], z])
    return surface(grid, material, uv=flat / textures.TEXTURE_SIZE)
