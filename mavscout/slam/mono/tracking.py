"""Following the camera from frame to frame between two keyframes."""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.geometry import exp
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.flow import common_shift, enlarged, read, warped
from mavscout.slam.mono.keyframe import Keyframe
from mavscout.slam.mono.links import LOOSE, locate, support
from mavscout.slam.mono.patches import Matches, misfit, refine
from mavscout.slam.mono.rigidity import votes_of
from mavscout.slam.mono.stability import rate

_AMPLE = 150.0
"""With this much support, no other guess is tried."""
_VOTE = 0.5
"""What a frame's matches count on the keyframe's rigidity, beside an edge's."""


class Tracker:
    """It seeks the keyframe's own patches in each frame, so that what comes in front of them cannot mislead it."""

    def __init__(self, keyframe: Keyframe, motion: Pose, config: MonoConfig) -> None:
        self._keyframe, self._config = keyframe, config
        self.T_keyframe_camera = Pose()
        self.motion = motion
        """The camera's last step, in its own frame."""
        self._slips = np.zeros_like(keyframe.pixels)
        """How far each patch was last found from where its depth put it."""

    def track(self, smooth: np.ndarray, flow: np.ndarray, camera: Camera) -> float:
        """`flow` leads here from the frame before. Returns the support for the new pose."""
        keyframe = self._keyframe
        before = keyframe.T_world_camera @ self.T_keyframe_camera
        places, coasting = keyframe.seen_from(before, camera)[:, :2] + self._slips, before @ self.motion
        pose, matches, fitting = self._seek(smooth, coasting, camera, places + read(flow, places))
        if fitting < _AMPLE:  # the flow may have followed a mover, or have found nothing to follow
            guesses = coasting, self._turned(smooth, coasting, camera)
            tries = [(pose, matches, fitting), *(self._seek(smooth, guess, camera) for guess in guesses)]
            tries.append(self._seek(smooth, max(tries, key=lambda found: found[2])[0], camera))
            pose, matches, fitting = max(tries, key=lambda found: found[2])
        votes = _VOTE * votes_of(keyframe, matches, pose, camera)
        keyframe.votes[keyframe] = keyframe.votes.get(keyframe, 0) + votes
        rate(keyframe, self._config)
        loose, landings = keyframe.allowing(matches, pose, camera)
        self._slips = np.where(misfit(loose, landings)[:, None] < 2 * LOOSE, matches[:, :2] - landings[:, :2], 0)
        self.motion, self.T_keyframe_camera = before.inverse() @ pose, keyframe.T_world_camera.inverse() @ pose
        return fitting

    def _turned(self, smooth: np.ndarray, guess: Pose, camera: Camera) -> Pose:
        """So that the keyframe's stable parts fit the image as a whole."""
        keyframe = self._keyframe
        back = warped(smooth, enlarged(keyframe.induced_flow(guess, camera), smooth.shape))
        across, down = common_shift(keyframe.smooth, back, keyframe.weights.reshape(keyframe.cells))
        return guess @ exp(np.array([down / camera.fy, -across / camera.fx, 0, 0, 0, 0]))

    def _seek(
        self, smooth: np.ndarray, guess: Pose, camera: Camera, starts: np.ndarray | None = None
    ) -> tuple[Pose, Matches, float]:
        keyframe = self._keyframe
        starts = keyframe.seen_from(guess, camera)[:, :2] + self._slips if starts is None else starts
        matches = seek(keyframe, smooth, guess, camera, starts)
        pose = locate(guess, [(keyframe, matches)], camera, self._config)
        return pose, matches, support(keyframe, matches, pose, camera)[0]


def seek(keyframe: Keyframe, smooth: np.ndarray, T_world_camera: Pose, camera: Camera, starts: np.ndarray) -> Matches:
    """A keyframe's pixels in an image whose pose is about known, from where each is expected."""
    flow = keyframe.induced_flow(T_world_camera, camera)
    return keyframe.trusted(refine(keyframe.smooth, smooth, keyframe.pixels, starts, flow))
