"""A recording's images with its poses: frames."""

from collections.abc import Iterator

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose, Track
from mavscout.datasets.config import SequenceConfig, Up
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


class Recording:
    """Iterating yields `Frame`s in time order, and reads the images as it goes."""

    def __init__(self, source: Source, config: SequenceConfig, layout: str, posed: bool = True) -> None:
        """Unless `posed`, `unposed` also has the images without a pose, and the recording need have no poses at all."""
        self.no_poses: str | None = None
        """Why there are none."""
        try:
            poses = source.poses(source.depth.times)
        except InputError as error:
            if posed:
                raise
            poses, self.no_poses = np.full((len(source.depth.times), 4, 4), np.nan), str(error)
        known = np.isfinite(poses.sum((1, 2)))
        self.unposed = unposed = UnposedSequence(source, config, known if posed else None)
        upright, rows = Pose(np.array(_UPRIGHT[config.up or source.up])), unposed.indices[known[unposed.indices]]
        matrices = upright.matrix @ poses[rows] @ unposed.rig.T_depth_camera.matrix
        self.poses: Track = dict(zip(source.depth.times[rows].tolist(), map(Pose.from_matrix, matrices), strict=True))
        self.name = source.path.resolve().name if source.path.is_dir() else source.path.stem
        self.layout = layout
        self.camera = unposed.rig.camera
        """Of every frame."""
        self.skipped = unposed.skipped
        """How many images are left out, by reason."""

    def __len__(self) -> int:
        return len(self.poses)

    def __iter__(self) -> Iterator[Frame]:
        yield from (frame.at(self.poses[frame.time]) for frame in self.unposed if frame.time in self.poses)
