"""ORB features: the pose between two images without an initial guess, and a global descriptor that needs no model."""

from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.perception.encoder import unit
from mavscout.slam.geometry import back_project, solve_pnp
from mavscout.slam.pyramid import Pyramid

_MAX_FEATURES = 400
_FAST_THRESHOLD = 8
_PATCH_SIZE = 19
_RATIO_TEST = 0.85
"""A match's distance must be less than this share of the next best's."""
_MIN_INLIERS = 12
_MAX_REPROJECTION_ERROR = 3.0
"""Pixels."""
_WORD_BYTES = 8
"""Each of a descriptor's first bytes is a visual word in a vocabulary of its own, which therefore needs no training."""


class OrbFeatures(NamedTuple):
    """The keypoints of one image."""

    camera: Camera
    pixels: np.ndarray
    """(n, 2) columns and rows."""
    points: np.ndarray
    """(n, 3), in the camera's frame (m). NaN where there is no depth."""
    descriptors: np.ndarray
    """(n, 32) uint8."""
    histogram: np.ndarray
    """The image's global descriptor: a bag of visual words, and a histogram of its colours."""

    @staticmethod
    def of(pyramid: Pyramid) -> OrbFeatures:
        camera = pyramid.textures[0].camera
        inverse_depth, depth_camera = pyramid.inverse_depth
        orb = cv2.ORB.create(
            _MAX_FEATURES, 1.3, 4, edgeThreshold=_PATCH_SIZE, patchSize=_PATCH_SIZE, fastThreshold=_FAST_THRESHOLD
        )
        keypoints, descriptors = orb.detectAndCompute(cv2.cvtColor(pyramid.colour, cv2.COLOR_RGB2GRAY), None)
        pixels = np.array([keypoint.pt for keypoint in keypoints]).reshape(-1, 2)
        descriptors = descriptors if len(pixels) else np.zeros((0, 32), np.uint8)
        rays = back_project(camera, pixels, np.ones(len(pixels)))
        u, v = depth_camera.project(rays).round().astype(int).T
        points = rays / inverse_depth[v, u, None]
        return OrbFeatures(camera, pixels, points, descriptors, _histogram(descriptors, pyramid.colour))


def match_features(keyframe: OrbFeatures, frame: OrbFeatures) -> Pose | None:
    """`T_keyframe_frame` by PnP, if enough matches agree on one."""
    with_depth = np.flatnonzero(np.isfinite(keyframe.points[:, 2]))
    if min(len(with_depth), len(frame.pixels)) < _MIN_INLIERS:
        return None
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(keyframe.descriptors[with_depth], frame.descriptors, 2)
    good = [(best.queryIdx, best.trainIdx) for best, other in pairs if best.distance < _RATIO_TEST * other.distance]
    in_keyframe, in_frame = np.array(good, int).reshape(-1, 2).T
    points = keyframe.points[with_depth[in_keyframe]]
    return solve_pnp(frame.camera, points, frame.pixels[in_frame], _MAX_REPROJECTION_ERROR, _MIN_INLIERS)


def _histogram(descriptors: np.ndarray, colour: np.ndarray) -> np.ndarray:
    words = descriptors[:, :_WORD_BYTES] + 256 * np.arange(_WORD_BYTES)
    word_counts = np.bincount(words.ravel(), minlength=256 * _WORD_BYTES)
    colour_counts = cv2.calcHist([colour], [0, 1, 2], None, [8] * 3, [0, 256] * 3).ravel()
    return np.r_[unit(np.sqrt(word_counts)), unit(np.sqrt(colour_counts))]
