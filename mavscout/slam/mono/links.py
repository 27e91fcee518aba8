"""Links between two keyframes: matching them, estimating their relative pose, and judging the evidence for it."""

from typing import NamedTuple

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.geometry import back_project, solve_pnp
from mavscout.slam.mono.adjustment import optimise_pose
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.embeddings import flow_prior, semantic_matches
from mavscout.slam.mono.flow import Flow, match_both_ways
from mavscout.slam.mono.keyframe import FlowEdge, MonoKeyframe
from mavscout.slam.mono.patches import Matches, confidence, mahalanobis
from mavscout.slam.mono.projection import in_view
from mavscout.slam.mono.stability import edge_terms, robust_kernel

RELIABLE_SUPPORT = 25.0
"""Unrelated images do not reach this by chance."""
INLIER_SIGMAS = 10.0
"""Before depth is adjusted, a match within this many standard deviations is an inlier."""
_MAX_REGION_CONFIDENCE = 5.0
"""In a pose, no region counts for more than this, so that one patterned shirt cannot outvote a room."""
_ANNEALING = 8, 4, 2, 2, 1, 1
"""The robust kernel's width in each step toward a pose, as a multiple of its usual one."""


class Support(NamedTuple):
    """The evidence that a keyframe's matches give for a pose."""

    total: float
    """The inliers' summed confidence: about the number of perfect corners that they are worth."""
    share: float
    """That, as a share of what the keyframe's texture in view could give."""

    def reaches(self, least: Support) -> bool:
        return self.total >= least.total and self.share >= least.share


class Link(NamedTuple):
    """A candidate pair of edges between an old keyframe and a new one."""

    forward: Matches
    """Of the old one's pixels in the new one."""
    backward: Matches
    T_world_camera: Pose
    """The new one's pose by the forward matches, in the old one's world."""
    support: Support


def measure_link(
    old: MonoKeyframe, new: MonoKeyframe, guess: Pose, camera: Camera, flow: Flow, config: MonoConfig
) -> Link:
    """`guess` is the initial `Link.T_world_camera`."""
    T_world_old = new.T_world_camera @ guess.inverse() @ old.T_world_camera  # in the new one's world
    priors = [
        flow_prior(old, new, old.induced_flow(guess, camera)),
        flow_prior(new, old, new.induced_flow(T_world_old, camera)),
    ]
    masks = [np.minimum(3 * keyframe.weights, keyframe.static_prior) for keyframe in (old, new)]
    forward, backward = match_both_ways(flow, [old.grey, new.grey], [old.pixels, new.pixels], priors, masks)
    pose = estimate_pose(guess, [(old, forward)], camera, config)
    return Link(forward, backward, pose, support_for(old, forward, pose, camera))


def estimate_pose(
    guess: Pose, observations: list[tuple[MonoKeyframe, Matches]], camera: Camera, config: MonoConfig
) -> Pose:
    """The `T_world_camera` of the image in which these keyframes have these matches."""
    weighted = []
    for keyframe, matches in observations:
        widened, _ = keyframe.marginalise_depth(matches, guess, camera)
        terms = edge_terms(widened, keyframe.stability, config)
        region_confidence = np.bincount(keyframe.regions, confidence(terms.flow))[keyframe.regions]
        excess = np.maximum(region_confidence / _MAX_REGION_CONFIDENCE, 1)
        weighted.append((keyframe, terms._replace(weights=terms.weights / excess)))
    return optimise_pose(guess, weighted, camera, [robust_kernel(config, widen) for widen in _ANNEALING])


def support_for(keyframe: MonoKeyframe, matches: Matches, T_world_camera: Pose, camera: Camera) -> Support:
    widened, projections = keyframe.marginalise_depth(matches, T_world_camera, camera)
    is_inlier = mahalanobis(widened, projections) < INLIER_SIGMAS
    total = float((keyframe.weights * confidence(matches))[is_inlier].sum())
    possible = float((keyframe.weights * keyframe.texture)[in_view(projections, camera)].sum())
    return Support(total, total / (possible + 1))


def add_edges(old: MonoKeyframe, new: MonoKeyframe, link: Link, config: MonoConfig) -> None:
    old.edges[new] = FlowEdge(edge_terms(link.forward, old.stability, config))
    new.edges[old] = FlowEdge(edge_terms(link.backward, new.stability, config))


def overlap(old: MonoKeyframe, new: MonoKeyframe, camera: Camera) -> float:
    """The share of the old keyframe's pixels that project into the new one."""
    return float(in_view(old.project_into(new.T_world_camera, camera), camera).mean())


def pose_from_embeddings(old: MonoKeyframe, new: MonoKeyframe, camera: Camera) -> Pose | None:
    """The new keyframe's pose in the old one's world, by PnP on their embeddings' matches, if enough agree."""
    pixels, confidences = semantic_matches(old, new, old.centres)
    chosen = confidences * old.weights > 0.3
    points = back_project(camera, old.centres, np.exp(-old.cell_log_inv_depth().ravel()))[chosen]
    T_old_new = solve_pnp(
        camera, points, pixels[chosen], max_error=camera.width / 30, min_inliers=max(25, 0.4 * len(points))
    )
    return None if T_old_new is None else old.T_world_camera @ T_old_new
