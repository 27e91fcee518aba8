"""The space that a person would call the inside, told from the outdoors and from the hollows of solid things.

No one sign settles it: a room may be a single skin as a crate is, or be empty, or lack a roof. So each sign is a
weight, and the inside is the connected space that has the most room when weighted.
"""

import numpy as np
from scipy import ndimage

from mavscout.core.mesh import Box
from mavscout.scenarios.free_space import clear_cells
from mavscout.scenarios.scene import Scene
from mavscout.scenarios.survey import heights, is_bare, is_floored, odd_crossings, survey

_FINEST_CELL = 0.1
"""m."""
_MOST_CELLS = 300_000
"""A larger scene is searched on a coarser grid."""
_PLACES = 2000
"""How many are surveyed in a scene."""
_PLACES_A_SPACE = 24
"""How many tell whether their space is a hollow."""
_HEAD_HEIGHT = 2.0
"""Room counts up to this height above its floor, so that a tall void does not outweigh a storey (m)."""
_STOREY = 3.0
"""A floor this far above the lowest one has half the weight (m)."""

_UNROOFED = 0.1
"""The weight of a place under the sky, where one in a furnished room has 1."""
_SOLID = 0.05
"""Of a roofed place within an odd number of surfaces: in a solid, or in a room whose walls have no thickness."""
_BARE = 0.07
"""Of a place in a space that is closed, convex and empty."""
_LEAST_AREA = 5.0
"""A bare space in which the robot can move over less is a box, and no room (m²)."""
_LEAST_HEIGHT = 1.1
"""Likewise, of its moves up and down (m)."""

_VERGE = 2.0
"""The ground this near to walls and objects is searched too (m)."""
_LEAST_SHELTER = 0.4
"""Of a place indoors, as a share of the typical shelter there."""
_LEAST_INDOORS = 0.02
"""As a share of a space: a nook in the open is no inside."""
_OPEN = _UNROOFED * 0.3**3
"""A space whose most sheltered places have less shelter than this is all outdoors."""


def main_space(scene: Scene, clearance: float) -> np.ndarray:
    """(n, 3): places in the inside that have `clearance` (m) around them. Empty if the scene has none."""
    places, spaces = _standing_places(scene, built_box(scene), clearance)
    if not len(places):
        return places

    around = survey(scene, places)
    floors = places[:, 2] - heights(scene, places)
    weights = (around.wall_enclosure**3 + 1e-6) / (1 + (floors - floors.min()) / _STOREY)  # without walls, size decides
    roofed = np.bincount(spaces, weights * around.is_roofed)
    unroofed = np.bincount(spaces, weights * ~around.is_roofed) * _UNROOFED

    scores = unroofed.copy()
    for space in np.argsort(-roofed):
        if roofed[space] > 0 and roofed[space] + unroofed[space] > scores.max():  # or else it cannot win
            scores[space] += roofed[space] * _room_weight(scene, places[(spaces == space) & around.is_roofed])
    return places[spaces == scores.argmax()]


def indoors(scene: Scene, places: np.ndarray) -> np.ndarray:
    """Which of (n, 3) places, drawn evenly from one space, are about as sheltered as is typical of its inside.

    A space runs out through doors and windows, and over low walls. This leaves out its yards and rooftops.
    """
    if not len(places):
        return np.zeros(0, bool)
    around = survey(scene, places)
    shelter = around.enclosure**3 * np.where(around.is_roofed, 1, _UNROOFED)
    ranked = np.sort(shelter)
    typical = ranked[np.searchsorted(np.cumsum(ranked), ranked.sum() / 2)]  # the median, weighted by shelter
    least = min(_LEAST_SHELTER * typical, np.quantile(ranked, 1 - _LEAST_INDOORS))
    return (shelter >= least) | (least < _OPEN)


def built_box(scene: Scene) -> Box:
    """The part of the bounds around walls and objects, without the flat ground that runs on beyond them."""
    mesh = scene.mesh
    corners = mesh.faces[np.abs(mesh.area_vectors[:, 2]) < 0.99 * mesh.areas]
    if not len(corners):
        return scene.bounds
    is_used = np.zeros(len(mesh.vertices), bool)
    is_used[corners] = True
    low, high = np.clip(Box.around(mesh.vertices[is_used]).grown(_VERGE), *scene.bounds)
    return Box(np.append(low[:2], scene.bounds.low[2]), np.append(high[:2], scene.bounds.high[2]))


def _room_weight(scene: Scene, places: np.ndarray) -> float:
    """Less than 1 if the roofed space of (n, 3) places looks like the hollow of a thing, and 0 if it must be one."""
    sample = places[:_PLACES_A_SPACE]
    weight = _SOLID ** odd_crossings(scene, sample)
    if not is_bare(scene, sample):
        return weight
    length, width, height = np.ptp(places, axis=0)
    return 0.0 if length * width < _LEAST_AREA or height < _LEAST_HEIGHT else weight * _BARE


def _standing_places(scene: Scene, box: Box, clearance: float) -> tuple[np.ndarray, np.ndarray]:
    """Clear places within a person's height of a floor, drawn evenly, and the number of each one's connected space."""
    cell = max(_FINEST_CELL, float(np.cbrt(box.size.prod() / _MOST_CELLS)))
    clearance = max(clearance, 0.51 * cell)  # so that no surface passes between two clear cells
    spaces, _ = ndimage.label(clear_cells(scene, box, cell, clearance))
    cells = np.random.default_rng(0).permutation(np.flatnonzero(spaces))[: 10 * _PLACES]
    places = box.low + cell * (np.column_stack(np.unravel_index(cells, spaces.shape)) + 0.5)
    is_low = heights(scene, places) < max(_HEAD_HEIGHT, clearance + cell)
    standing = np.flatnonzero(is_low & is_floored(scene, places))[:_PLACES]
    if not len(standing):  # walls that were drawn without their floor
        standing = np.flatnonzero(is_low)[:_PLACES]
        standing = standing[survey(scene, places[standing]).wall_enclosure > 0.5]
    _, numbers = np.unique(spaces.ravel()[cells[standing]], return_inverse=True)
    return places[standing], numbers
