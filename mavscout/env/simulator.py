"""What the environment needs of a simulator."""

from typing import NamedTuple, Protocol

import numpy as np

from mavscout.core.pose import Pose
from mavscout.core.robot import Command
from mavscout.scenarios.render import View
from mavscout.scenarios.scene import Start

IMU_RATE = 200.0
"""Hz, rounded to a whole number of samples a frame."""


def imu_samples(step_time: float) -> int:
    return max(round(step_time * IMU_RATE), 1)


class Reading(NamedTuple):
    """The truth at the end of a step, without noise."""

    T_world_body: Pose
    path: np.ndarray
    """(n, 3): the robot's positions during the step, evenly spaced in time."""
    imu: np.ndarray
    """(imu_samples, 6): angular rate (rad/s) and specific force (m/s^2) in the body frame."""
    view: View


class Simulator(Protocol):
    def reset(self, start: Start) -> Reading:
        """Hover at `start`."""

    def step(self, command: Command) -> Reading:
        """Fly until the next frame."""

    def close(self) -> None: ...
