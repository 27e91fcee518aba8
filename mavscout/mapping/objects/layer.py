"""The map's objects. They are hypotheses: a part and its whole may both be one, and a query chooses between them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mavscout.core.arrays import grown
from mavscout.core.pose import Pose
from mavscout.perception.instances import SAMPLES

MOST_CROPS = 3
"""An object keeps its best so many."""


@dataclass(frozen=True, eq=False)
class Photo:
    """A frame's picture. Several objects may share one."""

    jpeg: bytes
    submap: int
    T_submap_camera: Pose


class Crop(NamedTuple):
    """One view of an object."""

    photo: Photo
    window: np.ndarray
    """Left, top, right, bottom, as shares of the picture's sides."""
    quality: float
    """Its size in pixels, less for what is hidden or cut off."""
    embedding: np.ndarray


class Objects:
    """A row for each object, whose number never changes."""

    def __init__(self) -> None:
        self.crops: list[tuple[Crop, ...]] = []
        """Each one's, best first. There are none until the model has seen it, and none once it is gone."""
        self._arrays: dict[str, np.ndarray] = {
            "points": np.zeros((0, SAMPLES, 3), np.float32),
            "eyes": np.zeros((0, 3), np.float32),
            "sizes": np.zeros(0, np.float32),
            "submaps": np.zeros(0, np.int32),
            "sightings": np.zeros(0, np.int32),
            "present": np.zeros(0, bool),
        }

    def __len__(self) -> int:
        return len(self.crops)

    def __getitem__(self, name: str) -> np.ndarray:
        """A column. `points` of its surface in the world frame come from its best proposal, which was seen from
        `eyes`, spanned `sizes` pixels, and hangs on `submaps`. `sightings` counts its proposals, and `present` is
        false once it has been seen to be gone."""
        return self._arrays[name][: len(self)]

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: self[name] for name in self._arrays}

    def restore(self, arrays: dict[str, np.ndarray], crops: list[tuple[Crop, ...]]) -> None:
        self._arrays = {name: arrays[name] for name in self._arrays}
        self.crops = crops

    def create(self) -> int:
        """Returns the new row."""
        row = len(self)
        if row == len(self._arrays["points"]):
            self._arrays = {name: grown(array, 2 * row + 64) for name, array in self._arrays.items()}
        self.crops.append(())
        self["present"][row] = True
        return row

    def add_crop(self, row: int, crop: Crop) -> None:
        if self["present"][row]:
            self.crops[row] = tuple(sorted([*self.crops[row], crop], key=lambda each: -each.quality)[:MOST_CROPS])

    def remove(self, row: int) -> None:
        self["present"][row] = False
        self.crops[row] = ()

    def move(self, submap: int, T_new_old: Pose) -> None:
        """Carry along those that hang on a submap."""
        rows = self["submaps"] == submap
        self["points"][rows] = T_new_old.apply(self["points"][rows])
        self["eyes"][rows] = T_new_old.apply(self["eyes"][rows])
