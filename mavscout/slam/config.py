"""The parameters of `--poses slam`."""

from pydantic import Field

from mavscout.core.config import Config
from mavscout.core.pose import Pose
from mavscout.slam.estimator import PoseEstimator
from mavscout.slam.rgbd.config import InertialConfig


class SlamConfig(Config):
    """RGB-D-inertial SLAM."""

    overlap: float = Field(0.75, gt=0, lt=1)
    """A frame becomes a keyframe when it shares less than this of its view with the last one."""
    loops: bool = True
    """Whether keyframes are also tied to earlier ones that show the same place."""
    correction: float = Field(0.03, ge=0)
    """The least error that a loop must reveal for the poses and the map to be corrected before the end (m)."""
    max_drift: float = Field(1.0, gt=0)
    """The camera is lost once the standard deviation of its position from the start is larger (m)."""
    imu: InertialConfig = InertialConfig()

    def open(self, start: Pose | None = None) -> PoseEstimator:
        """A new estimator. `start` is the first frame's `T_world_camera`; by default it is upright at the origin.

        A camera with a given start is taken to stand still there, unless its IMU shows otherwise.
        """
        from mavscout.slam.rgbd.estimator import RgbdSlam  # gtsam is an extra

        return RgbdSlam(
            start,
            min_overlap=self.overlap,
            close_loops=self.loops,
            min_correction=self.correction,
            max_drift=self.max_drift,
            imu=self.imu,
        )
