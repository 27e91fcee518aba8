"""gtsam, and the factors that the sliding window and the whole graph share. A state is the camera's."""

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

CONVEX = gtsam.noiseModel.mEstimator.Huber.Create(2.0)
_ALIKE = 8.0
"""About this many of an image's points share an error."""
_FLOOR = np.repeat([5e-4, 1e-3], 3)
"""Calibration and timing leave an error that more points do not average away (rad, m)..."""
_FLOOR_SHARE = {False: 0.015, True: 0.0015}
"""...and a share of the motion. Beside an IMU it is smaller, so that the IMU leads only where the images are weak."""
_FREE = np.eye(6) / 3.0**2
"""Stands for no information, which would leave the equations singular."""
_FIXED, _TILT, _SPEED, _BIASES = 1e-4, 0.2, 1.0, np.repeat([0.2, 0.1], 3)
"""At the start: m and rad, rad, m/s, and m/s^2 and rad/s."""


class State(NamedTuple):
    pose: Pose
    velocity: np.ndarray = np.zeros(3)
    biases: np.ndarray = np.zeros(6)
    """Of the accelerometer, then of the gyroscope."""

    @staticmethod
    def read(values: Any, key: int) -> "State":
        pose = Pose.from_matrix(values.atPose3(X(key)).matrix())
        if not values.exists(V(key)):
            return State(pose)
        return State(pose, values.atVector(V(key)), values.atConstantBias(B(key)).vector())

    def write(self, values: Any, key: int, inertial: bool) -> None:
        values.insert(X(key), gtsam.Pose3(self.pose.matrix))
        if inertial:
            values.insert(V(key), self.velocity)
            values.insert(B(key), self.bias)

    @property
    def bias(self) -> Any:
        return gtsam.imuBias.ConstantBias(self.biases[:3], self.biases[3:])


class Edge(NamedTuple):
    """A measured pose between two states."""

    first: int
    second: int
    T_first_second: Pose
    covariance: np.ndarray

    @staticmethod
    def of(first: int, second: int, alignment: Alignment, inertial: bool) -> "Edge":
        pose = alignment.T_keyframe_frame
        floor = _FLOOR + _FLOOR_SHARE[inertial] * sum(pose.separation(Pose()))
        return Edge(first, second, pose, np.linalg.inv(alignment.information / _ALIKE + _FREE) + np.diag(floor**2))

    def factor(self, kernel: Any) -> Any:
        noise = gtsam.noiseModel.Robust.Create(kernel, gtsam.noiseModel.Gaussian.Covariance(self.covariance, False))
        return gtsam.BetweenFactorPose3(X(self.first), X(self.second), gtsam.Pose3(self.T_first_second.matrix), noise)

    def discord(self, states: list[State], tolerance: np.ndarray) -> float:
        """How far its two states are from what it measured, in units of its noise and a (6,) tolerance together."""
        error = log(self.T_first_second.inverse() @ states[self.first].pose.inverse() @ states[self.second].pose)
        return float(np.sqrt(error @ np.linalg.solve(self.covariance + np.diag(tolerance**2), error)))


def priors(state: State, inertial: bool) -> list[Any]:
    """On state 0. They fix the world's origin and heading, and leave its tilt to gravity if there is an IMU."""
    tilt, to_world = _TILT if inertial else _FIXED, np.kron(np.eye(2), state.pose.rotation)
    covariance = to_world.T @ np.diag(np.square([tilt, tilt, *[_FIXED] * 4])) @ to_world
    noise = gtsam.noiseModel.Gaussian.Covariance(covariance, False)
    return [gtsam.PriorFactorPose3(X(0), gtsam.Pose3(state.pose.matrix), noise), *motion_priors(0, state) * inertial]


def motion_priors(key: int, state: State) -> list[Any]:
    """Loose ones, for a state that no IMU factor leads up to."""
    return [
        gtsam.PriorFactorVector(V(key), state.velocity, gtsam.noiseModel.Isotropic.Sigma(3, _SPEED)),
        gtsam.PriorFactorConstantBias(B(key), state.bias, gtsam.noiseModel.Diagonal.Sigmas(_BIASES)),
    ]


def inertial_factor(first: int, second: int, summed: Any) -> Any:
    return gtsam.CombinedImuFactor(X(first), V(first), X(second), V(second), B(first), B(second), summed)


def graph_of(factors: list[Any]) -> Any:
    graph = gtsam.NonlinearFactorGraph()
    for factor in factors:
        graph.add(factor)
    return graph
