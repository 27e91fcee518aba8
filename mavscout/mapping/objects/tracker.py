"""Following objects from frame to frame, and choosing the views of them that the model is to see.

Proposals join the object whose box they overlap. A real thing is proposed again and again, and a scrap of wall is not.
Every frame may give an object a better crop, for the price of projecting its points.
"""

from collections import Counter
from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.frame import Frame
from mavscout.core.photo import crop, to_jpeg
from mavscout.mapping.objects.layer import Crop, Objects, Photo
from mavscout.mapping.objects.projection import project
from mavscout.perception.encoder import Encoder, unit

_SAME = 0.35
"""The least intersection over union of two boxes of one object."""
_PADDING = 0.03, 0.05
"""A box is grown by this much (m), plus this share of its diagonal, so that a flat one has a volume."""
_CONTAINED = 0.7
"""A proposal that the image cuts off is no new object if this share of it lies in a known one."""
_EDGE = 1 / 80
"""A window this near the image's side, as a share of its width, is cut off by it."""
_CUT = 0.6
"""What each side that is cut off leaves of a proposal's size."""
_LEAST_SIZE, _FULL_SIZE = 10, 110
"""The model can tell nothing from a smaller view, and no more from a larger (pixels)."""
_FACING = 0.3
"""The least cosine between a view and that of the object's points. From farther round they say little of it."""
_BETTER = 1.4
"""A view is worth the model's time if it is this much better than the best so far."""
_SETTLE = 3.0
"""A view goes to the model once no better one has come for this long (s)."""
_EXPIRY = 20.0
"""The view of an object that has been proposed too seldom is kept this long (s)."""
_CHANCE = 0.8, 0.7
"""A frame could have proposed an object if this share of it is visible, at this share of its largest size."""
_GONE, _GONE_FRAMES = 0.5, 3
"""An object is gone when this share of its points has been seen through in this many frames."""
_BLANK = 12.0, 4.0
"""A crop that varies less than this in lightness and in hue (Lab) is a bare surface."""


class Sighting(NamedTuple):
    """A view of an object that the model has yet to see."""

    row: int
    frame: Frame
    submap: int
    window: np.ndarray
    quality: float


class ObjectTracker:
    def __init__(self, objects: Objects, least_sightings: int) -> None:
        self._least_sightings = least_sightings
        self._objects = objects
        self._waiting: dict[int, Sighting] = {}
        self._best = {row: crops[0].quality for row, crops in enumerate(objects.crops) if crops}
        """Of the views that have gone to the model."""
        self._misses: Counter[int] = Counter()
        self._chances: Counter[int] = Counter()
        """How often each could have been proposed."""

    def associate(self, proposals: np.ndarray, frame: Frame, submap: int, only_whole: bool = False) -> None:
        """Each of (n, samples, 3) proposals joins an object or becomes one. The largest sighting gives its points.

        With `only_whole`, those that the image cuts off are left out.
        """
        objects = self._objects
        projections = project(proposals, frame)
        margin = _EDGE * frame.camera.width
        cuts = (projections.windows[:, :2] < margin).sum(1)
        cuts += (projections.windows[:, 2:] > np.array(frame.depth.shape[::-1]) - margin).sum(1)
        eye = frame.T_world_camera.position
        near = np.linalg.norm(objects["points"][:, 0] - eye, axis=1) < 2 * frame.camera.far
        rows = np.flatnonzero(near & objects["present"])
        boxes = _boxes(objects["points"][rows])
        for points, box, side, cut in zip(proposals, _boxes(proposals), projections.sides, cuts, strict=True):
            if cut and only_whole:
                continue
            shared = np.clip(np.minimum(box[1], boxes[:, 1]) - np.maximum(box[0], boxes[:, 0]), 0, None).prod(1)
            overlaps = shared / (_volumes(box) + _volumes(boxes) - shared)
            if overlaps.max(initial=0) > _SAME:
                match = int(overlaps.argmax())
            elif cut > 1 or (cut and shared.max(initial=0) > _CONTAINED * _volumes(box)):
                continue
            else:
                match = len(rows)
                rows = np.append(rows, objects.create())
                boxes = np.concatenate([boxes, box[None]])
            row = rows[match]
            objects["sightings"][row] += 1
            if (size := side * _CUT**cut) >= objects["sizes"][row]:
                boxes[match] = box
                objects["points"][row] = points
                objects["eyes"][row] = eye
                objects["sizes"][row] = size
                objects["submaps"][row] = submap
        seen = project(objects["points"][rows], frame)
        had_chance = (seen.visible > _CHANCE[0]) & (seen.sides > _CHANCE[1] * objects["sizes"][rows])
        self._chances.update(rows[had_chance].tolist())

    def observe(self, frame: Frame, submap: int) -> bool:
        """Note the views that are the best so far. Returns whether an object turned out to be gone."""
        objects = self._objects
        projections = project(objects["points"], frame)
        rows = np.flatnonzero((projections.inside > 0) & objects["present"])
        centres = objects["points"][rows].mean(1)
        facing = (unit(frame.T_world_camera.position - centres) * unit(objects["eyes"][rows] - centres)).sum(1)
        sizes = np.minimum(projections.sides, _FULL_SIZE) * projections.inside**4 * projections.visible
        sizes = sizes[rows] * (facing > _FACING) * (projections.gone[rows] < _GONE / 2)
        for row, size in zip(rows.tolist(), sizes.tolist(), strict=True):
            waiting = self._waiting.get(row)
            if size > (waiting.quality if waiting else max(_BETTER * self._best.get(row, 0), _LEAST_SIZE)):
                window = projections.windows[row] / np.tile(frame.depth.shape[::-1], 2)
                self._waiting[row] = Sighting(row, frame, submap, window, size)
        for row in rows[sizes > 0].tolist():
            del self._misses[row]
        self._misses.update(rows[projections.gone[rows] > _GONE].tolist())
        gone = [row for row, misses in self._misses.items() if misses >= _GONE_FRAMES]
        for row in gone:
            objects.remove(row)
            del self._misses[row]
        return bool(gone)

    def take_settled(self, time: float) -> list[Sighting]:
        """The views that are now due for the model."""
        settled = []
        for sighting in list(self._waiting.values()):
            is_confirmed = self._is_confirmed(sighting.row)
            if sighting.frame.time <= time - (_SETTLE if is_confirmed else _EXPIRY):
                del self._waiting[sighting.row]
                if is_confirmed:
                    self._best[sighting.row] = sighting.quality
                    settled.append(sighting)
        return settled

    def _is_confirmed(self, row: int) -> bool:
        """What was only briefly in view need not be proposed so often: twice will do, if it never failed to be."""
        return bool(self._objects["sightings"][row] >= min(self._least_sightings, max(self._chances[row], 2)))


def embed_sightings(sightings: list[Sighting], encoder: Encoder, scale: float) -> list[tuple[int, Crop]]:
    """Each object's row and its new crop. It changes nothing, so it can run in any thread."""
    pictures = [crop(_colour(sighting.frame), sighting.window) for sighting in sightings]
    shown = [index for index, picture in enumerate(pictures) if not _is_blank(picture)]
    embeddings = encoder.encode_pictures([pictures[index] for index in shown], scale)
    photos: dict[Frame, Photo] = {}
    crops = []
    for index, embedding in zip(shown, embeddings, strict=True):
        row, frame, submap, window, quality = sightings[index]
        if frame not in photos:
            photos[frame] = Photo(to_jpeg(_colour(frame)), submap, frame.T_world_camera)
        crops.append((row, Crop(photos[frame], window, quality, embedding)))
    return crops


def _colour(frame: Frame) -> np.ndarray:
    assert frame.colour is not None
    return frame.colour


def _is_blank(picture: np.ndarray) -> bool:
    lightness, a, b = cv2.meanStdDev(cv2.cvtColor(picture, cv2.COLOR_RGB2Lab))[1].ravel()
    return bool(lightness < _BLANK[0] and np.hypot(a, b) < _BLANK[1])


def _boxes(points: np.ndarray) -> np.ndarray:
    """(n, 2, 3): the low and the high corner."""
    low, high = points.min(1), points.max(1)
    padding = _PADDING[0] + _PADDING[1] * np.linalg.norm(high - low, axis=1, keepdims=True)
    return np.stack([low - padding, high + padding], 1)


def _volumes(boxes: np.ndarray) -> np.ndarray:
    return np.asarray((boxes[..., 1, :] - boxes[..., 0, :]).prod(-1))
