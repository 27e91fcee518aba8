"""The robot: its size, its limits, its camera, and the command that it takes."""

import math
from enum import Enum
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from mavscout.core.camera import MAX_FOV, MAX_SIDE, Camera
from mavscout.core.config import Config
from mavscout.core.pose import T_BODY_CAMERA, Pose

LEAST_GAP = 0.05
"""Nothing may come nearer than this to the hull (m)."""
RESPONSE_TIME = 0.05
"""How long the quadrotor's velocity lags behind its command (s): it must tilt before it accelerates."""


class CameraConfig(Config):
    width: int = Field(320, ge=32, le=MAX_SIDE)
    """Pixels."""
    height: int = Field(240, ge=32, le=MAX_SIDE)
    """Pixels."""
    horizontal_fov: float = Field(math.pi / 2, ge=0.3, le=MAX_FOV)
    """Field of view across the image (rad)."""
    near: float = Field(0.1, gt=0)
    """The least depth measured (m)."""
    far: float = Field(5.0, gt=0, le=30)
    """The greatest depth measured (m)."""
    rate: float = Field(5.0, ge=2, le=100)
    """Frames, and so commands, a second (Hz)."""
    position: tuple[float, float, float] = (0.0, 0.0, 0.0)
    """Where it is mounted: forward, left and up from the robot's centre, within its radius (m). It looks forward."""

    @model_validator(mode="after")
    def _is_sane(self) -> Self:
        if self.near >= self.far:
            raise ValueError(f"near ({self.near} m) must be less than far ({self.far} m)")
        self.model.check("its view", "change its width, height or horizontal_fov")
        return self

    @cached_property
    def model(self) -> Camera:
        return Camera.from_fov(self.width, self.height, self.horizontal_fov, self.near, self.far)


class Robot(Config):
    """A quadrotor's size, its limits and its camera."""

    radius: float = Field(0.15, ge=0.03, le=0.6)
    """Of the sphere that holds the quadrotor (m)."""
    max_speed: float = Field(1.5, ge=0.01, le=10)
    """m/s."""
    max_acceleration: float = Field(2.0, ge=0.01, le=6)
    """m/s^2."""
    max_yaw_rate: float = Field(0.75, ge=0.01, le=4)
    """rad/s."""
    camera: CameraConfig = CameraConfig()

    @model_validator(mode="after")
    def _holds_its_camera(self) -> Self:
        if math.hypot(*self.camera.position) > self.radius:
            raise ValueError(f"camera.position must be within the robot's radius of {self.radius} m")
        return self

    @property
    def T_body_camera(self) -> Pose:
        """The camera's extrinsics."""
        return Pose(T_BODY_CAMERA.rotation, np.array(self.camera.position))

    @property
    def step_time(self) -> float:
        """The nominal time between frames (s)."""
        return 1 / self.camera.rate


class Stop(Enum):
    """In place of a command: the flight is over."""

    COMPLETE = "complete"
    """Nothing is left to see, or the mission is done."""
    BLOCKED = "blocked"
    """Openings to unseen space are left, which the robot could not get through."""
    STUCK = "stuck"
    """The robot cannot move, or has lost its pose."""


class Command(NamedTuple):
    """What the robot should be doing by the next frame."""

    velocity: np.ndarray
    """m/s in the heading frame: x forward, y left, z up, turned with the robot's yaw but always level."""
    yaw_rate: float
    """rad/s."""

    def to_action(self, robot: Robot) -> np.ndarray:
        """The environment's action: each part as a share of its limit."""
        action = np.append(self.velocity / robot.max_speed, self.yaw_rate / robot.max_yaw_rate)
        return np.clip(action, -1, 1).astype(np.float32)

    @staticmethod
    def from_action(action: np.ndarray, robot: Robot) -> Command:
        share = np.clip(action, -1, 1)
        speed = robot.max_speed / max(1.0, float(np.linalg.norm(share[:3])))
        return Command(share[:3] * speed, float(share[3]) * robot.max_yaw_rate)
