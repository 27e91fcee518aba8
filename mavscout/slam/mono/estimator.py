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
from mavscout.slam.mono.embeddings import EmbeddingCompressor
from mavscout.slam.mono.flow import is_continuous
from mavscout.slam.mono.graph import FrameGraph
from mavscout.slam.mono.keyframe import MonoKeyframe
from mavscout.slam.mono.links import RELIABLE_SUPPORT, estimate_pose, support_for
from mavscout.slam.mono.networks import Networks
from mavscout.slam.mono.patches import CELL, smoothed
from mavscout.slam.mono.stopwatch import Stopwatch
from mavscout.slam.mono.tracking import Tracker, match_keyframe

MAX_KEYFRAMES = 2000
"""Each keeps about 2 MB."""
_MAX_INTERVAL = 120
"""The most frames from one keyframe to the next, since their images wait in memory."""
_LOW_SUPPORT = 70.0
_LOW_SUPPORT_SHARE = 0.5
"""A keyframe is due when support is below `_LOW_SUPPORT`, and below this share of the first tracked frame's."""
_MIN_CONTRAST = 4.0
"""An image whose grey levels have a smaller standard deviation is blank, and not worth the networks' time."""


class _TrackedFrame(NamedTuple):
    time: float
    grey: np.ndarray
    T_start_camera: Pose


@dataclass
class _Interval:
    """The frames between two keyframes. They wait here until both have been adjusted."""

    start: MonoKeyframe
    frames: list[_TrackedFrame] = field(default_factory=list)
    supports: list[float] = field(default_factory=list)
    is_lost: bool = False
    """Whether one frame did not follow from the one before, and `start` has not been found again since."""
    end: MonoKeyframe | None = None
    T_start_end: Pose = field(default_factory=Pose)
    """As it was tracked, like the frames' poses."""


class _Anchor(NamedTuple):
    keyframe: MonoKeyframe
    T_keyframe_camera: Pose

    @property
    def T_world_camera(self) -> Pose:
        return self.keyframe.T_world_camera @ self.T_keyframe_camera


class _AnchoredFrame(NamedTuple):
    """A frame's pose from the keyframes before and after it, so that it follows their later adjustment."""

    time: float
    anchors: list[_Anchor]
    share: float
    """Of the way from the first to the last, by which the two poses are blended."""


class MonoEstimator:
    """Monocular SLAM. `add` each frame in time order, call `finish`, and then read `trajectory` and `graph`."""

    graph: FrameGraph
    _tracker: Tracker

    def __init__(self, config: MonoConfig, networks: Networks) -> None:
        self._config = config
        self._networks = networks
        self._compressor = EmbeddingCompressor(config.dimensions)
        self.watch = Stopwatch()
        self.times: list[float] = []
        """Of all frames so far, tracked or not."""
        self._intervals: deque[_Interval] = deque()
        self._anchored: list[_AnchoredFrame] = []

    def add(self, frame: VideoFrame) -> None:
        grey = cv2.cvtColor(frame.colour, cv2.COLOR_RGB2GRAY)
        self._latest = frame
        self.times.append(frame.time)
        if not self._intervals:
            self._initialise(frame, grey)
            return
        interval = self._intervals[-1]
        with self.watch("tracking"):
            self._track(interval, frame.time, grey)
        if self._is_keyframe_due(interval):
            self._add_keyframe(frame, interval.frames.pop().T_start_camera)

    def finish(self) -> list[MonoKeyframe]:
        """Make the last frame a keyframe, and adjust the graph's largest component once more. Returns that."""
        if frames := self._intervals[-1].frames:
            self._add_keyframe(self._latest, frames.pop().T_start_camera)
        self.graph.keep_largest_component()
        self.graph.update_rigidity_priors()
        self.graph.adjust_globally(rounds=3)
        while self._intervals:
            self._anchor_frames(self._intervals.popleft())
        return self.graph.keyframes

    def trajectory(self) -> Track:
        """Of the tracked frames, after `finish`. Its scale is the depth prior's, and its world is not yet upright."""
        track = {keyframe.time: keyframe.T_world_camera for keyframe in self.graph.keyframes}
        for time, anchors, share in self._anchored:
            if anchors[0].keyframe.time in track:
                first, last = anchors[0].T_world_camera, anchors[-1].T_world_camera
                track[time] = first @ exp(share * log(first.inverse() @ last))
        return dict(sorted(track.items()))

    def _initialise(self, frame: VideoFrame, grey: np.ndarray) -> None:
        camera = frame.camera or _default_camera(grey.shape, self._config)
        self.graph = FrameGraph(camera, frame.camera is not None, self._networks.flow, self._config, self.watch)
        self._summed_flow = np.zeros((*grey[::CELL, ::CELL].shape, 2))
        self._add_keyframe(frame, Pose())

    def _track(self, interval: _Interval, time: float, grey: np.ndarray) -> None:
        previous = interval.frames[-1].grey if interval.frames else interval.start.grey
        flow = self._networks.flow.flow(previous, grey)
        support = self._tracker.track(smoothed(grey), flow, self.graph.camera)
        interval.supports.append(support)
        interval.frames.append(_TrackedFrame(time, grey, self._tracker.T_keyframe_camera))
        if is_continuous(flow, previous, grey):
            self._summed_flow += flow[::CELL, ::CELL]
        else:
            interval.is_lost = True
        interval.is_lost &= support < _LOW_SUPPORT

    def _is_keyframe_due(self, interval: _Interval) -> bool:
        """After enough flow; and between those keyframes, when little of the last one's texture is still found."""
        grey = interval.frames[-1].grey
        if np.linalg.norm(self._summed_flow, axis=2).mean() > self._config.keyframe_flow * np.hypot(*grey.shape):
            self._summed_flow[:] = 0
            return True
        is_weak = interval.supports[-1] < min(_LOW_SUPPORT, _LOW_SUPPORT_SHARE * interval.supports[0])
        return ((interval.is_lost or is_weak) and grey.std() > _MIN_CONTRAST) or len(interval.frames) >= _MAX_INTERVAL

    def _add_keyframe(self, frame: VideoFrame, T_start_camera: Pose) -> None:
        keyframes = self.graph.keyframes
        networks = self._networks
        if len(keyframes) == MAX_KEYFRAMES:
            hint = f"--set sequence.end={frame.time - self.times[0]:.0f} maps the part before"
            raise InputError(f"the video is longer than the limit of {MAX_KEYFRAMES} keyframes; {hint}")
        with self.watch("depth network"):
            depth = networks.depth.depth(frame.colour) if networks.depth else frame.depth
        with self.watch("embedding network"):
            embeddings = networks.embedder.embed(frame.colour)
        with self.watch("keyframes"):
            assert depth is not None, "without a depth model, depth must be measured"
            pose = keyframes[-1].T_world_camera @ T_start_camera if keyframes else Pose()
            keyframe = MonoKeyframe(len(keyframes), frame.time, frame.colour, depth, networks.depth is None, pose)
            self._compressor.add([*keyframes, keyframe], embeddings)
        if networks.movers:
            with self.watch("mover network"):
                keyframe.set_static_prior(networks.movers.movable(frame.colour))

        ended = self._intervals[-1] if self._intervals else None
        self.graph.add(keyframe, embeddings.mean((0, 1)), tracked=ended is not None and not ended.is_lost)
        if ended is not None:
            ended.end = keyframe
            ended.T_start_end = T_start_camera
        self._tracker = Tracker(keyframe, Pose() if ended is None else self._tracker.motion, self._config)
        self._intervals.append(_Interval(keyframe))
        if len(self._intervals) > self._config.window:
            self._anchor_frames(self._intervals.popleft())

    def _anchor_frames(self, interval: _Interval) -> None:
        """Align each frame to its two keyframes, which have been adjusted. One that matches neither is lost."""
        start, end = interval.start, interval.end
        camera = self.graph.camera
        keyframes = [start]
        drift = np.zeros(6)  # the twist by which adjustment has moved `end` from where it was tracked
        if end is not None and start.component == end.component:
            keyframes.append(end)
            drift = log((start.T_world_camera @ interval.T_start_end).inverse() @ end.T_world_camera)
        min_support = RELIABLE_SUPPORT if interval.is_lost else 1
        for count, (time, grey, T_start_camera) in enumerate(interval.frames, 1):
            with self.watch("other frames"):
                share = count / (len(interval.frames) + 1)
                smooth = smoothed(grey)
                guess = start.T_world_camera @ T_start_camera @ exp(share * drift)
                observations = [
                    (keyframe, match_keyframe(keyframe, smooth, guess, camera, keyframe.project_into(guess, camera)))
                    for keyframe in keyframes
                ]
                pose = estimate_pose(guess, observations, camera, self._config)
                support = max(support_for(keyframe, matches, pose, camera).total for keyframe, matches in observations)
                if support > min_support:
                    anchors = [_Anchor(keyframe, keyframe.T_world_camera.inverse() @ pose) for keyframe in keyframes]
                    self._anchored.append(_AnchoredFrame(time, anchors, share))


def _default_camera(shape: tuple[int, ...], config: MonoConfig) -> Camera:
    height, width = shape
    focal = Camera.from_fov(max(shape), min(shape), config.horizontal_fov).fx
    return Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2)
