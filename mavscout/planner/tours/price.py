"""How much flight time a square metre of unseen surface is worth."""

import numpy as np

from mavscout.mapping.volumes.volume import SIDE
from mavscout.planner.config import ScoutConfig
from mavscout.planner.pilot import Pilot

_COARSE = 0.075
"""A map with voxels this large holds too little detail to be worth a second pass (m)."""


class Price:
    """It follows the flight's own mean rate of mapping, so it suits any robot, and a cluttered room or a bare hall."""

    def __init__(self, pilot: Pilot, config: ScoutConfig) -> None:
        self._pilot = pilot
        self._config = config
        self.has_details = pilot.map.config.voxel < _COARSE if config.details is None else config.details
        """Whether a second pass follows the survey."""
        self._is_surveying = True
        self._area_before = self._mapped_area()

    def __call__(self) -> float:
        """s / m^2. The first frames show the most, so the time of a full turn is added to theirs."""
        pilot = self._pilot
        time = pilot.time - pilot.take_off_time + 2 * np.pi / pilot.robot.max_yaw_rate
        area = max(self._mapped_area() - self._area_before, pilot.robot.camera.far**2)
        return time / area / (self._config.survey_rate if self._is_surveying else self._config.detail_rate)

    def rise(self) -> bool:
        """Begin the second pass. Returns whether it was still to come."""
        is_due = self._is_surveying and self.has_details
        self._is_surveying &= not is_due
        return is_due

    def _mapped_area(self) -> float:
        """By the blocks that hold surface (m^2)."""
        volume = self._pilot.map.volume
        return np.count_nonzero(volume.blocks.surface_rows[: len(volume)] >= 0) * (SIDE * volume.voxel) ** 2
