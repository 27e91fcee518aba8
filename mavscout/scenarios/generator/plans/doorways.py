"""Joining one storey's spaces with doors and arches."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.modelling.materials import pick
from mavscout.scenarios.generator.plans.spaces import NoFitError, Opening, Space, Wall

DOOR_HEIGHT = 2.06
_ARCH_HEIGHT = 2.27
_DOOR_WIDTHS = (0.92, 1.02)
_NIB = 0.11
"""The least wall beside an opening (m)."""
_SOCIAL = ("living_room", "lounge", "dining_room", "kitchen")


class _Contact(NamedTuple):
    """The stretch of a wall that has another space behind it."""

    wall: Wall
    start: float
    end: float
    other: Space
    other_wall: Wall

    @property
    def usable(self) -> float:
        return self.end - self.start - 2 * _NIB

    def open(self, offset: float, width: float, framed: bool) -> None:
        """Make an opening `offset` metres into the usable stretch."""
        start = self.start + _NIB + offset
        height = DOOR_HEIGHT if framed else _ARCH_HEIGHT
        self.wall.openings.append(Opening((start, start + width), height, framed, inward=True))
        end = float((self.other_wall.T_world_wall.inverse() @ self.wall.T_world_wall).position[0]) - start
        self.other_wall.openings.append(Opening((end - width, end), height, framed, inward=False))


def join_spaces(rng: Generator, spaces: list[Space], thickness: float) -> None:
    """Give every space a way in, and mark the walls that have a neighbour."""
    open_plan = rng.random() < 0.55
    for index, space in enumerate(spaces):
        contacts = list(_contacts(space, spaces, thickness))
        for contact in contacts:
            contact.wall.outer = False
        wide = [contact for contact in contacts if contact.usable >= _DOOR_WIDTHS[1]]
        corridors = [contact for contact in wide if contact.other.label == "corridor"]
        if space.label == "corridor":
            for contact in corridors:
                if contact.other in spaces[:index]:
                    contact.open(0, contact.usable, framed=False)
        elif space.label == "stairwell":
            _open_stairwell(min(corridors, key=lambda contact: contact.wall.length), upstairs=space.floor > 0)
        else:
            social = [contact for contact in wide if contact.other.label in _SOCIAL]
            entry = pick(rng, corridors or [c for c in social if _on_corridor(c.other, spaces, thickness)] or [None])
            if entry is None:
                raise NoFitError
            _open_room(rng, entry, arch=open_plan and space.label in _SOCIAL)
            for contact in social if open_plan and space.label == "kitchen" else ():
                if not contact.wall.openings and _on_corridor(contact.other, spaces, thickness):
                    _open_room(rng, contact, arch=True)


def _open_room(rng: Generator, contact: _Contact, arch: bool) -> None:
    """Near a corner, which leaves the longest wall for furniture."""
    width = min(contact.usable, rng.uniform(1.3, 2.0) if arch else rng.uniform(*_DOOR_WIDTHS))
    slack = contact.usable - width
    inset = rng.uniform(0, min(slack, 0.2))
    contact.open(pick(rng, [inset, slack - inset]), width, framed=not arch)


def _open_stairwell(contact: _Contact, upstairs: bool) -> None:
    """Upstairs, only the half where the stairs arrive is open."""
    contact.open(0, contact.usable / 2 - 0.06 if upstairs else contact.usable, framed=False)


def _on_corridor(space: Space, spaces: list[Space], thickness: float) -> bool:
    contacts = _contacts(space, spaces, thickness)
    return any(contact.other.label == "corridor" and contact.usable >= _DOOR_WIDTHS[1] for contact in contacts)


def _contacts(space: Space, spaces: list[Space], thickness: float) -> Iterator[_Contact]:
    corners = np.pad([other.rect.corners for other in spaces], ((0, 0), (0, 0), (0, 1)))
    for side, wall in enumerate(space.walls):
        x, y, _ = wall.T_world_wall.inverse().apply(corners).T
        starts, ends = x.min(0).clip(0), x.max(0).clip(None, wall.length)
        for index in np.flatnonzero((np.abs(y.max(0) + thickness) < 1e-6) & (ends > starts)):
            yield _Contact(wall, starts[index], ends[index], spaces[index], spaces[index].walls[side - 2])
