"""What a camera's path says of the flight: its length, its clearance, and the limits that it kept to."""

from typing import NamedTuple

import numpy as np

from mavscout.core.pose import Pose, Track
from mavscout.core.robot import Robot
from mavscout.datasets.poses import nearest
from mavscout.scenarios.scene import Scene

_DIFFERENCING_RATE = 5.0
"""Speeds are differences between poses at this rate (Hz). A higher one would measure the jitter of timestamps."""
_CLEARANCE_STEP = 0.02
"""Between the points at which clearance is measured (m)."""
_STEEP = np.sin(np.radians(70))


class Motion(NamedTuple):
    """The 95th percentile over time, and the greatest: in m/s, m/s^2 and rad/s."""

    speed_p95: float
    speed_max: float
    acceleration_p95: float
    acceleration_max: float
    yaw_rate_p95: float
    yaw_rate_max: float


def motion_of(track: Track) -> Motion:
    track = thinned(track, _DIFFERENCING_RATE)
    times = np.array(list(track))
    steps = np.diff(times)
    velocities = np.diff(positions_of(track), axis=0) / steps[:, None]
    accelerations = np.diff(velocities, axis=0) / ((steps[1:] + steps[:-1]) / 2)[:, None]
    yaws = np.unwrap([_heading(pose) for pose in track.values()])
    return Motion(
        *_peaks(np.linalg.norm(velocities, axis=1)),
        *_peaks(np.linalg.norm(accelerations, axis=1)),
        *_peaks(np.abs(np.diff(yaws)) / steps),
    )


def thinned(track: Track, rate: float) -> Track:
    """The poses that are nearest to the ticks of a clock of this rate (Hz)."""
    times = np.array(list(track))
    ticks = np.arange(times[0], times[-1] + 0.5 / rate, 1 / rate)
    return {time: track[time] for time in times[np.unique(nearest(times, ticks))].tolist()}


def positions_of(track: Track) -> np.ndarray:
    return np.array([pose.position for pose in track.values()]).reshape(-1, 3)


def path_length(track: Track) -> float:
    return float(np.linalg.norm(np.diff(positions_of(track), axis=0), axis=1).sum())


def min_clearance(track: Track, scene: Scene, robot: Robot) -> float:
    """The least gap between the robot's sphere and the scene, along straight lines between the poses (m)."""
    T_camera_body = robot.T_body_camera.inverse()
    centres = np.array([pose.apply(T_camera_body.position) for pose in track.values()])
    along = np.r_[0, np.linalg.norm(np.diff(centres, axis=0), axis=1).cumsum()]
    stations = np.arange(0, along[-1], _CLEARANCE_STEP)
    between = np.column_stack([np.interp(stations, along, coordinates) for coordinates in centres.T])
    return float(scene.proximity.distance(np.vstack([centres, between])).min() - robot.radius)


def _heading(T_world_camera: Pose) -> float:
    """Of the optical axis, which a roll leaves alone; or, if that is near the vertical, from the camera's right."""
    x, y, z = T_world_camera.rotation[:, 2]
    return float(np.arctan2(y, x)) if abs(z) < _STEEP else T_world_camera.yaw + np.pi / 2


def _peaks(values: np.ndarray) -> list[float]:
    return np.percentile(values, (95, 100)).tolist() if len(values) else [0.0, 0.0]
