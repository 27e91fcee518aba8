"""Walls, floors and ceilings, from their shape.

A blank surface gives a vision model nothing to go on, so its patches take on whatever else the picture shows, and
the wall behind a bed reads as "bed". Geometry knows better: the shell of a room is flat and large, and has nothing
behind it. Such a region's embedding is nudged toward the word for it, which clear evidence of a door still outweighs.
"""

import numpy as np

from mavscout.perception.encoder import Encoder
from mavscout.perception.regions import Regions, noise_at
from mavscout.perception.vocabulary import embed_nouns

WORDS = ("wall", "floor", "ceiling")
_FLAT = 0.015
"""The greatest deviation from a plane (m), beyond the noise at that range."""
_BEHIND = 0.12
"""m."""
_LARGE = 1.0
"""The area at which a plane with nothing behind it is surely shell (m^2). With things behind, it takes `_HUGE`."""
_HUGE = 3.0
_LEVEL = 0.93
"""The least cosine between a floor's normal and the vertical."""


def directions(encoder: Encoder) -> np.ndarray:
    """(3, dimensions): what sets each of `WORDS` apart from words at large."""
    return encoder.encode_texts(WORDS) - embed_nouns(encoder).mean(0)


def shares(regions: Regions) -> np.ndarray:
    """(regions, 3): how surely each region is each of `WORDS`, from 0 to 1. The world's Z must be up."""
    points, sizes, depths, centres, normals, spreads = regions
    flat = (spreads[:, 0] < _FLAT + noise_at(depths)) & (sizes >= 40)
    area = 12 * spreads[:, 1] * spreads[:, 2]  # of a rectangle with these variances
    outermost = (points @ normals.T - (centres * normals).sum(1) < -_BEHIND).mean(0) < 0.02
    up = normals[:, 2]
    wall = np.abs(up) < np.sqrt(1 - _LEVEL**2)
    sure = flat * np.minimum(np.where(outermost, area / _LARGE, (wall | (up < 0)) * area / _HUGE), 1)
    return sure[:, None] * np.column_stack([wall, up > _LEVEL, up < -0.5])
