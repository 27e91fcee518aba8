"""How much flight time a square metre of unseen surface is worth."""

import numpy as np

from mavscout.mapping.volumes.volume import SIDE
from mavscout.planner.config import ScoutConfig
from mavscout.planner.pilot import Pilot

_COARSE = 0.075
"""A map with voxels this large holds too little detail to be worth a second pass (m)."""
_MOST_LEFT = 0.02, 0.005
"""The price rises anyway if the first share of the mapped surface could still be seen, and until only the second..."""
_RISE = 3.0
"""...by this factor at a time."""


class Price:
    """It follows the flight's own mean rate of mapping, so it suits any robot, and a cluttered room or a bare hall."""

    def __init__(self, pilot: Pilot, config: ScoutConfig) -> None:
        self._pilot = pilot
        self._config = config
        self.has_details = pilot.map.config.voxel < _COARSE if config.details is None else config.details
        """Whether a second pass follows the survey."""
        self._rate = config.survey_rate
        self._area_before = self._mapped_area()

    def __call__(self, rate: float | None = None) -> float:
        """s / m^2, at this pass's share of the mean rate or at another.

        The first frames show the most, so the time of a full turn is added to theirs.
        """
        pilot = self._pilot
        time = pilot.time - pilot.take_off_time + 2 * np.pi / pilot.robot.max_yaw_rate
        area = max(self._mapped_area() - self._area_before, pilot.robot.camera.far**2)
        return time / area / (rate or self._rate)

    def rise(self, left: float) -> bool:
        """Call it when no flight is worth its time, with the surface that is `left` (m^2). Returns whether it rose."""
        least = self._config.detail_rate
        most_left = _MOST_LEFT[self._rate < self._config.survey_rate] * self._mapped_area()
        if self._rate <= least or not (self.has_details or left > most_left):
            return False
        self._rate = least if self.has_details else max(self._rate / _RISE, least)
        return True

    def _mapped_area(self) -> float:
        """By the blocks that hold surface (m^2)."""
        volume = self._pilot.map.volume
        return np.count_nonzero(volume.blocks.surface_rows[: len(volume)] >= 0) * (SIDE * volume.voxel) ** 2
