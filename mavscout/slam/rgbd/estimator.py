"""RGB-D-inertial SLAM: each frame is aligned to a keyframe, and the keyframes form a pose graph."""

from typing import NamedTuple

import numpy as np

from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import Pose, Track
from mavscout.slam.estimator import Estimate, Tracking
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.alignment import Alignment
from mavscout.slam.rgbd.config import InertialConfig
from mavscout.slam.rgbd.factors import CameraState, PoseEdge, Standstill
from mavscout.slam.rgbd.graph import PoseGraph
from mavscout.slam.rgbd.inertial import faulty_imu, measured_up, standstill_at
from mavscout.slam.rgbd.keyframe import PreprocessedFrame, RgbdKeyframe
from mavscout.slam.rgbd.loops import MIN_LOOP_GAP, KeyframeDatabase, KeyframeMatch
from mavscout.slam.rgbd.odometry import InertialOdometry, Odometry, VisualOdometry
from mavscout.slam.rgbd.uncertainty import Uncertainty
from mavscout.slam.upright import pose_from_surfaces, pose_from_up

_UNCERTAIN_SIGMA = 0.02
"""An alignment with a larger standard deviation is uncertain (m)."""
_UNCERTAIN_INTERVAL = 1.0
"""With an IMU, uncertain frames get a keyframe this often (s), so that the graph can correct them later."""
_CORRECTION_INTERVAL = 30
"""A correction rebuilds the map, so the smallest one waits for this many keyframes, and for more in a large map."""
_LEVER_ARM = 2.0
"""An error of angle counts as the distance by which it moves a point this far away (m)."""
_COASTING_DRIFT = 1.0
"""Dead reckoning for t seconds drifts as much as travelling t^2 times this (m)."""
_REDUNDANCY_TOLERANCE = np.repeat([0.02, 0.04], 3)
"""A keyframe that reveals more drift than this is not redundant (rad, m)."""


class _RelativePose(NamedTuple):
    """A frame's pose from its reference keyframe, which it follows when the graph is optimised."""

    keyframe: int
    T_keyframe_frame: Pose


class _RedundantKeyframe(NamedTuple):
    """One of a well-mapped place. It is tracked against, and enters the graph only if the next one is not redundant."""

    keyframe: RgbdKeyframe
    pyramid: Pyramid
    state: CameraState
    match: KeyframeMatch


class RgbdSlam:
    """A `PoseEstimator` for colour, depth and optionally an IMU. `SlamConfig` describes its parameters."""

    def __init__(
        self,
        start: Pose | None,
        *,
        min_overlap: float,
        close_loops: bool,
        min_correction: float,
        max_drift: float,
        imu: InertialConfig,
    ) -> None:
        self._start = start
        self._min_overlap = min_overlap
        self._closes_loops = close_loops
        self._min_correction = min_correction
        self._max_drift = max_drift
        self._imu = imu
        self._uncertainty = Uncertainty()
        self._database = KeyframeDatabase()
        self._redundant: _RedundantKeyframe | None = None
        self._tracked: dict[float, _RelativePose] = {}
        """By the frames' times."""
        self._is_lost = False
        self._relocalisations = 0
        self._optimised_count = 0
        """How many keyframes there were at the last optimisation."""
        self._loop_residual = 0.0
        """The largest since then, in units of `min_correction`."""

    def track(self, frame: UnposedFrame) -> Estimate:
        images = PreprocessedFrame(frame)
        if not self._database.keyframes:
            return self._initialise(frame, images)

        predicted = self._pose_at(self._reference.time)
        has_strayed = self._uncertainty.drift > self._max_drift
        if has_strayed and isinstance(self._odometry, InertialOdometry):
            self._odometry.check_imu()
        self._is_lost |= has_strayed
        if not (has_strayed or (self._inertial and self._is_lost)):  # once lost, the IMU has drifted too far to help
            predicted = predicted @ self._track_odometry(frame, images)

        can_coast = self._inertial and not self._is_lost and self._untracked_for(frame.time) <= self._imu.coast
        if frame.time not in self._tracked and not can_coast:
            self._relocalise(images)
        is_tracked = frame.time in self._tracked
        self._is_lost = not is_tracked and not can_coast
        if self._is_lost:
            return Estimate(predicted, "lost", uncertainty=self._uncertainty.local)
        if not is_tracked:
            return self._estimate(predicted, "coasting")

        pose = self._pose_at(frame.time)
        if self._should_optimise() and self._optimise(self._min_correction):
            corrected = self._pose_at(frame.time)
            return self._estimate(corrected, "tracked", corrected @ pose.inverse())
        return self._estimate(pose, "tracked")

    def recognise(self, time: float, embedding: np.ndarray) -> None:
        if self._closes_loops and time in self._tracked:
            number = self._tracked[time].keyframe
            self._add_loops(number, self._database.detect_loops_by_embedding(number, embedding, self._graph.poses))

    def trajectory(self) -> Track:
        return {time: self._pose_at(time) for time in self._tracked}

    def finish(self) -> dict[str, float]:
        if not self._database.keyframes:
            return {}
        self._optimise(0)
        return {
            "keyframes": len(self._graph.states),
            "loops": self._graph.count_loops(),
            "rejected": len(self._graph.rejected),
            "relocalisations": self._relocalisations,
            "uncertainty": self._uncertainty.largest_drift,
        }

    @property
    def _reference(self) -> RgbdKeyframe:
        """The keyframe that odometry tracks against."""
        return self._redundant.keyframe if self._redundant else self._database.keyframes[-1]

    def _estimate(self, pose: Pose, tracking: Tracking, T_new_old: Pose | None = None) -> Estimate:
        self._uncertainty.update(pose.position, self._odometry.covariance)
        return Estimate(pose, tracking, T_new_old, self._uncertainty.local)

    def _initialise(self, frame: UnposedFrame, images: PreprocessedFrame) -> Estimate:
        keyframe = RgbdKeyframe(frame.time, images.points, images.features, travelled=0.0)
        self._inertial = self._imu.enabled and bool(np.isfinite(frame.imu).all(1).any())
        if not (keyframe.is_usable or (self._inertial and self._start)):
            return Estimate(self._start or Pose(), "lost")
        if self._start is not None:
            pose = self._start
        elif self._inertial:
            pose = pose_from_up(measured_up(frame))
        else:
            pose = pose_from_surfaces(frame.depth, frame.camera)
        standstill = standstill_at(frame, pose) if self._inertial and self._start else None
        self._graph = PoseGraph(CameraState(pose), self._inertial, standstill)
        self._start_odometry(frame.time, pose, standstill)
        self._register(keyframe, images.pyramid, parent=0)
        return Estimate(pose)

    def _start_odometry(self, time: float, pose: Pose, standstill: Standstill | None = None) -> None:
        self._odometry: Odometry = (
            InertialOdometry(self._imu, time, pose, standstill) if self._inertial else VisualOdometry(time, pose)
        )

    def _track_odometry(self, frame: UnposedFrame, images: PreprocessedFrame) -> Pose:
        """Returns the frame's pose from the reference keyframe. The frame becomes a keyframe if one is due."""
        reference = self._reference
        anchor, T_anchor_reference = self._tracked[reference.time]
        # A redundant keyframe has no node yet. It gets the next one if a keyframe follows it into the graph.
        node = len(self._graph.states) if self._redundant else len(self._graph.states) - 1
        T_reference_frame, alignment, trusted = self._odometry.track(frame, images, reference)
        if alignment:
            self._tracked[frame.time] = _RelativePose(anchor, T_anchor_reference @ T_reference_frame)
            is_overdue = self._inertial and frame.time - reference.time >= _UNCERTAIN_INTERVAL
            is_uncertain = is_overdue and alignment.covariance(self._inertial).trace() > _UNCERTAIN_SIGMA**2
            if alignment.overlap >= self._min_overlap and not is_uncertain:
                return T_reference_frame
        if trusted:
            self._insert_keyframe(images, T_reference_frame, node, alignment)
        return T_reference_frame

    def _insert_keyframe(
        self, images: PreprocessedFrame, T_reference_frame: Pose, parent: int, alignment: Alignment | None
    ) -> None:
        keyframe = self._make_keyframe(images, T_reference_frame)
        if not keyframe.is_usable:
            return
        edges = []
        if alignment:
            edges.append(PoseEdge.of(parent, parent + 1, alignment, self._inertial))
            keyframe = keyframe._replace(free_directions=alignment.free_directions())
        T_world_reference = self._pose_at(self._reference.time)
        state, preintegration = self._odometry.make_keyframe(T_world_reference @ T_reference_frame)

        # Leaving redundant keyframes out makes the graph grow with the place, and not with the time.
        duplicate = self._find_duplicate(images.pyramid, state)
        if duplicate is not None:
            self._redundant = _RedundantKeyframe(keyframe, images.pyramid, state, duplicate)
            self._tracked[keyframe.time] = _RelativePose(duplicate.keyframe, duplicate.alignment.T_keyframe_frame)
            self._uncertainty.relocalise(duplicate.keyframe, self._odometry.covariance)
            return

        if self._redundant is not None:
            held = self._redundant
            self._attach(held.keyframe, held.pyramid, held.state._replace(pose=T_world_reference), held.match)
        self._graph.add_node(state, preintegration, edges)
        self._register(keyframe, images.pyramid, parent)

    def _find_duplicate(self, pyramid: Pyramid, state: CameraState) -> KeyframeMatch | None:
        """An earlier keyframe that makes a new one redundant."""
        if not self._closes_loops:
            return None
        match = self._database.find_duplicate(pyramid, state.pose, self._graph.poses)
        if match is None:
            return None
        edge = PoseEdge.of(0, 1, match.alignment, self._inertial)
        return None if edge.residual([self._graph.states[match.keyframe], state], _REDUNDANCY_TOLERANCE) > 1 else match

    def _relocalise(self, images: PreprocessedFrame) -> None:
        keyframe = self._make_keyframe(images, Pose())
        match = self._database.relocalise(keyframe, images.pyramid)
        if match is not None and self._uncertainty.drift_of(match.keyframe) <= self._max_drift:
            pose = self._graph.states[match.keyframe].pose @ match.alignment.T_keyframe_frame
            self._start_odometry(images.time, pose)
            self._uncertainty.relocalise(match.keyframe, self._odometry.covariance)
            self._attach(keyframe, images.pyramid, CameraState(pose), match)
            self._relocalisations += 1

    def _attach(self, keyframe: RgbdKeyframe, pyramid: Pyramid, state: CameraState, match: KeyframeMatch) -> None:
        """Add a keyframe that is connected to an earlier one by their alignment alone."""
        self._redundant = None
        edge = PoseEdge.of(match.keyframe, len(self._graph.states), match.alignment, self._inertial)
        self._graph.add_node(state, None, [edge])
        self._register(keyframe, pyramid, match.keyframe)

    def _make_keyframe(self, images: PreprocessedFrame, motion: Pose) -> RgbdKeyframe:
        travel = sum(motion.separation(Pose())) + _COASTING_DRIFT * self._untracked_for(images.time) ** 2
        return RgbdKeyframe(images.time, images.points, images.features, self._reference.travelled + travel)

    def _register(self, keyframe: RgbdKeyframe, pyramid: Pyramid, parent: int) -> None:
        """Put the keyframe of the graph's latest node in the database, and look for loops from it."""
        number = len(self._database.keyframes)
        self._database.add(keyframe, pyramid)
        self._tracked[keyframe.time] = _RelativePose(number, Pose())
        poses = self._graph.poses
        matches = self._database.detect_loops(parent, poses) if self._closes_loops and number else []
        self._add_loops(number, matches)
        for earlier, alignment in matches:
            if number - earlier > MIN_LOOP_GAP and alignment.fixes_pose:
                error, _ = (poses[earlier] @ alignment.T_keyframe_frame).separation(poses[number])
                self._uncertainty.close_loop(earlier, error, self._odometry.covariance)
        self._uncertainty.add_keyframe(keyframe, poses[number], self._odometry.covariance)

    def _add_loops(self, number: int, matches: list[KeyframeMatch]) -> None:
        tolerance = (self._min_correction + 1e-9) * np.repeat([1 / _LEVER_ARM, 1], 3)
        for earlier, alignment in matches:
            edge = PoseEdge.of(earlier, number, alignment, self._inertial)
            self._graph.rejectable.append(edge)
            self._loop_residual = max(self._loop_residual, edge.residual(self._graph.states, tolerance))

    def _should_optimise(self) -> bool:
        """The larger the loop residual, the fewer new keyframes it waits for."""
        if self._uncertainty.can_be_smoothed:
            return True
        count = len(self._graph.states)
        new_keyframes = count - self._optimised_count
        return self._loop_residual >= 1 and self._loop_residual * new_keyframes >= _CORRECTION_INTERVAL + count / 20

    def _optimise(self, min_correction: float) -> bool:
        """Optimise the graph. Returns whether the result was kept: it is if some keyframe moves at least so far (m)."""
        states = self._graph.optimised()
        self._optimised_count = len(self._graph.states)
        self._loop_residual = 0.0
        if self._inertial and len(self._graph.rejected) > 10 + len(self._graph.rejectable) / 3:
            raise faulty_imu("the IMU contradicts a third of what the images show")
        moves = [old.separation(new.pose) for old, new in zip(self._graph.poses, states, strict=True)]
        is_significant = bool(np.dot(moves, (1, _LEVER_ARM)).max() >= min_correction)
        if is_significant:
            self._graph.states = states
        self._uncertainty.correct(self._graph.poses, self._odometry.covariance)
        return is_significant

    def _untracked_for(self, time: float) -> float:
        """Since the last tracked frame (s)."""
        return time - next(reversed(self._tracked))

    def _pose_at(self, time: float) -> Pose:
        number, T_keyframe_frame = self._tracked[time]
        return self._graph.states[number].pose @ T_keyframe_frame
