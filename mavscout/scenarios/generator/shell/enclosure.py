"""The surfaces that close a space in."""

import shapely
from numpy.random import Generator

from mavscout.scenarios.generator.modelling.assembly import Group, item, put_at
from mavscout.scenarios.generator.modelling.materials import WHITE
from mavscout.scenarios.generator.modelling.shapes import box, cutout, sheet
from mavscout.scenarios.generator.plans.spaces import Space, Wall
from mavscout.scenarios.generator.shell.doors import FRAME, doorway
from mavscout.scenarios.generator.shell.finishes import Finish
from mavscout.scenarios.generator.shell.stairs import staircase
from mavscout.scenarios.scene import Part

SKIRTING = 0.014
"""How far a skirting board stands out (m)."""
_LAP = 0.002
"""Surfaces cross by this much where they meet, so that rounding opens no crack (m)."""


def enclose(rng: Generator, space: Space, finish: Finish, thickness: float) -> Group:
    """A stairwell has stairs in place of the ceiling and the floor between its storeys."""
    x0, y0, x1, y1 = space.rect.shrunk(-_LAP)
    stairwell, upstairs = space.label == "stairwell", space.floor > 0
    # In a room with several ways in, one door's leaf could stand across another.
    leaf_fits = space.area > 8 and sum(len(wall.openings) for wall in space.walls) == 1
    built: Group = []
    if not (stairwell and upstairs):
        built += item("floor", [sheet([[x0, x1]], [[y0], [y1]], space.floor, finish.floor)])
    if stairwell and not upstairs:
        built += staircase(space, finish)
    else:
        built += item("ceiling", [sheet([[x1, x0]], [[y0], [y1]], space.floor + space.height, finish.ceiling)])
    for wall in space.walls:
        skirting = [] if stairwell or space.label == "bathroom" else _skirting(wall)
        group = item("wall", [_face(wall, space.height, finish), *skirting])
        for opening in wall.openings:
            if opening.inward:
                group += doorway(wall, opening, thickness, finish, with_leaf=leaf_fits and rng.random() < 0.6)
        built += put_at(group, wall.T_world_wall)
    return built


def _face(wall: Wall, height: float, finish: Finish) -> Part:
    outline = shapely.box(-_LAP, -_LAP, wall.length + _LAP, height + _LAP)
    for opening in wall.openings:
        outline -= shapely.box(opening.span[0] + _LAP, -1, opening.span[1] - _LAP, opening.height - _LAP)
    return cutout(outline, finish.wall)


def _skirting(wall: Wall) -> list[Part]:
    ends = [SKIRTING, wall.length]
    for opening in wall.openings:
        ends += [opening.span[0] - FRAME * opening.framed, opening.span[1] + FRAME * opening.framed]
    ends.sort()
    return [box(run, (0, SKIRTING), (0, 0.09), WHITE, "back") for run in zip(ends[::2], ends[1::2], strict=True)]
