"""ORB features, which find the pose between two views without a guess, and a sketch of a view that needs no model."""

from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.perception.encoder import unit
from mavscout.slam.geometry import back_project, resect
from mavscout.slam.pyramid import Pyramid

_COUNT, _CONTRAST, _PATCH = 400, 8, 19
_RATIO = 0.85
"""A match must be this much closer than the next best."""
_LEAST_INLIERS, _TOLERANCE = 12, 3.0
"""Matches, and pixels."""
_WORD_BYTES = 8
"""Each of a descriptor's first bytes is a word in a vocabulary of its own, which therefore needs no training."""


class Features(NamedTuple):
    camera: Camera
    pixels: np.ndarray
    points: np.ndarray
    """NaN where there is no depth."""
    descriptors: np.ndarray
    sketch: np.ndarray
    """An embedding for `Places`: how often each colour and each visual word occurs."""

    @staticmethod
    def of(pyramid: Pyramid) -> "Features":
        camera, (depth, depth_camera) = pyramid.textures[0].camera, pyramid.inverse_depth
        orb = cv2.ORB.create(_COUNT, 1.3, 4, edgeThreshold=_PATCH, patchSize=_PATCH, fastThreshold=_CONTRAST)
        corners, descriptors = orb.detectAndCompute(cv2.cvtColor(pyramid.colour, cv2.COLOR_RGB2GRAY), None)
        pixels = np.array([corner.pt for corner in corners]).reshape(-1, 2)
        descriptors = descriptors if len(pixels) else np.zeros((0, 32), np.uint8)
        rays = back_project(camera, pixels, np.ones(len(pixels)))
        u, v = depth_camera.project(rays).round().astype(int).T
        points = rays / depth[v, u, None]
        words = np.bincount(
            (descriptors[:, :_WORD_BYTES] + 256 * np.arange(_WORD_BYTES)).ravel(), None, 256 * _WORD_BYTES
        )
        colours = cv2.calcHist([pyramid.colour], [0, 1, 2], None, [8] * 3, [0, 256] * 3).ravel()
        return Features(camera, pixels, points, descriptors, np.r_[unit(np.sqrt(words)), unit(np.sqrt(colours))])


def match(keyframe: Features, frame: Features) -> list[Pose]:
    """`T_keyframe_frame`, if enough matches agree on one; else nothing."""
    known = np.flatnonzero(np.isfinite(keyframe.points[:, 2]))
    if min(len(known), len(frame.pixels)) < _LEAST_INLIERS:
        return []
    pairs = cv2.BFMatcher(cv2.NORM_HAMMING).knnMatch(keyframe.descriptors[known], frame.descriptors, 2)
    good = [(best.queryIdx, best.trainIdx) for best, other in pairs if best.distance < _RATIO * other.distance]
    own, theirs = np.array(good, int).reshape(-1, 2).T
    pose = resect(frame.camera, keyframe.points[known[own]], frame.pixels[theirs], _TOLERANCE, _LEAST_INLIERS)
    return [pose] if pose else []
