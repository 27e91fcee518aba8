"""What a plan consists of: rectangular spaces, their walls, and the openings in those."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mavscout.core.pose import Pose
from mavscout.scenarios.scene import Room

SLAB = 0.24
"""From a ceiling to the floor above it (m)."""


class NoFitError(Exception):
    """A random draw left no room for something, so it must be drawn again."""


class Rect(NamedTuple):
    x0: float
    y0: float
    x1: float
    y1: float

    @property
    def size(self) -> tuple[float, float]:
        return self.x1 - self.x0, self.y1 - self.y0

    @property
    def corners(self) -> tuple[tuple[float, float], ...]:
        """Anticlockwise."""
        return (self.x0, self.y0), (self.x1, self.y0), (self.x1, self.y1), (self.x0, self.y1)

    def shrunk(self, margin: float) -> Rect:
        return Rect(self.x0 + margin, self.y0 + margin, self.x1 - margin, self.y1 - margin)

    def transposed(self) -> Rect:
        return Rect(self.y0, self.x0, self.y1, self.x1)

    def mirrored(self) -> Rect:
        return Rect(-self.x1, self.y0, -self.x0, self.y1)


class Opening(NamedTuple):
    """A way through a wall. Both of the spaces that it joins have it."""

    span: tuple[float, float]
    """Along the wall (m)."""
    height: float
    framed: bool
    """A door's frame, or else a plain arch."""
    inward: bool
    """Whether it leads into this space, which then holds its lining and its leaf."""


@dataclass(eq=False)
class Wall:
    """One inner face. Its frame has its origin on the floor in a corner, x along the wall and y into the room."""

    T_world_wall: Pose
    length: float
    outer: bool = True
    """Whether only the outdoors lies behind it."""
    openings: list[Opening] = field(default_factory=list)


@dataclass(eq=False)
class Space:
    label: str
    rect: Rect
    """Between the inner faces of its walls."""
    floor: float
    height: float

    @cached_property
    def walls(self) -> list[Wall]:
        """Anticlockwise."""
        return [
            Wall(Pose.from_yaw((*corner, self.floor), side * np.pi / 2), self.rect.size[side % 2])
            for side, corner in enumerate(self.rect.corners)
        ]

    @property
    def area(self) -> float:
        return float(np.prod(self.rect.size))

    @property
    def room(self) -> Room:
        return Room(label=self.label, floor=self.floor, height=self.height, polygon=self.rect.corners)

    def opposite(self, wall: Wall) -> Wall:
        return self.walls[self.walls.index(wall) - 2]

    def depth_from(self, wall: Wall) -> float:
        """The distance to the opposite wall (m)."""
        return self.walls[self.walls.index(wall) - 1].length


class Plan(NamedTuple):
    spaces: list[Space]
    """Of every storey, from the ground up."""
    wall_thickness: float
