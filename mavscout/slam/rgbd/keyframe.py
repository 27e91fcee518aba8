"""A frame while it is tracked, and what is kept of it if it becomes a keyframe."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from mavscout.core.frame import UnposedFrame
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.alignment import MIN_POINTS
from mavscout.slam.rgbd.features import OrbFeatures
from mavscout.slam.rgbd.points import KeyframePoints


class PreprocessedFrame:
    """A frame's pyramid. Its points and features are extracted on first use, since most frames need neither."""

    def __init__(self, frame: UnposedFrame) -> None:
        self.time = frame.time
        self.pyramid = Pyramid.of(frame)

    @cached_property
    def points(self) -> KeyframePoints:
        return KeyframePoints.of(self.pyramid)

    @cached_property
    def features(self) -> OrbFeatures:
        return OrbFeatures.of(self.pyramid)


class RgbdKeyframe(NamedTuple):
    """What other frames are aligned to. Its pose is in the `PoseGraph`."""

    time: float
    points: KeyframePoints
    features: OrbFeatures
    travelled: float
    """Since the start (m), which bounds the drift between two keyframes."""
    free_directions: np.ndarray = np.zeros((0, 3))
    """(n, 3), in its frame: those along which its surfaces run, so that sliding brings none nearer."""

    @property
    def is_usable(self) -> bool:
        return len(self.points.surfels) >= MIN_POINTS
