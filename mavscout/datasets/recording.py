"""A recording's images with its poses: frames."""

from collections.abc import Iterator

import numpy as np

from mavscout.core.frame import Frame
from mavscout.core.pose import Pose
from mavscout.datasets.config import SequenceConfig, Up
from mavscout.datasets.footage import Footage
from mavscout.datasets.source import Source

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

    def __init__(self, source: Source, config: SequenceConfig, layout: str) -> None:
        poses = source.poses(source.depth.times)
        self._footage = Footage(source, config, posed=np.isfinite(poses.sum((1, 2))))
        upright = Pose(np.array(_UPRIGHT[config.up or source.up]))
        self._poses = upright.matrix @ poses[self._footage.indices] @ self._footage.rig.T_depth_camera.matrix
        self.name = source.path.resolve().name if source.path.is_dir() else source.path.stem
        self.layout = layout
        self.camera = self._footage.rig.camera
        """Of every frame."""
        self.skipped = self._footage.skipped
        """How many images are left out, by reason."""

    def __len__(self) -> int:
        return len(self._poses)

    def __iter__(self) -> Iterator[Frame]:
        for shot, pose in zip(self._footage, self._poses, strict=True):
            yield shot.at(Pose.from_matrix(pose))
