"""From frames to a map."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor

import cv2
import numpy as np
from scipy import ndimage

from mavscout.core.cores import usable_cores
from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.mapping.config import MapConfig
from mavscout.mapping.integration import integrate
from mavscout.mapping.map import Keyframe, Map
from mavscout.mapping.raycast import render_volume
from mavscout.mapping.submap import Submap
from mavscout.mapping.tracking import track
from mavscout.perception.config import PerceptionConfig, load_models
from mavscout.perception.encoder import Encoder
from mavscout.perception.keyframes import KeyframeSelector

_TRACKING_WIDTH = 160
"""Segments are tracked in images of about this width, which is finer than the voxels that hold them."""
_PICTURE_WIDTH = 320


class Mapper:
    def __init__(self, config: MapConfig, perception: PerceptionConfig, earlier: Map | None = None) -> None:
        """With an `earlier` map, frames are added to that one."""
        self._models = load_models(perception)
        self.encoder = self._models.encoder if self._models else None
        self.map = Map(config, self.encoder.name, self.encoder.dimensions) if self.encoder else Map(config)
        if earlier is not None:
            if earlier.encoder != self.map.encoder:
                raise InputError(f"the map's encoder is {earlier.encoder}, and this run's is {self.map.encoder}")
            if earlier.config.voxel != config.voxel:
                raise InputError(f"the map has voxels of {earlier.config.voxel} m; set map.voxel to that")
            self.map, earlier.config = earlier, config
        self._latency = perception.latency
        self._selector = KeyframeSelector(perception.keyframes)
        self._threads = ThreadPoolExecutor(min(usable_cores(), 4))
        self._pending: deque[tuple[float, Future[tuple[Keyframe, np.ndarray]]]] = deque()
        self._frames = self._keyframes = 0

    def integrate(self, frame: Frame) -> None:
        submap = self._submap_for(frame)
        is_keyframe = self._selector.accepts(frame)
        ids = self._track_segments(frame, submap) if is_keyframe else None
        integrate((submap.volume, self.map.volume), frame, self.map.config, ids)
        self._frames, self._keyframes = self._frames + 1, self._keyframes + is_keyframe
        self._fuse_embeddings(until=frame.time - self._latency)

    def finish(self) -> Map:
        """Wait for the embeddings that are still on their way."""
        self._fuse_embeddings(until=np.inf)
        return self.map

    def _submap_for(self, frame: Frame) -> Submap:
        submaps = self.map.submaps
        if submaps and submaps[-1].is_open and not self._outgrown(submaps[-1], frame):
            return submaps[-1]
        if submaps:
            submaps[-1].seal()
        submaps.append(Submap(self.map.config.voxel, frame.time, frame.T_world_camera))
        self._frames = self._keyframes = 0
        return submaps[-1]

    def _outgrown(self, submap: Submap, frame: Frame) -> bool:
        config = self.map.config
        if self._frames < config.submap_frames:
            return False
        known = submap.volume.read("weights", frame.points(max(frame.camera.width // 10, 1))) > 0
        return self._keyframes >= config.submap_keyframes or known.sum() < config.submap_overlap * len(known)

    def _track_segments(self, frame: Frame, submap: Submap) -> np.ndarray | None:
        """The frame's segment ids. Their embeddings are left to a thread."""
        if self._models is None:
            return None
        step = max(round(frame.camera.width / _TRACKING_WIDTH), 1)
        proposals = self._models.segmenter.segment(frame, step) * np.isfinite(frame.depth[::step, ::step])
        _, rendered = render_volume(submap.volume, frame.camera.strided(step), frame.T_world_camera)
        ids = track(proposals, rendered, len(self.map.segments))
        self.map.segments.extend(ids.max() + 1)
        job = self._threads.submit(_describe, self._models.encoder, frame, ids, len(self.map.submaps) - 1)
        self._pending.append((frame.time, job))
        return ids.repeat(step, 0).repeat(step, 1)[: frame.camera.height, : frame.camera.width]

    def _fuse_embeddings(self, until: float) -> None:
        """Results join at a fixed simulated time, however long they took, which keeps runs repeatable."""
        while self._pending and self._pending[0][0] <= until + 1e-9:
            keyframe, embeddings = self._pending.popleft()[1].result()
            self.map.segments.fuse(keyframe.ids, embeddings, keyframe.shares)
            self.map.keyframes.append(keyframe)


def _describe(encoder: Encoder, frame: Frame, id_image: np.ndarray, submap: int) -> tuple[Keyframe, np.ndarray]:
    """A keyframe, and the embedding of each of its segments."""
    assert frame.colour is not None
    ids, regions, pixels = np.unique(id_image, return_inverse=True, return_counts=True)
    features = encoder.encode_image(frame, regions)
    boxes = np.array([(u.start, v.start, u.stop, v.stop) for v, u in ndimage.find_objects(regions + 1)])
    scale = min(_PICTURE_WIDTH / frame.camera.width, 1)
    picture = cv2.resize(frame.colour[..., ::-1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    real = ids > 0
    keyframe = Keyframe(
        time=frame.time,
        submap=submap,
        T_submap_camera=frame.T_world_camera,
        focus=frame.points(max(frame.camera.width // 20, 1)).mean(0),
        embedding=features.whole,
        picture=cv2.imencode(".jpg", picture, (cv2.IMWRITE_JPEG_QUALITY, 85))[1].tobytes(),
        ids=ids[real],
        shares=pixels[real] / id_image.size,
        boxes=boxes[real] / np.tile(id_image.shape[::-1], 2),
    )
    return keyframe, features.regions[real]
