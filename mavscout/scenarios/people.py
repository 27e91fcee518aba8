"""A person, dressed at random, in any phase of a stride."""

import numpy as np

from mavscout.core.pose import Pose
from mavscout.scenarios.generator.modelling import textures
from mavscout.scenarios.generator.modelling.assembly import item, moved, posed
from mavscout.scenarios.generator.modelling.materials import BLACK, any_of, pick
from mavscout.scenarios.generator.modelling.shapes import lathe, loft, rounded, span
from mavscout.scenarios.scene import Instance

PERSON = "person"
RADIUS = 0.25
"""Of the upright cylinder that a person needs to pass (m)."""
HEIGHT = 1.76
"""m."""
_HIP, _SHOULDER = 0.92, 1.44
_STRIDE = 1.2
"""Two steps (m)."""
_SWING = 0.33
"""Of a leg (rad)."""


class Figure:
    """It is modelled facing +y, with each limb hanging from the origin."""

    def __init__(self, rng: np.random.Generator) -> None:
        pattern = pick(rng, [textures.plaid(), textures.stripes(), textures.speckle(0.08)])
        shirt = any_of(rng, "c4524a 4f7cba 5c9a66 d8b560 9a78b4 e0dcd0", np.tile(pattern, (2, 2, 1)))
        trousers = any_of(rng, "3a4a6c 55585e 7a6a50 2f3236", textures.speckle(0.08))
        skin, hair = any_of(rng, "e8bc9a c68e64 8a5a3c 5c3a26"), any_of(rng, "2a2018 6b4630 b89858 8c8c8c")
        trunk = [
            (0.86, 0, 0),
            (0.87, 0.18, 0.11),
            (1.1, 0.16, 0.11),
            (1.38, 0.19, 0.12),
            (1.48, 0.16, 0.08),
            (1.5, 0, 0),
        ]
        turns = np.linspace(0, np.pi, 8)
        ball = np.column_stack([0.092 * np.sin(turns), -0.118 * np.cos(turns)])
        self._body = [
            loft([(*ring, 0) for ring in trunk], shirt, squareness=2.6, sides=16),
            lathe([(0.05, 1.48), (0.045, 1.58)], skin, sides=8),
            *moved([lathe(ball.tolist(), skin)], y=0.01, z=HEIGHT - 0.13),
            *moved([lathe((1.08 * ball[3:]).tolist(), hair)], y=-0.005, z=HEIGHT - 0.13, tilt=0.6),
        ]
        self._leg = [
            lathe([(0.05, 0.06 - _HIP), (0.06, -0.45), (0.09, -0.05), (0, 0.02)], trousers, sides=10),
            rounded(span(0.1), (-0.07, 0.17), (-_HIP, 0.08 - _HIP), 0.03, BLACK),
        ]
        self._arm = [
            lathe([(0.035, -0.52), (0.052, -0.03), (0, 0.03)], shirt, sides=8),
            lathe([(0, -0.68), (0.036, -0.6), (0.028, -0.52)], skin, sides=8),
        ]

    def at(self, position: np.ndarray, yaw: float, walked: float) -> Instance:
        """Standing on `position` and heading along `yaw` (rad), after walking so far (m)."""
        swing = _SWING * np.sin(2 * np.pi * walked / _STRIDE)
        parts = list(self._body)
        for side in (-1, 1):
            parts += moved(self._leg, x=0.09 * side, z=_HIP, tilt=side * swing)
            parts += moved(self._arm, x=0.2 * side, z=_SHOULDER, tilt=-side * swing)
        dip = (0, 0, _HIP * (1 - np.cos(swing)))
        return item(PERSON, posed(parts, Pose.from_yaw(position - dip, yaw - np.pi / 2)))[0]
