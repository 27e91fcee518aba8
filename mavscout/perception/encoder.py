"""What the map needs of a vision-language model."""

from collections.abc import Hashable, Sequence
from typing import Protocol

import numpy as np

from mavscout.core.frame import Frame


class Features(Protocol):
    """A frame after one pass of the model."""

    def pool(self, regions: np.ndarray) -> np.ndarray:
        """(regions, dimensions): unit embeddings. `regions` numbers each pixel's from 0, in an image of any size."""


class Encoder(Hashable, Protocol):
    """A vision-language model. Its methods may be called from several threads at once."""

    name: str
    dimensions: int
    """Of an embedding."""
    sharpness: float
    """The factor that turns cosines into logits."""

    def encode_frame(self, frame: Frame) -> Features:
        """One pass over a frame, from which any region's embedding can be pooled."""

    def encode_pictures(self, pictures: Sequence[np.ndarray], scale: float = 1.0) -> np.ndarray:
        """(pictures, dimensions): unit embeddings of RGB pictures, shown at `scale` times the model's own size."""

    def encode_texts(self, texts: Sequence[str]) -> np.ndarray:
        """(texts, dimensions): unit embeddings."""


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-12)


def tiling(tiles: tuple[int, int], shape: tuple[int, ...]) -> np.ndarray:
    """An image that numbers its (rows, columns) tiles in reading order."""
    row, column = (np.arange(size) * count // size for count, size in zip(tiles, shape, strict=True))
    return row[:, None] * tiles[1] + column


def shares(regions: np.ndarray, classes: np.ndarray, class_count: int) -> np.ndarray:
    """(regions, classes): the share of each region's pixels in each class, given two images of one size."""
    pairs = regions.ravel().astype(np.int64) * class_count + classes.ravel()
    counts = np.bincount(pairs, minlength=(regions.max() + 1) * class_count).reshape(-1, class_count)
    return (counts / np.maximum(counts.sum(1, keepdims=True), 1)).astype(np.float32)
