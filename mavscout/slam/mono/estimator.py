"""From the frames of a plain video to poses, intrinsics and the keyframes' depth."""

from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.pose import Pose, Track
from mavscout.datasets.monocular import VideoFrame
from mavscout.slam.geometry import exp, log
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.embeddings import Compressor
from mavscout.slam.mono.flow import explains
from mavscout.slam.mono.graph import Graph
from mavscout.slam.mono.keyframe import Keyframe
from mavscout.slam.mono.links import SURE, locate, support
from mavscout.slam.mono.networks import Networks
from mavscout.slam.mono.patches import CELL, smoothed
from mavscout.slam.mono.stopwatch import Stopwatch
from mavscout.slam.mono.tracking import Tracker, seek

MAX_KEYFRAMES = 2000
"""Each keeps about 2 MB."""
_LONGEST = 120
"""The most frames from one keyframe to the next, since their images wait in memory."""
_SCARCE, _FADED = 70.0, 0.5
"""Support is running out when it is less than this, and less than this share of what it first was."""
_BLANK = 4.0
"""An image whose grey levels spread less than this is not worth the networks' time."""


@dataclass
class _Span:
    """The frames after a keyframe and before the next: their times, grey images and poses from that keyframe."""

    start: Keyframe
    frames: list[tuple[float, np.ndarray, Pose]] = field(default_factory=list)
    supports: list[float] = field(default_factory=list)
    broken: bool = False
    """Whether one frame did not follow from the one before, and the keyframe has not been found again since."""
    end: Keyframe | None = None
    T_start_end: Pose = field(default_factory=Pose)
    """As it was tracked, like the frames' poses."""


class _Hung(NamedTuple):
    """A frame's pose from each of its two keyframes, so that it follows them."""

    time: float
    anchors: list[tuple[Keyframe, Pose]]
    share: float
    """Of the way from the first to the last."""


class MonoEstimator:
    graph: Graph
    _tracker: Tracker

    def __init__(self, config: MonoConfig, networks: Networks) -> None:
        self._config, self._networks = config, networks
        self._compressor = Compressor(config.dimensions)
        self.watch = Stopwatch()
        self.times: list[float] = []
        self._spans: deque[_Span] = deque()
        self._hung: list[_Hung] = []

    def add(self, still: VideoFrame) -> None:
        grey, self._last = cv2.cvtColor(still.colour, cv2.COLOR_RGB2GRAY), still
        self.times.append(still.time)
        if not self._spans:
            camera = still.camera or _usual_camera(grey.shape, self._config)
            self.graph = Graph(camera, still.camera is not None, self._networks.flow, self._config, self.watch)
            self._moved = np.zeros((*grey[::CELL, ::CELL].shape, 2))
            return self._add_keyframe(still, Pose())
        span = self._spans[-1]
        with self.watch("tracking"):
            before = span.frames[-1][1] if span.frames else span.start.grey
            flow = self._networks.flow.flow(before, grey)
            span.supports.append(self._tracker.track(smoothed(grey), flow, self.graph.camera))
            span.frames.append((still.time, grey, self._tracker.T_keyframe_camera))
            if explains(flow, before, grey):
                self._moved += flow[::CELL, ::CELL]
            else:
                span.broken = True
            span.broken &= span.supports[-1] < _SCARCE
        if self._is_due(span):
            self._add_keyframe(still, span.frames.pop()[2])

    def _is_due(self, span: _Span) -> bool:
        """After enough flow; and between those keyframes, when little of the last one's texture is still found."""
        grey = span.frames[-1][1]
        if np.linalg.norm(self._moved, axis=2).mean() > self._config.keyframe_flow * np.hypot(*grey.shape):
            self._moved[:] = 0
            return True
        faded = span.broken or span.supports[-1] < min(_SCARCE, _FADED * span.supports[0])
        return (faded and grey.std() > _BLANK) or len(span.frames) >= _LONGEST

    def finish(self) -> list[Keyframe]:
        """The last frame becomes a keyframe. Only the largest piece is kept; it is adjusted once more, and returned."""
        if frames := self._spans[-1].frames:
            self._add_keyframe(self._last, frames.pop()[2])
        self.graph.keep_largest_piece()
        self.graph.look_back()
        self.graph.settle(rounds=3)
        while self._spans:
            self._hang(self._spans.popleft())
        return self.graph.keyframes

    def trajectory(self) -> Track:
        """Of the tracked frames, after `finish`."""
        track = {keyframe.time: keyframe.T_world_camera for keyframe in self.graph.keyframes}
        for time, anchors, share in self._hung:
            if anchors[0][0].time in track:
                first, last = (keyframe.T_world_camera @ pose for keyframe, pose in (anchors[0], anchors[-1]))
                track[time] = first @ exp(share * log(first.inverse() @ last))
        return dict(sorted(track.items()))

    def _add_keyframe(self, still: VideoFrame, T_start_camera: Pose) -> None:
        keyframes, (depth_model, embedder, _, movers) = self.graph.keyframes, self._networks
        if len(keyframes) == MAX_KEYFRAMES:
            hint = f"--set sequence.end={still.time - self.times[0]:.0f} maps the part before"
            raise InputError(f"the video is longer than the limit of {MAX_KEYFRAMES} keyframes; {hint}")
        with self.watch("depth network"):
            depth = depth_model.depth(still.colour) if depth_model else still.depth
        with self.watch("embedding network"):
            patches = embedder.embed(still.colour)
        with self.watch("keyframes"):
            assert depth is not None, "without a depth model, depth must be measured"
            pose = keyframes[-1].T_world_camera @ T_start_camera if keyframes else Pose()
            keyframe = Keyframe(len(keyframes), still.time, still.colour, depth, depth_model is None, pose)
            self._compressor.add([*keyframes, keyframe], patches)
        if movers:
            with self.watch("mover network"):
                keyframe.distrust(movers.movable(still.colour))
        self.graph.add(keyframe, patches.mean((0, 1)), followed=bool(self._spans) and not self._spans[-1].broken)
        if self._spans:
            self._spans[-1].end, self._spans[-1].T_start_end = keyframe, T_start_camera
        self._tracker = Tracker(keyframe, self._tracker.motion if self._spans else Pose(), self._config)
        self._spans.append(_Span(keyframe))
        if len(self._spans) > self._config.window:
            self._hang(self._spans.popleft())

    def _hang(self, span: _Span) -> None:
        """Align each frame to its two keyframes, once those have settled. One that shows neither is lost."""
        start, end, camera = span.start, span.end, self.graph.camera
        ends = [start, end] if end and start.piece == end.piece else [start]
        slip = log((start.T_world_camera @ span.T_start_end).inverse() @ ends[-1].T_world_camera) * (len(ends) - 1)
        for count, (time, grey, T_start_camera) in enumerate(span.frames, 1):
            with self.watch("other frames"):
                share, smooth = count / (len(span.frames) + 1), smoothed(grey)
                pose = start.T_world_camera @ T_start_camera @ exp(share * slip)
                views = [(k, seek(k, smooth, pose, camera, k.seen_from(pose, camera))) for k in ends]
                pose = locate(pose, views, camera, self._config)
                if max(support(*view, pose, camera)[0] for view in views) > (SURE if span.broken else 1):
                    self._hung.append(_Hung(time, [(k, k.T_world_camera.inverse() @ pose) for k in ends], share))


def _usual_camera(shape: tuple[int, ...], config: MonoConfig) -> Camera:
    height, width = shape
    focal = Camera.from_fov(max(shape), min(shape), config.horizontal_fov).fx
    return Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
