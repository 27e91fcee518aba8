"""Dense embeddings: their compression, the term that compares them, and the flow that matching them gives."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.cluster.vq import vq

from mavscout.core.kernel import kernel
from mavscout.perception.encoder import unit
from mavscout.slam.mono.keyframe import MonoKeyframe
from mavscout.slam.mono.patches import Matches
from mavscout.slam.mono.robust import RobustKernel, robust_weight

_PCA_KEYFRAMES = 64
"""PCA is fitted anew whenever the keyframes have doubled, until there are this many."""
_WEAK_TEXTURE = 0.8
"""Embeddings guide the flow where a cell's texture, from 0 to 1, is weaker than this."""
_REGION_SEEDS = 5
"""A keyframe's pixels are grouped from this many seeds a side."""


class EmbeddingCompressor:
    """PCA, without taking the mean out, so that cosines stay near the network's own."""

    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._early: list[np.ndarray] = []

    def add(self, keyframes: Sequence[MonoKeyframe], embedding_map: np.ndarray) -> None:
        """Give the last keyframe its embeddings and regions, from the network's (rows, columns, d) output."""
        embedding_map = unit(embedding_map).astype(np.float32)
        count = len(keyframes)
        if count <= _PCA_KEYFRAMES:
            self._early.append(embedding_map)
        if count <= _PCA_KEYFRAMES and count & (count - 1) == 0:  # a power of two
            rows = np.reshape(self._early, (-1, embedding_map.shape[2]))
            self._basis = np.linalg.eigh(rows.T @ rows)[1][:, : -self._dimensions - 1 : -1].copy()
            for keyframe, early in zip(keyframes[:-1], self._early, strict=False):
                self._compress(keyframe, early)
        self._compress(keyframes[-1], embedding_map)
        keyframes[-1].regions = _regions(keyframes[-1])

    def _compress(self, keyframe: MonoKeyframe, embedding_map: np.ndarray) -> None:
        keyframe.embedding_map = unit(embedding_map @ self._basis)
        keyframe.embeddings = unit(sample_embeddings(keyframe, keyframe.pixels))


def sample_embeddings(keyframe: MonoKeyframe, pixels: np.ndarray) -> np.ndarray:
    """(n, dimensions): its embedding map, interpolated bilinearly at (n, 2) pixels."""
    grid = keyframe.embedding_map
    last = np.array(grid.shape[1::-1]) - 1.001
    whole, fraction = np.divmod(np.clip((pixels + 0.5) * _map_scale(keyframe) - 0.5, 0, last), 1)
    left, top = whole.astype(int).T
    s, t = fraction.astype(np.float32).T[..., None]
    upper, lower = ((1 - s) * grid[row, left] + s * grid[row, left + 1] for row in (top, top + 1))
    return (1 - t) * upper + t * lower


def _map_scale(keyframe: MonoKeyframe) -> np.ndarray:
    """The embedding map's size over the image's, across and down."""
    return np.divide(keyframe.embedding_map.shape[1::-1], keyframe.grey.shape[::-1])


def _regions(keyframe: MonoKeyframe) -> np.ndarray:
    """(n,): each pixel's cluster, by k-means on embedding, log inverse depth and position."""
    positions = keyframe.pixels / keyframe.grey.shape[::-1]
    features = np.column_stack([keyframe.embeddings, 1.5 * keyframe.depth_prior, 0.5 * positions]).astype(np.float32)
    regions = (positions * _REGION_SEEDS).astype(int) @ (1, _REGION_SEEDS)
    for _ in range(5):
        members = (regions == np.unique(regions)[:, None]).astype(np.float32)
        regions = vq(features, members @ features / members.sum(1, keepdims=True), check_finite=False)[0]
    return regions


def embedding_term(
    source: MonoKeyframe,
    target: MonoKeyframe,
    projections: np.ndarray,
    weights: np.ndarray,
    alphas: np.ndarray,
    robust: RobustKernel,
) -> tuple[np.ndarray, Matches]:
    """Each pixel's cosine with the embedding at its projection, and the quadratic for r = 2 sqrt(2 (1 - cosine))."""
    return _embedding_term(
        source.embeddings, target.embedding_map, _map_scale(target), projections, weights, alphas, robust
    )


@kernel
def _embedding_term(
    embeddings: np.ndarray,
    grid: np.ndarray,
    map_scale: np.ndarray,
    projections: np.ndarray,
    weights: np.ndarray,
    alphas: np.ndarray,
    robust: RobustKernel,
) -> tuple[np.ndarray, np.ndarray]:
    """r is the length of 2 (e - f / |f|), for the pixel's own e and the bilinear f, so Gauss-Newton applies.

    u and v are f's derivatives across and down. A name of two letters, such as `fe`, is the dot product of the two.
    """
    rows, columns = grid.shape[0], grid.shape[1]
    dimensions = embeddings.shape[1]
    cosines = np.full(len(embeddings), np.nan)
    term = np.zeros((len(embeddings), 5), np.float32)
    for n in range(len(embeddings)):
        x, y = (projections[n, 0] + 0.5) * map_scale[0] - 0.5, (projections[n, 1] + 0.5) * map_scale[1] - 0.5
        if not (-0.5 <= x <= columns - 0.5 and -0.5 <= y <= rows - 0.5):
            continue
        inside = 0 <= x < columns - 1 and 0 <= y < rows - 1
        x, y = min(max(x, 0.0), columns - 1.001), min(max(y, 0.0), rows - 1.001)
        left, top = int(x), int(y)
        s, t = np.float32(x - left), np.float32(y - top)
        ff = fe = fu = fv = eu = ev = uu = uv = vv = np.float32(0)
        for k in range(dimensions):
            a, b = grid[top, left, k], grid[top, left + 1, k] - grid[top, left, k]
            c, d = grid[top + 1, left, k], grid[top + 1, left + 1, k] - grid[top + 1, left, k]
            e = embeddings[n, k]
            u, v = b + t * (d - b), c + s * d - a - s * b
            f = a + s * b + t * v
            ff, fe, fu, fv = ff + f * f, fe + f * e, fu + f * u, fv + f * v
            eu, ev, uu, uv, vv = eu + e * u, ev + e * v, uu + u * u, uv + u * v, vv + v * v
        cosines[n] = fe / np.sqrt(ff)
        if inside and weights[n] > 0:
            # The gradient g and the Hessian h by the projection. The quadratic's minimum is one Newton step away.
            gu = (eu - fe * fu / ff) * map_scale[0] / np.sqrt(ff)
            gv = (ev - fe * fv / ff) * map_scale[1] / np.sqrt(ff)
            huu = (uu - fu * fu / ff) * map_scale[0] ** 2 / ff + 1e-7
            hvv = (vv - fv * fv / ff) * map_scale[1] ** 2 / ff + 1e-7
            huv = (uv - fu * fv / ff) * map_scale[0] * map_scale[1] / ff
            scale = 1 / (huu * hvv - huv * huv)
            w = 4 * weights[n] * robust_weight(max(8 * (1 - cosines[n]), 0.0), alphas[n], robust)
            term[n, 0] = projections[n, 0] + (hvv * gu - huv * gv) * scale
            term[n, 1] = projections[n, 1] + (huu * gv - huv * gu) * scale
            term[n, 2], term[n, 3], term[n, 4] = w * huu, w * huv, w * hvv
    return cosines, term


def semantic_matches(source: MonoKeyframe, target: MonoKeyframe, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where in the target each of (n, 2) pixels' embedding is found, and a confidence from 0 to 1.

    The position is a soft argmax of the cosines. It is confident if they have one narrow, high peak.
    """
    cosines = unit(sample_embeddings(source, pixels)) @ target.embedding_map.reshape(-1, target.embeddings.shape[1]).T
    best = cosines.max(1)
    shares = np.exp(np.maximum((cosines - best[:, None]) * np.float32(40), np.float32(-20)))
    positions = np.indices(target.embedding_map.shape[:2])[::-1].reshape(2, -1).T
    moments = shares @ np.column_stack([positions, (positions**2).sum(1), np.ones(len(positions))]).astype(np.float32)
    means = moments[:, :2] / moments[:, 3:]
    squares = moments[:, 2] / moments[:, 3]
    confidence = np.exp(-np.maximum(squares - (means**2).sum(1), 0)) * np.clip((best - 0.6) / 0.3, 0, 1)
    return (means + 0.5) / _map_scale(target) - 0.5, confidence


def flow_prior(source: MonoKeyframe, target: MonoKeyframe, induced: np.ndarray) -> np.ndarray:
    """The `induced` flow, moved toward the embeddings' matches where those are confident and the texture is weak.

    Those matches are only good to half a patch, so a smaller difference moves nothing.
    """
    weak = source.texture < _WEAK_TEXTURE
    moves = np.zeros_like(source.centres)
    positions, confidence = semantic_matches(source, target, source.centres[weak])
    change = positions - source.centres[weak] - induced.reshape(-1, 2)[weak]
    distance = np.linalg.norm(change * _map_scale(target), axis=1)  # in patches
    share = confidence * (1 - source.texture[weak] / _WEAK_TEXTURE) * np.clip(2 * distance - 1, 0, 1) * (distance < 4)
    moves[weak] = share[:, None] * change
    return induced + cv2.GaussianBlur(moves.reshape(induced.shape), (0, 0), 1.5)
