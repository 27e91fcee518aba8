"""Frame-to-keyframe odometry: with an IMU, or by images alone."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import Pose
from mavscout.slam.geometry import exp, log
from mavscout.slam.rgbd.alignment import MIN_POINTS, Alignment, align
from mavscout.slam.rgbd.config import InertialConfig
from mavscout.slam.rgbd.covariance import OdometryCovariance, ProcessNoise
from mavscout.slam.rgbd.factors import CameraState, PoseEdge, Standstill
from mavscout.slam.rgbd.features import match_features
from mavscout.slam.rgbd.inertial import SlidingWindow, faulty_imu
from mavscout.slam.rgbd.keyframe import PreprocessedFrame, RgbdKeyframe
from mavscout.slam.rgbd.shading import Prediction, ShadingFilter

_MAX_CONFLICT = 0.5
"""Conflicting surfels for each inlier. It is generous, since people and doors move."""
_CONFLICT_TIMEOUT = 1.0
"""Images that contradict the IMU are distrusted for this long (s). After that, the scene is taken to have changed."""
_CONSISTENCY_TOLERANCE = np.full(6, 0.05)
"""IMU and images are consistent if the fused pose is this near the alignment (rad, m)."""
_CONSISTENCY_WINDOW = 20
"""The IMU is faulty if they are consistent in less than a quarter of this many frames."""
_MIN_DISPUTED = 5
"""Or of this many, if the camera has been lost over it."""
_MIN_VALID_DEPTH = 0.1
"""A frame with depth in a smaller share of its pixels says nothing of the IMU."""
_MAX_EXTRAPOLATION = 0.5
"""The constant-velocity model holds for this long (s)."""
_UNMEASURED_MOTION = ProcessNoise(gyro=1.0, accelerometer=0.4)
"""How a camera without an IMU strays from that model."""
_INITIAL_VARIANCES = np.repeat([0.0, 0.0, 1.0, 0.0, 0.0], 3)
"""It starts at an unknown velocity, and has no biases."""


class OdometryResult(NamedTuple):
    """One frame's pose from its keyframe."""

    T_keyframe_frame: Pose
    alignment: Alignment | None
    """None if the pose is only a prediction."""
    trusted: bool
    """Whether the pose is good enough for a new keyframe. A prediction by the IMU may be."""


class Odometry(Protocol):
    """Tracks each frame against the latest keyframe."""

    covariance: OdometryCovariance

    def track(self, frame: UnposedFrame, images: PreprocessedFrame, keyframe: RgbdKeyframe) -> OdometryResult: ...

    def make_keyframe(self, T_world_camera: Pose) -> tuple[CameraState, Any]:
        """Of the latest frame, which has this pose. Returns its state, and the IMU's preintegration up to it."""


class InertialOdometry:
    """Aligns from the IMU's prediction. While the images have not confirmed that, it tries other initial poses too."""

    def __init__(self, config: InertialConfig, time: float, start: Pose, standstill: Standstill | None) -> None:
        self._window = SlidingWindow(config, time, start, standstill)
        self.covariance = self._window.covariance
        self._shading = ShadingFilter()
        self._latest_time = time
        self._agreed_at = time
        """When the images last did not contradict the keyframe."""
        self._consistent = deque([False], _CONSISTENCY_WINDOW)

    def track(self, frame: UnposedFrame, images: PreprocessedFrame, keyframe: RgbdKeyframe) -> OdometryResult:
        self._latest_time = frame.time
        previous = self._window.T_keyframe_frame
        self._window.predict(frame)
        prediction = Prediction(self._window.T_keyframe_frame, self.covariance.relative)

        alignment = align(keyframe.points, images.pyramid, prediction.T_keyframe_frame, coarsest=2)
        comparable = keyframe.is_usable and np.isfinite(images.pyramid.inverse_depth.pixels).mean() > _MIN_VALID_DEPTH
        if comparable and not self._consistent[-1] and not alignment.is_well_constrained:
            guesses = _fallback_guesses(previous, images, keyframe)
            others = (align(keyframe.points, images.pyramid, guess) for guess in guesses)
            alignment = next((other for other in others if other.is_well_constrained), alignment)
        alignment = self._shading.apply(alignment, keyframe.points, images, prediction)

        edges = [PoseEdge.of(0, 1, alignment, inertial=True)] if alignment.passes(_MAX_CONFLICT) else []
        was_consistent = any(list(self._consistent)[-2:])
        self._window.correct(edges, trust_images=not was_consistent and alignment.is_well_constrained)
        pose = self._window.T_keyframe_frame
        states = [CameraState(Pose()), CameraState(pose)]
        is_consistent = any(edge.residual(states, _CONSISTENCY_TOLERANCE) < 1 for edge in edges)
        for edge in edges:
            # The fused pose may be as far off as it is from a measurement that the kernel has let go of.
            error = np.zeros(6) if is_consistent else log(edge.T_first_second.inverse() @ pose)
            self.covariance.correct(edge.covariance + np.eye(6) * (error @ error))
        if comparable:
            self._consistent.append(is_consistent)
            self.check_imu(_CONSISTENCY_WINDOW * 3 // 4 + 1)

        is_overruled = bool(edges) and was_consistent and not is_consistent
        if not is_overruled and (edges or alignment.conflicts < MIN_POINTS):
            self._agreed_at = frame.time
        is_contradicted = 0 < frame.time - self._agreed_at <= _CONFLICT_TIMEOUT
        return OdometryResult(pose, alignment if edges and not is_overruled else None, trusted=not is_contradicted)

    def make_keyframe(self, T_world_camera: Pose) -> tuple[CameraState, Any]:
        self._agreed_at = self._latest_time
        return self._window.make_keyframe(T_world_camera)

    def check_imu(self, min_frames: int = _MIN_DISPUTED) -> None:
        """Raises if the images have contradicted it in most of the latest frames, and in at least so many."""
        count = self._consistent.count(False)
        if count >= min_frames and count > len(self._consistent) * 3 / 4:
            raise faulty_imu(f"the IMU and the images keep contradicting each other at {self._latest_time:.1f} s")


class VisualOdometry:
    """Aligns from constant velocity, then from no motion, then from features, and stops at the first good result."""

    def __init__(self, time: float, start: Pose) -> None:
        self.covariance = OdometryCovariance(np.diag(_INITIAL_VARIANCES))
        self._shading = ShadingFilter()
        self._T_world_keyframe = start
        self._latest_time = time
        self._tracked_at = time
        self._T_keyframe_frame = Pose()
        self._velocity = np.zeros(6)
        """A twist a second."""

    def track(self, frame: UnposedFrame, images: PreprocessedFrame, keyframe: RgbdKeyframe) -> OdometryResult:
        dt = frame.time - self._tracked_at
        prediction = self._predict(frame.time)
        passed = []
        for guess in self._guesses(prediction, dt, images, keyframe):
            alignment = align(keyframe.points, images.pyramid, guess)
            fits_texture = alignment.passes(_MAX_CONFLICT, min_correlation=0.4)
            fits_geometry = dt <= _MAX_EXTRAPOLATION and alignment.passes(max_conflict=0.02)
            if fits_texture or fits_geometry:
                passed.append(alignment)
                if alignment.is_good:
                    break
        if not passed:
            return OdometryResult(self._T_keyframe_frame, None, trusted=False)
        best = max(passed, key=lambda alignment: alignment.overlap * (1 + alignment.correlation))
        best = self._shading.apply(best, keyframe.points, images, prediction)
        self.covariance.correct(best.covariance(inertial=False))
        self._velocity = log(self._T_keyframe_frame.inverse() @ best.T_keyframe_frame) / dt
        self._tracked_at = frame.time
        self._T_keyframe_frame = best.T_keyframe_frame
        return OdometryResult(self._T_keyframe_frame, best, trusted=True)

    def make_keyframe(self, T_world_camera: Pose) -> tuple[CameraState, Any]:
        self._tracked_at = self._latest_time
        self._T_keyframe_frame = Pose()
        self._T_world_keyframe = T_world_camera
        self.covariance.make_keyframe()
        return CameraState(T_world_camera), None

    def _predict(self, time: float) -> Prediction:
        dt = time - self._tracked_at
        pose = self._T_keyframe_frame @ exp(dt * self._velocity) if dt <= _MAX_EXTRAPOLATION else self._T_keyframe_frame
        T_world_frame = self._T_world_keyframe @ pose
        elapsed = min(time - self._latest_time, _MAX_EXTRAPOLATION)
        self.covariance.predict(self._T_world_keyframe, T_world_frame, np.zeros(3), elapsed, _UNMEASURED_MOTION)
        self._latest_time = time
        return Prediction(pose, self.covariance.relative)

    def _guesses(
        self, prediction: Prediction, dt: float, images: PreprocessedFrame, keyframe: RgbdKeyframe
    ) -> Iterator[Pose]:
        if dt <= _MAX_EXTRAPOLATION:
            yield prediction.T_keyframe_frame
        yield from _fallback_guesses(self._T_keyframe_frame, images, keyframe)


def _fallback_guesses(previous: Pose, images: PreprocessedFrame, keyframe: RgbdKeyframe) -> Iterator[Pose]:
    """Initial poses that need no motion model: the previous frame's, then the features'."""
    yield previous
    by_features = match_features(keyframe.features, images.features)
    if by_features is not None:
        yield by_features
