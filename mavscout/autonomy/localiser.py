"""Poses from an estimator: frames get them, and the map follows when they are corrected."""

from collections.abc import Callable
from typing import Any

from mavscout.core.frame import UnposedFrame
from mavscout.core.pose import Pose, Track
from mavscout.mapping.mapper import Mapper
from mavscout.slam.estimator import Estimate, PoseEstimator, Tracking


class Localiser:
    def __init__(self, estimator: PoseEstimator, mapper: Mapper) -> None:
        self._estimator = estimator
        self._mapper = mapper
        self.tracking: Tracking = "tracked"
        """Of the latest frame."""
        self.uncertainty = 0.0
        """The standard deviation of its position relative to the map nearby (m). 0 if the estimator gives none."""
        self._uncorrected: Track = {}
        """Each tracked frame's pose as it was at the time."""
        self._gaps: list[list[float]] = []
        self._lost = 0
        self._corrections = 0
        mapper.on_embedding = estimator.recognise

    def locate(self, frame: UnposedFrame) -> Pose:
        """`T_world_camera`. If the frame closes a loop, the map has moved by the time that this returns."""
        T_world_camera, tracking, T_new_old, uncertainty = Estimate(*self._estimator.track(frame))
        if T_new_old is not None:
            self._mapper.correct(T_new_old, self.trajectory())
            self._corrections += 1
        if tracking == "tracked":
            self._uncorrected[frame.time] = T_world_camera
        else:
            self._note_gap(frame.time)
        self.tracking = tracking
        self.uncertainty = uncertainty
        return T_world_camera

    def trajectory(self) -> Track:
        """The poses that the map stands on. For a monolithic map they are those that the frames had at the time."""
        return dict(self._uncorrected) if self._mapper.map.config.monolithic else self._estimator.trajectory()

    def finish(self, alignment: Callable[[Track], Pose] = lambda _: Pose()) -> tuple[Track, dict[str, Any]]:
        """The final trajectory, on which the map then hangs, and a summary. `alignment` may move both rigidly."""
        self._mapper.finish()
        counts = self._estimator.finish()
        track = self.trajectory()
        T_world_estimate = alignment(track)
        track = {time: T_world_estimate @ pose for time, pose in track.items()}
        self._mapper.finish(track)
        summary = {"tracked": len(track), "lost": self._lost, "gaps": self._gaps, "corrections": self._corrections}
        return track, summary | dict(counts)

    def _note_gap(self, time: float) -> None:
        if self.tracking == "tracked":
            self._gaps.append([time, time])
            self._mapper.end_submap()
        self._gaps[-1][1] = time
        self._lost += 1
