"""A box of a room, papered or blank, and what a camera with an IMU records along a path through it."""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.env.sensors import DepthNoise, Imu, ImuNoise, measure_depth
from mavscout.slam.geometry import exp, log
from tests.datasets import room

CAMERA = Camera.from_fov(160, 120, np.pi / 2)
_TILES = np.random.default_rng(0).integers(30, 226, (32, 32, 32, 3))


def view(pose, blank=False, camera=CAMERA):
    """Colour and exact depth. The walls have tiles of random colours, with soft edges."""
    depth = room.view(pose, camera)[1]
    if blank:
        return np.full((*depth.shape, 3), 180, np.uint8), depth
    points = (pose.apply(camera.rays * depth[..., None]) + 4) / 0.27
    low, share = points.astype(int), np.clip(5 * (points % 1) - 2, 0, 1)
    corners = np.indices((2, 2, 2)).reshape(3, -1).T
    parts = (np.where(c, share, 1 - share).prod(-1)[..., None] * _TILES[*np.moveaxis(low + c, -1, 0)] for c in corners)
    return sum(parts).round().astype(np.uint8), depth


def capture(pose, time=0.0, blank=False, rng=None):
    colour, depth = view(pose, blank)
    depth = measure_depth(depth, CAMERA, DepthNoise(enabled=rng is not None), rng)
    return UnposedFrame(time, colour, depth, CAMERA, np.zeros((0, 7)))


def facing(position, yaw=0.0):
    return Pose.from_yaw(position, yaw) @ T_BODY_CAMERA


def circling(time):
    """Once round in 9 s, looking outward and nodding."""
    yaw = 0.7 * time
    return facing((0.7 * np.cos(yaw), 0.5 * np.sin(yaw), 0.1 * np.sin(time)), yaw) @ exp(
        np.array([0.15 * np.sin(2 * time), 0, 0.1 * np.sin(time), 0, 0, 0])
    )


def imu_rows(path, times, step=1e-3):
    """Each sample is of the middle of the 5 ms before its time."""
    rows = []
    for time in times - 0.0025:
        before, now, after = (path(time + offset) @ T_BODY_CAMERA.inverse() for offset in (-step, 0, step))
        acceleration = (before.position - 2 * now.position + after.position) / step**2
        rate = log(before.inverse() @ after)[:3] / (2 * step)
        rows.append([*rate, *(acceleration + np.array([0, 0, 9.81])) @ now.rotation])
    return np.array(rows)


def record(path, duration, blank=False, inertial=False):
    """Noisy frames at 5 Hz, and the true track."""
    rng, truth = np.random.default_rng(1), {step / 5: path(step / 5) for step in range(round(duration * 5))}
    imu, frames = Imu(ImuNoise(), rng), [capture(pose, time, blank, rng) for time, pose in truth.items()]
    for index, taken in enumerate(frames if inertial else ()):
        times = taken.time - np.arange(40)[::-1] / 200
        frames[index] = taken._replace(imu=np.column_stack([times, imu.measure(imu_rows(path, times), 0.2)]))
    return frames, truth
