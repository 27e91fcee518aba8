"""Splitting a storey into rooms: a watershed of the distance to the walls, cut at lintels and narrow passages."""

import cv2
import numpy as np
from scipy import ndimage

from mavscout.core.kernel import inline, kernel
from mavscout.query.graph.columns import Section

_LINTEL_DROP = 0.15
"""A lintel hangs at least this far below the space on both of its sides (m)..."""
_LINTEL_WIDTH = 0.5
"""...and is no thicker than this (m)."""
_LINTEL_SPAN = 2.5
"""What spans more than this between walls (m) is a beam, and parts no rooms."""
_FACE = 0.15
"""A wall's face is ragged to this depth (m)."""
_WALL_LENGTH = 0.7
"""Whatever stands alone and is shorter than this (m) is a lamp, a plant or a pillar."""
_DOOR_WIDTH = 1.5
"""The most, for one with no lintel in the map (m)."""
_NARROWING = 0.75
"""A doorway has at most this share of the width of the rooms on both sides."""
_ROOM_WIDTH = 0.7
"""The least (m)."""
_ROOM_AREA = 0.6
"""The least (m²)."""
_SURFACE_SHARE = 0.2
"""This share of a room's columns have a surface in or beside them. Those in the air outside a window have none."""


def partition(section: Section, cell: float) -> np.ndarray:
    """An image of room numbers from 1, with 0 for none, given images whose pixels are `cell` (m) on a side.

    The images' borders must not be free.
    """
    is_open = section.free > 0
    clearance = np.minimum(_clearance(_walls(section, cell), cell).ravel(), _DOOR_WIDTH)
    pixels = np.flatnonzero(is_open)
    millimetres = (1000 * clearance[pixels]).astype(np.int16)  # sorted in linear time
    basins = _flood(clearance, pixels[np.argsort(-millimetres, kind="stable")], is_open.shape[1])[pixels]
    sizes = np.bincount(basins)
    by_surface = cv2.dilate(section.has_surface.view(np.uint8), np.ones((3, 3), np.uint8))
    surfaces = np.bincount(basins, by_surface.ravel()[pixels])
    # A lone view may show no floor at all, so the basin with the most surface is spared that test.
    is_indoors = surfaces >= np.minimum(_SURFACE_SHARE * sizes, surfaces.max(initial=1))
    is_room = is_indoors & (sizes * cell**2 >= _ROOM_AREA)
    labels = np.zeros(is_open.shape, np.int32)
    labels.ravel()[pixels] = (np.cumsum(is_room) * is_room)[basins]
    return labels


def _walls(section: Section, cell: float) -> np.ndarray:
    """A mask of the walls, with their lintels."""
    side = 2 * round(_LINTEL_WIDTH / cell / 2) + 1
    drop = cv2.morphologyEx(section.top, cv2.MORPH_BLACKHAT, np.ones((side, side), np.uint8))
    solid = section.is_capped & (section.free == 0)
    hanging = section.is_capped & (drop >= _LINTEL_DROP)
    clearance = _clearance(solid, cell)
    spans, _ = ndimage.label(hanging & (clearance > _FACE), np.ones((3, 3)))
    beams = np.isin(spans, spans[hanging & (2 * clearance > _LINTEL_SPAN)])
    walls = solid | (hanging & ~beams)
    pieces, _ = ndimage.label(walls, np.ones((3, 3)))
    lengths = np.array([0, *(max(x.stop - x.start, y.stop - y.start) for x, y in ndimage.find_objects(pieces))])
    return np.asarray((lengths * cell >= _WALL_LENGTH)[pieces])


def _clearance(walls: np.ndarray, cell: float) -> np.ndarray:
    """Each pixel's distance from a mask (m)."""
    return np.asarray(cv2.distanceTransform((~walls).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE) * cell)


@kernel
def _flood(clearance: np.ndarray, order: np.ndarray, width: int) -> np.ndarray:
    """Each pixel's basin, named by its peak. `order` lists the open pixels of the flat image by falling clearance.

    Two basins first touch at the widest passage between them. They become one unless that is a doorway.
    """
    parents = np.full(len(clearance), -1, np.int32)
    for pixel in order:
        parents[pixel] = pixel
        for neighbour in (pixel - 1, pixel + 1, pixel - width, pixel + width):
            if parents[neighbour] < 0:
                continue
            lesser, greater = _root(parents, pixel), _root(parents, neighbour)
            if clearance[lesser] > clearance[greater]:
                lesser, greater = greater, lesser
            passage, room = 2 * clearance[pixel], 2 * clearance[lesser]
            if room < _ROOM_WIDTH or passage > min(_DOOR_WIDTH, _NARROWING * room):
                parents[lesser] = greater
    for pixel in order:
        parents[pixel] = _root(parents, pixel)
    return parents


@inline
def _root(parents: np.ndarray, pixel: int) -> int:
    while parents[pixel] != pixel:
        parents[pixel] = parents[parents[pixel]]
        pixel = parents[pixel]
    return pixel
