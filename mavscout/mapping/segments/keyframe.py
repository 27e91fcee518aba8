"""A keyframe: what the model made of one frame, and the picture itself."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from mavscout.core.camera import Camera
from mavscout.core.frame import Frame
from mavscout.core.photo import from_jpeg, to_jpeg
from mavscout.core.pose import Pose
from mavscout.mapping.config import MemoryConfig
from mavscout.mapping.segments.memory import Tiles, describe_tiles
from mavscout.perception import shell
from mavscout.perception.config import PerceptionConfig
from mavscout.perception.encoder import Encoder, unit
from mavscout.perception.evidence import range_confidence, side_bits
from mavscout.perception.regions import measure_regions

_FULL_VIEW = 0.01
"""A segment that covers less of the image than this, which is three patches, counts for less."""


@dataclass(frozen=True, eq=False)
class Keyframe:
    """A frame that the model has seen whole."""

    time: float
    submap: int
    T_submap_camera: Pose
    camera: Camera
    focus: np.ndarray
    """The centroid of what it saw, in the submap's frame."""
    picture: bytes
    """JPEG."""
    ids: np.ndarray
    """The segments in view..."""
    shares: np.ndarray
    """...the share of the image that each covers..."""
    boxes: np.ndarray
    """...and (n, 4) left, top, right, bottom, as shares of the image's sides."""
    embedding: np.ndarray
    """Of the whole picture."""

    @property
    def image(self) -> np.ndarray:
        """RGB."""
        return from_jpeg(self.picture)


class Description(NamedTuple):
    """A keyframe, and its evidence for each of its segments and for the memory."""

    keyframe: Keyframe
    embeddings: np.ndarray
    amounts: np.ndarray
    sides: np.ndarray
    tiles: Tiles | None


class Describer:
    """The slow part of mapping a keyframe. It changes nothing, so it can run in any thread."""

    def __init__(self, encoder: Encoder, config: PerceptionConfig, memory: MemoryConfig) -> None:
        self._encoder = encoder
        self._config = config
        self._memory = memory
        self._nudges = config.shell * shell.directions(encoder) if config.mode == "model" and config.shell else None

    def describe(self, frame: Frame, id_image: np.ndarray, submap: int) -> Description:
        ids, numbers, pixels = np.unique(id_image, return_inverse=True, return_counts=True)
        real = ids > 0
        shares = pixels / id_image.size
        features = self._encoder.encode_frame(frame)
        regions = measure_regions(frame, numbers)
        embeddings = features.pool(numbers)
        sure = shell.shares(regions)
        if self._nudges is not None:
            embeddings = unit(embeddings + sure @ self._nudges).astype(np.float32)
        amounts = shares
        if self._config.fusion == "confidence":
            amounts = range_confidence(regions.depths) * np.minimum(shares / _FULL_VIEW, 1)
        tiles = None
        if self._memory.enabled:
            floors = frame.T_world_camera.position[2] + regions.centres[sure[:, 1] == 1, 2]
            tiles = describe_tiles(frame, features, self._encoder, floors, self._memory)
        assert frame.colour is not None
        camera = frame.camera
        boxes = np.array([(u.start, v.start, u.stop, v.stop) for v, u in ndimage.find_objects(numbers + 1)])
        keyframe = Keyframe(
            time=frame.time,
            submap=submap,
            T_submap_camera=frame.T_world_camera,
            camera=camera,
            focus=frame.points(max(camera.width // 20, 1)).mean(0),
            picture=to_jpeg(frame.colour),
            ids=ids[real],
            shares=shares[real],
            boxes=boxes[real] / np.tile(id_image.shape[::-1], 2),
            embedding=features.pool(np.zeros_like(numbers))[0],
        )
        return Description(keyframe, embeddings[real], amounts[real], side_bits(regions.centres[real]), tiles)
