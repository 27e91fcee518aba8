"""The stability field: which pixels keep their looks and their place from keyframe to keyframe, and their kernels."""

from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.embeddings import compare
from mavscout.slam.mono.keyframe import Keyframe, in_view
from mavscout.slam.mono.patches import Matches
from mavscout.slam.mono.projection import Terms
from mavscout.slam.mono.rigidity import rigidity_of, votes_of
from mavscout.slam.mono.robust import Kernel

_ALPHAS = (0.35, 0.55, 0.75), (-2.0, 0.0, 1.0)
"""At these stabilities, Barron's alpha is this..."""
_HEIGHTS = (0.3, 0.6), (np.log(0.003), 0.0)
"""...and the logarithm of the kernel's height. No shape keeps a mover from holding a camera that already follows it."""
_HIDDEN = 0.2
"""A pixel is hidden in a keyframe whose surface is this much nearer."""


def kernel_of(config: MonoConfig, widen: float = 1.0) -> Kernel:
    return Kernel(config.kernel_scale * widen, config.kernel == "huber")


def terms_of(flow: Matches, stability: np.ndarray, config: MonoConfig, look: Matches | None = None) -> Terms:
    alphas = np.interp(stability, *_ALPHAS) if config.kernel == "adaptive" else np.zeros(len(flow))
    return Terms(flow, np.zeros_like(flow) if look is None else look, alphas, _heights(stability, config))


def _heights(stability: np.ndarray, config: MonoConfig) -> np.ndarray:
    return np.exp(np.interp(stability, *_HEIGHTS)) if config.weighting else np.ones(len(stability))


def rate(keyframe: Keyframe, config: MonoConfig) -> None:
    """Bring its stability and its weights up to date with all that is known of it."""
    keyframe.stability = keyframe.likeness * keyframe.trust * (rigidity_of(keyframe) if config.rigidity else 1)
    keyframe.weights = keyframe.trust * _heights(keyframe.stability, config)


def reweigh(keyframes: Sequence[Keyframe], camera: Camera, config: MonoConfig) -> None:
    """Where the pixels land now: the embedding terms, each keyframe's stability, and each edge's kernel."""
    surfaces = {k: k.surface() for k in {other for source in keyframes for other in (source, *source.edges)}}
    landed = []
    for source in keyframes:
        cosines, own = [], source.at(surfaces[source], source.pixels) - source.nearness
        for target, edge in source.edges.items():
            landings = source.seen_from(target.T_world_camera, camera)
            gaps, inside = target.at(surfaces[target], landings) - landings[:, 2] - own, in_view(landings, camera)
            seen = inside & (gaps < _HIDDEN)
            weights = config.embedding_weight * seen * source.weights
            cosine, look = compare(source, target, landings, weights, edge.terms.alphas, kernel_of(config))
            cosines.append(np.where(seen, cosine, np.nan))
            source.votes[target] = votes_of(source, edge.terms.flow, target.T_world_camera, camera)
            same = inside & (cosine * source.weights > 0.7)
            edge.step = target.offset - source.offset - np.median(gaps[same]) if same.mean() > 0.1 else None
            landed.append((source, target, edge, landings, look))
        source.likeness = likeness_of(np.reshape(cosines, (-1, len(own))))
        rate(source, config)
    for source, target, edge, landings, look in landed:
        least = np.minimum(source.stability, target.at(target.stability, landings))
        edge.terms = terms_of(edge.terms.flow, least, config, look)


def likeness_of(cosines: np.ndarray) -> np.ndarray:
    """mean (1 - variance) down the rows of (edges, pixels), without the NaNs. It is 1 where all are."""
    seen = ~np.isnan(cosines)
    count = np.maximum(seen.sum(0), 1)
    mean = np.nansum(cosines, 0) / count
    return np.where(seen.any(0), mean * (1 - np.nansum((cosines - mean) ** 2, 0) / count), 1)
