"""Class-agnostic proposals: Felzenszwalb and Huttenlocher's graph cut, on colour and on shape."""

from typing import Protocol

import cv2
import numpy as np
from pydantic import Field

from mavscout.core.config import Config
from mavscout.core.frame import Frame
from mavscout.core.kernel import inline, kernel

_LEVELS = 4096
"""Edge weights are whole numbers below this, so that they sort in linear time."""
_GRAIN = 1.8
"""Every segment is allowed this much variation: a step of 8-bit colour in a smooth shade is no edge."""


class Segmenter(Protocol):
    def segment(self, frame: Frame, step: int) -> np.ndarray:
        """The proposal of each pixel of `image[::step, ::step]`, numbered from 1; 0 is none."""


class SegmenterConfig(Config):
    scale: float = Field(0.008, gt=0)
    """Larger values give larger segments."""
    least_share: float = Field(0.0006, ge=0, le=0.5)
    """A segment whose core has less than this share of the image joins a neighbour."""
    sam_model: str = "facebook/sam2.1-hiera-tiny"
    """For `proposals: sam`: a SAM 2 model on the Hugging Face hub, or a folder."""
    sam_prompts: int = Field(6, ge=1, le=64)
    """Its grid of prompts has this many to a side."""


class GraphSegmenter:
    def __init__(self, config: SegmenterConfig) -> None:
        self._config = config

    def segment(self, frame: Frame, step: int) -> np.ndarray:
        assert frame.colour is not None
        camera = frame.camera.strided(step)
        smooth = cv2.GaussianBlur(frame.colour, (0, 0), 0.6 * step)[::step, ::step]
        lab = cv2.cvtColor(smooth, cv2.COLOR_RGB2Lab).astype(np.float32)
        # Inverse depth is linear across a plane, and its noise is the same at every range.
        inverse = np.nan_to_num(1 / np.minimum(frame.depth, np.float32(frame.camera.far)))
        inverse = np.ascontiguousarray(cv2.medianBlur(inverse, 3)[::step, ::step])
        weights = _edge_weights(lab, inverse, _normals(inverse, camera.rays, camera.fx, camera.fy))
        edges = np.argsort(weights, axis=None, kind="stable")[: weights.size - sum(inverse.shape)]
        roots = _merge(weights, edges, self._config.scale * inverse.size)
        return _grow(_cores(roots, self._config.least_share), edges)


def _normals(inverse: np.ndarray, rays: np.ndarray, fx: float, fy: float) -> np.ndarray:
    a, b = (cv2.Sobel(inverse, -1, *axis, ksize=5, scale=f / 128) for axis, f in (((1, 0), fx), ((0, 1), fy)))
    normals = np.dstack([a, b, inverse - a * rays[..., 0] - b * rays[..., 1]])
    return normals / (np.linalg.norm(normals, axis=2, keepdims=True) + 1e-9)


@kernel
def _edge_weights(lab: np.ndarray, inverse: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(height, width, 2): how unlike each pixel is the one to its right and the one below. Shade counts for little."""
    height, width = inverse.shape
    weights = np.full((height, width, 2), _LEVELS, np.uint16)
    for v in range(height):
        for u in range(width):
            for down in range(2):
                y, x = v + down, u + 1 - down
                if y < height and x < width:
                    colour = bend = 0.0
                    for channel in range(3):
                        colour += (1.0 if channel else 0.12) * (lab[v, u, channel] - lab[y, x, channel]) ** 2
                        bend += (normals[v, u, channel] - normals[y, x, channel]) ** 2
                    jump = abs(inverse[v, u] - inverse[y, x]) / (max(inverse[v, u], inverse[y, x]) + 1e-6)
                    weight = np.sqrt(colour) + 20 * np.sqrt(bend) + 300 * max(jump - 0.02, 0.0)
                    weights[v, u, down] = min(int(16 * weight), _LEVELS - 1)
    return weights


@kernel
def _merge(weights: np.ndarray, edges: np.ndarray, scale: float) -> np.ndarray:
    """Join two segments when the edge between them is no stronger than their own variation plus scale / size."""
    height, width, _ = weights.shape
    flat = weights.ravel()
    parents, sizes, variation = np.arange(height * width), np.ones(height * width), np.full(height * width, _GRAIN)
    for edge in edges:
        a, b = _ends(parents, edge, width)
        weight = flat[edge] / 16
        if a != b and weight <= min(variation[a] + scale / sizes[a], variation[b] + scale / sizes[b]):
            parents[b], sizes[a], variation[a] = a, sizes[a] + sizes[b], max(weight, _GRAIN)
    return np.array([np.float32(_root(parents, pixel)) for pixel in range(height * width)]).reshape(height, width)


def _cores(segments: np.ndarray, least_share: float) -> np.ndarray:
    """Segments without their rims, numbered from 1. The slivers that form along every blurred edge have no core."""
    inner = cv2.morphologyEx(segments, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) == 0
    numbers = segments.astype(np.int64)
    large = np.bincount(numbers[inner], minlength=segments.size) > least_share * segments.size
    return (np.cumsum(large, dtype=np.int32) * large)[numbers] * inner


@kernel
def _grow(cores: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """A watershed: every other pixel joins the core that it reaches over the weakest edges."""
    parents, labels = np.arange(cores.size), cores.flatten()
    for edge in edges:
        a, b = _ends(parents, edge, cores.shape[1])
        if a != b and not (labels[a] and labels[b]):
            parents[b], labels[a] = a, labels[a] or labels[b]
    return np.array([labels[_root(parents, pixel)] for pixel in range(cores.size)]).reshape(cores.shape)


@inline
def _ends(parents: np.ndarray, edge: int, width: int) -> tuple[int, int]:
    return _root(parents, edge >> 1), _root(parents, (edge >> 1) + (width if edge & 1 else 1))


@inline
def _root(parents: np.ndarray, node: int) -> int:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node
