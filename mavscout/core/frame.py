"""What a sensor rig delivers at one instant."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import T_BODY_CAMERA, Pose


@dataclass(frozen=True, eq=False)
class Labels:
    """Ground truth, which a frame carries in oracle mode only."""

    instances: np.ndarray
    """(height, width) int32: an index into `names`, or -1."""
    names: tuple[str, ...]
    rooms: np.ndarray
    """(height, width) int32: an index into `room_names`, or -1."""
    room_names: tuple[str, ...]


class UnposedFrame(NamedTuple):
    """A `Frame` without its pose and labels: all that an estimator gets to see."""

    time: float
    colour: np.ndarray | None
    depth: np.ndarray
    camera: Camera
    imu: np.ndarray

    def at(self, T_world_camera: Pose, labels: Labels | None = None) -> Frame:
        return Frame(self.time, self.colour, self.depth, self.camera, T_world_camera, self.imu, labels)


@dataclass(frozen=True, eq=False)
class Frame:
    """One RGB-D image with its pose, from a simulator, a recording or a robot alike."""

    time: float
    """s, from any origin."""
    colour: np.ndarray | None
    """(height, width, 3) uint8 sRGB, if the rig has colour."""
    depth: np.ndarray
    """(height, width) float32 planar z (m). NaN is "no measurement"; +inf is "nothing within range"."""
    camera: Camera
    T_world_camera: Pose
    imu: np.ndarray = field(default_factory=lambda: np.zeros((0, 7)))
    """Rows since the previous frame: time (s), angular rate (rad/s), specific force (m/s^2), in the body frame."""
    labels: Labels | None = None
    T_body_camera: Pose = T_BODY_CAMERA
    """The camera's mount. A `Stack` sets it to its robot's."""

    @property
    def unposed(self) -> UnposedFrame:
        return UnposedFrame(self.time, self.colour, self.depth, self.camera, self.imu)

    @property
    def T_world_body(self) -> Pose:
        """The robot's pose: x forward, y left, z up."""
        return self.T_world_camera @ self.T_body_camera.inverse()

    def points(self, step: int = 1) -> np.ndarray:
        """(n, 3): the world points that every `step`-th row and column measured."""
        depth = self.depth[::step, ::step]
        measured = np.isfinite(depth)
        return self.T_world_camera.apply(self.camera.rays[::step, ::step][measured] * depth[measured, None])
