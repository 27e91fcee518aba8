"""gtsam, and the factors that the sliding window and the pose graph share."""

from typing import Any, NamedTuple

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.slam.geometry import log
from mavscout.slam.rgbd.alignment import Alignment

try:
    import gtsam as gtsam
    from gtsam.symbol_shorthand import B, V, X
except ImportError:
    raise InputError('--poses slam needs the extra `slam`: pip install ".[slam]"') from None

HUBER = gtsam.noiseModel.mEstimator.Huber.Create(2.0)
_CORRELATED_POINTS = 8.0
"""About this many of an image's points share an error, so an alignment's information is divided by it."""
_NOISE_FLOOR = np.repeat([5e-4, 1e-3], 3)
"""The error from calibration and timing, which more points do not average away (rad, m)."""
_MOTION_NOISE = 0.015
"""The floor grows by this share of the motion."""
_MOTION_NOISE_WITH_IMU = 0.0015
"""Smaller, so that the IMU leads only where the images are weak."""
_MIN_INFORMATION = np.eye(6) / 3.0**2
"""Keeps an unobserved direction from making the equations singular."""

# Standard deviations of the priors.
_FIXED_SIGMA = 1e-4  # m and rad
_TILT_SIGMA = 0.2  # rad
_VELOCITY_SIGMA = 1.0  # m/s
_BIAS_SIGMAS = np.repeat([0.2, 0.1], 3)  # m/s^2, rad/s


class CameraState(NamedTuple):
    """The variables of one node of a factor graph. Without an IMU, only the pose is used."""

    pose: Pose
    """`T_world_camera`."""
    velocity: np.ndarray = np.zeros(3)
    """(3,), in the world frame (m/s)."""
    biases: np.ndarray = np.zeros(6)
    """(6,): the accelerometer's (m/s^2), then the gyroscope's (rad/s)."""

    @staticmethod
    def read(values: Any, key: int) -> CameraState:
        pose = Pose.from_matrix(values.atPose3(X(key)).matrix())
        if not values.exists(V(key)):
            return CameraState(pose)
        return CameraState(pose, values.atVector(V(key)), values.atConstantBias(B(key)).vector())

    def write(self, values: Any, key: int, inertial: bool) -> None:
        values.insert(X(key), gtsam.Pose3(self.pose.matrix))
        if inertial:
            values.insert(V(key), self.velocity)
            values.insert(B(key), self.gtsam_bias)

    @property
    def gtsam_bias(self) -> Any:
        return gtsam.imuBias.ConstantBias(self.biases[:3], self.biases[3:])


class PoseEdge(NamedTuple):
    """A measured relative pose between two nodes."""

    first: int
    second: int
    T_first_second: Pose
    covariance: np.ndarray
    """(6, 6), of a twist in the second node's frame (rad, m)."""

    @staticmethod
    def of(first: int, second: int, alignment: Alignment, inertial: bool) -> PoseEdge:
        pose = alignment.T_keyframe_frame
        motion = sum(pose.separation(Pose()))
        floor = _NOISE_FLOOR + (_MOTION_NOISE_WITH_IMU if inertial else _MOTION_NOISE) * motion
        covariance = np.linalg.inv(alignment.information / _CORRELATED_POINTS + _MIN_INFORMATION) + np.diag(floor**2)
        return PoseEdge(first, second, pose, covariance)

    def factor(self, kernel: Any) -> Any:
        noise = gtsam.noiseModel.Robust.Create(kernel, gtsam.noiseModel.Gaussian.Covariance(self.covariance, False))
        return gtsam.BetweenFactorPose3(X(self.first), X(self.second), gtsam.Pose3(self.T_first_second.matrix), noise)

    def residual(self, states: list[CameraState], tolerance: np.ndarray) -> float:
        """The Mahalanobis norm of its error at these states, with a (6,) `tolerance` added to its noise (rad, m)."""
        error = log(self.T_first_second.inverse() @ states[self.first].pose.inverse() @ states[self.second].pose)
        return float(np.sqrt(error @ np.linalg.solve(self.covariance + np.diag(tolerance**2), error)))


def initial_priors(state: CameraState, inertial: bool) -> list[Any]:
    """On node 0. They fix the world's origin and heading, and leave its tilt to gravity if there is an IMU."""
    tilt = _TILT_SIGMA if inertial else _FIXED_SIGMA
    to_world = np.kron(np.eye(2), state.pose.rotation)
    covariance = to_world.T @ np.diag(np.square([tilt, tilt, *[_FIXED_SIGMA] * 4])) @ to_world
    noise = gtsam.noiseModel.Gaussian.Covariance(covariance, False)
    pose_prior = gtsam.PriorFactorPose3(X(0), gtsam.Pose3(state.pose.matrix), noise)
    return [pose_prior, *motion_priors(0, state)] if inertial else [pose_prior]


def motion_priors(key: int, state: CameraState) -> list[Any]:
    """Weak priors on velocity and biases, for a node that no IMU factor leads up to."""
    return [
        gtsam.PriorFactorVector(V(key), state.velocity, gtsam.noiseModel.Isotropic.Sigma(3, _VELOCITY_SIGMA)),
        gtsam.PriorFactorConstantBias(B(key), state.gtsam_bias, gtsam.noiseModel.Diagonal.Sigmas(_BIAS_SIGMAS)),
    ]


def imu_factor(first: int, second: int, preintegration: Any) -> Any:
    return gtsam.CombinedImuFactor(X(first), V(first), X(second), V(second), B(first), B(second), preintegration)


def factor_graph(factors: list[Any]) -> Any:
    graph = gtsam.NonlinearFactorGraph()
    for factor in factors:
        graph.add(factor)
    return graph
