"""The map: submaps, their segments and keyframes, and the one volume in which they are fused."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mavscout.core.frame import Frame
from mavscout.core.mesh import Mesh
from mavscout.core.pose import Pose
from mavscout.mapping.config import MapConfig
from mavscout.mapping.objects.layer import Crop, Objects
from mavscout.mapping.segments.footprint import CUBE, Footprint
from mavscout.mapping.segments.keyframe import Description, Keyframe
from mavscout.mapping.segments.memory import Memory
from mavscout.mapping.submap import Submap
from mavscout.mapping.volumes.grid import Grid
from mavscout.mapping.volumes.integration import integrate
from mavscout.mapping.volumes.merging import merge
from mavscout.mapping.volumes.meshing import extract_mesh
from mavscout.mapping.volumes.volume import Volume, segments_near
from mavscout.perception.config import PerceptionConfig
from mavscout.perception.evidence import Evidence, EvidenceConfig

_CONFIDENT = EvidenceConfig(conflict=0.5, enough=1.0)
_PLAIN = EvidenceConfig(conflict=-1.0, enough=1e-9)
_MOST_LAYERS = 5


class Revision(NamedTuple):
    """How often each part of a map has changed. What was worked out from a part holds while its count does."""

    volume: int = 0
    """Each frame counts."""
    segments: int = 0
    """New segments count, and whatever counts as evidence."""
    evidence: int = 0
    """Each keyframe's embeddings count, and each move of the submaps."""
    objects: int = 0
    """Each change to them counts."""

    @property
    def findings(self) -> tuple[int, int]:
        """The counts on which a query's findings rest."""
        return self.evidence, self.objects


class Correction(NamedTuple):
    """How a closed loop moved things, each as `T_new_old`."""

    robot: Pose
    """And so all that it has planned from where it is."""
    submaps: Sequence[Pose]
    """And so all that was remembered while each was the newest."""


class Map:
    """An open-vocabulary map: occupancy and colour, and segments and objects with a model's embeddings.

    A `Stack` builds one, and `load_map` reads one. Reading a map never changes it.
    """

    def __init__(self, config: MapConfig, perception: PerceptionConfig, dimensions: int = 0) -> None:
        self.config = config
        self.perception = perception
        self.revision = Revision()
        self.submaps: list[Submap] = []
        self.segments = Evidence(_CONFIDENT if perception.fusion == "confidence" else _PLAIN, dimensions)
        """Of all submaps, a row for each id. Id 0 is "no segment"."""
        self.segments.extend(1)
        self.keyframes: list[Keyframe] = []
        self.objects = Objects()
        self.memory = Memory(config.memory, dimensions) if config.memory.enabled and dimensions else None
        self.frame: Frame | None = None
        """The last that went in."""
        self._grid = Grid(Volume(config.voxel))
        self._followers: list[Callable[[Correction], None]] = []

    @property
    def volume(self) -> Volume:
        """All submaps fused, in the world frame. Moving the anchors replaces it."""
        return self._grid.volume

    @volume.setter
    def volume(self, volume: Volume) -> None:
        self._grid = Grid(volume)
        self._grid.cover()
        self._revise(*Revision._fields)

    @property
    def encoder(self) -> str | None:
        """The name of the encoder that made the embeddings."""
        return {"model": self.perception.model, "oracle": "oracle", "none": None}[self.perception.mode]

    @property
    def grid(self) -> Grid:
        """The volume as a dense grid of free, occupied and unknown voxels, with its frontiers."""
        self._grid.update()
        return self._grid

    def mesh(self) -> Mesh:
        """The coloured surface, in the world frame."""
        return extract_mesh(self.volume)

    def on_correction(self, follower: Callable[[Correction], None]) -> None:
        """Whatever holds a plan or a place in the world frame gives a function that moves it when a loop is closed."""
        self._followers.append(follower)

    def T_world_keyframe(self, keyframe: Keyframe) -> Pose:
        return self.submaps[keyframe.submap].T_world_submap @ keyframe.T_submap_camera

    def segments_at(self, points: np.ndarray) -> np.ndarray:
        """The id at each of (n, 3) points of the surface, or next to it; 0 for none."""
        return segments_near(self.volume.blocks, np.floor(points / self.config.voxel).astype(np.int64))

    def footprint(self, wanted: np.ndarray | None = None) -> Footprint:
        """Where the segments lie in the world frame: all of them, or those in a mask over the ids."""
        parts = [part for part, _ in self._placed()]
        if wanted is not None:
            parts = [part.take(np.flatnonzero(wanted[part.ids])) for part in parts]
        return Footprint.joined(parts)

    def footprint_in(self, keys: np.ndarray) -> tuple[Footprint, np.ndarray]:
        """What every submap has in the cells with these sorted keys, and for each row the index of its key."""
        parts, cells = [], [np.zeros(0, int)]
        for footprint, own in self._placed():
            near = np.arange(*np.searchsorted(keys, [own[0], own[-1] + 1]))
            first, end = np.searchsorted(own, keys[near]), np.searchsorted(own, keys[near], "right")
            cells.append(np.repeat(near, end - first))
            parts.append(
                footprint.take(np.repeat(end - np.cumsum(end - first), end - first) + np.arange(len(cells[-1])))
            )
        return Footprint.joined(parts), np.concatenate(cells)

    def vote(self, keys: np.ndarray, opinions: np.ndarray, prior_weight: float = 1e-12) -> np.ndarray:
        """For each cell: the mean of `opinions`, which has a row for each segment, over all that have covered it.

        A segment weighs as much as its confidence, and `prior_weight` is the weight of an opinion of 0.
        """
        voters, cells = self.footprint_in(keys)
        weights = self.segments.confidence(0.0, voters.ids) * voters.voxels / CUBE**2
        weights /= np.bincount(cells, weights)[cells] + prior_weight
        return csr_array((weights, (cells, voters.ids)), (len(keys), len(opinions))) @ opinions

    def centroids(self, wanted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The ids in a mask that still hold voxels, and the centroids of those voxels in the world frame."""
        footprint = self.footprint(wanted)
        ids, rows = np.unique(footprint.ids, return_inverse=True)
        sums = np.column_stack([np.bincount(rows, footprint.voxels * axis) for axis in footprint.points.T])
        return ids, sums / np.bincount(rows, footprint.voxels)[:, None]

    def integrate(self, frame: Frame, ids: np.ndarray | None = None) -> None:
        """Fuse a frame, and an image of its segment ids, into the newest submap and the volume."""
        if ids is not None and ids.max() >= len(self.segments):
            self.segments.extend(ids.max() + 1)
            self._revise("segments")
        integrate((self.submaps[-1].volume, self.volume), frame, self.config, ids)
        self.frame = frame
        self._grid.cover()
        self._revise("volume")

    def add(self, description: Description) -> None:
        """Fuse what the model made of a keyframe."""
        keyframe, embeddings, amounts, sides, tiles = description
        taken = np.arange(len(keyframe.ids))
        if self.perception.fusion == "first":
            taken = taken[self.segments["weights"][keyframe.ids] == 0]
        self.segments.add(keyframe.ids[taken], taken, amounts[taken], sides[taken], embeddings, keyframe.time)
        self.keyframes.append(keyframe)
        self._revise("segments", "evidence")
        if self.memory is not None and tiles is not None:
            pose = self.submaps[keyframe.submap].T_world_submap  # it may have moved while the model was at work
            self.memory.add(tiles._replace(points=pose.apply(tiles.points)), keyframe.submap)

    def add_crops(self, crops: Sequence[tuple[int, Crop]]) -> None:
        """Take what the model made of objects, by their rows."""
        for row, crop in crops:
            self.objects.add_crop(row, crop)
        self.revise_objects()

    def revise_objects(self) -> None:
        """Whoever has changed `objects` says so."""
        self._revise("objects")

    def fold(self, first: int = 0) -> None:
        """Once the sealed submaps from `first` on cover the map too many times over, make one of the older half.

        Those places have been seen again and again, so their poses have settled.
        """
        held = [submap for submap in self.submaps[first:] if submap.blocks]
        if sum(submap.blocks for submap in held) > _MOST_LAYERS * len(self.volume):
            held[0].absorb(held[1 : len(held) // 2 + 1], self.config.max_weight)

    def correct(self, T_new_old: Pose, T_world_camera_at: Callable[[float], Pose], first: int = 0) -> None:
        """A loop has closed, and moved the robot by `T_new_old`. The submaps and all followers move too."""
        moves = [Pose()] * len(self.submaps) if self.config.monolithic else self._move_submaps(T_world_camera_at, first)
        self._tell_followers(Correction(T_new_old, moves))

    def move_anchors(self, T_world_camera_at: Callable[[float], Pose], first: int = 0) -> None:
        """Hang each submap from `first` on the pose of its anchor, given by its time. The robot goes with the last."""
        if moves := self._move_submaps(T_world_camera_at, first):
            self._tell_followers(Correction(moves[-1], moves))

    def _tell_followers(self, correction: Correction) -> None:
        for follower in self._followers:
            follower(correction)

    def _move_submaps(self, T_world_camera_at: Callable[[float], Pose], first: int) -> list[Pose]:
        """Fuse all anew where they now hang. Returns each one's `T_new_old`."""
        moves = [Pose()] * first
        for index, submap in enumerate(self.submaps[first:], first):
            before = submap.T_world_submap
            submap.T_world_submap = T_world_camera_at(submap.time) @ submap.T_submap_anchor.inverse()
            moves.append(submap.T_world_submap @ before.inverse())
            self.objects.move(index, moves[-1])
            if self.memory is not None:
                self.memory.move(index, moves[-1])
        if self.memory is not None:
            self.memory.settle()
        volume = Volume(self.config.voxel)
        for submap in self.submaps:
            merge(volume, submap.volume, submap.T_world_submap, self.config.max_weight)
            submap.seal()
        self.volume = volume
        return moves

    def _revise(self, *parts: str) -> None:
        self.revision = self.revision._replace(**{part: getattr(self.revision, part) + 1 for part in parts})

    def _placed(self) -> list[tuple[Footprint, np.ndarray]]:
        return [submap.placed for submap in self.submaps if len(submap.footprint.ids)]
