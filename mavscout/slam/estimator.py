"""What the mapper needs of a source of estimated poses."""

from typing import Literal, NamedTuple, Protocol

import numpy as np

from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import Pose, Track

Tracking = Literal["tracked", "coasting", "lost"]
"""A coasting pose is the IMU's alone: good enough to fly by, and not to map by. A lost one is good for neither."""


class Estimate(NamedTuple):
    T_world_camera: Pose
    tracking: Tracking = "tracked"
    T_new_old: Pose | None = None
    """If earlier poses have just been corrected: how that moved this one."""


class PoseEstimator(Protocol):
    def track(self, shot: UnposedFrame) -> Estimate:
        """Shots come in time order."""

    def recognise(self, time: float, embedding: np.ndarray) -> None:
        """Take the model's embedding of an earlier, tracked shot."""

    def trajectory(self) -> Track:
        """Every tracked shot's pose, as of the last correction."""

    def finish(self) -> dict[str, int]:
        """Make the last correction. Returns counts for the result, such as `loops`."""
