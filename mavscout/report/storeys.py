"""A map's storeys, as the page, the reports and the scene graph all tell and number them."""

from typing import NamedTuple

import numpy as np

from mavscout.mapping.volumes.volume import Volume
from mavscout.query.graph.columns import Columns

CUT = 1.9
"""The height above a floor at which its storey is cut open (m)."""
_UNDER_FLOOR = 0.15
"""A storey begins this far (m) under its floor, which is never quite level."""


class Storey(NamedTuple):
    """Heights in the world frame (m)."""

    floor: float
    low: float
    high: float
    """What lies between these heights belongs to it."""


def storeys_of(volume: Volume) -> list[Storey]:
    """From the lowest. There are none until a floor has been seen."""
    return storeys_over(Columns(volume).floor_heights()) if len(volume) else []


def storeys_over(floors: np.ndarray) -> list[Storey]:
    """For floors at these heights, from the lowest."""
    edges = [-np.inf, *(floors[1:] - _UNDER_FLOOR), np.inf]
    return [Storey(*values) for values in zip(floors, edges, edges[1:], strict=False)]


def storey_at(storeys: list[Storey], height: float) -> int:
    """An index, which is 0 if there are none."""
    return int(sum(height > storey.high for storey in storeys))


def storey_name(index: int, floor: float) -> str:
    return f"Storey {index}, at {floor:z.1f} m"


def storey_of(storeys: list[Storey], position: np.ndarray) -> str:
    """In words, or nothing if there is only one."""
    return f"storey {storey_at(storeys, position[2])}" if len(storeys) > 1 else ""
