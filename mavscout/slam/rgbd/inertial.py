"""The IMU: preintegration, and the sliding window that fuses it with alignments and estimates its biases."""

from typing import Any, NamedTuple

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.slam.rgbd.config import InertialConfig
from mavscout.slam.rgbd.covariance import OdometryCovariance, ProcessNoise
from mavscout.slam.rgbd.factors import (
    GRAVITY,
    HUBER,
    B,
    CameraState,
    PoseEdge,
    Standstill,
    V,
    X,
    factor_graph,
    gtsam,
    imu_factor,
    initial_covariance,
    initial_priors,
)

_MIN_GAP = 0.1
"""Over a longer time than this without a sample (s), the motion is unknown."""
_GAP_NOISE = 1.0
"""The noise density that stands for unknown motion, in rad/s/sqrt(Hz) and m/s^2/sqrt(Hz)."""
_MAX_GAP = 1.0
"""A pause in a recording is integrated for no longer than this (s), or the last velocity would carry on through it."""
_MIN_STILL_SAMPLES = 10
_STILL_TOLERANCE = np.repeat([0.5, 0.05], 3)
"""An IMU that reads this near to gravity and to no turn may be standing still (m/s^2, rad/s)."""
_MIN_STILL_SIGMAS = np.repeat([2e-3, 2e-4], 3)
_CAUCHY = gtsam.noiseModel.mEstimator.Cauchy.Create(4.0)


class _ImuStep(NamedTuple):
    """One sample in the camera's frame, and the time that leads up to it."""

    dt: float
    angular_velocity: np.ndarray
    specific_force: np.ndarray


def faulty_imu(symptom: str) -> InputError:
    return InputError(f"{symptom}; check the IMU's units, axes and clock, or add --set slam.imu.enabled=false")


def measured_up(frame: UnposedFrame) -> np.ndarray:
    """(3,): the accelerometer's mean direction in the camera's frame, which is up unless the rig accelerates much."""
    force = frame.imu[np.isfinite(frame.imu).all(1)][-40:, 4:].mean(0) @ T_BODY_CAMERA.rotation
    size = np.linalg.norm(force)
    if not GRAVITY / 3 < size < 3 * GRAVITY:
        raise faulty_imu(f"the accelerometer starts at {size:.3g}, where gravity is {GRAVITY} m/s^2")
    return force / size


def standstill_at(frame: UnposedFrame, start: Pose) -> Standstill | None:
    """What the first frame's samples say of a camera that waits at `start`. None if they show that it does not."""
    rows = frame.imu[np.isfinite(frame.imu).all(1)]
    if len(rows) < _MIN_STILL_SAMPLES:
        return None
    samples = np.hstack([rows[:, 4:] @ T_BODY_CAMERA.rotation, rows[:, 1:4] @ T_BODY_CAMERA.rotation])
    errors = samples - np.r_[GRAVITY * start.rotation[2], 0, 0, 0]
    if (np.sqrt(np.mean(errors**2, axis=0)) > _STILL_TOLERANCE).any():
        return None
    return Standstill(samples.mean(0), np.hypot(samples.std(0) / len(samples) ** 0.5, _MIN_STILL_SIGMAS))


class SlidingWindow:
    """A fixed-lag smoother over the last few frames and their keyframe. Earlier states are marginalised.

    It works in an odometry frame, which drifts, and which loop closures do not move.
    """

    def __init__(self, config: InertialConfig, time: float, start: Pose, standstill: Standstill | None) -> None:
        self._config = config
        self._time = time
        self._frame_key = 0
        self._keyframe_key = 0
        self._parameters = gtsam.PreintegrationCombinedParams.MakeSharedU(GRAVITY)
        self._parameters.setIntegrationCovariance(np.eye(3) * 1e-7)
        self._parameters.setBiasAccCovariance(np.eye(3) * config.accelerometer_walk**2)
        self._parameters.setBiasOmegaCovariance(np.eye(3) * config.gyro_walk**2)
        self._set_noise(config.gyro_noise, config.accelerometer_noise)
        solver = gtsam.LevenbergMarquardtParams()
        solver.setLinearSolverType("MULTIFRONTAL_QR")  # Cholesky fails while the images constrain nothing
        solver.setMaxIterations(4)
        solver.setlambdaInitial(1e-7)
        solver.setRelativeErrorTol(1e-2)
        self._smoother = gtsam.BatchFixedLagSmoother(config.window - 0.5, solver)
        self.state = self._keyframe_state = CameraState(start)
        self._since_keyframe = self._new_preintegration()
        self.covariance = OdometryCovariance(initial_covariance(start, standstill))
        self._update(initial_priors(self.state, True, standstill))

    @property
    def T_keyframe_frame(self) -> Pose:
        return self._keyframe_state.pose.inverse() @ self.state.pose

    def predict(self, frame: UnposedFrame) -> None:
        """Propagate the state to the frame by its IMU samples alone. `correct` must follow."""
        self._since_frame = self._new_preintegration()
        steps = self._steps(frame)
        for dt, angular_velocity, force in steps:
            is_gap = dt > _MIN_GAP
            if is_gap:
                self._set_noise(_GAP_NOISE, _GAP_NOISE)
            # A preintegration of one step has a singular covariance, so a step that may be alone is halved.
            for part in (dt / 2, dt / 2) if is_gap or len(frame.imu) < 2 else (dt,):
                self._since_frame.integrateMeasurement(force, angular_velocity, part)
                self._since_keyframe.integrateMeasurement(force, angular_velocity, part)
            if is_gap:
                self._set_noise(self._config.gyro_noise, self._config.accelerometer_noise)
        before = gtsam.NavState(gtsam.Pose3(self.state.pose.matrix), self.state.velocity)
        after = self._since_frame.predict(before, self.state.gtsam_bias)
        self.state = CameraState(Pose.from_matrix(after.pose().matrix()), after.velocity(), self.state.biases)
        self._predict_covariance(steps, after.velocity() - before.velocity())
        self._time = frame.time
        self._frame_key += 1

    def correct(self, edges: list[PoseEdge], trust_images: bool) -> None:
        """Fuse what was measured from the keyframe to this frame, if anything.

        Without `trust_images`, the kernel is Cauchy's, which lets go of a measurement far from the prediction.
        """
        kernel = HUBER if trust_images else _CAUCHY
        visual = [edge._replace(first=self._keyframe_key, second=self._frame_key).factor(kernel) for edge in edges]
        self._update([imu_factor(self._frame_key - 1, self._frame_key, self._since_frame), *visual])

    def make_keyframe(self, T_world_camera: Pose) -> tuple[CameraState, Any]:
        """Of the latest frame. Returns its state in the map's world, and the preintegration from the last keyframe."""
        preintegration = self._since_keyframe
        self._since_keyframe = self._new_preintegration()
        self._keyframe_key = self._frame_key
        self._keyframe_state = self.state
        self.covariance.make_keyframe()
        velocity = T_world_camera.rotation @ self.state.pose.rotation.T @ self.state.velocity
        return CameraState(T_world_camera, velocity, self.state.biases), preintegration

    def _predict_covariance(self, steps: list[_ImuStep], velocity_change: np.ndarray) -> None:
        config = self._config
        dt = sum(step.dt for step in steps)
        if dt > 0:
            gap_noise = _GAP_NOISE * (sum(step.dt for step in steps if step.dt > _MIN_GAP) / dt) ** 0.5
            noise = ProcessNoise(
                config.gyro_noise + gap_noise,
                config.accelerometer_noise + gap_noise,
                config.gyro_walk,
                config.accelerometer_walk,
            )
            force = velocity_change / dt + (0, 0, GRAVITY)
            self.covariance.predict(self._keyframe_state.pose, self.state.pose, force, dt, noise)

    def _update(self, factors: list[Any]) -> None:
        key = self._frame_key
        values = gtsam.Values()
        self.state.write(values, key, inertial=True)
        # The smoother's clock counts frames. The keyframe's pose is stamped anew, so that it is not marginalised.
        stamps: Any = dict.fromkeys((X(key), V(key), B(key), X(self._keyframe_key)), float(key))
        self._smoother.update(factor_graph(factors), values, stamps)
        estimate = self._smoother.calculateEstimate()
        self.state = CameraState.read(estimate, key)
        self._keyframe_state = CameraState.read(estimate, self._keyframe_key)

    def _steps(self, frame: UnposedFrame) -> list[_ImuStep]:
        """From the last frame to this one. The last sample is held to the end, and gaps read as an IMU at rest."""
        rows = frame.imu[np.isfinite(frame.imu).all(1)]
        at_rest = np.r_[np.zeros(3), GRAVITY * self.state.pose.rotation[2]] + np.roll(self.state.biases, 3)
        samples = np.vstack([(rows[:, 1:].reshape(-1, 3) @ T_BODY_CAMERA.rotation).reshape(-1, 6), at_rest])
        dts = np.diff(np.r_[self._time, rows[:, 0].clip(self._time, frame.time), frame.time]).clip(max=_MAX_GAP)
        samples[-1] = samples[max(len(rows) - 1, 0)]
        samples[dts > _MIN_GAP] = at_rest
        rates, forces = samples[:, :3], samples[:, 3:]
        forces += np.cross(rates, forces) * dts[:, None] / 2  # gtsam takes a force in the frame at its step's start
        return [
            _ImuStep(dt, rate, force) for dt, rate, force in zip(dts.tolist(), rates, forces, strict=True) if dt > 0
        ]

    def _new_preintegration(self) -> Any:
        return gtsam.PreintegratedCombinedMeasurements(self._parameters, self.state.gtsam_bias)

    def _set_noise(self, gyro: float, accelerometer: float) -> None:
        self._parameters.setGyroscopeCovariance(np.eye(3) * gyro**2)
        self._parameters.setAccelerometerCovariance(np.eye(3) * accelerometer**2)
