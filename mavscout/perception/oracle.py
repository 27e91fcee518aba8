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
    """Each label has a random direction of its own. A pixel has its object's and its room's."""

    name = "oracle"
    dimensions = _DIMENSIONS
    sharpness = 13.0

    def encode_frame(self, frame: Frame) -> Features:
        return _LabelFeatures(_labels(frame))

    def encode_pictures(self, pictures: Sequence[np.ndarray], scale: float = 1.0) -> np.ndarray:
        raise InputError("oracle perception knows only labels, and cannot look at a picture")

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        return np.array([_direction(text) for text in texts])


class _LabelFeatures:
    def __init__(self, labels: Labels) -> None:
        self._labels = labels

    def pool(self, regions: np.ndarray) -> np.ndarray:
        labels = self._labels
        return unit(_pool(regions, labels.instances, labels.names) + _pool(regions, labels.rooms, labels.room_names))


class OracleSegmenter:
    def segment(self, frame: Frame, step: int) -> np.ndarray:
        labels = _labels(frame)
        pairs = (labels.instances * (len(labels.room_names) + 1) + labels.rooms)[::step, ::step]
        return np.unique(pairs, return_inverse=True)[1] + 1


def _pool(regions: np.ndarray, indices: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    indices = cv2.resize(indices, regions.shape[::-1], interpolation=cv2.INTER_NEAREST)
    present, classes = np.unique(indices, return_inverse=True)
    directions = [_direction(names[index] if index >= 0 else "no label") for index in present]
    return unit(shares(regions, classes, len(present)) @ directions)


def _labels(frame: Frame) -> Labels:
    if frame.labels is None:
        raise InputError("oracle perception needs frames with true labels")
    return frame.labels


@lru_cache(maxsize=4096)
def _direction(text: str) -> np.ndarray:
    return unit(np.random.default_rng([0, *label_of(text).encode()]).standard_normal(_DIMENSIONS, np.float32))
