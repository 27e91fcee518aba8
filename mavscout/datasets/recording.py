"""A recording's images with its poses: frames."""

from collections.abc import Iterator

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose, Track
from mavscout.datasets.config import SequenceConfig, Up
from mavscout.datasets.consistency import Setup, check_consistency
from mavscout.datasets.source import Source
from mavscout.datasets.unposed import UnposedSequence

_X, _Y, _Z = np.eye(3)
_UPRIGHT: dict[Up, tuple[np.ndarray, ...]] = {
    "z": (_X, _Y, _Z),
    "-z": (_X, -_Y, -_Z),
    "y": (_X, -_Z, _Y),
    "-y": (_Z, -_X, -_Y),
    "x": (-_Z, _Y, _X),
    "-x": (_Z, _Y, -_X),
}
"""The world's axes in the recording's. `y` turns as glTF does, and `-y` takes optical axes to a body's."""
_FARTHEST = 10_000.0
"""Poses farther than this from their origin are georeferenced, and too large for a float32 mesh (m)."""


class Recording:
    """Iterating yields `Frame`s in time order, and reads the images as it goes."""

    def __init__(self, source: Source, config: SequenceConfig, layout: str, posed: bool = True) -> None:
        """Unless `posed`, `unposed` also has the images without a pose, and the recording need have no poses at all."""
        self.name = source.path.resolve().name if source.path.is_dir() else source.path.stem
        self.layout = layout
        self.no_poses: str | None = None
        """Why there are none."""
        try:
            stated = source.poses(source.depth.times)
        except InputError as error:
            if posed:
                raise
            stated = np.full((len(source.depth.times), 4, 4), np.nan)
            self.no_poses = str(error)
        known = np.isfinite(stated.sum((1, 2)))
        self.unposed = UnposedSequence(source, config, known if posed else None)
        self.camera = self.unposed.rig.camera
        """Of every frame."""
        self.skipped = self.unposed.skipped
        """How many images are left out, by reason. Damaged ones are added as they are met."""
        self._times = source.depth.times
        indices = self.unposed.indices[known[self.unposed.indices]]
        if posed and config.check:
            self._check(stated[indices], config, str(source.path))
        upright = Pose(np.array(_UPRIGHT[config.up or source.up]))
        matrices = upright.matrix @ config.convention.convert(stated[indices]) @ self.unposed.rig.T_depth_camera.matrix
        self.origin = _origin(matrices[:, :3, 3]) if config.origin is None else np.array(config.origin)
        """What is subtracted from the recording's positions (m)."""
        matrices[:, :3, 3] -= self.origin
        self.poses: Track = dict(zip(self._times[indices].tolist(), map(Pose.from_matrix, matrices), strict=True))

    def __len__(self) -> int:
        return sum(time in self.poses for time in self._times[self.unposed.indices].tolist())

    def __iter__(self) -> Iterator[Frame]:
        yield from (frame.at(self.poses[frame.time]) for frame in self.unposed if frame.time in self.poses)

    def _check(self, poses: np.ndarray, config: SequenceConfig, name: str) -> None:
        rig = self.unposed.rig
        check_consistency(poses, self.unposed.depths, Setup(rig.depth_camera, config.convention, rig.depth_scale), name)


def _origin(positions: np.ndarray) -> np.ndarray:
    """Zero, or the first position to the nearest 10 m if that is far away."""
    if len(positions) and np.abs(positions[0]).max() > _FARTHEST:
        return positions[0].round(-1)
    return np.zeros(3)
