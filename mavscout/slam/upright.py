"""Aligning the world's Z axis with gravity at the start of a recording."""

import numpy as np
from scipy.spatial.transform import Rotation

from mavscout.core.camera import Camera
from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.surfels import NORMAL, extract_surfels

_IMAGE_UP = np.array([0, -1.0, 0])
_MAX_PITCH = 1.1
_MAX_ROLL = 0.5
"""How far the camera is assumed to be from level at most (rad)."""
_TOLERANCE = 0.12
"""A surface within this angle (rad) of horizontal or vertical counts as that."""
_MIN_HORIZONTAL = 0.05
"""The least share of the surfels that must be horizontal."""


def pose_from_up(up: np.ndarray) -> Pose:
    """`T_world_camera` at the origin and facing along x, given the (3,) upward direction in the camera's frame."""
    return T_BODY_CAMERA @ Pose(Rotation.align_vectors(_IMAGE_UP, up)[0].as_matrix())


def pose_from_surfaces(depth: np.ndarray, camera: Camera) -> Pose:
    """`pose_from_up`, with up taken from a depth image: the normal that makes most surfaces horizontal or vertical.

    Without a floor, a table or a ceiling in view, the camera is taken to be level.
    """
    pyramid = Pyramid.of(UnposedFrame(0, None, depth, camera, np.zeros((0, 7))))
    normals = extract_surfels(pyramid.inverse_depth)[:, NORMAL]
    ups = normals * np.sign(normals @ _IMAGE_UP)[:, None]
    ups = ups[(ups @ _IMAGE_UP > np.cos(_MAX_PITCH)) & (np.abs(ups[:, 0]) < np.sin(_MAX_ROLL))]
    cosines = np.abs(ups @ normals.T)
    horizontal = cosines > np.cos(_TOLERANCE)
    vertical = cosines < np.sin(_TOLERANCE)
    scores = (horizontal.sum(1) > _MIN_HORIZONTAL * len(normals)) * (horizontal | vertical).sum(1)
    if not scores.any():
        return pose_from_up(_IMAGE_UP)
    # A wall seen from above scores as well as the floor, so prefer the candidate nearer to the image's own up.
    best = np.argmax(scores * (1 + ups @ _IMAGE_UP))
    inliers = normals[horizontal[best]]
    return pose_from_up(np.sign(inliers @ ups[best]) @ inliers)
