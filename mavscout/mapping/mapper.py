"""From frames to a map."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor

import numpy as np

from mavscout.core.cores import usable_cores
from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.mapping.config import MapConfig
from mavscout.mapping.integration import integrate
from mavscout.mapping.keyframe import Describer, Description
from mavscout.mapping.map import Map
from mavscout.mapping.raycast import render_volume
from mavscout.mapping.submap import Submap
from mavscout.mapping.tracking import track
from mavscout.perception.config import PerceptionConfig, load_models
from mavscout.perception.keyframes import KeyframeSelector

_MOST_VOXELS_AWAY = 200_000
"""Meshes are float32, which out there still resolves a fiftieth of a voxel."""
_TRACKING_WIDTH = 160
"""Segments are tracked in images of about this width, which is finer than the voxels that hold them."""


class Mapper:
    def __init__(self, config: MapConfig, perception: PerceptionConfig, earlier: Map | None = None) -> None:
        """With an `earlier` map, frames are added to that one."""
        self._models = load_models(perception)
        self.encoder = self._models.encoder if self._models else None
        self._describer = Describer(self.encoder, perception, config.memory) if self.encoder else None
        self.map = Map(config, perception, self.encoder.dimensions if self.encoder else 0)
        if earlier is not None:
            _check_alike(earlier, self.map)
            self.map, earlier.config, earlier.perception = earlier, config, perception
            if earlier.memory is not None:
                earlier.memory.restart_clock()
        self._selector = KeyframeSelector(perception.keyframes)
        self._first = len(self.map.submaps)
        self._threads = ThreadPoolExecutor(min(usable_cores(), 4))
        self._pending: deque[tuple[float, Future[Description]]] = deque()
        self._frames = self._keyframes = 0
        self.on_embedding: Callable[[float, np.ndarray], None] = lambda time, embedding: None
        """Is told the time and the model's embedding of each whole keyframe, as that joins the map."""

    def integrate(self, frame: Frame) -> None:
        self._check(frame)
        submap = self._submap_for(frame)
        is_keyframe = self._selector.accepts(frame)
        ids = self._track_segments(frame, submap) if is_keyframe else None
        integrate((submap.volume, self.map.volume), frame, self.map.config, ids)
        self._frames, self._keyframes = self._frames + 1, self._keyframes + is_keyframe
        self._fuse_embeddings(until=frame.time - self.map.perception.latency)

    def finish(self) -> Map:
        """Wait for the embeddings that are still on their way."""
        self._fuse_embeddings(until=np.inf)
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
        self._frames = self._keyframes = 0
        return submaps[-1]

    def _outgrown(self, submap: Submap, frame: Frame) -> bool:
        config = self.map.config
        if config.monolithic or self._frames < config.submap_frames:
            return False
        known = submap.volume.read("weights", frame.points(max(frame.camera.width // 10, 1))) > 0
        return self._keyframes >= config.submap_keyframes or known.sum() < config.submap_overlap * len(known)

    def _track_segments(self, frame: Frame, submap: Submap) -> np.ndarray | None:
        """The frame's segment ids. Their embeddings are left to a thread."""
        if self._models is None or self._describer is None:
            return None
        step = max(round(frame.camera.width / _TRACKING_WIDTH), 1)
        proposals = self._models.segmenter.segment(frame, step) * np.isfinite(frame.depth[::step, ::step])
        _, rendered = render_volume(submap.volume, frame.camera.strided(step), frame.T_world_camera)
        ids = track(proposals, rendered, len(self.map.segments), self.map.perception.oversegment)
        self.map.segments.extend(ids.max() + 1)
        job = self._threads.submit(self._describer.describe, frame, ids, len(self.map.submaps) - 1)
        self._pending.append((frame.time, job))
        return ids.repeat(step, 0).repeat(step, 1)[: frame.camera.height, : frame.camera.width]

    def _fuse_embeddings(self, until: float) -> None:
        """Results join at a fixed simulated time, however long they took, which keeps runs repeatable."""
        while self._pending and self._pending[0][0] <= until + 1e-9:
            self.map.add(description := self._pending.popleft()[1].result())
            if description.whole is not None:
                self.on_embedding(description.keyframe.time, description.whole)


def _check_alike(earlier: Map, new: Map) -> None:
    for key, before, now in (
        ("encoder", earlier.encoder, new.encoder),
        ("map.voxel", earlier.config.voxel, new.config.voxel),
        ("perception.fusion", earlier.perception.fusion, new.perception.fusion),
        ("map.memory", earlier.config.memory, new.config.memory),
    ):
        if before != now:
            raise InputError(f"the saved map cannot be added to: its {key} is {before}, and this run's is {now}")
