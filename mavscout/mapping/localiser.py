"""Mapping by estimated poses: shots get their poses, and the map follows when those are corrected."""

from collections.abc import Callable
from typing import Any

from mavscout.core.frame import Frame, Labels, UnposedFrame
from mavscout.core.pose import Pose, Track
from mavscout.mapping.mapper import Mapper
from mavscout.slam.estimator import PoseEstimator, Tracking


class Localiser:
    def __init__(self, estimator: PoseEstimator, mapper: Mapper) -> None:
        self._estimator, self._mapper, self._map = estimator, mapper, mapper.map
        self.tracking: Tracking = "tracked"
        """Of the latest shot."""
        self._gaps: list[list[float]] = []
        self._lost = 0
        self._first = len(self._map.submaps)
        """Submaps before this one are of an earlier map, and stay where they are."""
        self._held: list[tuple[float, Pose]] = []
        self._length = 0.0
        """The frames in the open submap, and their path (m)."""
        mapper.on_embedding = estimator.recognise

    def integrate(self, shot: UnposedFrame, labels: Labels | None = None) -> Frame:
        """Returns the shot at its estimated pose, which has been mapped if it was tracked."""
        pose, tracking, T_new_old = self._estimator.track(shot)
        if T_new_old is not None:
            if not self._map.config.monolithic:
                self._map.move_anchors(self.trajectory().__getitem__, self._first)
            self._map.corrections.append(T_new_old)
        frame = shot.at(pose, labels)
        if tracking == "tracked":
            self._map_frame(frame)
        else:
            if self.tracking == "tracked":
                self._gaps.append([shot.time, shot.time])
            self._gaps[-1][1], self._lost = shot.time, self._lost + 1
        self.tracking = tracking
        return frame

    def trajectory(self) -> Track:
        """The poses that the map stands on. For a monolithic map they are those that the frames had at the time."""
        return dict(self._held) if self._map.config.monolithic else self._estimator.trajectory()

    def finish(self, placing: Callable[[Track], Pose] = lambda _: Pose()) -> tuple[Track, dict[str, Any]]:
        """The final trajectory, on which the map then hangs, and a summary. `placing` may move both rigidly."""
        self._mapper.finish()
        counts, corrections = self._estimator.finish(), len(self._map.corrections)
        T_world_estimate = placing(track := self.trajectory())
        track = {time: T_world_estimate @ pose for time, pose in track.items()}
        self._map.move_anchors(track.__getitem__, self._first)
        summary = {"tracked": len(track), "lost": self._lost, "gaps": self._gaps, "corrections": corrections}
        return track, summary | counts

    def _map_frame(self, frame: Frame) -> None:
        """A submap is rigid, so it is kept short, ends at a gap, and hangs on its middle frame."""
        submaps, config, count = self._map.submaps, self._map.config, len(self._map.submaps)
        if self._held and not config.monolithic and (self._length > config.submap_length or self.tracking != "tracked"):
            submaps[-1].seal()
        self._mapper.integrate(frame)
        if len(submaps) > count:
            self._held, self._length = [], 0.0
        self._held.append((frame.time, frame.T_world_camera))
        self._length += frame.T_world_camera.separation(self._held[-2:][0][1])[0]
        submaps[-1].time, submaps[-1].T_submap_anchor = self._held[len(self._held) // 2]
