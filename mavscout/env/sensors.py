"""From the simulator's truth to what the sensors report."""

import cv2
import numpy as np
from pydantic import Field

from mavscout.core.camera import Camera
from mavscout.core.config import Config
from mavscout.core.frame import Labels
from mavscout.core.pose import Pose
from mavscout.env.simulator import CameraImages
from mavscout.scenarios.people import PERSON
from mavscout.scenarios.scene import Scene

_EDGE = 0.1
"""A pixel is on an edge if the depths around it differ by this share of its own."""


class DepthNoise(Config):
    """The depth camera's noise model."""

    enabled: bool = False
    """Whether depth has noise and dropouts."""
    sigma: float = Field(0.0015, ge=0, le=0.1)
    """Standard deviation at a depth of 1 m (m). It grows with the square of the depth."""
    dropout: float = Field(0.01, ge=0, le=1)
    """The share of pixels that measure nothing."""
    edge_dropout: float = Field(0.3, ge=0, le=1)
    """The share of the pixels on a depth edge that measure nothing."""


class ImuNoise(Config):
    """The defaults are those of a small MEMS unit."""

    enabled: bool = True
    """Whether the IMU has noise and biases."""
    gyro_noise: float = Field(1.7e-4, ge=0, le=1)
    """rad/s/sqrt(Hz)."""
    gyro_bias: float = Field(0.01, ge=0, le=1)
    """Its standard deviation at the start (rad/s)."""
    gyro_walk: float = Field(2e-5, ge=0, le=1)
    """The bias's random walk (rad/s^2/sqrt(Hz))."""
    accelerometer_noise: float = Field(2e-3, ge=0, le=10)
    """m/s^2/sqrt(Hz)."""
    accelerometer_bias: float = Field(0.05, ge=0, le=10)
    """m/s^2."""
    accelerometer_walk: float = Field(3e-3, ge=0, le=10)
    """m/s^3/sqrt(Hz)."""


class Imu:
    """Adds white noise, and biases that follow a random walk, to true readings."""

    def __init__(self, noise: ImuNoise, rng: np.random.Generator) -> None:
        def per_axis(gyro: float, accelerometer: float) -> np.ndarray:
            return noise.enabled * np.repeat([gyro, accelerometer], 3)

        self._rng = rng
        self._white = per_axis(noise.gyro_noise, noise.accelerometer_noise)
        self._walk = per_axis(noise.gyro_walk, noise.accelerometer_walk)
        self._bias = rng.normal(0, per_axis(noise.gyro_bias, noise.accelerometer_bias))

    def measure(self, truth: np.ndarray, duration: float) -> np.ndarray:
        """From (n, 6) angular rates and specific forces, which are evenly spaced over `duration`."""
        sqrt_dt = np.sqrt(duration / len(truth))
        biases = self._bias + self._rng.normal(0, self._walk * sqrt_dt, truth.shape).cumsum(0)
        self._bias = biases[-1]
        return truth + biases + self._rng.normal(0, self._white / sqrt_dt, truth.shape)


def measure_depth(truth: np.ndarray, camera: Camera, noise: DepthNoise, rng: np.random.Generator) -> np.ndarray:
    """(height, width) planar z (m): NaN where too near or dropped, +inf where nothing is within range."""
    depth = np.minimum(truth, np.float32(2 * camera.far))
    if noise.enabled:
        edges = cv2.morphologyEx(depth, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > _EDGE * depth
        spread = noise.sigma * np.minimum(depth, camera.far) ** 2 * (truth < 2 * camera.far)
        depth += spread * rng.standard_normal(depth.shape, np.float32)
        draws = rng.random(depth.shape, np.float32)
        depth[(draws < noise.dropout) | (edges & (draws < noise.edge_dropout))] = np.nan
    depth[depth < camera.near] = np.nan
    depth[depth >= camera.far] = np.inf
    return depth


def true_labels(
    scene: Scene, images: CameraImages, camera: Camera, T_world_camera: Pose, people: bool = False
) -> Labels:
    """Rooms are looked up for every fourth row and column. `people` share one instance, after the scene's own."""
    faces = images.faces
    if faces is None:
        directions = camera.rays.reshape(-1, 3) @ T_world_camera.rotation.T
        faces = scene.rays.cast(T_world_camera.position, directions).face.reshape(images.depth.shape)
    instances = np.where(faces < 0, np.int32(-1), scene.face_instances.take(faces, mode="clip"))
    instances[faces >= len(scene.face_instances)] = len(scene.instances)
    depth = np.minimum(images.depth[::4, ::4], 1e4) - 0.05  # just before a wall, which two rooms share
    points = T_world_camera.apply((camera.rays[::4, ::4] * depth[..., None]).reshape(-1, 3))
    rooms = scene.room_at(points).reshape(depth.shape).repeat(4, 0).repeat(4, 1)[: camera.height, : camera.width]
    names = tuple(instance.label for instance in scene.instances) + (PERSON,) * people
    return Labels(instances, names, np.ascontiguousarray(rooms), tuple(room.label for room in scene.rooms))
