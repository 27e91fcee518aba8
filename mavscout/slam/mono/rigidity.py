"""Which regions move with the world: by their own matches, and by those of similar regions in other keyframes.

Someone who walks ahead of the camera has the same embedding wherever the pixels project, so only the flow reveals them.
By then they may have biased the pose, so each region's result is carried to similar ones in the next keyframes.
"""

from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.perception.encoder import unit
from mavscout.slam.mono.keyframe import MonoKeyframe
from mavscout.slam.mono.patches import Matches, confidence, mahalanobis

RIGIDITY_WINDOW = 8
"""How many keyframes before or after one give it its prior."""
_INLIER_SIGMAS = 3.0
"""A match within this many standard deviations fits the camera's motion."""
_TEMPERATURE = 0.1
"""A region counts less by a factor of e for each such fall in its cosine with a pixel's embedding."""
_HALF_WEIGHT_VOTES = 10.0
"""A region with so many votes counts half as much as one with very many."""
_DEFAULT_RIGIDITY = 0.7
"""Of a pixel that is similar to no known region."""
_DEFAULT_WEIGHT = 0.02
_PRIOR_VOTES = 2.0
"""The prior counts as so many votes."""
_PRIOR_EXPONENT = 0.4
"""It also keeps this share of a geometric mean, however many other votes there are."""


def rigidity_votes(keyframe: MonoKeyframe, matches: Matches, T_world_camera: Pose, camera: Camera) -> np.ndarray:
    """(2, regions): the summed confidence of its inlier matches in an image, and of all its matches there.

    They must fit at about the prior's depth, or what keeps ahead of the camera would pass for far away.
    An image with few inliers is probably at fault itself, and counts less.
    """
    weights = confidence(matches)
    widened, projections = keyframe.with_depth_noise(
        matches, keyframe.corrected_prior(), 1.5 * keyframe.prior_sigmas, T_world_camera, camera
    )
    inliers = weights * (mahalanobis(widened, projections) < _INLIER_SIGMAS)
    inlier_share = (inliers @ keyframe.rigidity_prior + 1) / (weights @ keyframe.rigidity_prior + 1)
    return inlier_share**2 * np.array([np.bincount(keyframe.regions, votes) for votes in (inliers, weights)])


def rigidity_prior(keyframe: MonoKeyframe, others: Sequence[MonoKeyframe]) -> np.ndarray:
    """(n,): for each pixel, the share of inlier votes in the other keyframes' regions that are similar to it."""
    if not others:
        return np.ones(len(keyframe.pixels))
    region_embeddings = unit(np.vstack([_summed_embeddings(other) for other in others]))
    inliers, total = np.hstack([_total_votes(other) for other in others])
    weights = np.exp((keyframe.embeddings @ region_embeddings.T - 1) / _TEMPERATURE) / (total + _HALF_WEIGHT_VOTES)
    return (weights @ inliers + _DEFAULT_WEIGHT * _DEFAULT_RIGIDITY) / (weights @ total + _DEFAULT_WEIGHT)


def rigidity(keyframe: MonoKeyframe) -> np.ndarray:
    """(n,): from 0 for a pixel whose region moves by itself, to 1 for one that moves with the world."""
    inliers, total = _total_votes(keyframe)[:, keyframe.regions]
    voted = (inliers + _PRIOR_VOTES * keyframe.rigidity_prior) / (total + _PRIOR_VOTES)
    return voted ** (1 - _PRIOR_EXPONENT) * keyframe.rigidity_prior**_PRIOR_EXPONENT


def _summed_embeddings(keyframe: MonoKeyframe) -> np.ndarray:
    """(regions, dimensions)."""
    members = keyframe.regions == np.arange(keyframe.regions.max() + 1)[:, None]
    return members.astype(np.float32) @ keyframe.embeddings


def _total_votes(keyframe: MonoKeyframe) -> np.ndarray:
    return sum(keyframe.votes.values(), np.zeros((2, keyframe.regions.max() + 1)))
