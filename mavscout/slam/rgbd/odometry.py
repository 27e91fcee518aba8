"""Following the camera from its keyframe: with an IMU, or by images alone."""

from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple, Protocol

import numpy as np

from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import Pose
from mavscout.slam.config import InertialConfig
from mavscout.slam.geometry import exp, log
from mavscout.slam.rgbd.alignment import ENOUGH, Alignment, align
from mavscout.slam.rgbd.factors import Edge, State
from mavscout.slam.rgbd.features import match
from mavscout.slam.rgbd.inertial import Window, faulty_imu
from mavscout.slam.rgbd.loops import Keyframe, View

_MOST_CONFLICT = 0.5
"""People and doors move."""
_DOUBT = 1.0
"""How long images that contradict the IMU are taken to be at fault (s)."""
_BORNE_OUT = np.full(6, 0.05)
"""How near the fused pose must come to the alignment (rad, m)..."""
_JUDGED = 20
"""...in a quarter of this many frames, or the IMU is faulty."""
_LEAST_MEASURED = 0.1
"""A share of the pixels."""
_LONGEST_GUESS = 0.5
"""s."""


class Step(NamedTuple):
    T_keyframe_frame: Pose
    alignment: Alignment | None
    """None if the pose is only a prediction..."""
    trusted: bool
    """...which may yet be good enough for a new keyframe to start from."""


class Odometry(Protocol):
    def follow(self, shot: UnposedFrame, view: View, keyframe: Keyframe) -> Step: ...

    def make_keyframe(self, pose: Pose) -> tuple[State, Any]:
        """Of the latest frame, which has this pose. Returns its state, and the IMU's preintegration up to it."""


class InertialOdometry:
    """It aligns from the IMU's prediction. Until that has been borne out, the speed is in doubt, and it tries more."""

    def __init__(self, config: InertialConfig, time: float, start: Pose) -> None:
        self._window, self._agreed, self._latest = Window(config, time, start), time, time
        self._borne_out = deque([False], _JUDGED)

    def follow(self, shot: UnposedFrame, view: View, keyframe: Keyframe) -> Step:
        self._latest, before = shot.time, self._window.T_keyframe_frame
        self._window.predict(shot)
        alignment = align(keyframe.points, view.pyramid, self._window.T_keyframe_frame, coarsest=2)
        comparable = keyframe.is_usable and np.isfinite(view.pyramid.inverse_depth.pixels).mean() > _LEAST_MEASURED
        if comparable and not self._borne_out[-1] and not alignment.is_firm:
            others = (align(keyframe.points, view.pyramid, guess) for guess in _without_motion(before, view, keyframe))
            alignment = next((other for other in others if other.is_firm), alignment)
        edges = [Edge.of(0, 1, alignment, inertial=True)] if alignment.holds(_MOST_CONFLICT) else []
        self._window.correct(edges, insist=not any(list(self._borne_out)[-2:]) and alignment.is_firm)
        pose = self._window.T_keyframe_frame
        if comparable:
            self._borne_out.append(any(edge.discord([State(Pose()), State(pose)], _BORNE_OUT) < 1 for edge in edges))
            if self._borne_out.count(False) > _JUDGED * 3 / 4:
                raise faulty_imu(f"the IMU and the images keep contradicting each other at {shot.time:.1f} s")
        if edges or alignment.conflicting < ENOUGH:
            self._agreed = shot.time
        return Step(pose, alignment if edges else None, trusted=not 0 < shot.time - self._agreed <= _DOUBT)

    def make_keyframe(self, pose: Pose) -> tuple[State, Any]:
        self._agreed = self._latest
        return self._window.make_keyframe(pose)


class VisualOdometry:
    """It tries the last motion again, then no motion, then features, and stops at the first that clearly fits."""

    def __init__(self, time: float) -> None:
        self._time, self._pose, self._twist = time, Pose(), np.zeros(6)
        self._latest = time

    def follow(self, shot: UnposedFrame, view: View, keyframe: Keyframe) -> Step:
        span, self._latest, fits = shot.time - self._time, shot.time, []
        for guess in self._guesses(span, view, keyframe):
            alignment = align(keyframe.points, view.pyramid, guess)
            is_recent = span <= _LONGEST_GUESS
            if alignment.holds(_MOST_CONFLICT, 0.4) or (is_recent and alignment.holds(0.02)):
                fits.append(alignment)
                if alignment.is_clear:
                    break
        if not fits:
            return Step(self._pose, None, False)
        best = max(fits, key=lambda fit: fit.overlap * (1 + fit.likeness))
        self._twist = log(self._pose.inverse() @ best.T_keyframe_frame) / span
        self._time, self._pose = shot.time, best.T_keyframe_frame
        return Step(self._pose, best, True)

    def make_keyframe(self, pose: Pose) -> tuple[State, Any]:
        self._time, self._pose = self._latest, Pose()
        return State(pose), None

    def _guesses(self, span: float, view: View, keyframe: Keyframe) -> Iterator[Pose]:
        if span <= _LONGEST_GUESS:
            yield self._pose @ exp(span * self._twist)
        yield from _without_motion(self._pose, view, keyframe)


def _without_motion(last: Pose, view: View, keyframe: Keyframe) -> Iterator[Pose]:
    yield last
    yield from match(keyframe.features, view.features)
