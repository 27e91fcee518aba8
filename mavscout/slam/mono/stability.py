"""The stability field: which pixels keep their looks, and their place, from keyframe to keyframe."""

from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.embeddings import compare
from mavscout.slam.mono.keyframe import Keyframe, in_view
from mavscout.slam.mono.patches import certainty, misfit
from mavscout.slam.mono.robust import Kernel

_STABILITIES, _ALPHAS = (0.35, 0.55, 0.75), (-2.0, 0.0, 1.0)
"""Barron's alpha runs linearly through these."""
_HIDDEN = 0.2
"""A pixel is hidden in a keyframe whose surface is this much nearer."""
FITS = 3.0
"""A match within this many standard deviations fits the camera's motion."""


def kernel_of(config: MonoConfig, widen: float = 1.0) -> Kernel:
    return Kernel(config.kernel_scale * widen, config.kernel == "huber")


def alphas_of(stability: np.ndarray, config: MonoConfig) -> np.ndarray:
    return np.interp(stability, _STABILITIES, _ALPHAS) if config.kernel == "adaptive" else np.zeros(len(stability))


def reweigh(keyframes: Sequence[Keyframe], camera: Camera, config: MonoConfig) -> None:
    """Where the pixels land now: the embedding terms, each keyframe's stability, and each edge's kernel."""
    landed, surfaces = (
        [],
        {k: k.surface() for k in {other for source in keyframes for other in (source, *source.edges)}},
    )
    for source in keyframes:
        cosines, misfits = [], []
        for target, edge in source.edges.items():
            landings = source.seen_from(target.T_world_camera, camera)
            gaps = target.at(surfaces[target], landings) - source.at(surfaces[source], source.pixels)
            gaps -= landings[:, 2] - source.nearness
            seen = in_view(landings, camera) & (gaps < _HIDDEN)
            cosine, edge.look = compare(source, target, landings, edge.alphas, kernel_of(config))
            edge.look[:, 2:] *= config.embedding_weight * (seen * source.trust)[:, None]
            cosines.append(np.where(seen, cosine, np.nan))
            misfits.append(misfit(edge.flow, landings))
            same = in_view(landings, camera) & (cosine * source.trust > 0.7)
            edge.step = target.offset - source.offset - np.median(gaps[same]) if same.mean() > 0.1 else None
            landed.append((source, target, landings))
        if source.edges:
            source.stability = stability_of(np.array(cosines)) * source.trust
            if config.rigidity:
                source.stability *= _rigidity(source, np.array(misfits))
    for source, target, landings in landed:
        least = np.minimum(source.stability, target.at(target.stability, landings))
        source.edges[target].alphas = alphas_of(least, config)


def stability_of(cosines: np.ndarray) -> np.ndarray:
    """mean (1 - variance) down the rows of (edges, pixels), without the NaNs. It is 1 where all are."""
    seen = ~np.isnan(cosines)
    count = np.maximum(seen.sum(0), 1)
    mean = np.nansum(cosines, 0) / count
    return np.where(seen.any(0), mean * (1 - np.nansum((cosines - mean) ** 2, 0) / count), 1)


def _rigidity(source: Keyframe, misfits: np.ndarray) -> np.ndarray:
    """For each pixel, the share of its region's matches that fit.

    Someone who walks ahead of the camera looks the same wherever the pixels land, and only the flow gives them away.
    """
    weights = np.array([certainty(edge.flow) for edge in source.edges.values()])
    fitting, total = (np.bincount(source.regions, votes.sum(0)) for votes in (weights * (misfits < FITS), weights))
    return ((fitting + 2) / (total + 2))[source.regions]
