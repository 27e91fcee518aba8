"""Which frames are worth the encoder's time: those after some motion that also show something new."""

from collections.abc import Callable

import numpy as np
from pydantic import Field

from mavscout.core.cells import cell_keys
from mavscout.core.config import Config
from mavscout.core.frame import Frame

_CELL = 0.5
"""m."""


class KeyframeConfig(Config):
    distance: float = Field(0.6, ge=0)
    """The camera must have moved this far (m) since the last keyframe..."""
    angle: float = Field(0.5, ge=0)
    """...or turned this far (rad)..."""
    novelty: float = Field(0.35, ge=0, le=1)
    """...and this share of its view must be new: not seen by a keyframe from about that side and distance."""
    memory: float = Field(180.0, gt=0)
    """After this long (s) a view is new again..."""
    unlabelled: float = Field(0.05, ge=0, le=1)
    """...if this share of it has no segment in the map, as happens when something is brought or taken away."""


class KeyframeSelector:
    def __init__(self, config: KeyframeConfig, segments_at: Callable[[np.ndarray], np.ndarray] | None = None) -> None:
        """`segments_at` gives the map's id at each of (n, 3) points. Without it a view never gets new again."""
        self._config, self._segments_at = config, segments_at
        self._last: Frame | None = None
        self._seen: dict[tuple[int, int], float] = {}

    def accepts(self, frame: Frame) -> bool:
        config = self._config
        if self._last is not None and frame.time - self._last.time <= config.memory:
            distance, angle = self._last.T_world_camera.separation(frame.T_world_camera)
            if distance < config.distance and angle < config.angle:
                return False
        sightings = _sightings(frame, points := frame.points(max(frame.camera.width // 20, 1)))
        ages = frame.time - np.array([self._seen.get(sighting, -np.inf) for sighting in sightings])
        if not sightings or (ages > config.memory).mean() < config.novelty:
            return False
        if np.isinf(ages).mean() < config.novelty and not self._has_changed(points):
            return False
        self._seen.update(dict.fromkeys(sightings, frame.time))
        self._last = frame
        return True

    def _has_changed(self, points: np.ndarray) -> bool:
        return self._segments_at is not None and (self._segments_at(points) == 0).mean() >= self._config.unlabelled


def _sightings(frame: Frame, points: np.ndarray) -> set[tuple[int, int]]:
    """The cells in view, each with a code for the quarter that it is seen from and whether from near or far."""
    offsets = points - frame.T_world_camera.position
    sides = np.round(np.arctan2(offsets[:, 1], offsets[:, 0]) / (np.pi / 2)).astype(int) % 4
    far = np.linalg.norm(offsets, axis=1) > frame.camera.far / 2
    return set(zip(cell_keys(points, _CELL).tolist(), (2 * sides + far).tolist(), strict=True))
