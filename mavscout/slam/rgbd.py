"""RGB-D-inertial SLAM: each frame is aligned to a keyframe, and the keyframes are tied into a graph."""

import numpy as np

from mavscout.core.frame import Shot
from mavscout.core.pose import Pose, Track
from mavscout.slam.config import SlamConfig
from mavscout.slam.estimator import Estimate
from mavscout.slam.factors import Edge, State
from mavscout.slam.features import Features
from mavscout.slam.graph import Graph
from mavscout.slam.images import Pyramid
from mavscout.slam.inertial import measured_up
from mavscout.slam.loops import Atlas, Keyframe, Match
from mavscout.slam.odometry import InertialOdometry, Odometry, Step, VisualOdometry
from mavscout.slam.points import Points
from mavscout.slam.upright import levelled, upright

_LONGEST_UNSURE, _UNSURE = 1.0, 0.02
"""Frames that the images leave this unsure (m) get a keyframe this often (s), so that hindsight can place them."""
_PATIENCE = 30
"""A correction is dear, and dearer as the map grows, so a small one waits for this many keyframes and more."""
_LEVER = 2.0
"""An error of angle counts as the distance by which it moves what is this far away (m)."""
_BLIND_TRAVEL = 1.0
"""The drift of the IMU alone is that of travelling this far, times the square of the seconds (m)."""


class Slam:
    def __init__(self, config: SlamConfig, start: Pose | None = None) -> None:
        """`start` is the first camera pose, which defines the world. By default that is upright at the origin."""
        self._config, self._start = config, start
        self._atlas = Atlas()
        self._frames: dict[float, tuple[int, Pose]] = {}
        """Each tracked frame's keyframe, and its pose from there."""
        self._optimised = self._relocalisations = 0
        self._discord = 0.0
        """The most that a loop has revealed since the last correction, in units of `correction`."""

    def track(self, shot: Shot) -> Estimate:
        pyramid = Pyramid.of(shot)
        if not self._atlas.keyframes:
            return self._begin(shot, pyramid)
        step = self._odometry.follow(shot, pyramid, self._atlas.keyframes[-1])
        if step.alignment is not None:
            self._frames[shot.time] = len(self._graph.states) - 1, step.T_keyframe_frame
        if self._needs_keyframe(shot.time, step):
            self._add_keyframe(shot.time, pyramid, step)
        if shot.time not in self._frames:
            coasts = self._inertial and shot.time - next(reversed(self._frames)) <= self._config.imu.coast
            return Estimate(self._graph.states[-1].pose @ step.T_keyframe_frame, "coasting" if coasts else "lost")
        pose, count = self._pose_at(shot.time), len(self._graph.states)
        if self._discord < 1 or self._discord * (count - self._optimised) < _PATIENCE + count / 20:
            return Estimate(pose)
        if not self._optimise(self._config.correction):
            return Estimate(pose)
        return Estimate(corrected := self._pose_at(shot.time), T_new_old=corrected @ pose.inverse())

    def recognise(self, time: float, embedding: np.ndarray) -> None:
        if self._config.loops and time in self._frames:
            number = self._frames[time][0]
            self._close_loops(number, self._atlas.recognise(number, embedding, self._graph.poses))

    def trajectory(self) -> Track:
        return {time: self._pose_at(time) for time in self._frames}

    def finish(self) -> dict[str, int]:
        if not self._atlas.keyframes:
            return {}
        self._optimise(0)
        return {
            "keyframes": len(self._graph.states),
            "loops": self._graph.count_loops(),
            "rejected": len(self._graph.rejected),
            "relocalisations": self._relocalisations,
        }

    def _begin(self, shot: Shot, pyramid: Pyramid) -> Estimate:
        keyframe = Keyframe(shot.time, Points.of(pyramid), Features.of(pyramid), 0.0)
        self._inertial = self._config.imu.enabled and bool(np.isfinite(shot.imu).all(1).any())
        if not (self._inertial or keyframe.is_usable):
            return Estimate(self._start or Pose(), "lost")
        pose = self._start or (levelled(measured_up(shot)) if self._inertial else upright(shot.depth, shot.camera))
        self._odometry: Odometry = (
            InertialOdometry(self._config.imu, shot.time, pose) if self._inertial else VisualOdometry(shot.time)
        )
        self._graph = Graph(State(pose), self._inertial)
        self._atlas.add(keyframe, pyramid)
        self._frames[shot.time] = 0, Pose()
        return Estimate(pose)

    def _needs_keyframe(self, time: float, step: Step) -> bool:
        if step.alignment is None or step.alignment.overlap < self._config.overlap:
            return True
        is_due = self._inertial and time - self._atlas.keyframes[-1].time >= _LONGEST_UNSURE
        return is_due and Edge.of(0, 1, step.alignment, inertial=True).covariance.trace() > _UNSURE**2

    def _add_keyframe(self, time: float, pyramid: Pyramid, step: Step) -> None:
        """Unless the frame shows too little, or cannot be placed."""
        number = len(self._graph.states)
        blind = time - next(reversed(self._frames)) if step.alignment is None else 0
        travel = sum(step.T_keyframe_frame.separation(Pose())) + _BLIND_TRAVEL * blind**2
        keyframe = Keyframe(
            time, Points.of(pyramid), Features.of(pyramid), self._atlas.keyframes[-1].travelled + travel
        )
        parent, (T_parent_frame, alignment, trusted) = number - 1, step
        if not (trusted or self._inertial) and (found := self._atlas.relocalise(keyframe, pyramid)):
            (parent, alignment), trusted = found[0], True
            T_parent_frame, self._relocalisations = alignment.T_keyframe_frame, self._relocalisations + 1
        if trusted and keyframe.is_usable:
            state, preintegration = self._odometry.make_keyframe(self._graph.states[parent].pose @ T_parent_frame)
            edges = [Edge.of(parent, number, alignment, self._inertial)] if alignment else []
            self._graph.extend(state, preintegration, edges)
            self._atlas.add(keyframe, pyramid)
            self._frames[time] = number, Pose()
            if self._config.loops:
                self._close_loops(number, self._atlas.revisited(parent, self._graph.poses))

    def _close_loops(self, number: int, matches: list[Match]) -> None:
        tolerance = (self._config.correction + 1e-9) * np.repeat([1 / _LEVER, 1], 3)
        for earlier, alignment in matches:
            self._graph.doubtful.append(edge := Edge.of(earlier, number, alignment, self._inertial))
            self._discord = max(self._discord, edge.discord(self._graph.states, tolerance))

    def _optimise(self, least: float) -> bool:
        """The result is taken, which this returns, only if it moves some keyframe's view at least so far (m)."""
        states, self._optimised, self._discord = self._graph.optimised(), len(self._graph.states), 0.0
        moves = [old.separation(new.pose) for old, new in zip(self._graph.poses, states, strict=True)]
        if matters := bool(np.dot(moves, (1, _LEVER)).max() >= least):
            self._graph.states = states
        return matters

    def _pose_at(self, time: float) -> Pose:
        number, T_keyframe_frame = self._frames[time]
        return self._graph.states[number].pose @ T_keyframe_frame
