"""Doorways, in the frame of the wall that they pass through."""

from dataclasses import replace

import numpy as np

from mavscout.scenarios.generator.modelling.assembly import Group, item, moved
from mavscout.scenarios.generator.modelling.materials import CHROME, WHITE
from mavscout.scenarios.generator.modelling.shapes import Span, box, span, tube
from mavscout.scenarios.generator.plans.doorways import DOOR_HEIGHT
from mavscout.scenarios.generator.plans.spaces import Opening, Wall
from mavscout.scenarios.generator.shell.finishes import Finish
from mavscout.scenarios.scene import Material, Part

FRAME = 0.07
"""The width of a door's frame (m)."""
_LEAF = 0.04


def doorway(wall: Wall, opening: Opening, thickness: float, finish: Finish, with_leaf: bool) -> Group:
    """The lining and threshold between the two faces of a wall. A door's leaf stands open on the corner's side."""
    left, right = opening.span
    through = (-thickness - 0.003, 0.003)
    threshold = item("floor", [box((left - 0.003, right + 0.003), through, (-0.003, 0.005), finish.floor, "bottom")])
    lining = box(opening.span, through, (0, opening.height), WHITE if opening.framed else finish.wall, "back front")
    if not opening.framed:
        return threshold + item("wall", [lining])
    frames = _frame(opening.span) + moved(_frame(opening.span), left + right, -thickness, yaw=np.pi)
    group = threshold + item("door_frame", [lining, *frames])
    if with_leaf:
        hinge = left - _LEAF if left + right < wall.length else right + _LEAF
        leaf = _leaf(right - left - 0.04, finish.joinery, sides=(1, -1))
        group += item("door", moved(leaf, hinge, (right - left) / 2 + 0.005, yaw=np.pi / 2))
    return group


def front_door(material: Material) -> Group:
    """A closed door, to stand against a wall."""
    return item("door", [*_frame(span(0.94)), *_leaf(0.94, material, sides=(1,))])


def _frame(x: Span) -> list[Part]:
    top = DOOR_HEIGHT
    posts = [
        box(post, (0, 0.022), (0, top), WHITE, "back top") for post in ((x[0] - FRAME, x[0]), (x[1], x[1] + FRAME))
    ]
    return [*posts, box((x[0] - FRAME, x[1] + FRAME), (0, 0.022), (top, top + FRAME), WHITE, "back")]


def _leaf(width: float, material: Material, sides: tuple[int, ...]) -> list[Part]:
    """A slab about the plane y = 0, with raised panels and a handle on the given sides of it."""
    face, grip = _LEAF / 2, width / 2 - 0.07
    parts = [box(span(width), (-face * (-1 in sides), face), (0.008, DOOR_HEIGHT - 0.01), material, "bottom")]
    red, green, blue = (0.7 * channel for channel in material.colour)
    darker = replace(material, colour=(red, green, blue))
    for side in sides:
        hidden = "back" if side > 0 else "front"
        for x in (-0.21 * width, 0.21 * width):
            for z in ((0.2, 0.85), (1.12, 1.88)):
                parts.append(box(span(0.28 * width, x), (side * face, side * (face + 0.008)), z, darker, hidden))
        out = side * (face + 0.035)
        parts.append(tube([(grip, side * face, 1.0), (grip, out, 1.0), (grip - 0.12, out, 1.0)], 0.01, CHROME))
    return parts
