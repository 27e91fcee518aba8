"""What the reader of a layout finds. Everything after that is the same for all layouts."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.datasets.config import Up
from mavscout.datasets.images import Stream
from mavscout.datasets.poses import Poses
from mavscout.datasets.text import read_matrix


class Lens(NamedTuple):
    """A camera's calibration, in pixels. A negative `fy` says that y points up the image, as in ICL-NUIM."""

    fx: float
    fy: float
    cx: float
    cy: float
    size: tuple[int, int] | None = None
    """The width and height that it holds for, if that is stated."""
    distortion: tuple[float, ...] = ()
    """OpenCV's coefficients."""

    @property
    def matrix(self) -> np.ndarray:
        return np.array([[self.fx, 0, self.cx], [0, self.fy, self.cy], [0, 0, 1]], float)

    @staticmethod
    def from_file(path: Path, size: int) -> Lens | None:
        """From a camera matrix, padded to `size` rows and columns, if the file exists."""
        return Lens.from_matrix(read_matrix(path, size), path) if path.exists() else None

    @staticmethod
    def from_matrix(matrix: np.ndarray, where: object) -> Lens:
        (fx, _, cx), (_, fy, cy), last = matrix[:3, :3].tolist()
        if not (fx > 0 and fy != 0 and last == [0, 0, 1]):
            raise InputError(f"{where}: expected a camera matrix with the rows `fx 0 cx`, `0 fy cy` and `0 0 1`")
        return Lens(fx, fy, cx, cy)


@dataclass(frozen=True, eq=False)
class Calibration:
    """What a recording or its publisher states. None is "not stated"."""

    depth_lens: Lens | None
    depth_scale: float | None
    """Units per metre."""
    colour_lens: Lens | None = None
    """None if the colour images are registered to the depth images."""
    T_depth_colour: Pose | None = None
    """None if the two cameras are in the same place."""
    no_depth: int = 0
    """A value that means "no measurement", as 0 does."""
    near: float = Camera.near
    far: float = Camera.far
    states_range: bool = False
    """Whether the camera is known to measure as far as `far`, or never gives +inf."""


@dataclass(frozen=True, eq=False)
class Source:
    path: Path
    depth: Stream
    colour: Stream
    """Empty if there is only depth."""
    calibration: Calibration
    poses: Poses
    """Of the depth camera, in the recording's convention. They are read only when this is called: there may be none."""
    up: Up = "z"
    imu: np.ndarray = field(default_factory=lambda: np.zeros((0, 7)))
    """Rows as in `Frame.imu`, in time order."""

    def __post_init__(self) -> None:
        if not len(self.depth.times):
            raise InputError(f"{self.path} has no depth images")
