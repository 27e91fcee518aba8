"""The map: submaps, their segments and keyframes, and the one volume in which they are fused."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from mavscout.core.mesh import Mesh
from mavscout.core.pose import Pose
from mavscout.mapping.config import MapConfig
from mavscout.mapping.grid import Grid
from mavscout.mapping.merging import merge
from mavscout.mapping.meshing import extract_mesh
from mavscout.mapping.segments import Segments
from mavscout.mapping.submap import Footprint, Submap
from mavscout.mapping.volume import Volume


@dataclass(frozen=True, eq=False)
class Keyframe:
    time: float
    submap: int
    T_submap_camera: Pose
    focus: np.ndarray
    """The centroid of what it saw, in the submap's frame."""
    embedding: np.ndarray
    picture: bytes
    """JPEG."""
    ids: np.ndarray
    """The segments in view..."""
    shares: np.ndarray
    """...the share of the image that each covers..."""
    boxes: np.ndarray
    """...and (n, 4) left, top, right, bottom, as shares of the image's sides."""

    @property
    def image(self) -> np.ndarray:
        """RGB."""
        return np.asarray(cv2.imdecode(np.frombuffer(self.picture, np.uint8), cv2.IMREAD_COLOR_RGB))


class Map:
    def __init__(self, config: MapConfig, encoder: str | None = None, dimensions: int = 0) -> None:
        self.config = config
        self.encoder = encoder
        """The name of the encoder that made the embeddings."""
        self.submaps: list[Submap] = []
        self.segments = Segments(dimensions)
        self.keyframes: list[Keyframe] = []
        self.volume = Volume(config.voxel)
        """All submaps fused, in the world frame. Moving the anchors replaces it."""
        self._grid = Grid(self.volume)

    @property
    def grid(self) -> Grid:
        """Brought up to date when it is asked for."""
        if self._grid.volume is not self.volume:
            self._grid = Grid(self.volume)
        self._grid.update()
        return self._grid

    def mesh(self) -> Mesh:
        return extract_mesh(self.volume)

    def footprint(self, wanted: np.ndarray | None = None) -> Footprint:
        """Where the segments lie in the world frame: all of them, or those in a mask over the ids."""
        parts = [Footprint(np.zeros(0, np.int32), np.zeros((0, 3)), np.zeros(0, np.float32))]
        for submap in self.submaps:
            part = submap.footprint
            if wanted is not None:
                rows = np.flatnonzero(wanted[part.ids])
                part = Footprint(*(column[rows] for column in part))
            parts.append(part._replace(points=submap.T_world_submap.apply(part.points)))
        return Footprint(*map(np.concatenate, zip(*parts, strict=True)))

    def centroids(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ids in a mask that still hold voxels, and the centroids of those voxels in the world frame."""
        footprint = self.footprint(wanted)
        ids, rows = np.unique(footprint.ids, return_inverse=True)
        sums = np.column_stack([np.bincount(rows, footprint.voxels * axis) for axis in footprint.points.T])
        return ids, sums / np.bincount(rows, footprint.voxels)[:, None]

    def move_anchors(self, T_world_camera_at: Callable[[float], Pose]) -> None:
        """Hang each submap on the corrected pose of its anchor, given by the anchor's time, and fuse them anew."""
        self.volume = Volume(self.config.voxel)
        for submap in self.submaps:
            submap.T_world_submap = T_world_camera_at(submap.time) @ submap.T_submap_anchor.inverse()
            merge(self.volume, submap.volume, submap.T_world_submap, self.config.max_weight)
            submap.seal()
