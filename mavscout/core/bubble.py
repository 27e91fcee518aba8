"""The take-off bubble: the only space that a robot flies through without having seen it."""

from typing import NamedTuple

import numpy as np

from mavscout.core.robot import CameraConfig

_SURE = 0.9
"""The share of the picture's height that a full turn is sure to show in every direction."""


class Bubble(NamedTuple):
    """What a level camera cannot see by turning: a ball around the robot, and two cones, above and below it.

    A camera that is not at the robot's centre blunts the cones.
    """

    centre: np.ndarray
    reach: float
    """The ball's radius, and how far the cones go up and down (m)."""
    slope: float
    """Up for each unit outward, of the highest direction that a full turn is sure to show."""
    waist: float = 0.0
    """The radius at which the cones meet (m)."""
    floor: float = np.inf
    """How far below the centre a floor cuts it off (m). What it loses there it gains at the top, to climb into."""

    @staticmethod
    def at(position: np.ndarray, reach: float, camera: CameraConfig) -> Bubble:
        slope = _SURE * np.tan(camera.model.vertical_fov / 2)
        forward, left, up = camera.position
        return Bubble(position, reach, slope, np.hypot(forward, left) + abs(up) / slope)

    @property
    def height(self) -> float:
        """Of its top above the centre (m)."""
        return self.reach + max(self.reach - self.floor, 0.0)

    @property
    def radius(self) -> float:
        """Seen from above (m)."""
        return max(self.waist + self.height / self.slope, self.reach)

    def touches(self, centres: np.ndarray, side: float = 0.0) -> np.ndarray:
        """Which of (n, 3) cubes reach into it. With no `side` (m) they are points."""
        offsets = centres - self.centre
        gaps = np.maximum(np.abs(offsets) - side / 2, 0)
        up = offsets[:, 2]
        outward = np.hypot(offsets[:, 0], offsets[:, 1]) - self.waist
        in_ball = np.linalg.norm(gaps, axis=1) < self.reach
        in_cone = (outward * self.slope <= np.abs(up) + side / 2) & (
            gaps[:, 2] < np.where(up > 0, self.height, self.reach)
        )
        return np.asarray((in_ball | in_cone) & (up > -self.floor))
