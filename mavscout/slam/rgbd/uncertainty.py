"""How far off the position may be: from the surfaces that are mapped nearby, and from where the map began."""

import numpy as np

from mavscout.core.arrays import grown
from mavscout.core.kernel import kernel
from mavscout.core.pose import Pose
from mavscout.slam.rgbd.covariance import OdometryCovariance
from mavscout.slam.rgbd.keyframe import RgbdKeyframe
from mavscout.slam.surfels import NORMAL

_NEARBY = 2.5
"""Surfaces count as nearby within this distance (m)."""
_SAMPLES = 64
"""How many of a keyframe's surfels stand for its surfaces."""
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
        """The standard deviation of the position across a mapped surface nearby, for the least certain one (m)."""
        self.drift = 0.0
        """That from the first keyframe, in the least certain direction (m)."""
        self.largest_drift = 0.0
        self._count = 0
        self._smoothable = 0
        self._poses = np.zeros((0, 4, 4))
        self._drifts = np.zeros((0, 3, 3))
        self._surfels = np.zeros((0, _SAMPLES, 6), np.float32)
        """Positions and normals, in their keyframe's frame."""
        self._loop_error = 0.0
        """How far off the latest loop found the position, if that has not been corrected (m)."""

    @property
    def can_be_smoothed(self) -> bool:
        """Whether the images have shown the velocity that dead reckoning ended with, and so most of its drift."""
        return self._smoothable >= _SMOOTHING_KEYFRAMES

    def add_keyframe(self, keyframe: RgbdKeyframe, pose: Pose, odometry: OdometryCovariance) -> None:
        number = self._count
        if number == len(self._poses):
            self._poses = grown(self._poses, 2 * number + 64)
            self._drifts = grown(self._drifts, 2 * number + 64)
            self._surfels = grown(self._surfels, 2 * number + 64)
        self._poses[number] = pose.matrix
        self._drifts[number] = odometry.drift
        self._surfels[number] = _sample_surfels(keyframe)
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
        self._poses[: self._count] = [pose.matrix for pose in poses]
        self._loop_error = 0.0
        # The keyframes that had drifted further than the latest now has are taken to gain as much as it does.
        drifts = self._drifts[: self._count]
        drifts[np.einsum("nii->n", drifts) > after] *= after / max(before, 1e-12)

    def update(self, position: np.ndarray, odometry: OdometryCovariance) -> None:
        """For the latest frame."""
        drift = odometry.drift
        count = self._count
        variance = _largest_variance(position, drift, self._poses[:count], self._drifts[:count], self._surfels[:count])
        self.local = float(np.sqrt(max(variance, _MIN_SIGMA**2) + self._loop_error**2))
        self.drift = _largest_sigma(drift)
        self.largest_drift = max(self.largest_drift, self.drift)


def _sample_surfels(keyframe: RgbdKeyframe) -> np.ndarray:
    """(_SAMPLES, 6). The normals lose what noise gives them along the keyframe's free directions."""
    surfels = keyframe.points.surfels
    if not len(surfels):
        return np.zeros((_SAMPLES, 6))
    golden = np.arange(_SAMPLES) * 0.618034 % 1  # an even step could stay in one column of the image
    samples = surfels[(golden * len(surfels)).astype(int), :6]
    samples[:, NORMAL] -= samples[:, NORMAL] @ keyframe.free_directions.T @ keyframe.free_directions
    return samples


@kernel
def _largest_variance(
    position: np.ndarray, drift: np.ndarray, poses: np.ndarray, drifts: np.ndarray, surfels: np.ndarray
) -> float:
    """Along the normal of any surfel near `position`, of the drift since that surfel's keyframe."""
    largest = 0.0
    local = np.empty(3)
    normal = np.empty(3)
    for number in range(len(poses)):
        pose = poses[number]
        x, y, z = position[0] - pose[0, 3], position[1] - pose[1, 3], position[2] - pose[2, 3]
        for i in range(3):
            local[i] = pose[0, i] * x + pose[1, i] * y + pose[2, i] * z
        for surfel in surfels[number]:
            if (surfel[0] - local[0]) ** 2 + (surfel[1] - local[1]) ** 2 + (surfel[2] - local[2]) ** 2 > _NEARBY**2:
                continue
            for i in range(3):
                normal[i] = pose[i, 0] * surfel[3] + pose[i, 1] * surfel[4] + pose[i, 2] * surfel[5]
            variance = 0.0
            for i in range(3):
                for j in range(3):
                    variance += normal[i] * (drift[i, j] - drifts[number, i, j]) * normal[j]
            largest = max(largest, variance)
    return largest


def _largest_sigma(covariance: np.ndarray) -> float:
    return float(np.sqrt(np.linalg.eigvalsh(covariance).max(initial=0)))
