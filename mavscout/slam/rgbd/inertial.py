"""The IMU: preintegration, and the sliding window that fuses it with alignments and learns its biases."""

from typing import Any

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.slam.config import InertialConfig
from mavscout.slam.rgbd.factors import CONVEX, B, Edge, State, V, X, graph_of, gtsam, inertial_factor, priors

GRAVITY = 9.81
_GAP = 0.05
"""A sample stands for at most this long (s). Over a longer gap the motion is unknown..."""
_UNKNOWN = 1.0
"""...which is to say as noisy as this, in rad/s/sqrt(Hz) and m/s^2/sqrt(Hz)."""
_LONGEST_GAP = 1.0
"""A pause in a recording counts as no longer than this (s), or its last speed would carry the camera miles away."""
_FORGIVING = gtsam.noiseModel.mEstimator.Cauchy.Create(4.0)


def faulty_imu(sign: str) -> InputError:
    return InputError(f"{sign}; check the IMU's units, axes and clock, or add --set slam.imu.enabled=false")


def measured_up(shot: UnposedFrame) -> np.ndarray:
    """In the camera's frame, if the rig is not accelerating much."""
    force = shot.imu[np.isfinite(shot.imu).all(1)][-40:, 4:].mean(0) @ T_BODY_CAMERA.rotation
    if not GRAVITY / 3 < (size := np.linalg.norm(force)) < 3 * GRAVITY:
        raise faulty_imu(f"the accelerometer starts at {size:.3g}, where gravity is {GRAVITY} m/s^2")
    return force / size


class Window:
    """The last few frames and their keyframe; all before them is marginalised. Its world is its own, and drifts."""

    def __init__(self, config: InertialConfig, time: float, start: Pose) -> None:
        self._config, self._time, self._key, self._keyframe = config, time, 0, 0
        self._parameters = gtsam.PreintegrationCombinedParams.MakeSharedU(GRAVITY)
        self._parameters.setIntegrationCovariance(np.eye(3) * 1e-7)
        self._parameters.setBiasAccCovariance(np.eye(3) * config.accelerometer_walk**2)
        self._parameters.setBiasOmegaCovariance(np.eye(3) * config.gyro_walk**2)
        self._set_noise(config.gyro_noise, config.accelerometer_noise)
        solver = gtsam.LevenbergMarquardtParams()
        solver.setLinearSolverType("MULTIFRONTAL_QR")  # Cholesky fails while the images hold nothing
        solver.setMaxIterations(4)
        solver.setlambdaInitial(1e-7)
        solver.setRelativeErrorTol(1e-2)
        self._smoother = gtsam.BatchFixedLagSmoother(config.window - 0.5, solver)
        self.state = self._keyframe_state = State(start)
        self._since_keyframe = self._preintegration()
        self._update(priors(self.state, True))

    @property
    def T_keyframe_frame(self) -> Pose:
        return self._keyframe_state.pose.inverse() @ self.state.pose

    def predict(self, shot: UnposedFrame) -> None:
        """Advance to the shot by its samples alone. `correct` must follow."""
        self._since_frame = self._preintegration()
        for span, rate, force in self._steps(shot):
            if unknown := span > 2 * _GAP:
                self._set_noise(_UNKNOWN, _UNKNOWN)
            for part in (span / 2, span / 2) if unknown or len(shot.imu) < 2 else (span,):  # one step is singular
                self._since_frame.integrateMeasurement(force, rate, part)
                self._since_keyframe.integrateMeasurement(force, rate, part)
            if unknown:
                self._set_noise(self._config.gyro_noise, self._config.accelerometer_noise)
        before = gtsam.NavState(gtsam.Pose3(self.state.pose.matrix), self.state.velocity)
        after = self._since_frame.predict(before, self.state.bias)
        self.state = State(Pose.from_matrix(after.pose().matrix()), after.velocity(), self.state.biases)
        self._time, self._key = shot.time, self._key + 1

    def correct(self, edges: list[Edge], insist: bool) -> None:
        """With what was measured from the keyframe to this frame, if anything. Unless told to `insist` on that, it
        lets go of a measurement that is far from the prediction."""
        kernel = CONVEX if insist else _FORGIVING
        seen = [edge._replace(first=self._keyframe, second=self._key).factor(kernel) for edge in edges]
        self._update([inertial_factor(self._key - 1, self._key, self._since_frame), *seen])

    def make_keyframe(self, pose: Pose) -> tuple[State, Any]:
        """Of the latest frame, whose pose in the map this is. Returns its state there, and the preintegration to it."""
        summed, self._since_keyframe = self._since_keyframe, self._preintegration()
        self._keyframe, self._keyframe_state = self._key, self.state
        return State(pose, pose.rotation @ self.state.pose.rotation.T @ self.state.velocity, self.state.biases), summed

    def _update(self, factors: list[Any]) -> None:
        """The smoother's clock counts frames, and the keyframe's pose is stamped anew so that it stays."""
        self.state.write(values := gtsam.Values(), self._key, True)
        stamps: Any = dict.fromkeys((X(self._key), V(self._key), B(self._key), X(self._keyframe)), float(self._key))
        self._smoother.update(graph_of(factors), values, stamps)
        estimate = self._smoother.calculateEstimate()
        self.state, self._keyframe_state = State.read(estimate, self._key), State.read(estimate, self._keyframe)

    def _steps(self, shot: UnposedFrame) -> list[tuple[float, np.ndarray, np.ndarray]]:
        """Each sample with the time that leads up to it, in the camera's frame. Gaps get a sample of rest."""
        rows = shot.imu[np.isfinite(shot.imu).all(1)]
        rest = np.r_[np.zeros(3), GRAVITY * self.state.pose.rotation[2]] + np.roll(self.state.biases, 3)
        samples = np.vstack([(rows[:, 1:].reshape(-1, 3) @ T_BODY_CAMERA.rotation).reshape(-1, 6), rest])
        spans = np.diff(np.r_[self._time, rows[:, 0].clip(self._time, shot.time), shot.time]).clip(max=_LONGEST_GAP)
        samples[-1] = samples[max(len(rows) - 1, 0)]
        samples[spans > 2 * _GAP] = rest
        rates, forces = samples[:, :3], samples[:, 3:]
        forces += np.cross(rates, forces) * spans[:, None] / 2  # gtsam takes a force as of its step's start
        return [step for step in zip(spans.tolist(), rates, forces, strict=True) if step[0] > 0]

    def _preintegration(self) -> Any:
        return gtsam.PreintegratedCombinedMeasurements(self._parameters, self.state.bias)

    def _set_noise(self, gyro: float, accelerometer: float) -> None:
        self._parameters.setGyroscopeCovariance(np.eye(3) * gyro**2)
        self._parameters.setAccelerometerCovariance(np.eye(3) * accelerometer**2)
