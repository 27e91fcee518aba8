"""Tracking the camera against the latest keyframe."""

from typing import NamedTuple

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.geometry import exp
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.flow import common_shift, interpolate, upsample_cells, warped
from mavscout.slam.mono.keyframe import MonoKeyframe
from mavscout.slam.mono.links import INLIER_SIGMAS, estimate_pose, support_for
from mavscout.slam.mono.patches import Matches, lucas_kanade, mahalanobis
from mavscout.slam.mono.rigidity import rigidity_votes
from mavscout.slam.mono.stability import update_stability

_AMPLE_SUPPORT = 150.0
"""With this much, no other initial pose is tried."""
_VOTE_WEIGHT = 0.5
"""Of a tracked frame's votes on the keyframe's rigidity. An edge's have 1."""


class _Hypothesis(NamedTuple):
    T_world_camera: Pose
    matches: Matches
    support: float


class Tracker:
    """It matches the keyframe's own patches in each frame, so that what comes in front of them cannot mislead it."""

    def __init__(self, keyframe: MonoKeyframe, motion: Pose, config: MonoConfig) -> None:
        self._keyframe = keyframe
        self._config = config
        self.T_keyframe_camera = Pose()
        self.motion = motion
        """The camera's last step, in its own frame."""
        self._residuals = np.zeros_like(keyframe.pixels)
        """(n, 2): how far each patch was last found from its projection (pixels)."""

    def track(self, smooth: np.ndarray, flow: np.ndarray, camera: Camera) -> float:
        """Track a `smoothed` image, given the flow to it from the frame before. Returns the new pose's support."""
        keyframe = self._keyframe
        previous = keyframe.T_world_camera @ self.T_keyframe_camera
        predicted = previous @ self.motion
        pixels = self._expected_pixels(previous, camera)
        best = self._hypothesis(smooth, predicted, camera, pixels + interpolate(flow, pixels))
        if best.support < _AMPLE_SUPPORT:  # the flow may have followed a mover, or have found nothing to follow
            guesses = predicted, self._align_rotation(smooth, predicted, camera)
            best = _best_of(best, *(self._hypothesis(smooth, guess, camera) for guess in guesses))
            best = _best_of(best, self._hypothesis(smooth, best.T_world_camera, camera))
        pose, matches, support = best

        votes = _VOTE_WEIGHT * rigidity_votes(keyframe, matches, pose, camera)
        keyframe.votes[keyframe] = keyframe.votes.get(keyframe, 0) + votes
        update_stability(keyframe, self._config)

        widened, projections = keyframe.marginalise_depth(matches, pose, camera)
        is_plausible = mahalanobis(widened, projections) < 2 * INLIER_SIGMAS
        self._residuals = np.where(is_plausible[:, None], matches[:, :2] - projections[:, :2], 0)
        self.motion = previous.inverse() @ pose
        self.T_keyframe_camera = keyframe.T_world_camera.inverse() @ pose
        return support

    def _expected_pixels(self, T_world_camera: Pose, camera: Camera) -> np.ndarray:
        return self._keyframe.project_into(T_world_camera, camera)[:, :2] + self._residuals

    def _align_rotation(self, smooth: np.ndarray, guess: Pose, camera: Camera) -> Pose:
        """Pan and tilt a pose so that the keyframe's stable parts fit the image as a whole."""
        keyframe = self._keyframe
        back = warped(smooth, upsample_cells(keyframe.induced_flow(guess, camera), smooth.shape))
        across, down = common_shift(keyframe.smooth, back, keyframe.weights.reshape(keyframe.grid_shape))
        return guess @ exp(np.array([down / camera.fy, -across / camera.fx, 0, 0, 0, 0]))

    def _hypothesis(
        self, smooth: np.ndarray, guess: Pose, camera: Camera, starts: np.ndarray | None = None
    ) -> _Hypothesis:
        keyframe = self._keyframe
        if starts is None:
            starts = self._expected_pixels(guess, camera)
        matches = match_keyframe(keyframe, smooth, guess, camera, starts)
        pose = estimate_pose(guess, [(keyframe, matches)], camera, self._config)
        return _Hypothesis(pose, matches, support_for(keyframe, matches, pose, camera).total)


def _best_of(*hypotheses: _Hypothesis) -> _Hypothesis:
    return max(hypotheses, key=lambda hypothesis: hypothesis.support)


def match_keyframe(
    keyframe: MonoKeyframe, smooth: np.ndarray, T_world_camera: Pose, camera: Camera, starts: np.ndarray
) -> Matches:
    """A keyframe's pixels in a `smoothed` image whose pose is roughly known, searched from (n, 2) `starts`."""
    flow = keyframe.induced_flow(T_world_camera, camera)
    matches = lucas_kanade(keyframe.smooth, smooth, keyframe.pixels, starts, flow)
    matches[:, 2:] *= keyframe.static_prior[:, None]
    return matches
