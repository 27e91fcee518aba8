"""What rays tell of the surroundings of places. The winding of faces and the division into objects play no part."""

from typing import NamedTuple

import numpy as np

from mavscout.scenarios.scene import Scene

_YAWS = 0.1 + np.arange(24) * np.pi / 12
_LEVEL = np.column_stack([np.cos(_YAWS), np.sin(_YAWS), np.zeros(len(_YAWS))])
"""The second half are the opposites of the first."""
_UP = np.array([(0.2, 0.1, 1), (-0.2, 0.1, 1), (0, -0.2, 1)])
"""Three, so that a hole in a ceiling is outvoted."""
_DOWN = np.array([(0.0, 0.0, -1.0)])
_MOST_LEAN = np.radians(30)
"""A face that leans more is a roof or a slope, and no wall."""
_MOST_CROSSINGS = 64
_SHEET = 0.002
"""Surfaces closer together than this are one, as the two sides of a sheet are (m)."""
_CRACKS = 0.1
"""The share of rays that may leave a closed space."""
_CLUTTER = 0.01
"""The share of rays that may meet something in an empty space."""


class Survey(NamedTuple):
    """(n,) each."""

    enclosure: np.ndarray
    """The share of level lines through a place that meet a surface at both ends: 0 beside a lone wall, 1 in a room."""
    wall_enclosure: np.ndarray
    """The same, of upright surfaces only."""
    is_roofed: np.ndarray


def survey(scene: Scene, places: np.ndarray) -> Survey:
    """Of (n, 3) places."""
    _, faces = _cast(scene, places, _LEVEL)
    is_hit = faces >= 0
    is_wall = is_hit & (np.abs(_normals(scene, faces)[..., 2]) < np.sin(_MOST_LEAN))
    _, overhead = _cast(scene, places, _UP)
    return Survey(_both_ends(is_hit), _both_ends(is_wall), (overhead >= 0).mean(1) > 0.5)


def is_floored(scene: Scene, places: np.ndarray) -> np.ndarray:
    """Which of (n, 3) places have something beneath them."""
    _, faces = _cast(scene, places, _DOWN)
    return faces[:, 0] >= 0


def heights(scene: Scene, places: np.ndarray) -> np.ndarray:
    """Of each of (n, 3) places above what is beneath it, or else above the bottom of the bounds (m)."""
    distances, _ = _cast(scene, places, _DOWN)
    return np.asarray(np.minimum(distances[:, 0], places[:, 2] - scene.bounds.low[2]))


def odd_crossings(scene: Scene, places: np.ndarray) -> float:
    """The share of level rays from (n, 3) places that cross an odd number of surfaces: 1 within a closed solid."""
    origins = places.repeat(len(_LEVEL), 0)
    directions = np.tile(_LEVEL, (len(places), 1))
    crossings = np.zeros(len(origins), int)
    rays = np.arange(len(origins))
    while len(rays) and crossings.max() < _MOST_CROSSINGS:
        distances = scene.rays.cast(origins[rays], directions[rays]).distance
        is_hit = np.isfinite(distances)
        rays = rays[is_hit]
        origins[rays] += (distances[is_hit, None] + _SHEET) * directions[rays]
        crossings[rays] += 1
    return float((crossings % 2).mean())


def is_bare(scene: Scene, places: np.ndarray) -> bool:
    """Whether the space of (n, 3) places is closed, convex and empty: each face in sight has them all on one side."""
    directions = np.vstack([_LEVEL, _LEVEL + 0.4 * _DOWN, _UP])
    distances, faces = _cast(scene, places, directions)
    place, direction = np.nonzero(faces >= 0)
    hits = places[place] + distances[place, direction, None] * directions[direction]
    sides = np.einsum("hpd,hd->hp", places - hits[:, None], _normals(scene, faces[place, direction])) > 0
    is_clutter = (sides != sides[:, :1]).any(1)
    return bool((faces < 0).mean() < _CRACKS and is_clutter.mean() < _CLUTTER)


def _both_ends(is_met: np.ndarray) -> np.ndarray:
    forward, backward = np.split(is_met, 2, axis=1)
    return np.asarray((forward & backward).mean(1))


def _normals(scene: Scene, faces: np.ndarray) -> np.ndarray:
    return scene.mesh.area_vectors[faces] / (scene.mesh.areas[faces][..., None] + 1e-20)


def _cast(scene: Scene, places: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(n, m) each: the distance and the face that n places see in m directions; +inf and -1 for a miss."""
    hits = scene.rays.cast(places.repeat(len(directions), 0), np.tile(directions, (len(places), 1)))
    shape = len(places), len(directions)
    return hits.distance.reshape(shape), hits.face.reshape(shape)
