"""gtsam, and the factors that the sliding window and the pose graph share."""

from typing import Any, NamedTuple

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.slam.geometry import log, skew
from mavscout.slam.rgbd.alignment import Alignment

try:
    import gtsam as gtsam
    from gtsam.symbol_shorthand import B, V, X
except ImportError:
    raise InputError('--poses slam needs the extra `slam`: pip install ".[slam]"') from None

GRAVITY = 9.81
HUBER = gtsam.noiseModel.mEstimator.Huber.Create(2.0)

# Standard deviations of the priors.
_FIXED_SIGMA = 1e-4  # m and rad
_TILT_SIGMA = 0.2  # rad
_VELOCITY_SIGMA = 1.0  # m/s
_STANDSTILL_SIGMA = 0.01  # m/s
_STANDSTILL_TILT_SIGMA = 1e-3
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
        return PoseEdge(first, second, alignment.T_keyframe_frame, alignment.covariance(inertial))

    def factor(self, kernel: Any) -> Any:
        noise = gtsam.noiseModel.Robust.Create(kernel, gtsam.noiseModel.Gaussian.Covariance(self.covariance, False))
        return gtsam.BetweenFactorPose3(X(self.first), X(self.second), gtsam.Pose3(self.T_first_second.matrix), noise)

    def residual(self, states: list[CameraState], tolerance: np.ndarray) -> float:
        """The Mahalanobis norm of its error at these states, with a (6,) `tolerance` added to its noise (rad, m)."""
        error = log(self.T_first_second.inverse() @ states[self.first].pose.inverse() @ states[self.second].pose)
        return float(np.sqrt(error @ np.linalg.solve(self.covariance + np.diag(tolerance**2), error)))


class Standstill(NamedTuple):
    """The IMU's mean reading in the camera's frame while it stood still: specific force, then angular velocity."""

    mean: np.ndarray
    sigmas: np.ndarray
    """(6,), of the mean."""

    def equations(self, pose: Pose) -> tuple[np.ndarray, np.ndarray]:
        """A x = b, whitened, for x a twist of `pose`, the velocity and the biases. A is (9, 15).

        The velocity is 0, the force is gravity plus a bias, and the angular velocity is a bias.
        """
        gravity = GRAVITY * pose.rotation[2]
        jacobian = np.hstack([np.zeros((9, 6)), np.eye(9)])
        jacobian[3:6, :3] = skew(gravity)
        sigmas = np.r_[[_STANDSTILL_SIGMA] * 3, self.sigmas]
        return jacobian / sigmas[:, None], np.r_[0, 0, 0, self.mean[:3] - gravity, self.mean[3:]] / sigmas

    def factor(self, pose: Pose) -> Any:
        """On node 0."""
        jacobian, target = self.equations(pose)
        by_pose, by_velocity, by_biases = np.hsplit(jacobian, [6, 9])
        unit = gtsam.noiseModel.Unit.Create(9)
        values = gtsam.Values()
        CameraState(pose).write(values, 0, inertial=True)
        linear = gtsam.JacobianFactor(X(0), by_pose, V(0), by_velocity, B(0), by_biases, target, unit)
        return gtsam.LinearContainerFactor(linear, values)


def initial_covariance(pose: Pose, standstill: Standstill | None) -> np.ndarray:
    """(15, 15): what `initial_priors` leave of attitude and position along the world's axes, velocity and biases."""
    tilt = _TILT_SIGMA if standstill is None else _STANDSTILL_TILT_SIGMA
    sigmas = np.r_[tilt, tilt, [_FIXED_SIGMA] * 4, [_VELOCITY_SIGMA] * 3, _BIAS_SIGMAS]
    information = np.diag(sigmas**-2)
    if standstill is not None:
        jacobian, _ = standstill.equations(pose)
        jacobian[:, :3] = jacobian[:, :3] @ pose.rotation.T
        information += jacobian.T @ jacobian
    return np.linalg.inv(information)


def initial_priors(state: CameraState, inertial: bool, standstill: Standstill | None) -> list[Any]:
    """On node 0. They fix the world's origin and heading, and leave its tilt to gravity if there is an IMU."""
    tilt = _STANDSTILL_TILT_SIGMA if standstill else _TILT_SIGMA if inertial else _FIXED_SIGMA
    to_world = np.kron(np.eye(2), state.pose.rotation)
    covariance = to_world.T @ np.diag(np.square([tilt, tilt, *[_FIXED_SIGMA] * 4])) @ to_world
    noise = gtsam.noiseModel.Gaussian.Covariance(covariance, False)
    pose_prior = gtsam.PriorFactorPose3(X(0), gtsam.Pose3(state.pose.matrix), noise)
    priors = [pose_prior, *motion_priors(0, state)] if inertial else [pose_prior]
    return priors if standstill is None else [*priors, standstill.factor(state.pose)]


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
