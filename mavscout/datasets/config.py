"""What a recording may not say about itself, and which of its frames to take."""

import math
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, PositiveFloat, ValidationInfo, field_validator

from mavscout.core.config import Config
from mavscout.datasets.conventions import CameraAxes, PoseConvention, PoseDirection, QuaternionOrder


def _not_zero(value: float) -> float:
    if not value:
        raise ValueError("a focal length must not be 0")
    return value


Intrinsics = tuple[PositiveFloat, Annotated[float, AfterValidator(_not_zero)], float, float]
Up = Literal["x", "y", "z", "-x", "-y", "-z"]

INTRINSICS_OPTION = "--intrinsics FX,FY,CX,CY"
DEPTH_SCALE_OPTION = "--depth-scale UNITS_PER_METRE"
_NUMBERS = {
    "intrinsics": "FX,FY,CX,CY",
    "colour_intrinsics": "FX,FY,CX,CY",
    "mount": "X,Y,Z,QX,QY,QZ,QW",
    "origin": "X,Y,Z",
}


def setting(key: str, value: str = "...") -> str:
    """How an error names a key of `SequenceConfig`."""
    return f"--set sequence.{key}={_NUMBERS.get(key, value)}"


class SequenceConfig(Config):
    """How to read a recording. A key overrides what the recording states."""

    intrinsics: Intrinsics | None = None
    """fx, fy, cx, cy of the depth images (pixels), in place of what the recording states. fy may be negative."""
    colour_intrinsics: Intrinsics | None = None
    """The same for the colour images, if they are not registered to the depth images."""
    depth_scale: PositiveFloat | None = None
    """A depth image's units per metre, in place of what the recording states."""
    far: float | None = Field(None, gt=0.1)
    """A greater depth counts as "nothing within range" (m). By default 5, or as recorded; KITTI 10, by stereo 20."""
    stride: int = Field(1, ge=1)
    """Take one usable frame in this many."""
    start: float = Field(0.0, ge=0)
    """`--poses mono`: leave out the frames before this time, counted from the first (s)."""
    end: PositiveFloat | None = None
    """`--poses mono`: leave out those from this time on."""
    colour_only: bool = False
    """`--poses mono`: ignore the depth and intrinsics that a recording holds."""
    max_offset: float | None = Field(None, ge=0)
    """The most between a frame's colour and depth (s). By default 3/4 of the frame interval, from 0.02 to 0.1."""
    max_gap: float = Field(0.25, ge=0)
    """The longest interval between two poses that is bridged by interpolation (s)."""
    up: Up | None = None
    """The axis of the poses' world that points up; it is turned to Z. By default `z`, or `-y` for KITTI."""
    camera_axes: CameraAxes = "optical"
    """Of the poses: `optical` (right, down, forward), `opengl` (right, up, back), `flu`, `frd` or `luf`."""
    pose_direction: PoseDirection = "camera_to_world"
    """Which way the poses take points. COLMAP's and OpenCV's extrinsics are `world_to_camera`."""
    quaternion_order: QuaternionOrder = "xyzw"
    """The order in which the poses' quaternions were written."""
    pose_scale: PositiveFloat = 1.0
    """The poses' units per metre: 1000 for millimetres."""
    origin: tuple[float, float, float] | None = None
    """The map's origin in the poses' world, once Z is up (m). By default 0, or near the first pose if 10 km away."""
    check: bool = True
    """Stop before mapping if overlapping frames disagree."""
    depth_folder: str = "depth"
    """KITTI: the folder of depth images for `image_2`, absolute or relative to the sequence. Without it, stereo."""
    depth_topic: str | None = None
    """Bags: the depth images. By default the only such topic."""
    colour_topic: str | None = None
    """Bags: the colour images. By default the only such topic."""
    depth_info_topic: str | None = None
    """Bags: the depth camera's `CameraInfo`. By default the one in the images' namespace."""
    colour_info_topic: str | None = None
    """Bags: the same for the colour camera."""
    imu_topic: str | None = None
    """Bags: the IMU. By default the only such topic, if tf links it to the camera."""
    registered: bool = False
    """Bags: take the depth and colour cameras to be in the same place, whatever their frames are called."""
    pose_topic: str | None = None
    """Bags: odometry or stamped poses. By default tf is used if it moves the camera, else the only such topic."""
    world_frame: str | None = None
    """Bags: the tf frame to map in. By default the root of the tf tree, or the frame of the pose topic."""
    body_frame: str | None = None
    """Bags: the tf frame whose pose is given, which carries the camera. By default the odometry's child frame."""
    camera_frame: str | None = None
    """Bags: the depth camera's optical frame in tf. By default the one in the images' headers."""
    mount: tuple[float, float, float, float, float, float, float] | None = None
    """Bags: the pose of the depth camera's optical frame in the body frame, in place of tf: x, y, z (m), quaternion."""

    @property
    def convention(self) -> PoseConvention:
        return PoseConvention(self.camera_axes, self.pose_direction, self.quaternion_order, self.pose_scale)

    @field_validator(*_NUMBERS, mode="before")
    @classmethod
    def _split(cls, value: Any, info: ValidationInfo) -> Any:
        numbers = value.split(",") if isinstance(value, str) else value
        names = _NUMBERS[str(info.field_name)]
        if numbers is not None and not (isinstance(numbers, list | tuple) and len(numbers) == len(names.split(","))):
            raise ValueError(f"expected the numbers {names}; got {value!r}")
        return numbers

    @field_validator("mount")
    @classmethod
    def _is_rigid(cls, mount: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if mount is not None and abs(math.hypot(*mount[3:]) - 1) > 0.01:
            raise ValueError(f"the quaternion {mount[3:]} must have length 1")
        return mount
