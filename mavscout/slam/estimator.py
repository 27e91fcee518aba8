"""What the mapper needs of a source of estimated poses."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, Protocol

import numpy as np

from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import Pose, Track

Tracking = Literal["tracked", "coasting", "lost"]
"""A coasting pose is dead reckoning by the IMU: good enough to fly by, but not to map by. A lost one is neither."""


class Estimate(NamedTuple):
    """One frame's estimated pose."""

    T_world_camera: Pose
    tracking: Tracking = "tracked"
    T_new_old: Pose | None = None
    """If a loop closure has just corrected the trajectory: the correction of this pose, in the world frame."""
    uncertainty: float = 0.0
    """The standard deviation of the position relative to the map nearby (m), or 0 if it is not known."""


class PoseEstimator(Protocol):
    """An online estimator of the camera's pose, which may correct its earlier poses."""

    def track(self, frame: UnposedFrame) -> Estimate:
        """Estimate the next frame's pose. Frames come in time order."""

    def recognise(self, time: float, embedding: np.ndarray) -> None:
        """Take the (d,) image embedding of an earlier, tracked frame, for place recognition."""

    def trajectory(self) -> Track:
        """Every tracked frame's pose, as of the last correction."""

    def finish(self) -> Mapping[str, float]:
        """Make the last correction. Returns figures for the result, such as `loops`."""
