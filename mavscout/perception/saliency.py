"""Small things that stand out from their surroundings by colour. They are too small to be regions of their own."""

import cv2
import numpy as np

from mavscout.core.frame import Frame

_WIDTH = 320
"""Pictures are read at about this many pixels across."""
_SURROUNDINGS = 21
"""The side of the window whose median is the background, in pixels of half that picture."""
_LIGHTNESS = 0.3
_CONTRAST = 20.0
"""In Lab, where lightness counts for less."""
_AREA = 30, 2500
"""The least and the most pixels of a blob."""
_DEPTH_SPREAD = 0.3
"""Pixels farther than this from a blob's median depth show something else (m)."""
_WHOLE = 0.8


def salient_blobs(frame: Frame) -> list[np.ndarray]:
    """The (n, 3) world points of each."""
    assert frame.colour is not None
    step = max(round(frame.camera.width / _WIDTH), 1)
    depth = frame.depth[::step, ::step]
    lab = cv2.cvtColor(np.ascontiguousarray(frame.colour[::step, ::step]), cv2.COLOR_RGB2Lab)
    background = cv2.resize(cv2.medianBlur(np.ascontiguousarray(lab[::2, ::2]), _SURROUNDINGS), depth.shape[::-1])
    difference = cv2.absdiff(lab, background).astype(np.float32)
    is_salient = cv2.transform(difference**2, np.array([[_LIGHTNESS**2, 1, 1]])) > _CONTRAST**2
    closed = cv2.morphologyEx(is_salient.view(np.uint8), cv2.MORPH_CLOSE, np.ones((5, 5), np.uint8))
    _, labels, statistics, _ = cv2.connectedComponentsWithStats(closed)
    rays = frame.camera.rays[::step, ::step]
    blobs = []
    for label, (left, top, width, height, area) in enumerate(statistics.tolist()):
        if label and _AREA[0] <= area <= _AREA[1]:
            window = slice(top, top + height), slice(left, left + width)
            mask = (labels[window] == label) & np.isfinite(depth[window])
            depths = depth[window][mask]
            near = np.abs(depths - np.median(depths)) < _DEPTH_SPREAD if len(depths) else mask[mask]
            if near.sum() >= _WHOLE * area:
                blobs.append(frame.T_world_camera.apply(rays[window][mask][near] * depths[near, None]))
    return blobs
