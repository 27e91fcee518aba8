"""What the map needs of a vision-language model."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from mavscout.core.frame import Frame


class Features(NamedTuple):
    regions: np.ndarray
    """(regions, dimensions): the mean embedding of each region's pixels."""
    whole: np.ndarray
    """(dimensions,): the unit embedding of the whole frame."""


class Encoder(Protocol):
    name: str
    dimensions: int
    sharpness: float
    """The factor that turns cosines into logits."""

    def encode_image(self, frame: Frame, regions: np.ndarray) -> Features:
        """`regions` numbers each pixel's region from 0, in an image of any size. Called from several threads."""

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, dimensions): unit embeddings."""


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def shares(regions: np.ndarray, classes: np.ndarray, class_count: int) -> np.ndarray:
    """(regions, classes): the share of each region's pixels in each class, given two images of one size."""
    pairs = regions.ravel().astype(np.int64) * class_count + classes.ravel()
    counts = np.bincount(pairs, minlength=(regions.max() + 1) * class_count).reshape(-1, class_count)
    return (counts / np.maximum(counts.sum(1, keepdims=True), 1)).astype(np.float32)
