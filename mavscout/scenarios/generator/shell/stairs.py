"""Two flights around a half landing, with a wall between them."""

import math

from mavscout.scenarios.generator.modelling.assembly import Group, item, moved, put_at
from mavscout.scenarios.generator.modelling.materials import WHITE
from mavscout.scenarios.generator.modelling.shapes import box, span, tube
from mavscout.scenarios.generator.plans.spaces import Space
from mavscout.scenarios.generator.shell.finishes import Finish
from mavscout.scenarios.scene import Material, Part

_RISERS = 8
_LANDING = 1.2
_SPINE = 0.11
_TREAD = 0.04


def staircase(space: Space, finish: Finish) -> Group:
    """Fills a ground floor's stairwell. It leaves from, and comes back to, the wall with the opening."""
    wall = next(wall for wall in space.walls if wall.openings)
    depth, half = space.depth_from(wall), space.height / 2
    near, far = 0.02, min(depth - _LANDING, 2.1)
    width = (wall.length - _SPINE) / 2
    flight = _flight(width, far - near, half, finish.joinery)
    parts = moved(flight, wall.length - width / 2, near) + moved(flight, width / 2, far, half, yaw=math.pi)
    parts.append(box((0, wall.length), (far, depth), (half - _TREAD, half), finish.joinery, "left right front"))
    parts.append(box((0, width), (0, near), (space.height - _TREAD, space.height), finish.joinery, "left back"))
    spine = box(span(_SPINE, wall.length / 2), (0.004, far), (0, space.height + 1.0), finish.wall)
    return put_at(item("stairs", parts) + item("wall", [spine]), wall.T_world_wall)


def _flight(width: float, run: float, rise: float, wood: Material) -> list[Part]:
    """Up along +y, from a riser at y = 0 to one at y = `run`, with a handrail on the outer side."""
    going, step = run / (_RISERS - 1), rise / _RISERS
    parts = [tube([(width / 2 - 0.04, 0.1, step + 0.9), (width / 2 - 0.04, run, rise + 0.85)], 0.022, wood)]
    for index in range(_RISERS):
        y, z = index * going, (index + 1) * step
        parts.append(box(span(width), (y, y + 0.015), (z - step, z - _TREAD), WHITE, "left right top bottom"))
        if index < _RISERS - 1:
            parts.append(box(span(width), (y - 0.015, y + going + 0.015), (z - _TREAD, z), wood, "left right"))
    return parts
