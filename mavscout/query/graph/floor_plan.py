"""A map's storeys, rooms and doors, from its geometry alone."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.mapping.volumes.volume import SIDE
from mavscout.query.graph.columns import Columns, Section
from mavscout.query.graph.partition import partition

_UNDER_FLOOR = 0.1
"""A storey begins this far below its floor (m), so that the floor's own surface is in it."""
_REACH = 0.4
"""A point in a wall or a cupboard belongs to the nearest room within this distance (m)."""
_TOLERANCE = 0.12
"""Of a room's simplified polygon (m)."""
_DOOR_SIZE = 0.45, 1.0
"""The least width and height of an opening that is a door (m)."""
_STAIRS_AREA = 0.5
"""The least for an opening in a floor (m²)."""


class Room(NamedTuple):
    storey: int
    centre: np.ndarray
    """(3,): inside it, and well away from its walls."""
    box: Box
    """From its floor to the top of its known free space, of which 2.5 m above a floor are read."""
    area: float
    """m²."""
    polygon: np.ndarray
    """(n, 2): the x and y of its outline's corners."""


class Door(NamedTuple):
    """An opening between two rooms: in a wall or, if their storeys differ, in a floor."""

    rooms: tuple[int, int]
    """The lower index first."""
    position: np.ndarray
    """(3,): the middle of the opening."""


class _Sheet(NamedTuple):
    """One storey of one connected part of the map, as an image with x down its rows."""

    storey: int
    corner: np.ndarray
    """The x and y of the image's low corner (m)."""
    rooms: np.ndarray
    """Each pixel's room, or -1."""


@dataclass(frozen=True, eq=False)
class FloorPlan:
    """The plan of a map as it stood. Z is taken to be up. Indices do not carry over to the plan of a later map."""

    storeys: np.ndarray
    """The floors' heights (m), from the lowest. If no floor shows, one storey begins at the map's bottom."""
    rooms: list[Room]
    doors: list[Door]
    _sheets: list[_Sheet]
    _cell: float
    _span: tuple[float, float]
    """The lowest and highest that the map reaches (m)."""

    @staticmethod
    def of(map: Map) -> FloorPlan:
        cell = map.config.voxel
        if not len(map.volume):
            return FloorPlan(np.zeros(0), [], [], [], cell, (np.inf, -np.inf))
        columns = Columns(map.volume)
        floors = columns.floor_heights()
        if len(floors):
            ceilings = [*(floors[1:] - _UNDER_FLOOR), columns.top]
            sections = [columns.section(floor, ceiling) for floor, ceiling in zip(floors, ceilings, strict=True)]
        else:
            floors = np.array([columns.lowest()])
            sections = [columns.silhouette(floors[0])]
        plan = FloorPlan(floors, [], [], [], cell, (columns.bottom, columns.top))
        islands = _islands(columns.stacks)
        for storey, section in enumerate(sections):
            for island in islands:
                stacks = columns.stacks[island]
                first = stacks.min(0) - 1
                images = Section(*(_mosaic(array[island], stacks - first) for array in section))
                plan._add(storey, first * SIDE * cell, images)
        return plan

    def storey_at(self, points: np.ndarray) -> np.ndarray:
        """The index of the storey of each of (n, 3) points; -1 above or below the whole map."""
        heights = points[:, 2]
        storeys = np.searchsorted(self.storeys[1:] - _UNDER_FLOOR, heights, "right")
        return np.where((heights >= self._span[0] - _REACH) & (heights <= self._span[1] + _REACH), storeys, -1)

    def room_at(self, points: np.ndarray) -> np.ndarray:
        """The index of the room that each of (n, 3) points is in, or faces from a wall; -1 for none."""
        rooms = np.full(len(points), -1)
        storeys = self.storey_at(points)
        by_x = np.argsort(points[:, 0])
        xs = points[by_x, 0]
        for sheet in self._sheets:
            first, end = np.searchsorted(xs, sheet.corner[0] + np.array([0, len(sheet.rooms) * self._cell]))
            near = by_x[first:end]
            pixels = (points[near, :2] - sheet.corner) / self._cell
            inside = (storeys[near] == sheet.storey) & ((pixels >= 0) & (pixels < sheet.rooms.shape)).all(1)
            x, y = pixels[inside].astype(int).T
            rooms[near[inside]] = np.maximum(rooms[near[inside]], sheet.rooms[x, y])
        return rooms

    def _add(self, storey: int, corner: np.ndarray, section: Section) -> None:
        """The rooms and doors of one sheet."""
        labels = partition(section, self._cell)
        if not labels.any():
            return
        offset = len(self.rooms) - 1
        for label, window in enumerate(ndimage.find_objects(labels), 1):
            low = corner + np.array([side.start for side in window]) * self._cell
            self.rooms.append(self._room(storey, low, labels[window] == label, section.top[window]))
        for (one, other), pixel in _openings(labels * (section.free >= _DOOR_SIZE[1]), _DOOR_SIZE[0] / self._cell):
            position = np.append(corner + pixel * self._cell, self.storeys[storey] + _DOOR_SIZE[1])
            self.doors.append(Door((one + offset, other + offset), position))
        if storey:
            self._add_stairs(storey, corner, labels * section.is_void, offset)
        grown = _grown(labels, _REACH / self._cell)
        self._sheets.append(_Sheet(storey, corner, np.where(grown > 0, grown + offset, -1)))

    def _add_stairs(self, storey: int, corner: np.ndarray, voids: np.ndarray, offset: int) -> None:
        """A door for each pair of rooms that a gap in the floor joins. `voids` labels the gaps by the upper room."""
        floor = self.storeys[storey]
        places = corner + (np.argwhere(voids) + 0.5) * self._cell
        below = self.room_at(np.column_stack([places, np.full(len(places), floor - 2 * _UNDER_FLOOR)]))
        pairs = np.column_stack([below, voids[voids > 0] + offset])
        for lower, upper in np.unique(pairs[below >= 0], axis=0).tolist():
            gap = places[(pairs == (lower, upper)).all(1)]
            if len(gap) * self._cell**2 >= _STAIRS_AREA:
                self.doors.append(Door((lower, upper), np.append(gap.mean(0), floor)))

    def _room(self, storey: int, corner: np.ndarray, mask: np.ndarray, tops: np.ndarray) -> Room:
        cell, floor = self._cell, self.storeys[storey]
        height = float(tops[mask].max())
        image = np.pad(mask, 1).view(np.uint8)
        depths = cv2.distanceTransform(image, cv2.DIST_L2, 3)[1:-1, 1:-1]
        inner = np.argwhere(depths >= 0.8 * depths.max())
        middle = inner[np.linalg.norm(inner - inner.mean(0), axis=1).argmin()]
        contours, _ = cv2.findContours(image, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        contour = max(contours, key=cv2.contourArea)
        outline = cv2.approxPolyDP(contour, _TOLERANCE / cell, closed=True)
        if len(outline) < 3:
            outline = cv2.boxPoints(cv2.minAreaRect(contour))
        return Room(
            storey=storey,
            centre=np.append(corner + (middle + 0.5) * cell, floor + height / 2),
            box=Box(np.append(corner, floor), np.append(corner + np.array(mask.shape) * cell, floor + height)),
            area=float(mask.sum() * cell**2),
            polygon=corner + (outline.reshape(-1, 2)[:, ::-1] - 0.5) * cell,
        )


def _islands(stacks: np.ndarray) -> list[np.ndarray]:
    """The indices of each group of (n, 2) stacks that touch one another."""
    pairs = KDTree(stacks).query_pairs(1.5, output_type="ndarray")
    _, groups = connected_components(coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(stacks),) * 2), False)
    return np.split(np.argsort(groups, kind="stable"), np.bincount(groups).cumsum()[:-1])


def _mosaic(tiles: np.ndarray, places: np.ndarray) -> np.ndarray:
    """One image of (n, 8, 8) tiles at (n, 2) places, with an empty row and column of tiles after the last."""
    rows, columns = places.max(0) + 2
    image = np.zeros((rows, SIDE, columns, SIDE), tiles.dtype)
    image[places[:, 0], :, places[:, 1]] = tiles
    return image.reshape(rows * SIDE, columns * SIDE)


def _openings(labels: np.ndarray, least_width: float) -> Iterator[tuple[tuple[int, int], np.ndarray]]:
    """Each stretch, `least_width` pixels or longer, along which two labels touch: the two, and its middle."""
    sides = np.stack([labels[:-1, :-1], labels[1:, :-1], labels[:-1, 1:]])
    greater = sides.max(0)
    lesser = np.where(sides > 0, sides, greater).min(0)
    stretches, _ = ndimage.label(lesser < greater, np.ones((3, 3)))
    pixels = np.argwhere(stretches)
    keys = np.column_stack([image[tuple(pixels.T)] for image in (lesser, greater, stretches)])
    for key in np.unique(keys, axis=0):
        stretch = pixels[(keys == key).all(1)]
        if np.hypot(*np.ptp(stretch, axis=0)) + 1 >= least_width:
            yield (int(key[0]), int(key[1])), stretch.mean(0) + 1


def _grown(labels: np.ndarray, reach: float) -> np.ndarray:
    """Each unlabelled pixel takes the nearest label within `reach` pixels."""
    distances, nearest = cv2.distanceTransformWithLabels(
        (labels == 0).view(np.uint8), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    return np.asarray(np.append(0, labels[labels > 0])[nearest] * (distances <= reach))
