"""How a sensor's numbers are read, and the options that change one reading into another."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mavscout.core.camera import Camera
from mavscout.datasets.config import setting
from mavscout.datasets.conventions import PoseConvention

_AXES = {
    "optical": "optical axes (x right, y down, z forward)",
    "opengl": "OpenGL's axes (x right, y up, z back)",
    "flu": "a frame that is not optical (x forward, y left, z up)",
    "frd": "a frame that is not optical (x forward, y right, z down)",
    "luf": "a frame that is not optical (x left, y up, z forward)",
}
_DEPTH_SCALES = (1, 10, 100, 256, 500, 1000, 2000, 4000, 5000, 6553.5, 10000)
_POSE_SCALES = (0.001, 0.01, 1, 3.2808, 39.37, 100, 1000)
"""The usual units per metre."""
_SNAP = 0.15
"""A fitted scale is taken for a usual one if their logarithms are this close."""


class Setup(NamedTuple):
    """What turns depth images and poses into points of the world."""

    camera: Camera
    """Of the depth images. Its fy may be negative."""
    convention: PoseConvention = PoseConvention()
    depth_scale: float = 1.0
    """The units per metre by which the images were converted."""


class Remedy(NamedTuple):
    cause: str
    option: str


def remedies(stated: Setup, fitted: Setup, median_depth: float) -> Iterator[Remedy]:
    """What differs. `median_depth` is in metres as `stated` has them."""
    old, new = stated.convention, fitted.convention
    if new.camera_axes != old.camera_axes:
        yield Remedy(f"the poses are of {_AXES[new.camera_axes]}", setting("camera_axes", new.camera_axes))
    if new.pose_direction != old.pose_direction:
        cause = f"the poses are inverted ({new.pose_direction.replace('_', ' ')})"
        yield Remedy(cause, setting("pose_direction", new.pose_direction))
    if new.quaternion_order != old.quaternion_order:
        cause = f"the quaternions are in the order {new.quaternion_order}"
        yield Remedy(cause, setting("quaternion_order", new.quaternion_order))
    if new.pose_scale != old.pose_scale:
        depth_scale, pose_scale = _units(stated, new.pose_scale, median_depth)
        if depth_scale != stated.depth_scale:
            yield Remedy(f"the depth scale is not {stated.depth_scale:g}", f"--depth-scale {depth_scale:g}")
        if pose_scale != old.pose_scale:
            yield Remedy(f"the poses have {pose_scale:g} units a metre", setting("pose_scale", f"{pose_scale:g}"))
    if fitted.camera != stated.camera:
        is_flipped = fitted.camera == replace(stated.camera, fy=-stated.camera.fy)
        cause = "fy has the wrong sign" if is_flipped else "the intrinsics (or CameraInfo) are wrong or stale"
        yield Remedy(cause, "--intrinsics " + ",".join(f"{value:.5g}" for value in fitted.camera.lens))


def _units(stated: Setup, pose_scale: float, median_depth: float) -> tuple[float, float]:
    """A depth scale and a pose scale. Geometry gives only their ratio.

    The choice goes to few changes, usual units, and depths in the middle of the camera's range.
    """
    ratio = pose_scale / stated.depth_scale
    old_depth, old_pose = stated.depth_scale, stated.convention.pose_scale
    penalties = {
        (depth, pose): 0.7 * (depth != old_depth) + 0.7 * (pose != old_pose) + 5 * misfit
        for depth in (old_depth, *_DEPTH_SCALES)
        for pose in (old_pose, *_POSE_SCALES)
        if (misfit := abs(float(np.log(pose / depth / ratio)))) < _SNAP and (depth, pose) != (old_depth, old_pose)
    }
    penalties.setdefault((old_depth, float(f"{pose_scale:.3g}")), 2.2)
    penalties.setdefault((float(f"{old_pose / ratio:.3g}"), old_pose), 2.5)

    def cost(units: tuple[float, float]) -> float:
        depth = median_depth * old_depth / units[0]
        return penalties[units] + abs(float(np.log(depth / (0.4 * stated.camera.far))))

    return min(penalties, key=cost)
