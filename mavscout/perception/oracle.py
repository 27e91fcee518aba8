"""Perception from true labels, for work on planners: it is cheap and never wrong."""

from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.frame import Frame, Labels
from mavscout.core.words import label_of
from mavscout.perception.encoder import Features, shares, unit

_DIMENSIONS = 256


class OracleEncoder:
    """Each label has a random direction of its own. A region is its objects' labels; a frame is its rooms'."""

    name = "oracle"
    dimensions = _DIMENSIONS
    sharpness = 20.0

    def encode_image(self, frame: Frame, regions: np.ndarray) -> Features:
        labels = _labels(frame)
        objects = self._pool(regions, labels.instances, labels.names)
        return Features(objects, unit(self._pool(np.zeros_like(regions), labels.rooms, labels.room_names)[0]))

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([_direction(text) for text in texts])

    def _pool(self, regions: np.ndarray, indices: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
        indices = cv2.resize(indices, regions.shape[::-1], interpolation=cv2.INTER_NEAREST)
        present, classes = np.unique(indices, return_inverse=True)
        return shares(regions, classes, len(present)) @ self.encode_texts([(*names, "things")[i] for i in present])


class OracleSegmenter:
    def segment(self, frame: Frame, step: int) -> np.ndarray:
        return _labels(frame).instances[::step, ::step] + 1


def _labels(frame: Frame) -> Labels:
    if frame.labels is None:
        raise InputError("oracle perception needs frames with true labels")
    return frame.labels


@lru_cache(maxsize=4096)
def _direction(text: str) -> np.ndarray:
    return unit(np.random.default_rng([0, *label_of(text).encode()]).standard_normal(_DIMENSIONS, np.float32))
