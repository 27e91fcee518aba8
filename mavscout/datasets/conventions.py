"""The ways in which recordings write a camera's pose, and their conversion to `T_world_camera`."""

from typing import Literal, NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from mavscout.core.pose import T_BODY_CAMERA, Pose

CameraAxes = Literal["optical", "opengl", "flu", "frd", "luf"]
PoseDirection = Literal["camera_to_world", "world_to_camera"]
QuaternionOrder = Literal["xyzw", "wxyz"]

T_AXES_OPTICAL: dict[CameraAxes, Pose] = {
    "optical": Pose(),
    "opengl": Pose(np.diag([1.0, -1, -1])),
    "flu": T_BODY_CAMERA,
    "frd": Pose(np.diag([1.0, -1, -1])) @ T_BODY_CAMERA,
    "luf": Pose(np.diag([-1.0, -1, 1])),
}
"""The optical frame in a frame with these axes."""


class PoseConvention(NamedTuple):
    """Its fields are the keys of `SequenceConfig` that have the same names."""

    camera_axes: CameraAxes = "optical"
    pose_direction: PoseDirection = "camera_to_world"
    quaternion_order: QuaternionOrder = "xyzw"
    pose_scale: float = 1.0

    def convert(self, stated: np.ndarray) -> np.ndarray:
        """(n, 4, 4) `T_world_camera` in metres, from poses that were read as if they were that already."""
        known = np.isfinite(stated).all((1, 2))
        poses = stated[known]
        if self.quaternion_order == "wxyz" and len(poses):
            as_written = Rotation.from_matrix(poses[:, :3, :3]).as_quat()
            poses[:, :3, :3] = Rotation.from_quat(as_written, scalar_first=True).as_matrix()
        poses[:, :3, 3] /= self.pose_scale
        if self.pose_direction == "world_to_camera":
            poses = np.linalg.inv(poses)
        converted = np.full(stated.shape, np.nan)
        converted[known] = poses @ T_AXES_OPTICAL[self.camera_axes].matrix
        return converted
