"""What the environment needs of a simulator."""

from typing import NamedTuple, Protocol

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.core.robot import Command
from mavscout.env.airframe import GRAVITY
from mavscout.scenarios.scene import Start

IMU_RATE = 200.0
"""Hz, rounded to a whole number of samples a frame."""
STEPS_PER_SAMPLE = 2
"""Physics steps for each IMU sample."""
HULL_INSET = 0.005
"""How far inside the robot's sphere a physics engine's hull lies (m), so that every contact counts as a collision."""


class SimulatorError(InputError):
    """A simulator that is not installed, or that stopped."""


def imu_samples(step_time: float) -> int:
    return max(round(step_time * IMU_RATE), 1)


def physics_step(step_time: float) -> float:
    return step_time / imu_samples(step_time) / STEPS_PER_SAMPLE


class Motion(NamedTuple):
    """How the robot truly moved from one frame to the next."""

    T_world_body: Pose
    """At the end of the step."""
    path: np.ndarray
    """(n, 3): the robot's positions during the step, evenly spaced in time."""
    imu: np.ndarray
    """(imu_samples, 6): angular rate (rad/s) and specific force (m/s^2) in the body frame."""

    @staticmethod
    def hovering(T_world_body: Pose, step_time: float) -> Motion:
        imu = np.tile([0, 0, 0, 0, 0, GRAVITY], (imu_samples(step_time), 1))
        return Motion(T_world_body, T_world_body.position[None], imu)


class CameraImages(NamedTuple):
    """What an ideal camera sees."""

    colour: np.ndarray
    """(height, width, 3) uint8 sRGB."""
    depth: np.ndarray
    """(height, width) float32 planar z, also nearer and farther than the camera's range; +inf where nothing is."""
    faces: np.ndarray | None = None
    """(height, width): the face of the scene's mesh that each pixel sees, or -1, if the renderer knows."""


class SimulatorOutput(NamedTuple):
    """The truth about a step, without noise."""

    motion: Motion
    images: CameraImages


class Simulator(Protocol):
    """Dynamics and rendering. The environment adds sensor noise and judges collisions, alike for all simulators."""

    def reset(self, start: Start) -> SimulatorOutput:
        """Hover at `start`."""

    def step(self, command: Command) -> SimulatorOutput:
        """Fly until the next frame."""

    def close(self) -> None:
        """May be called twice."""
