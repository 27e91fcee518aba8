"""Following the camera from frame to frame between two keyframes."""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.flow import read
from mavscout.slam.mono.keyframe import Keyframe
from mavscout.slam.mono.links import LOOSE, locate, support
from mavscout.slam.mono.patches import Matches, misfit, refine

_AMPLE = 100.0
"""With this much support, no other guess is tried."""


class Tracker:
    """It seeks the keyframe's own patches in each frame, so that what comes in front of them cannot mislead it."""

    def __init__(self, keyframe: Keyframe, motion: Pose, config: MonoConfig) -> None:
        self._keyframe, self._config = keyframe, config
        self.T_keyframe_camera = Pose()
        self.motion = motion
        """The camera's last step, in its own frame."""
        self._slips = np.zeros_like(keyframe.pixels)
        """How far each patch was last found from where its depth put it."""

    def track(self, grey: np.ndarray, flow: np.ndarray, camera: Camera) -> float:
        """`flow` leads here from the frame before. Returns the support for the new pose."""
        keyframe = self._keyframe
        before = keyframe.T_world_camera @ self.T_keyframe_camera
        places, coasting = keyframe.seen_from(before, camera)[:, :2] + self._slips, before @ self.motion
        pose, matches, fitting = self._seek(grey, coasting, camera, places + read(flow, places))
        if fitting < _AMPLE:  # the flow may have followed a mover, or have found nothing to follow
            tries = [(pose, matches, fitting), self._seek(grey, coasting, camera)]
            tries.append(self._seek(grey, max(tries, key=lambda found: found[2])[0], camera))
            pose, matches, fitting = max(tries, key=lambda found: found[2])
        landings = keyframe.seen_from(pose, camera)
        self._slips = np.where(misfit(matches, landings)[:, None] < 2 * LOOSE, matches[:, :2] - landings[:, :2], 0)
        self.motion, self.T_keyframe_camera = before.inverse() @ pose, keyframe.T_world_camera.inverse() @ pose
        return fitting

    def _seek(
        self, grey: np.ndarray, guess: Pose, camera: Camera, starts: np.ndarray | None = None
    ) -> tuple[Pose, Matches, float]:
        keyframe = self._keyframe
        starts = keyframe.seen_from(guess, camera)[:, :2] + self._slips if starts is None else starts
        matches = seek(keyframe, grey, guess, camera, starts)
        pose = locate(guess, [(keyframe, matches)], camera, self._config)
        return pose, matches, support(keyframe, matches, pose, camera)[0]


def seek(keyframe: Keyframe, grey: np.ndarray, T_world_camera: Pose, camera: Camera, starts: np.ndarray) -> Matches:
    """A keyframe's pixels in an image whose pose is about known, from where each is expected."""
    flow = keyframe.induced_flow(T_world_camera, camera)
    return keyframe.trusted(refine(keyframe.grey, grey, keyframe.pixels, starts, flow))
