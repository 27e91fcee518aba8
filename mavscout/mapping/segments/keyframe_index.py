"""A map's keyframes as they stand at one moment, and which segments each shows. Any thread may read it."""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array

from mavscout.core.pose import Pose
from mavscout.mapping.map import Map
from mavscout.mapping.segments.keyframe import Keyframe


class KeyframeIndex:
    def __init__(self, map: Map) -> None:
        self.keyframes, self.voxel = tuple(map.keyframes), map.config.voxel
        self._anchors, self._segments = [submap.T_world_submap for submap in map.submaps], len(map.segments)

    @cached_property
    def views(self) -> csr_array:
        """(segments, keyframes): the share of the image that each covered."""
        ids, shares = (
            np.concatenate([getattr(keyframe, name) for keyframe in self.keyframes]) for name in ("ids", "shares")
        )
        keyframes = np.repeat(np.arange(len(self.keyframes)), [len(keyframe.ids) for keyframe in self.keyframes])
        return csr_array((shares, (ids, keyframes)), (self._segments, len(self.keyframes)))

    def showing(self, ids: np.ndarray) -> np.ndarray:
        """The indices of the keyframes that show any of these segments."""
        starts, keyframes = self.views.indptr, self.views.indices
        return np.unique(np.concatenate([keyframes[:0], *(keyframes[starts[n] : starts[n + 1]] for n in ids.tolist())]))

    def T_world_camera(self, keyframe: Keyframe) -> Pose:
        return self._anchors[keyframe.submap] @ keyframe.T_submap_camera
