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
from mavscout.slam.rgbd.factors import CameraState, PoseEdge
from mavscout.slam.rgbd.features import match_features
from mavscout.slam.rgbd.inertial import SlidingWindow, faulty_imu
from mavscout.slam.rgbd.keyframe import PreprocessedFrame, RgbdKeyframe

_MAX_CONFLICT = 0.5
"""Conflicting surfels for each inlier. It is generous, since people and doors move."""
_CONFLICT_TIMEOUT = 1.0
"""Images that contradict the IMU are distrusted for this long (s). After that, the scene is taken to have changed."""
_CONSISTENCY_TOLERANCE = np.full(6, 0.05)
"""IMU and images are consistent if the fused pose is this near the alignment (rad, m)."""
_CONSISTENCY_WINDOW = 20
"""The IMU is faulty if they are consistent in less than a quarter of this many frames."""
_MIN_VALID_DEPTH = 0.1
"""A frame with depth in a smaller share of its pixels says nothing of that."""
_MAX_EXTRAPOLATION = 0.5
"""The constant-velocity model holds for this long (s)."""


class OdometryResult(NamedTuple):
    """One frame's pose from its keyframe."""

    T_keyframe_frame: Pose
    alignment: Alignment | None
    """None if the pose is only a prediction."""
    trusted: bool
    """Whether the pose is good enough for a new keyframe. A prediction by the IMU may be."""


class Odometry(Protocol):
    """Tracks each frame against the latest keyframe."""

    def track(self, frame: UnposedFrame, images: PreprocessedFrame, keyframe: RgbdKeyframe) -> OdometryResult: ...

    def make_keyframe(self, T_world_camera: Pose) -> tuple[CameraState, Any]:
        """Of the latest frame, which has this pose. Returns its state, and the IMU's preintegration up to it."""


class InertialOdometry:
    """Aligns from the IMU's prediction. While the images have not confirmed that, it tries other initial poses too."""

    def __init__(self, config: InertialConfig, time: float, start: Pose) -> None:
        self._window = SlidingWindow(config, time, start)
        self._latest_time = time
        self._agreed_at = time
        """When the images last did not contradict the keyframe."""
        self._consistent = deque([False], _CONSISTENCY_WINDOW)

    def track(self, frame: UnposedFrame, images: PreprocessedFrame, keyframe: RgbdKeyframe) -> OdometryResult:
        self._latest_time = frame.time
        previous = self._window.T_keyframe_frame
        self._window.predict(frame)

        alignment = align(keyframe.points, images.pyramid, self._window.T_keyframe_frame, coarsest=2)
        comparable = keyframe.is_usable and np.isfinite(images.pyramid.inverse_depth.pixels).mean() > _MIN_VALID_DEPTH
        if comparable and not self._consistent[-1] and not alignment.is_well_constrained:
            guesses = _fallback_guesses(previous, images, keyframe)
            others = (align(keyframe.points, images.pyramid, guess) for guess in guesses)
            alignment = next((other for other in others if other.is_well_constrained), alignment)

        edges = [PoseEdge.of(0, 1, alignment, inertial=True)] if alignment.passes(_MAX_CONFLICT) else []
        was_consistent = any(list(self._consistent)[-2:])
        self._window.correct(edges, trust_images=not was_consistent and alignment.is_well_constrained)
        pose = self._window.T_keyframe_frame
        if comparable:
            self._check_consistency(edges, pose, frame.time)

        if edges or alignment.conflicts < MIN_POINTS:
            self._agreed_at = frame.time
        is_contradicted = 0 < frame.time - self._agreed_at <= _CONFLICT_TIMEOUT
        return OdometryResult(pose, alignment if edges else None, trusted=not is_contradicted)

    def make_keyframe(self, T_world_camera: Pose) -> tuple[CameraState, Any]:
        self._agreed_at = self._latest_time
        return self._window.make_keyframe(T_world_camera)

    def _check_consistency(self, edges: list[PoseEdge], T_keyframe_frame: Pose, time: float) -> None:
        states = [CameraState(Pose()), CameraState(T_keyframe_frame)]
        self._consistent.append(any(edge.residual(states, _CONSISTENCY_TOLERANCE) < 1 for edge in edges))
        if self._consistent.count(False) > _CONSISTENCY_WINDOW * 3 / 4:
            raise faulty_imu(f"the IMU and the images keep contradicting each other at {time:.1f} s")


class VisualOdometry:
    """Aligns from constant velocity, then from no motion, then from features, and stops at the first good result."""

    def __init__(self, time: float) -> None:
        self._latest_time = time
        self._tracked_at = time
        self._T_keyframe_frame = Pose()
        self._velocity = np.zeros(6)
        """A twist a second."""

    def track(self, frame: UnposedFrame, images: PreprocessedFrame, keyframe: RgbdKeyframe) -> OdometryResult:
        self._latest_time = frame.time
        dt = frame.time - self._tracked_at
        passed = []
        for guess in self._guesses(dt, images, keyframe):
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
        self._velocity = log(self._T_keyframe_frame.inverse() @ best.T_keyframe_frame) / dt
        self._tracked_at = frame.time
        self._T_keyframe_frame = best.T_keyframe_frame
        return OdometryResult(self._T_keyframe_frame, best, trusted=True)

    def make_keyframe(self, T_world_camera: Pose) -> tuple[CameraState, Any]:
        self._tracked_at = self._latest_time
        self._T_keyframe_frame = Pose()
        return CameraState(T_world_camera), None

    def _guesses(self, dt: float, images: PreprocessedFrame, keyframe: RgbdKeyframe) -> Iterator[Pose]:
        if dt <= _MAX_EXTRAPOLATION:
            yield self._T_keyframe_frame @ exp(dt * self._velocity)
        yield from _fallback_guesses(self._T_keyframe_frame, images, keyframe)


def _fallback_guesses(previous: Pose, images: PreprocessedFrame, keyframe: RgbdKeyframe) -> Iterator[Pose]:
    """Initial poses that need no motion model: the previous frame's, then the features'."""
    yield previous
    by_features = match_features(keyframe.features, images.features)
    if by_features is not None:
        yield by_features
