"""Dense embeddings: their compression, the term that compares them, and the flow that matching them gives."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.cluster.vq import vq

from mavscout.core.kernel import kernel
from mavscout.perception.encoder import unit
from mavscout.slam.mono.keyframe import Keyframe
from mavscout.slam.mono.patches import Matches
from mavscout.slam.mono.robust import Kernel, weight

_SETTLED = 64
"""PCA is fitted anew whenever the keyframes have doubled, until there are this many."""
_WEAK = 0.8
"""Texture."""
_REGIONS = 5
"""A keyframe's pixels are grouped from this many seeds a side."""


class Compressor:
    """PCA, without taking the mean out, so that cosines stay near the network's own."""

    def __init__(self, dimensions: int) -> None:
        self._dimensions = dimensions
        self._early: list[np.ndarray] = []

    def add(self, keyframes: Sequence[Keyframe], patches: np.ndarray) -> None:
        """Give the last keyframe its embeddings."""
        patches, count = unit(patches).astype(np.float32), len(keyframes)
        if count <= _SETTLED:
            self._early.append(patches)
        if count <= _SETTLED and count & (count - 1) == 0:
            rows = np.reshape(self._early, (-1, patches.shape[2]))
            self._basis = np.linalg.eigh(rows.T @ rows)[1][:, : -self._dimensions - 1 : -1].copy()
            for keyframe, early in zip(keyframes[:-1], self._early, strict=False):
                self._compress(keyframe, early)
        self._compress(keyframes[-1], patches)
        keyframes[-1].regions = _regions(keyframes[-1])

    def _compress(self, keyframe: Keyframe, patches: np.ndarray) -> None:
        keyframe.patches = unit(patches @ self._basis)
        keyframe.own = unit(sample(keyframe, keyframe.pixels))


def sample(keyframe: Keyframe, pixels: np.ndarray) -> np.ndarray:
    """(n, dimensions): bilinear between its patches."""
    patches, last = keyframe.patches, np.array(keyframe.patches.shape[1::-1]) - 1.001
    whole, part = np.divmod(np.clip((pixels + 0.5) * _pitch(keyframe) - 0.5, 0, last), 1)
    (left, top), (s, t) = whole.astype(int).T, part.astype(np.float32).T[..., None]
    upper, lower = ((1 - s) * patches[row, left] + s * patches[row, left + 1] for row in (top, top + 1))
    return (1 - t) * upper + t * lower


def _pitch(keyframe: Keyframe) -> np.ndarray:
    """Patches to a pixel, across and down."""
    return np.divide(keyframe.patches.shape[1::-1], keyframe.grey.shape[::-1])


def _regions(keyframe: Keyframe) -> np.ndarray:
    """k-means on looks, nearness and place."""
    places = keyframe.pixels / keyframe.grey.shape[::-1]
    features = np.column_stack([keyframe.own, 1.5 * keyframe.prior, 0.5 * places]).astype(np.float32)
    regions = (places * _REGIONS).astype(int) @ (1, _REGIONS)
    for _ in range(5):
        members = (regions == np.unique(regions)[:, None]).astype(np.float32)
        regions = vq(features, members @ features / members.sum(1, keepdims=True), check_finite=False)[0]
    return regions


def compare(
    source: Keyframe, target: Keyframe, landings: np.ndarray, weights: np.ndarray, alphas: np.ndarray, robust: Kernel
) -> tuple[np.ndarray, Matches]:
    """Each pixel's cosine with the embedding where it lands, and the quadratic for r = 2 sqrt(2 (1 - cosine))."""
    return _compare(source.own, target.patches, _pitch(target), landings, weights, alphas, robust)


@kernel
def _compare(
    own: np.ndarray,
    patches: np.ndarray,
    pitch: np.ndarray,
    landings: np.ndarray,
    weights: np.ndarray,
    alphas: np.ndarray,
    robust: Kernel,
) -> tuple[np.ndarray, np.ndarray]:
    """r is the length of 2 (e - f / |f|), for the pixel's own e and the bilinear f, so Gauss-Newton applies."""
    rows, columns, dimensions = patches.shape[0], patches.shape[1], own.shape[1]
    cosines, look = np.full(len(own), np.nan), np.zeros((len(own), 5), np.float32)
    for n in range(len(own)):
        x, y = (landings[n, 0] + 0.5) * pitch[0] - 0.5, (landings[n, 1] + 0.5) * pitch[1] - 0.5
        if not (-0.5 <= x <= columns - 0.5 and -0.5 <= y <= rows - 0.5):
            continue
        inside = 0 <= x < columns - 1 and 0 <= y < rows - 1
        x, y = min(max(x, 0.0), columns - 1.001), min(max(y, 0.0), rows - 1.001)
        left, top = int(x), int(y)
        s, t = np.float32(x - left), np.float32(y - top)
        ff = fe = fu = fv = eu = ev = uu = uv = vv = np.float32(0)
        for k in range(dimensions):
            a, b = patches[top, left, k], patches[top, left + 1, k] - patches[top, left, k]
            c, d = patches[top + 1, left, k], patches[top + 1, left + 1, k] - patches[top + 1, left, k]
            e, u, v = own[n, k], b + t * (d - b), c + s * d - a - s * b
            f = a + s * b + t * v
            ff, fe, fu, fv = ff + f * f, fe + f * e, fu + f * u, fv + f * v
            eu, ev, uu, uv, vv = eu + e * u, ev + e * v, uu + u * u, uv + u * v, vv + v * v
        cosines[n] = fe / np.sqrt(ff)
        if inside and weights[n] > 0:
            gu, gv = (eu - fe * fu / ff) * pitch[0] / np.sqrt(ff), (ev - fe * fv / ff) * pitch[1] / np.sqrt(ff)
            huu, hvv = (uu - fu * fu / ff) * pitch[0] ** 2 / ff + 1e-7, (vv - fv * fv / ff) * pitch[1] ** 2 / ff + 1e-7
            huv = (uv - fu * fv / ff) * pitch[0] * pitch[1] / ff
            scale = 1 / (huu * hvv - huv * huv)
            w = 4 * weights[n] * weight(max(8 * (1 - cosines[n]), 0.0), alphas[n], robust)
            look[n, 0] = landings[n, 0] + (hvv * gu - huv * gv) * scale
            look[n, 1] = landings[n, 1] + (huu * gv - huv * gu) * scale
            look[n, 2], look[n, 3], look[n, 4] = w * huu, w * huv, w * hvv
    return cosines, look


def semantic_matches(source: Keyframe, target: Keyframe, pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each of these pixels' embedding is found in the target, and how sure that is, from 0 to 1.

    The place is a mean over the target's patches, weighted by likeness. It is sure if they lie close together.
    """
    cosines = unit(sample(source, pixels)) @ target.patches.reshape(-1, target.own.shape[1]).T
    best = cosines.max(1)
    shares = np.exp(np.maximum((cosines - best[:, None]) * np.float32(40), np.float32(-20)))
    places = np.indices(target.patches.shape[:2])[::-1].reshape(2, -1).T
    moments = shares @ np.column_stack([places, (places**2).sum(1), np.ones(len(places))]).astype(np.float32)
    means, squares = moments[:, :2] / moments[:, 3:], moments[:, 2] / moments[:, 3]
    sure = np.exp(-np.maximum(squares - (means**2).sum(1), 0)) * np.clip((best - 0.6) / 0.3, 0, 1)
    return (means + 0.5) / _pitch(target) - 0.5, sure


def flow_prior(source: Keyframe, target: Keyframe, induced: np.ndarray) -> np.ndarray:
    """The `induced` flow, moved toward the embeddings' matches where they are sure and the image's texture is weak.

    Those matches are only good to half a patch, so a smaller difference moves nothing.
    """
    weak, moves = source.texture < _WEAK, np.zeros_like(source.centres)
    places, sure = semantic_matches(source, target, source.centres[weak])
    change = places - source.centres[weak] - induced.reshape(-1, 2)[weak]
    patches = np.linalg.norm(change * _pitch(target), axis=1)
    share = sure * (1 - source.texture[weak] / _WEAK) * np.clip(2 * patches - 1, 0, 1) * (patches < 4)
    moves[weak] = share[:, None] * change
    return induced + cv2.GaussianBlur(moves.reshape(induced.shape), (0, 0), 1.5)
