"""RGB-D-inertial SLAM: each frame is aligned to a keyframe, and the keyframes are tied into a graph."""

from typing import NamedTuple

import numpy as np

from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import Pose, Track
from mavscout.slam.config import SlamConfig
from mavscout.slam.estimator import Estimate
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.factors import Edge, State
from mavscout.slam.rgbd.graph import Graph
from mavscout.slam.rgbd.inertial import faulty_imu, measured_up
from mavscout.slam.rgbd.loops import Atlas, Keyframe, Match, View
from mavscout.slam.rgbd.odometry import InertialOdometry, Odometry, VisualOdometry
from mavscout.slam.upright import levelled, upright

_LONGEST_UNSURE, _UNSURE = 1.0, 0.02
"""Frames that the images leave this unsure (m) get a keyframe this often (s), so that hindsight can place them."""
_PATIENCE = 30
"""A correction is dear, and dearer as the map grows, so a small one waits for this many keyframes and more."""
_LEVER = 2.0
"""An error of angle counts as the distance by which it moves what is this far away (m)."""
_BLIND_TRAVEL = 1.0
"""The drift of the IMU alone is that of travelling this far, times the square of the seconds (m)."""
_AGREED = np.repeat([0.02, 0.04], 3)
"""A view adds nothing to a keyframe that shows the same only if it reveals less drift than this (rad, m)."""


class _Spare(NamedTuple):
    """A keyframe of a well-known place. It is tracked against, and kept only if the next one shows something new."""

    keyframe: Keyframe
    pyramid: Pyramid
    state: State
    match: Match


class Slam:
    def __init__(self, config: SlamConfig, start: Pose | None = None) -> None:
        """`start` is the first camera pose, which defines the world. By default that is upright at the origin."""
        self._config, self._start = config, start
        self._atlas = Atlas()
        self._spare: _Spare | None = None
        self._frames: dict[float, tuple[int, Pose]] = {}
        """Each tracked frame's keyframe, and its pose from there."""
        self._optimised = self._relocalisations = 0
        self._is_lost = False
        self._discord = 0.0
        """The most that a loop has revealed since the last correction, in units of `correction`."""

    def track(self, shot: UnposedFrame) -> Estimate:
        view = View(shot)
        if not self._atlas.keyframes:
            return self._begin(shot, view)
        guess = self._pose_at(self._latest.time)
        if not (self._inertial and self._is_lost):  # by then the IMU has drifted too far to be of help
            guess = guess @ self._follow(shot, view)
        coasts = self._inertial and not self._is_lost and self._blind(shot.time) <= self._config.imu.coast
        if shot.time not in self._frames and not coasts:
            self._relocalise(view)
        self._is_lost = shot.time not in self._frames and not coasts
        if shot.time not in self._frames:
            return Estimate(guess, "coasting" if coasts else "lost")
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

    def _begin(self, shot: UnposedFrame, view: View) -> Estimate:
        keyframe = Keyframe(shot.time, view.points, view.features, 0.0)
        self._inertial = self._config.imu.enabled and bool(np.isfinite(shot.imu).all(1).any())
        if not (keyframe.is_usable or (self._inertial and self._start)):
            return Estimate(self._start or Pose(), "lost")
        pose = self._start or (levelled(measured_up(shot)) if self._inertial else upright(shot.depth, shot.camera))
        self._graph = Graph(State(pose), self._inertial)
        self._start_odometry(shot.time, pose)
        self._add(keyframe, view.pyramid, parent=0)
        return Estimate(pose)

    def _start_odometry(self, time: float, pose: Pose) -> None:
        config = self._config.imu
        self._odometry: Odometry = InertialOdometry(config, time, pose) if self._inertial else VisualOdometry(time)

    def _follow(self, shot: UnposedFrame, view: View) -> Pose:
        """Odometry from the last keyframe, and a new one if it is time. Returns the pose from the last."""
        latest, time = self._latest, shot.time
        (anchor, T_anchor_keyframe), last = self._frames[latest.time], len(self._graph.states) - (not self._spare)
        T_keyframe_frame, alignment, trusted = self._odometry.follow(shot, view, latest)
        edges = [Edge.of(last, last + 1, alignment, self._inertial)] if alignment else []
        if alignment:
            self._frames[time] = anchor, T_anchor_keyframe @ T_keyframe_frame
            is_due = self._inertial and time - latest.time >= _LONGEST_UNSURE
            if alignment.overlap >= self._config.overlap and not (is_due and edges[0].covariance.trace() > _UNSURE**2):
                return T_keyframe_frame
        if trusted and (keyframe := self._keyframe(view, T_keyframe_frame)).is_usable:
            state, preintegration = self._odometry.make_keyframe(self._pose_at(latest.time) @ T_keyframe_frame)
            if not self._set_aside(keyframe, view.pyramid, state):
                if spare := self._spare:
                    self._attach(*spare._replace(state=spare.state._replace(pose=self._pose_at(latest.time))))
                self._graph.extend(state, preintegration, edges)
                self._add(keyframe, view.pyramid, last)
        return T_keyframe_frame

    @property
    def _latest(self) -> Keyframe:
        return self._spare.keyframe if self._spare else self._atlas.keyframes[-1]

    def _set_aside(self, keyframe: Keyframe, pyramid: Pyramid, state: State) -> bool:
        """Whether it has become the spare one. So the keyframes grow with the place and not with the time."""
        if not (self._config.loops and (match := self._atlas.duplicate(pyramid, state.pose, self._graph.poses))):
            return False
        if Edge.of(0, 1, match[1], self._inertial).discord([self._graph.states[match[0]], state], _AGREED) > 1:
            return False
        self._spare = _Spare(keyframe, pyramid, state, match)
        self._frames[keyframe.time] = match[0], match[1].T_keyframe_frame
        return True

    def _relocalise(self, view: View) -> None:
        keyframe = self._keyframe(view, Pose())
        for parent, alignment in self._atlas.relocalise(keyframe, view.pyramid):
            pose = self._graph.states[parent].pose @ alignment.T_keyframe_frame
            self._start_odometry(view.time, pose)
            self._attach(keyframe, view.pyramid, State(pose), (parent, alignment))
            self._relocalisations += 1

    def _attach(self, keyframe: Keyframe, pyramid: Pyramid, state: State, match: Match) -> None:
        """Add a keyframe that hangs on an earlier one by their images alone."""
        (parent, alignment), self._spare = match, None
        self._graph.extend(state, None, [Edge.of(parent, len(self._graph.states), alignment, self._inertial)])
        self._add(keyframe, pyramid, parent)

    def _keyframe(self, view: View, motion: Pose) -> Keyframe:
        travel = sum(motion.separation(Pose())) + _BLIND_TRAVEL * self._blind(view.time) ** 2
        return Keyframe(view.time, view.points, view.features, self._latest.travelled + travel)

    def _blind(self, time: float) -> float:
        return time - next(reversed(self._frames))

    def _add(self, keyframe: Keyframe, pyramid: Pyramid, parent: int) -> None:
        """Of the graph's latest state."""
        number = len(self._atlas.keyframes)
        self._atlas.add(keyframe, pyramid)
        self._frames[keyframe.time] = number, Pose()
        if self._config.loops and number:
            self._close_loops(number, self._atlas.revisited(parent, self._graph.poses))

    def _close_loops(self, number: int, matches: list[Match]) -> None:
        tolerance = (self._config.correction + 1e-9) * np.repeat([1 / _LEVER, 1], 3)
        for earlier, alignment in matches:
            self._graph.doubtful.append(edge := Edge.of(earlier, number, alignment, self._inertial))
            self._discord = max(self._discord, edge.discord(self._graph.states, tolerance))

    def _optimise(self, least: float) -> bool:
        """The result is taken, which this returns, only if it moves some keyframe's view at least so far (m)."""
        states, self._optimised, self._discord = self._graph.optimised(), len(self._graph.states), 0.0
        if self._inertial and len(self._graph.rejected) > 10 + len(self._graph.doubtful) / 3:
            raise faulty_imu("the IMU contradicts a third of what the images show")
        moves = [old.separation(new.pose) for old, new in zip(self._graph.poses, states, strict=True)]
        if matters := bool(np.dot(moves, (1, _LEVER)).max() >= least):
            self._graph.states = states
        return matters

    def _pose_at(self, time: float) -> Pose:
        number, T_keyframe_frame = self._frames[time]
        return self._graph.states[number].pose @ T_keyframe_frame
