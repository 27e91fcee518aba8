"""The stability field: how surely each pixel is static, and the robust kernel that it therefore gets."""

from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.embeddings import embedding_term
from mavscout.slam.mono.keyframe import MonoKeyframe
from mavscout.slam.mono.patches import Matches
from mavscout.slam.mono.projection import EdgeTerms, in_view
from mavscout.slam.mono.rigidity import rigidity, rigidity_votes
from mavscout.slam.mono.robust import RobustKernel

_ALPHAS = (0.35, 0.55, 0.75), (-2.0, 0.0, 1.0)
"""Stabilities, and Barron's alpha at each."""
_LOG_WEIGHTS = (0.3, 0.6), (np.log(0.003), 0.0)
"""Stabilities, and the log weight at each. No shape alone rejects a mover that the pose already follows."""
_OCCLUDED = 0.2
"""A pixel is occluded in a keyframe whose surface there has this much more log inverse depth."""


def robust_kernel(config: MonoConfig, widen: float = 1.0) -> RobustKernel:
    return RobustKernel(config.kernel_scale * widen, config.kernel == "huber")


def edge_terms(flow: Matches, stability: np.ndarray, config: MonoConfig, embedding: Matches | None = None) -> EdgeTerms:
    """For pixels of this (n,) stability."""
    alphas = np.interp(stability, *_ALPHAS) if config.kernel == "adaptive" else np.zeros(len(flow))
    return EdgeTerms(flow, np.zeros_like(flow) if embedding is None else embedding, alphas, _weights(stability, config))


def _weights(stability: np.ndarray, config: MonoConfig) -> np.ndarray:
    return np.exp(np.interp(stability, *_LOG_WEIGHTS)) if config.weighting else np.ones(len(stability))


def update_stability(keyframe: MonoKeyframe, config: MonoConfig) -> None:
    """Recompute its `stability` and `weights` from its consistency, priors and votes."""
    keyframe.stability = keyframe.consistency * keyframe.static_prior * (rigidity(keyframe) if config.rigidity else 1)
    keyframe.weights = keyframe.static_prior * _weights(keyframe.stability, config)


def reweight_edges(keyframes: Sequence[MonoKeyframe], camera: Camera, config: MonoConfig) -> None:
    """At the present poses and depths: update these keyframes' stability, and their edges' terms."""
    involved = {other for source in keyframes for other in (source, *source.edges)}
    surfaces = {keyframe: keyframe.cell_log_inv_depth() for keyframe in involved}
    robust = robust_kernel(config)
    pending = []
    for source in keyframes:
        cosines = []
        source_gaps = source.interpolate_cells(surfaces[source], source.pixels) - source.log_inv_depth
        for target, edge in source.edges.items():
            projections = source.project_into(target.T_world_camera, camera)
            inside = in_view(projections, camera)
            # How much nearer the target's smooth surface is than the source's, in log inverse depth.
            gaps = target.interpolate_cells(surfaces[target], projections) - projections[:, 2] - source_gaps
            visible = inside & (gaps < _OCCLUDED)
            weights = config.embedding_weight * visible * source.weights
            cosine, embedding = embedding_term(source, target, projections, weights, edge.terms.alphas, robust)
            cosines.append(np.where(visible, cosine, np.nan))
            source.votes[target] = rigidity_votes(source, edge.terms.flow, target.T_world_camera, camera)

            same_surface = inside & (cosine * source.weights > 0.7)
            edge.offset_difference = None
            if same_surface.mean() > 0.1:
                edge.offset_difference = target.depth_offset - source.depth_offset - np.median(gaps[same_surface])
            pending.append((source, target, edge, projections, embedding))
        source.consistency = consistency(np.reshape(cosines, (-1, len(source.pixels))))
        update_stability(source, config)

    # A match is as stable as the less stable of its two ends, so this waits for all keyframes.
    for source, target, edge, projections, embedding in pending:
        stability = np.minimum(source.stability, target.interpolate_cells(target.stability, projections))
        edge.terms = edge_terms(edge.terms.flow, stability, config, embedding)


def consistency(cosines: np.ndarray) -> np.ndarray:
    """(n,): mean * (1 - variance) of each pixel's (edges, n) cosines, without the NaNs. It is 1 where all are NaN."""
    seen = ~np.isnan(cosines)
    count = np.maximum(seen.sum(0), 1)
    mean = np.nansum(cosines, 0) / count
    variance = np.nansum((cosines - mean) ** 2, 0) / count
    return np.where(seen.any(0), mean * (1 - variance), 1)
