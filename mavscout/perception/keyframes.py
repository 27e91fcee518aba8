"""Which frames are worth the encoder's time: those after some motion that also show something new."""

from collections import Counter
from dataclasses import dataclass

import cv2
import numpy as np
from pydantic import Field

from mavscout.core.camera import Camera
from mavscout.core.cells import cell_keys
from mavscout.core.config import Config
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose

_CELL = 0.5
"""m."""
_POINTS_ACROSS, _DEPTHS_ACROSS = 20, 40
_THROUGH = 0.15
"""A point with the surface this far behind it has been seen through (m)."""
_COMPARED = 3
"""A view is held against this many earlier keyframes: those that saw the most of it."""
_ALERT = 5.0
"""The next views may show the rest of a change, so for this long (s) all old ones count as changed."""


class KeyframeConfig(Config):
    distance: float = Field(0.6, ge=0)
    """The camera must have moved this far (m) since the last keyframe..."""
    angle: float = Field(0.5, ge=0)
    """...or turned this far (rad)..."""
    novelty: float = Field(0.35, ge=0, le=1)
    """...and this share of its view must be new: not seen by a keyframe from about that side and distance."""
    memory: float = Field(180.0, gt=0)
    """After this long (s) a view is new again..."""
    change: float = Field(0.01, ge=0, le=1)
    """...if this share of it has changed shape since, as when something was brought or taken away."""


@dataclass(frozen=True, eq=False)
class _Glimpse:
    """The little of a frame that shows whether things have changed."""

    time: float
    points: np.ndarray
    camera: Camera
    T_camera_world: Pose
    clear: np.ndarray
    """For each of the camera's pixels: the depth up to which all around it was empty."""

    @staticmethod
    def of(frame: Frame, points: np.ndarray) -> _Glimpse:
        step = max(frame.camera.width // _DEPTHS_ACROSS, 1)
        nearest = cv2.erode(np.fmin(frame.depth, np.float32(frame.camera.far)), np.ones((2 * step + 1,) * 2, np.uint8))
        clear = np.where(np.isnan(frame.depth[::step, ::step]), 0, nearest[::step, ::step])
        return _Glimpse(frame.time, points, frame.camera.strided(step), frame.T_world_camera.inverse(), clear)

    def sees_through(self, other: _Glimpse) -> float:
        """The share of the other's points."""
        points = self.T_camera_world.apply(other.points)
        points = points[self.camera.sees(points)]
        u, v = np.clip(self.camera.project(points).round().astype(int), 0, np.subtract(self.clear.shape[::-1], 1)).T
        return float((self.clear[v, u] > points[:, 2] + _THROUGH).sum() / len(other.points))


class KeyframeSelector:
    def __init__(self, config: KeyframeConfig) -> None:
        self._config = config
        self._last: Frame | None = None
        self._changed_at = -np.inf
        self._seen: dict[tuple[int, int], _Glimpse] = {}

    def accepts(self, frame: Frame) -> bool:
        config = self._config
        if self._last is not None and frame.time - self._last.time <= config.memory:
            distance, angle = self._last.T_world_camera.separation(frame.T_world_camera)
            if distance < config.distance and angle < config.angle:
                return False
        points = frame.points(max(frame.camera.width // _POINTS_ACROSS, 1))
        sightings = _sightings(frame, points)
        earlier = [self._seen[sighting] for sighting in sightings if sighting in self._seen]
        old = [glimpse for glimpse in earlier if glimpse.time < frame.time - config.memory]
        lacking = config.novelty * len(sightings) - (len(sightings) - len(earlier))
        if not sightings or len(old) < lacking:
            return False
        now = _Glimpse.of(frame, points)
        changes = (now.sees_through(then) + then.sees_through(now) for then, _ in Counter(old).most_common(_COMPARED))
        if max(changes, default=-1) >= config.change:
            self._changed_at = frame.time
        if lacking > 0 and frame.time - self._changed_at > _ALERT:
            return False
        self._seen.update(dict.fromkeys(sightings, now))
        self._last = frame
        return True


def _sightings(frame: Frame, points: np.ndarray) -> list[tuple[int, int]]:
    """The cells in view, each with a code for the quarter that it is seen from and whether from near or far."""
    offsets = points - frame.T_world_camera.position
    sides = np.round(np.arctan2(offsets[:, 1], offsets[:, 0]) / (np.pi / 2)).astype(int) % 4
    far = np.linalg.norm(offsets, axis=1) > frame.camera.far / 2
    return list(dict.fromkeys(zip(cell_keys(points, _CELL).tolist(), (2 * sides + far).tolist(), strict=True)))
