"""Which way is up at the start of a recording."""

import numpy as np
from scipy.spatial.transform import Rotation

from mavscout.core.camera import Camera
from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.points import patches_of

_IMAGE_UP = np.array([0, -1.0, 0])
_MOST_PITCH, _MOST_ROLL, _ALONG = 1.1, 0.5, 0.12
"""rad."""
_LEAST_SHARE = 0.05


def levelled(up: np.ndarray) -> Pose:
    """`T_world_camera` at the origin and facing along x, given the upward direction in the camera's frame."""
    return T_BODY_CAMERA @ Pose(Rotation.align_vectors(_IMAGE_UP, up)[0].as_matrix())


def upright(depth: np.ndarray, camera: Camera) -> Pose:
    """`levelled` by one depth image: up is the direction near the image's own that most surfaces face or lie along.

    Without a floor, a table or a ceiling in view, it is the image's own.
    """
    normals = patches_of(Pyramid.of(UnposedFrame(0, None, depth, camera, np.zeros((0, 7)))).inverse_depth)[:, 3:6]
    tried = normals * np.sign(normals @ _IMAGE_UP)[:, None]
    tried = tried[(tried @ _IMAGE_UP > np.cos(_MOST_PITCH)) & (np.abs(tried[:, 0]) < np.sin(_MOST_ROLL))]
    cosines = np.abs(tried @ normals.T)
    level = cosines > np.cos(_ALONG)
    scores = (level.sum(1) > _LEAST_SHARE * len(normals)) * (level | (cosines < np.sin(_ALONG))).sum(1)
    if not scores.any():
        return levelled(_IMAGE_UP)
    best = np.argmax(scores * (1 + tried @ _IMAGE_UP))  # a wall seen from above fits as well, and is less upright
    return levelled(np.sign(normals[level[best]] @ tried[best]) @ normals[level[best]])
