"""How far off the position may be: from the surfaces that are mapped nearby, and from where the map began."""

import numpy as np

from mavscout.core.arrays import grown
from mavscout.core.pose import Pose
from mavscout.slam.rgbd.covariance import OdometryCovariance

_NEARBY = 3.0
"""The map round the camera is taken to be made from the keyframes within this distance (m)."""
_LOOP_COVARIANCE = np.eye(3) * 0.002**2
"""What the alignment of a loop adds to the drift of its earlier keyframe."""
_MIN_SIGMA = 0.002
"""m."""
_SMOOTHED_DRIFT, _SMOOTHING_GAIN = 0.15, 2.0
"""Optimising the graph is worth a correction if it shrinks a drift of at least this (m) so many times."""
_SMOOTHING_KEYFRAMES = 3
"""That must hold for so many keyframes in a row, since the first glimpse of a wall is the worst."""


class Uncertainty:
    """Keeps the covariance of each keyframe's drift, by its number, and compares the latest frame's with them."""

    def __init__(self) -> None:
        self.local = 0.0
        """The standard deviation of the position from the keyframes nearby, across the surfaces that they saw (m)."""
        self.drift = 0.0
        """That from the first keyframe, in the least certain direction (m)."""
        self.largest_drift = 0.0
        self._count = 0
        self._smoothable = 0
        self._positions = np.zeros((0, 3))
        self._drifts = np.zeros((0, 3, 3))
        self._across = np.zeros((0, 3, 3))
        """Projections that leave out the directions along a keyframe's surfaces."""
        self._loop_error = 0.0
        """How far off the latest loop found the position, if that has not been corrected (m)."""

    @property
    def can_be_smoothed(self) -> bool:
        """Whether the images have shown the velocity that dead reckoning ended with, and so most of its drift."""
        return self._smoothable >= _SMOOTHING_KEYFRAMES

    def add_keyframe(self, pose: Pose, free_directions: np.ndarray, odometry: OdometryCovariance) -> None:
        number = self._count
        if number == len(self._positions):
            self._positions = grown(self._positions, 2 * number + 64)
            self._drifts = grown(self._drifts, 2 * number + 64)
            self._across = grown(self._across, 2 * number + 64)
        along = pose.rotation @ free_directions.T
        self._positions[number] = pose.position
        self._drifts[number] = odometry.drift
        self._across[number] = np.eye(3) - along @ along.T
        self._count += 1
        drift, smoothed = odometry.keyframe_drifts
        is_smoothable = drift > max(_SMOOTHING_GAIN**2 * smoothed, _SMOOTHED_DRIFT**2)
        self._smoothable = self._smoothable + 1 if is_smoothable else 0

    def drift_of(self, keyframe: int) -> float:
        """As `drift`, for a frame that is tied to this one."""
        return _largest_sigma(self._drifts[keyframe] + _LOOP_COVARIANCE)

    def close_loop(self, earlier: int, error: float, odometry: OdometryCovariance) -> None:
        """Odometry's keyframe is tied in all directions to an earlier one, which puts it `error` elsewhere (m)."""
        if self._drifts[earlier].trace() <= odometry.drift.trace():
            self.relocalise(earlier, odometry)
            self._loop_error = error

    def relocalise(self, earlier: int, odometry: OdometryCovariance) -> None:
        """Odometry's keyframe has got its pose from an earlier one."""
        odometry.reset_drift(self._drifts[earlier] + _LOOP_COVARIANCE)
        self._loop_error = 0.0

    def correct(self, poses: list[Pose], odometry: OdometryCovariance) -> None:
        """The graph has been optimised, and the keyframes now have these poses."""
        before, after = odometry.keyframe_drifts
        odometry.smooth()
        self._smoothable = 0
        self._positions[: self._count] = [pose.position for pose in poses]
        self._loop_error = 0.0
        # The keyframes that had drifted further than the latest now has are taken to gain as much as it does.
        drifts = self._drifts[: self._count]
        drifts[np.einsum("nii->n", drifts) > after] *= after / max(before, 1e-12)

    def update(self, position: np.ndarray, odometry: OdometryCovariance) -> None:
        """For the latest frame."""
        drift = odometry.drift
        distances = np.linalg.norm(self._positions[: self._count] - position, axis=1)
        nearby = np.flatnonzero(distances <= max(_NEARBY, distances.min()))
        variances = np.einsum("nij,nij->n", self._across[nearby], drift - self._drifts[nearby])
        self.local = float(np.sqrt(variances.max(initial=_MIN_SIGMA**2) + self._loop_error**2))
        self.drift = _largest_sigma(drift)
        self.largest_drift = max(self.largest_drift, self.drift)


def _largest_sigma(covariance: np.ndarray) -> float:
    return float(np.sqrt(np.linalg.eigvalsh(covariance).max(initial=0)))
