"""A second look at a candidate: the keyframes that show it best, cropped to it and shown to the model whole.

A patch's embedding is coloured by the rest of its frame. A crop has little else in it, and is what the model was
trained on, so it tells a toilet from the basin beside it.
"""

from typing import NamedTuple

import numpy as np

from mavscout.mapping.map import Map
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.perception.encoder import Encoder
from mavscout.query.objects import Candidate

_MARGIN = 1.2
_ZOOM_STEP = 2 ** (1 / 3)
_LEAST_SIDE = 0.1
_GOOD_SIZE = 0.3
"""A view in which the candidate spans this share of the image is as good as a closer one."""
_APART, _REPEATED = 0.4, 0.4
"""A view from within this angle (rad) of a better one is worth only this share."""


class Look(NamedTuple):
    keyframe: int
    window: np.ndarray
    """Left, top, right, bottom, as shares of the image's sides."""
    quality: float


def best_looks(index: KeyframeIndex, candidate: Candidate, count: int) -> list[Look]:
    """The best show most of the candidate, large, and from a new direction."""
    speaks = np.zeros(index.views.shape[0], bool)
    speaks[candidate.ids] = True
    points = candidate.points[:: len(candidate.points) // 100 + 1]
    looks = []
    for number in index.showing(candidate.ids).tolist():
        keyframe = index.keyframes[number]
        pose, camera, boxes = index.T_world_camera(keyframe), keyframe.camera, keyframe.boxes[speaks[keyframe.ids]]
        seen = pose.inverse().apply(points)
        seen = seen[camera.sees(seen)]
        pixels = camera.project(seen) / (camera.width, camera.height)
        pixels = pixels[((pixels[:, None] >= boxes[:, :2]) & (pixels[:, None] <= boxes[:, 2:])).all(2).any(1)]
        if len(pixels) >= 2:
            pad = index.voxel * np.array([camera.fx / camera.width, camera.fy / camera.height]) / seen[:, 2].mean()
            window = np.clip(np.r_[pixels.min(0) - pad, pixels.max(0) + pad], 0, 1)
            size = np.sqrt(np.prod(window[2:] - window[:2]))
            whole = 0.7 ** int((window[:2] < 0.01).sum() + (window[2:] > 0.99).sum())
            direction = (offset := points.mean(0) - pose.position) / np.linalg.norm(offset)
            looks.append(
                (Look(number, window, len(pixels) / len(points) * whole * min(size / _GOOD_SIZE, 1)), direction)
            )
    chosen: list[Look] = []
    while looks and len(chosen) < count:
        best, side = looks.pop(max(range(len(looks)), key=lambda number: looks[number][0].quality))
        chosen.append(best)
        looks = [
            (look._replace(quality=look.quality * (_REPEATED if direction @ side > np.cos(_APART) else 1)), direction)
            for look, direction in looks
        ]
    return chosen


def seen_together(index: KeyframeIndex, one: Candidate, other: Candidate) -> bool:
    """Whether a keyframe shows both, which two things with a wall between them seldom allow."""
    return bool(np.isin(index.showing(one.ids), index.showing(other.ids)).any())


class Crops:
    """Embeddings of crops. A crop snaps to a coarse set of sizes and places, so that it seldom needs the model
    again while a candidate grows, and yet the answer does not depend on what was asked before."""

    def __init__(self, map: Map, encoder: Encoder) -> None:
        self._map, self._encoder = map, encoder
        self._embeddings: dict[tuple[float, ...], np.ndarray] = {}

    def embedding(self, look: Look) -> np.ndarray:
        sides = np.maximum(_MARGIN * (look.window[2:] - look.window[:2]), _LEAST_SIDE)
        sides = np.minimum(_ZOOM_STEP ** np.round(np.log(sides) / np.log(_ZOOM_STEP)), 1)
        corner = np.clip(
            np.round((look.window[:2] + look.window[2:] - sides) / 2 / (sides / 8)) * sides / 8, 0, 1 - sides
        )
        key = look.keyframe, *sides, *corner
        if key not in self._embeddings:
            image = self._map.keyframes[look.keyframe].image
            left, top, right, bottom = (
                (np.r_[corner, corner + sides] * np.tile(image.shape[1::-1], 2)).round().astype(int)
            )
            self._embeddings[key] = self._encoder.encode_picture(image[top:bottom, left:right])
        return self._embeddings[key]
