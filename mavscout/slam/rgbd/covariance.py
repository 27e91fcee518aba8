"""The covariance of odometry's errors, by a Kalman filter's recursion. The estimates themselves are made elsewhere."""

from typing import NamedTuple

import numpy as np

from mavscout.core.pose import Pose
from mavscout.slam.geometry import skew

# The blocks of the error state. All but the biases are along the world's axes.
_ATTITUDE = slice(0, 3)
_POSITION = slice(3, 6)
"""Less the keyframe's."""
_VELOCITY = slice(6, 9)
_ACCELEROMETER_BIAS = slice(9, 12)
_GYRO_BIAS = slice(12, 15)
_KEYFRAME_ATTITUDE = slice(15, 18)
_KEYFRAME_DRIFT = slice(18, 21)
"""The sum of each keyframe's error of position from the one before. No later measurement mends it."""
_SMOOTHED_DRIFT = slice(21, 24)
"""What would be left of it if the pose graph were optimised now."""
_DRIFTS = slice(18, 24)
_SIZE = 24
_IDENTITY = np.eye(_SIZE)


class ProcessNoise(NamedTuple):
    """Densities, as in `InertialConfig`."""

    gyro: float
    accelerometer: float
    gyro_walk: float = 0.0
    accelerometer_walk: float = 0.0


class OdometryCovariance:
    """Of the latest frame's pose from its keyframe, and of the drift that the chain of keyframes has gathered."""

    def __init__(self, initial: np.ndarray) -> None:
        """`initial` is (15, 15): of attitude, position, velocity, and the accelerometer's and gyroscope's biases."""
        self._covariance = np.zeros((_SIZE, _SIZE))
        self._covariance[:15, :15] = initial
        self._relative = np.zeros((6, _SIZE))
        """From the error state to the error of the pose from the keyframe, along the world's axes."""
        self._relative[:, :6] = np.eye(6)
        self._relative[_ATTITUDE, _KEYFRAME_ATTITUDE] = -np.eye(3)
        self._to_frame = np.eye(6)
        self.make_keyframe()

    @property
    def relative(self) -> np.ndarray:
        """(6, 6), of the pose from the keyframe, as a twist in the frame (rad, m)."""
        jacobian = self._to_frame @ self._relative
        return jacobian @ self._covariance @ jacobian.T

    @property
    def drift(self) -> np.ndarray:
        """(3, 3), of the position (m)."""
        jacobian = _IDENTITY[_KEYFRAME_DRIFT] + self._relative[_POSITION]
        return jacobian @ self._covariance @ jacobian.T

    @property
    def keyframe_drifts(self) -> tuple[float, float]:
        """The variances of the keyframe's position (m^2): as it stands, and if the pose graph were optimised."""
        variances = self._covariance.diagonal()
        return variances[_KEYFRAME_DRIFT].sum(), variances[_SMOOTHED_DRIFT].sum()

    def predict(
        self, T_world_keyframe: Pose, T_world_frame: Pose, force: np.ndarray, dt: float, noise: ProcessNoise
    ) -> None:
        """Go on by `dt` (s) to a frame. `force` is the mean specific force on the way, in the world frame (m/s^2)."""
        rotation = T_world_frame.rotation
        rates = np.zeros((_SIZE, _SIZE))
        rates[_ATTITUDE, _GYRO_BIAS] = -rotation
        rates[_POSITION, _VELOCITY] = np.eye(3)
        rates[_VELOCITY, _ATTITUDE] = -skew(force)
        rates[_VELOCITY, _ACCELEROMETER_BIAS] = -rotation
        half = _IDENTITY + rates * (dt / 2) + rates @ rates * (dt**2 / 8)
        densities = np.repeat(
            [noise.gyro, 0, noise.accelerometer, noise.accelerometer_walk, noise.gyro_walk, 0, 0, 0], 3
        )
        midway = half @ self._covariance @ half.T + np.diag(densities**2 * dt)
        self._covariance = half @ midway @ half.T
        self._relative[_POSITION, _KEYFRAME_ATTITUDE] = skew(T_world_frame.position - T_world_keyframe.position)
        self._to_frame[:3, :3] = self._to_frame[3:, 3:] = rotation.T

    def correct(self, measured: np.ndarray) -> None:
        """Take a measurement of the pose from the keyframe, whose (6, 6) covariance is like `relative`."""
        jacobian = self._to_frame @ self._relative
        cross = jacobian @ self._covariance
        gain = np.linalg.solve(cross @ jacobian.T + measured, cross).T
        gain[_KEYFRAME_DRIFT] = 0
        kept = _IDENTITY - gain @ jacobian
        self._covariance = kept @ self._covariance @ kept.T + gain @ measured @ gain.T  # Joseph's form: for any gain

    def make_keyframe(self) -> None:
        """Of the latest frame."""
        change = _IDENTITY.copy()
        change[_KEYFRAME_DRIFT] += self._relative[_POSITION]
        change[_SMOOTHED_DRIFT] += self._relative[_POSITION]
        change[_KEYFRAME_ATTITUDE] = _IDENTITY[_ATTITUDE]
        change[_POSITION] = 0
        self._covariance = change @ self._covariance @ change.T
        self._relative[_POSITION, _KEYFRAME_ATTITUDE] = 0

    def reset_drift(self, drift: np.ndarray) -> None:
        """The keyframe has been tied to an earlier one, which has this (3, 3) drift."""
        self._covariance[_DRIFTS] = 0
        self._covariance[:, _DRIFTS] = 0
        self._covariance[_DRIFTS, _DRIFTS] = np.tile(drift, (2, 2))

    def smooth(self) -> None:
        """The pose graph has been optimised."""
        self._covariance[_KEYFRAME_DRIFT] = self._covariance[_SMOOTHED_DRIFT]
        self._covariance[:, _KEYFRAME_DRIFT] = self._covariance[:, _SMOOTHED_DRIFT]
