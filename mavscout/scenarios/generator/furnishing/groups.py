"""Things that stand together: a bed and its nightstands, a table and its chairs."""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.furniture import (
    beds,
    decor,
    electronics,
    sanitary,
    seating,
    storage,
    tables,
)
from mavscout.scenarios.generator.modelling import materials
from mavscout.scenarios.generator.modelling.assembly import Group, bounds, put
from mavscout.scenarios.generator.modelling.materials import (
    pick,
)


def bed_set(rng: Generator, width: float, nightstands: int) -> Group:
    group = beds.bed(rng, width)
    stand = _topped(storage.nightstand(rng), decor.lamp(0.42))
    for side in rng.permutation([-1, 1])[:nightstands]:
        group += put(stand, side * (width / 2 + 0.33))
    return group


def sofa_set(rng: Generator, seats: int) -> Group:
    """A sofa behind a low table on a rug."""
    table = _topped(tables.table(rng.uniform(0.9, 1.1), 0.52, materials.wood(rng), 0.42), decor.vase(rng))
    return seating.sofa(rng, seats) + put(decor.rug(rng, 1.6, 1.0) + put(table, z=decor.RUG_PILE), y=1.45)


def television_set(rng: Generator) -> Group:
    return _topped(storage.sideboard(rng), electronics.television(rng))


def table_set(rng: Generator, per_side: int, swivel: bool = False) -> Group:
    """A table with chairs along both of its long sides."""
    pitch, width, out = (0.74, 1.0, 0.2) if swivel else (0.58, 0.8, 0.14)
    chair = seating.swivel_chair(rng) if swivel else seating.chair(rng)
    group = tables.table(per_side * pitch + 0.26, width, materials.wood(rng))
    group = group if swivel else _topped(group, decor.vase(rng))
    for x in (np.arange(per_side) - (per_side - 1) / 2) * pitch:
        row = put(chair, x, -width / 2 - out - rng.uniform(0, 0.08), yaw=rng.uniform(-0.12, 0.12))
        group += row + put(row, yaw=np.pi)
    return group


def wall_table(rng: Generator) -> Group:
    """A small table against a wall, between two chairs."""
    chair = put(seating.chair(rng), -0.52, yaw=-np.pi / 2)
    return put(tables.table(0.75, 0.7, materials.wood(rng)) + chair + put(chair, yaw=np.pi), y=0.35)


def workstation(rng: Generator) -> Group:
    chair = put(seating.swivel_chair(rng), -0.15, tables.DESK_DEPTH + 0.33, yaw=np.pi + rng.uniform(-0.6, 0.6))
    return _topped(tables.desk(rng, rng.uniform(1.3, 1.5)), put(electronics.computer(rng), -0.1)) + chair


def desk_island(station: Group, pairs: int) -> Group:
    """Copies of a workstation, back to back in a row."""
    pair = put(station, y=0.01) + put(station, y=-0.01, yaw=np.pi)
    return [instance for index in range(pairs) for instance in put(pair, index * (bounds(pair).size[0] + 0.02))]


def toilet_set(rng: Generator) -> Group:
    return sanitary.toilet(rng) + put(sanitary.toilet_roll(), pick(rng, [-0.36, 0.36]))


def toilet_stalls(rng: Generator, count: int) -> Group:
    """Toilets in a row, with partitions between them."""
    toilet, screen = toilet_set(rng), sanitary.partition(materials.lacquer(rng))
    group = list(toilet)
    for index in range(1, count):
        group += put(screen, index - 0.5) + put(toilet, index)
    return group


def _topped(base: Group, top: Group) -> Group:
    return base + put(top, z=bounds(base).high[2])
