"""What each kind of building asks for: its size, its proportions and its rooms."""

from typing import NamedTuple

from numpy.random import Generator

from mavscout.scenarios.generator.modelling.materials import pick


class Need(NamedTuple):
    """A room, and the least that it takes, measured to the middle of its walls."""

    label: str
    width: float
    """m."""
    area: float
    """m^2."""


class Storey(NamedTuple):
    required: list[Need]
    optional: list[Need]
    """Added in this order, where there is room left."""


class Programme(NamedTuple):
    area: float
    """Of the floors of all storeys together (m^2)."""
    storeys: list[Storey]
    ceiling: float
    """m."""
    corridor: float
    """A corridor's width, to the middle of its walls (m)."""
    depth: tuple[float, float]
    """The range of how far rooms reach back from a corridor (m)."""


_LIVING_ROOM = Need("living_room", 3.7, 16.5)
_KITCHEN = Need("kitchen", 2.7, 9.5)
_BEDROOM = Need("bedroom", 3.0, 10.5)
_BATHROOM = Need("bathroom", 2.1, 6.3)
_DINING_ROOM = Need("dining_room", 3.0, 10.0)
_STUDY = Need("office", 2.4, 7.5)
_STORE = Need("storage_room", 1.9, 5.0)
_OFFICE = Need("office", 2.9, 12.0)
_OPEN_OFFICE = Need("office", 5.6, 30.0)
_MEETING_ROOM = Need("meeting_room", 3.7, 18.0)
_CANTEEN = Need("kitchen", 3.2, 14.0)
_WASHROOM = Need("bathroom", 2.6, 10.0)
_LOUNGE = Need("lounge", 3.7, 15.0)


def home(rng: Generator, layout: int, area: float | None) -> Programme:
    """Layout numbers take turns: a flat with two bedrooms, a house of two storeys, a small flat, a bungalow."""
    area = area or rng.uniform(*[(74, 83), (122, 138), (61, 70), (90, 120)][layout % 4])
    private = [_BEDROOM] * int((area - 12) / 30) + [_BATHROOM] * (1 + int(area / 150))
    spare = [[_DINING_ROOM, _STUDY, _BATHROOM][i] for i in rng.permutation(2 + (area > 100))]
    spare = [*spare * (1 + int(area / 150)), _STORE]
    if layout % 4 == 1 and area >= 120:
        ground = Storey([_LIVING_ROOM, _KITCHEN, *private[: int(area / 150) * 2]], spare)
        storeys = [ground, Storey(private[int(area / 150) * 2 :], [_BEDROOM] * int(area / 100) + [_STUDY, _STORE])]
    else:
        storeys = [Storey([_LIVING_ROOM, _KITCHEN, *private], spare)]
    return Programme(area, storeys, rng.uniform(2.48, 2.72), rng.uniform(1.42, 1.62), (3.1, 3.9))


def office(rng: Generator, layout: int, area: float | None) -> Programme:
    """Every third layout, from number 1 on, has two storeys."""
    tall = layout % 3 == 1
    area = area or rng.uniform(250 if tall else 155, 295)
    count = 2 if tall and area >= 240 else 1
    each = area / count
    storeys = []
    for level in range(count):
        shared = [_WASHROOM, _MEETING_ROOM if level else _CANTEEN] + [_MEETING_ROOM] * (count == 1)
        desks = [pick(rng, [_OFFICE, _OPEN_OFFICE]), _OFFICE]
        mix = [_OFFICE] * 5 + [_OPEN_OFFICE] * 3 + [_MEETING_ROOM, _LOUNGE]
        optional = [pick(rng, mix) for _ in range(int(each / 12))] + [_OFFICE] * int(each / 60) + [_STORE]
        storeys.append(Storey(shared * (1 + int(each / 500)) + desks, optional))
    return Programme(area, storeys, rng.uniform(2.62, 2.95), rng.uniform(1.65, 2.1), (3.7, 5.2))


PROGRAMMES = {"home": home, "office": office}
AREAS = {"home": (60.0, 2500.0), "office": (120.0, 2500.0)}
"""The floor areas that can be asked for (m^2)."""
