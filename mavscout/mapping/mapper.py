"""From frames to a map."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mavscout.core.cores import usable_cores
from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose, Track
from mavscout.mapping.config import MapConfig
from mavscout.mapping.map import Map
from mavscout.mapping.objects.tracker import ObjectTracker, embed_sightings
from mavscout.mapping.segments.keyframe import Describer, Description
from mavscout.mapping.segments.tracking import track
from mavscout.mapping.submap import Submap
from mavscout.mapping.volumes.raycast import render_volume
from mavscout.perception.config import PerceptionConfig, load_models
from mavscout.perception.instances import propose
from mavscout.perception.keyframes import KeyframeSelector

_MOST_VOXELS_AWAY = 200_000
"""Meshes are float32, which out there still resolves a fiftieth of a voxel."""
_TRACKING_WIDTH = 160
"""Segments are tracked in images of about this width, which is finer than the voxels that hold them."""
_CROP_INTERVAL = 1.0
"""Crops go to the model this often (s), since it is quicker at several together."""
_MOST_CROPS = 16
"""In one job, so that the threads share a long list."""


@dataclass
class _OpenSubmap:
    """What has gone into the newest submap."""

    poses: list[tuple[float, Pose]] = field(default_factory=list)
    keyframes: int = 0
    length: float = 0.0
    """Of the camera's path (m)."""

    @property
    def middle(self) -> tuple[float, Pose]:
        return self.poses[len(self.poses) // 2]

    def add(self, frame: Frame, is_keyframe: bool) -> None:
        if self.poses:
            self.length += frame.T_world_camera.separation(self.poses[-1][1])[0]
        self.poses.append((frame.time, frame.T_world_camera))
        self.keyframes += is_keyframe


class Mapper:
    """Depth goes into the map at once. A keyframe's embeddings are worked out in a thread, and follow later."""

    def __init__(
        self, config: MapConfig, perception: PerceptionConfig, earlier: Map | None = None, may_drift: bool = False
    ) -> None:
        """With an `earlier` map, frames are added to that one. If poses `may_drift`, submaps are kept short."""
        self._models = load_models(perception)
        self.encoder = self._models.encoder if self._models else None
        self._describer = Describer(self.encoder, perception, config.memory) if self.encoder else None
        self.map = Map(config, perception, self.encoder.dimensions if self.encoder else 0)
        if earlier is not None:
            self.map = _continued(earlier, self.map)
        self._may_drift = may_drift
        self._selector = KeyframeSelector(perception.keyframes)
        self._first = len(self.map.submaps)
        """Submaps before this one are of the earlier map, and stay where they are."""
        self._threads = ThreadPoolExecutor(min(usable_cores(), 4))
        self._pending: deque[tuple[float, Future[Any], Callable[[Any], None]]] = deque()
        """The model's jobs: when each began, its result, and what takes that into the map."""
        self._objects = (
            ObjectTracker(self.map.objects, perception.objects.sightings) if perception.has_objects else None
        )
        self._proposed_at = -np.inf
        self._cropped_at = -np.inf
        self._open = _OpenSubmap()
        self.on_embedding: Callable[[float, np.ndarray], None] = lambda time, embedding: None
        """Is told the time and the model's embedding of each whole keyframe, as that joins the map."""

    def integrate(self, frame: Frame) -> None:
        self._check(frame)
        submap = self._submap_for(frame)
        is_keyframe = self._selector.accepts(frame)
        regions = self._regions(frame) if is_keyframe or self._are_proposals_due(frame) else None
        ids = self._track_segments(frame, regions, submap) if is_keyframe and regions is not None else None
        self.map.integrate(frame, ids)
        self._track_objects(frame, regions, is_keyframe)
        self._open.add(frame, is_keyframe)
        if self._may_drift:  # a submap is rigid, so it errs least if it hangs on its middle frame
            submap.time, submap.T_submap_anchor = self._open.middle
        self._fuse_embeddings(until=frame.time - self.map.perception.latency)

    def end_submap(self) -> None:
        """Tracking has a gap, which no rigid submap should span."""
        if self.map.submaps and not self.map.config.monolithic:
            self.map.submaps[-1].seal()

    def correct(self, T_new_old: Pose, trajectory: Track) -> None:
        """A loop has closed. It moved the robot by `T_new_old`, and the earlier frames to `trajectory`."""
        self.map.correct(T_new_old, trajectory.__getitem__, self._first)

    def finish(self, trajectory: Track | None = None) -> Map:
        """Wait for the embeddings that are still on their way, and hang the map on the final estimate, if any."""
        try:
            self._embed_crops(np.inf)
            self._fuse_embeddings(until=np.inf)
        finally:
            self._pending.clear()  # so that a model that has failed is not heard of again
        if trajectory is not None:
            self.map.move_anchors(trajectory.__getitem__, self._first)
        return self.map

    def _check(self, frame: Frame) -> None:
        if self._models is not None and frame.colour is None:
            raise InputError("the frames have no colour; add --set perception.mode=none to map their geometry alone")
        distance, limit = np.abs(frame.T_world_camera.position).max(), _MOST_VOXELS_AWAY * self.map.config.voxel
        if not distance <= limit:
            raise InputError(
                f"a pose is {distance:,.0f} m from the origin, past the limit of {limit:,.0f} m; "
                "subtract an origin from poses in UTM or the like"
            )

    def _submap_for(self, frame: Frame) -> Submap:
        submaps = self.map.submaps
        if submaps and submaps[-1].is_open and not self._outgrown(submaps[-1], frame):
            return submaps[-1]
        if submaps:
            submaps[-1].seal()
            self.map.fold(self._first)
        submaps.append(Submap(self.map.config.voxel, frame.time, frame.T_world_camera))
        self._open = _OpenSubmap()
        return submaps[-1]

    def _outgrown(self, submap: Submap, frame: Frame) -> bool:
        config = self.map.config
        if config.monolithic:
            return False
        if self._may_drift and self._open.length > config.submap_length:
            return True
        if len(self._open.poses) < config.submap_frames:
            return False
        known = submap.volume.read("weights", frame.points(max(frame.camera.width // 10, 1))) > 0
        has_left = bool(known.sum() < config.submap_overlap * len(known))
        return has_left or self._open.keyframes >= config.submap_keyframes

    def _are_proposals_due(self, frame: Frame) -> bool:
        interval = self.map.perception.objects.interval
        return self._objects is not None and frame.time >= self._proposed_at + interval - 1e-6

    def _regions(self, frame: Frame) -> np.ndarray | None:
        """The segmenter's, in a strided copy of the frame."""
        if self._models is None:
            return None
        step = _tracking_step(frame)
        return self._models.segmenter.segment(frame, step) * np.isfinite(frame.depth[::step, ::step])

    def _track_segments(self, frame: Frame, regions: np.ndarray, submap: Submap) -> np.ndarray:
        """The frame's segment ids. Their embeddings are left to a thread."""
        assert self._describer is not None
        step = _tracking_step(frame)
        _, rendered = render_volume(submap.volume, frame.camera.strided(step), frame.T_world_camera)
        ids = track(regions, rendered, len(self.map.segments), self.map.perception.oversegment)
        job = self._threads.submit(self._describer.describe, frame, ids, len(self.map.submaps) - 1)
        self._pending.append((frame.time, job, self._add_keyframe))
        return ids.repeat(step, 0).repeat(step, 1)[: frame.camera.height, : frame.camera.width]

    def _track_objects(self, frame: Frame, regions: np.ndarray | None, is_keyframe: bool) -> None:
        if self._objects is None:
            return
        if regions is not None:
            self._proposed_at = frame.time
            proposals = propose(frame, regions)
            self._objects.associate(proposals, frame, len(self.map.submaps) - 1, only_whole=not is_keyframe)
            self.map.revise_objects()
        if self._objects.observe(frame, len(self.map.submaps) - 1):
            self.map.revise_objects()
        if frame.time >= self._cropped_at + _CROP_INTERVAL:
            self._cropped_at = frame.time
            self._embed_crops(frame.time)

    def _embed_crops(self, time: float) -> None:
        if self._objects is None or self.encoder is None:
            return
        sightings = self._objects.take_settled(time)
        for first in range(0, len(sightings), _MOST_CROPS):
            batch = sightings[first : first + _MOST_CROPS]
            job = self._threads.submit(embed_sightings, batch, self.encoder, self.map.perception.objects.scale)
            self._pending.append((time, job, self.map.add_crops))

    def _add_keyframe(self, description: Description) -> None:
        self.map.add(description)
        if self.map.perception.mode == "model":  # the oracle's labels would tell an estimator the truth
            self.on_embedding(description.keyframe.time, description.keyframe.embedding)

    def _fuse_embeddings(self, until: float) -> None:
        """Results join at a fixed simulated time, however long they took, which keeps runs repeatable."""
        while self._pending and self._pending[0][0] <= until + 1e-9:
            _, job, take = self._pending.popleft()
            take(job.result())


def _tracking_step(frame: Frame) -> int:
    return max(round(frame.camera.width / _TRACKING_WIDTH), 1)


def _continued(earlier: Map, new: Map) -> Map:
    """The earlier map, with the new one's parameters."""
    for key, before, now in (
        ("perception.mode", earlier.perception.mode, new.perception.mode),
        ("perception.model", earlier.encoder, new.encoder),
        ("map.voxel", earlier.config.voxel, new.config.voxel),
        ("perception.fusion", earlier.perception.fusion, new.perception.fusion),
        ("map.memory", earlier.config.memory, new.config.memory),
    ):
        if before != now:
            raise InputError(f"to add to the saved map, set {key} to its own, {before}; this run's is {now}")
    earlier.config = new.config
    earlier.perception = new.perception
    if earlier.memory is not None:
        earlier.memory.restart_clock()
    return earlier
