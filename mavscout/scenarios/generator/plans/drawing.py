"""From a programme to a plan."""

from numpy.random import Generator

from mavscout.scenarios.generator.plans.doorways import join_spaces
from mavscout.scenarios.generator.plans.packing import pack_rooms
from mavscout.scenarios.generator.plans.programmes import Programme
from mavscout.scenarios.generator.plans.skeleton import draw_skeleton
from mavscout.scenarios.generator.plans.spaces import SLAB, Plan, Space


def draw_plan(rng: Generator, programme: Programme) -> Plan:
    """One attempt, which raises `NoFitError` if the rooms do not fit."""
    skeleton = draw_skeleton(rng, programme)
    plan = Plan([], wall_thickness=rng.uniform(0.105, 0.14))
    mirror, transpose = rng.random(2) < 0.5
    for level, storey in enumerate(programme.storeys):
        cells = [("corridor", rect) for rect in skeleton.corridors]
        cells += [("stairwell", rect) for rect in skeleton.stairwells]
        cells += pack_rooms(rng, skeleton, storey)
        spaces = []
        for label, cell in cells:
            rect = (cell.mirrored() if mirror else cell).shrunk(plan.wall_thickness / 2)
            height = programme.ceiling + SLAB * (label == "stairwell" and level == 0)
            spaces.append(
                Space(label, rect.transposed() if transpose else rect, level * (programme.ceiling + SLAB), height)
            )
        join_spaces(rng, spaces, plan.wall_thickness)
        plan.spaces.extend(spaces)
    return plan
