"""Which regions move with the world: by their own matches, and by those of like-looking regions in other keyframes.

Someone who walks ahead of the camera looks the same wherever the pixels land, and only the flow gives them away. By
then they may have dragged the camera along, so what was learnt of their looks is carried to the next keyframe.
"""

from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.perception.encoder import unit
from mavscout.slam.mono.keyframe import Keyframe
from mavscout.slam.mono.patches import Matches, certainty, misfit

MEMORY = 8
"""Keyframes."""
_FITS = 3.0
"""A match within this many standard deviations fits the camera's motion."""
_ALIKE = 0.1
"""A region counts less by a factor of e for each such fall in the cosine with a pixel's embedding."""
_FULL = 10.0
"""A region with so many votes counts half as much as one with any number."""
_UNKNOWN, _FAINT = 0.7, 0.02
"""The rigidity of what looks like nothing known, and the weight of that guess."""
_OPENING, _CARRIED = 2.0, 0.4
"""What is expected counts as so many votes, and keeps this share in the result however many others there are."""


def votes_of(keyframe: Keyframe, matches: Matches, T_world_camera: Pose, camera: Camera) -> np.ndarray:
    """(2, regions): the certainty of its matches in a view that fit, and of them all.

    They must fit at about the prior's depth, or what keeps ahead of the camera would pass for far away.
    A view in which little fits is at fault itself, and counts less.
    """
    weights, errors = certainty(matches), 1.5 * keyframe.spreads
    fitting = weights * (misfit(*keyframe.loosely(matches, keyframe.fitted(), errors, T_world_camera, camera)) < _FITS)
    soundness = (fitting @ keyframe.expected + 1) / (weights @ keyframe.expected + 1)
    return soundness**2 * np.array([np.bincount(keyframe.regions, votes) for votes in (fitting, weights)])


def expected_of(keyframe: Keyframe, others: Sequence[Keyframe]) -> np.ndarray:
    """For each pixel, the share of the votes that fit in the regions of these keyframes that look like it."""
    if not others:
        return np.ones(len(keyframe.pixels))
    members = [(other.regions == np.arange(other.regions.max() + 1)[:, None]) for other in others]
    looks = unit(np.vstack([rows.astype(np.float32) @ other.own for rows, other in zip(members, others, strict=True)]))
    fitting, total = np.hstack([_tally(other) for other in others])
    alike = np.exp((keyframe.own @ looks.T - 1) / _ALIKE) / (total + _FULL)
    return (alike @ fitting + _FAINT * _UNKNOWN) / (alike @ total + _FAINT)


def rigidity_of(keyframe: Keyframe) -> np.ndarray:
    """For each pixel, from 0 to 1."""
    fitting, total = _tally(keyframe)[:, keyframe.regions]
    own = (fitting + _OPENING * keyframe.expected) / (total + _OPENING)
    return own ** (1 - _CARRIED) * keyframe.expected**_CARRIED


def _tally(keyframe: Keyframe) -> np.ndarray:
    return sum(keyframe.votes.values(), np.zeros((2, keyframe.regions.max() + 1)))
