"""A submap: a volume that hangs on a keyframe's pose, and moves with it."""

import io
from typing import NamedTuple

import numpy as np

from mavscout.core.archive import read_archive, write_archive
from mavscout.core.kernel import kernel
from mavscout.core.pose import Pose
from mavscout.mapping.volume import SIDE, VOXELS, Blocks, Volume


class Footprint(NamedTuple):
    """Where segments lie: a row for each segment in each cube of 2 x 2 x 2 voxels."""

    ids: np.ndarray
    points: np.ndarray
    """The centroid of the segment's surface voxels in the cube."""
    voxels: np.ndarray
    """How many they are."""


class Submap:
    """Its frame is the world's as that stood when the submap began, so an open one shares the world's lattice."""

    def __init__(self, voxel: float, time: float, T_submap_anchor: Pose) -> None:
        self.voxel = voxel
        self.time = time
        """Of the frame that is its anchor (s)."""
        self.T_submap_anchor = T_submap_anchor
        self.T_world_submap = Pose()
        self._volume: Volume | None = Volume(voxel)
        self._sealed: tuple[bytes, Footprint] | None = None

    @property
    def T_world_anchor(self) -> Pose:
        return self.T_world_submap @ self.T_submap_anchor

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
        ids, points, voxels = _footprint(self.volume.blocks)
        return Footprint(ids, points * np.float32(self.voxel), voxels)

    def contents(self) -> tuple[bytes, Footprint]:
        """The volume packed, at about a tenth of its size, and its footprint."""
        if self._sealed is not None:
            return self._sealed
        packed = io.BytesIO()
        write_archive(packed, self.volume.arrays())
        return packed.getvalue(), self.footprint

    def seal(self, contents: tuple[bytes, Footprint] | None = None) -> None:
        """Take no more frames, and keep only the packed form: its own, or one that was saved."""
        self._sealed, self._volume = contents or self.contents(), None


@kernel
def _footprint(blocks: Blocks) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    counts, _, coords, _, _, _, skins, _, segments, hits = blocks
    most = np.count_nonzero(hits[: counts[1]])
    ids, sums, voxels = np.zeros(most, np.int32), np.zeros((most, 3), np.float32), np.zeros(most, np.float32)
    count = 0
    for row in range(counts[0]):
        skin = skins[row]
        for cube in range(VOXELS // 8 if skin >= 0 else 0):
            first = count
            for corner in range(8):
                x, y = (cube >> 4) * 2 + (corner >> 2), (cube >> 2 & 3) * 2 + (corner >> 1 & 1)
                z = (cube & 3) * 2 + (corner & 1)
                voxel = x << 6 | y << 3 | z
                if hits[skin, voxel] and segments[skin, voxel]:
                    entry = first
                    while entry < count and ids[entry] != segments[skin, voxel]:
                        entry += 1
                    count = max(count, entry + 1)
                    ids[entry] = segments[skin, voxel]
                    voxels[entry] += 1
                    for axis, offset in enumerate((x, y, z)):
                        sums[entry, axis] += coords[row, axis] * SIDE + offset + 0.5
    return ids[:count].copy(), sums[:count] / voxels[:count].reshape(-1, 1), voxels[:count].copy()
