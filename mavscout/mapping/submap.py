"""A submap: a volume that hangs on a keyframe's pose, and moves with it."""

import io
from collections.abc import Sequence

import numpy as np

from mavscout.core.archive import read_archive, write_archive
from mavscout.core.cells import cell_keys
from mavscout.core.pose import Pose
from mavscout.mapping.segments.footprint import CUBE, Footprint, footprint_of
from mavscout.mapping.volumes.merging import merge
from mavscout.mapping.volumes.volume import Volume


class Submap:
    """Its frame is the world's as that stood when the submap began, so an open one shares the world's lattice."""

    def __init__(self, voxel: float, time: float, T_submap_anchor: Pose) -> None:
        self.voxel = voxel
        self.time = time
        """Of the frame that is its anchor (s)."""
        self.T_submap_anchor = T_submap_anchor
        self.T_world_submap = Pose()
        self.blocks = 0
        """How many it was sealed with; 0 if it was loaded, or another has absorbed them."""
        self._volume: Volume | None = Volume(voxel)
        self._sealed: tuple[bytes, Footprint] | None = None
        self._live: tuple[int, Footprint] | None = None
        self._placed: tuple[Footprint, Pose, Footprint, np.ndarray] | None = None

    @property
    def is_open(self) -> bool:
        return self._sealed is None

    @property
    def volume(self) -> Volume:
        """A sealed submap's is unpacked anew at each call."""
        if self._volume is not None:
            return self._volume
        return Volume.from_arrays(self.voxel, read_archive(io.BytesIO(self.contents()[0])))

    @property
    def footprint(self) -> Footprint:
        """In the submap's frame, from the voxels that hold each id now."""
        if self._sealed is not None:
            return self._sealed[1]
        if self._live is None or self._live[0] != self.volume.clock:
            self._live = self.volume.clock, footprint_of(self.volume)
        return self._live[1]

    @property
    def placed(self) -> tuple[Footprint, np.ndarray]:
        """The footprint in the world frame, sorted by the keys of its cells there, and those keys."""
        footprint, pose = self.footprint, self.T_world_submap
        if self._placed is None or self._placed[0] is not footprint or self._placed[1] is not pose:
            points = pose.apply(footprint.points).astype(np.float32)
            keys = cell_keys(points, CUBE * self.voxel)
            order = np.argsort(keys, kind="stable")
            self._placed = footprint, pose, footprint._replace(points=points).take(order), keys[order]
        return self._placed[2:]

    def contents(self) -> tuple[bytes, Footprint]:
        """The volume packed, at about a tenth of its size, and its footprint."""
        if self._sealed is not None:
            return self._sealed
        return _packed(self.volume), self.footprint

    def seal(self, contents: tuple[bytes, Footprint] | None = None) -> None:
        """Take no more frames, and keep only the packed form: its own, or one that was saved."""
        self.blocks = self.blocks if self._volume is None else len(self._volume)
        self._sealed, self._volume, self._live = contents or self.contents(), None, None

    def absorb(self, others: Sequence[Submap], max_weight: int) -> None:
        """Take over their voxels, where they hang now. Each keeps its own segments and keyframes."""
        volume, T_submap_world = self.volume, self.T_world_submap.inverse()
        for other in others:
            merge(volume, other.volume, T_submap_world @ other.T_world_submap, max_weight)
            other.blocks, other._sealed = 0, (_packed(Volume(self.voxel)), other.footprint)
        self.blocks, self._sealed = len(volume), (_packed(volume), self.footprint)


def _packed(volume: Volume) -> bytes:
    packed = io.BytesIO()
    write_archive(packed, volume.arrays())
    return packed.getvalue()
