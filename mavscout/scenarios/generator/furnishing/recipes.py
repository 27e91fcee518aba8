"""What goes in each kind of room. What a room must have comes first, then whatever still fits."""

from collections.abc import Callable
from contextlib import suppress

from numpy.random import Generator

from mavscout.scenarios.generator.furnishing import groups
from mavscout.scenarios.generator.furnishing.arranger import Arranger, Where
from mavscout.scenarios.generator.furniture import (
    decor,
    kitchens,
    plants,
    safety,
    sanitary,
    seating,
    storage,
)
from mavscout.scenarios.generator.modelling import materials
from mavscout.scenarios.generator.modelling.assembly import Group
from mavscout.scenarios.generator.plans.spaces import NoFitError, Space
from mavscout.scenarios.generator.shell.doors import front_door

Recipe = Callable[[Generator, Arranger], None]
_ATTEMPTS = 12


def furnish(rng: Generator, kind: str, spaces: list[Space]) -> Group:
    """Everything that stands or hangs in a building. The front door is in the first corridor with an outer wall."""
    hall = next(space for space in spaces if space.label == "corridor" and any(wall.outer for wall in space.walls))
    placed: Group = []
    for space in spaces:
        steps = [_entrance] * (space is hall) + _RECIPES[kind][space.label]
        placed += _follow(rng, space, steps)
    return placed


def _follow(rng: Generator, space: Space, steps: list[Recipe]) -> Group:
    for _ in range(_ATTEMPTS):
        room = Arranger(rng, space)
        with suppress(NoFitError):
            for step in steps:
                step(rng, room)
            return room.placed
    raise NoFitError


def _entrance(rng: Generator, room: Arranger) -> None:
    door = front_door(materials.any_of(rng, "6b4630 34506c 7a2e2c 3c5a48", gloss=0.3))
    room.at_wall(door + safety.exit_sign(rng), 0.9, "middle", room.outer_walls)
    room.at_wall(safety.fire_extinguisher(rng), 0.9)


def _escape_route(rng: Generator, room: Arranger) -> None:
    for _ in range(1 + int(room.space.area / 35)):
        room.offer(safety.exit_sign(rng), 0.9)
        room.offer(safety.fire_extinguisher(rng), 0.9)


def _bedroom(rng: Generator, room: Arranger) -> None:
    sizes = [(rng.uniform(1.4, 1.7), 2), (1.4, 1), (0.95, 1)][rng.choice(3, p=(0.7, 0.15, 0.15)) :]
    room.first_at_wall((groups.bed_set(rng, *size) for size in sizes), 0.45, "middle")
    room.offer(storage.wardrobe(rng), 0.6, "corner")
    room.offer(storage.chest_of_drawers(rng))


def _bathroom(rng: Generator, room: Arranger) -> None:
    room.at_wall(sanitary.bathtub(rng), 0.4, "corner")
    room.at_wall(groups.toilet_set(rng), 0.55)
    room.at_wall(sanitary.washbasin(rng), 0.55)
    room.offer(sanitary.towel(rng))


def _washroom(rng: Generator, room: Arranger) -> None:
    room.first_at_wall((groups.toilet_stalls(rng, count) for count in (3, 2)), 0.9, "corner")
    basin = sanitary.washbasin(rng)
    room.at_wall(basin, 0.6)
    room.offer(basin, 0.6)
    room.offer(decor.waste_bin(rng))


def _kitchen(rng: Generator, room: Arranger) -> None:
    most = min(6, int(max(room.space.rect.size) / kitchens.UNIT) - 1)
    wall = room.first_at_wall((kitchens.kitchen_run(rng, units) for units in range(most, 2, -1)), 0.9, "corner")
    fridge = kitchens.refrigerator(rng)
    try:
        room.at_wall(fridge, 0.7, "corner", [wall])
    except NoFitError:
        room.at_wall(fridge, 0.7, "corner")
    try:
        room.in_open(groups.table_set(rng, 2), 0.35)
    except NoFitError:
        room.offer(groups.wall_table(rng))
    room.offer(decor.waste_bin(rng))


def _lounge(rng: Generator, room: Arranger) -> None:
    wall = room.first_at_wall((groups.sofa_set(rng, seats) for seats in (3, 2)), 0.2, "middle")
    room.offer(groups.television_set(rng), 0.4, "middle", [room.space.opposite(wall)])


def _living_room(rng: Generator, room: Arranger) -> None:
    try:
        room.in_open(groups.table_set(rng, 2), 0.3)
    except NoFitError:
        room.at_wall(groups.wall_table(rng), 0.3)
    room.offer(seating.sofa(rng, 1))
    room.offer(decor.lamp(1.55), 0, "corner")


def _dining_room(rng: Generator, room: Arranger) -> None:
    room.first_in_open((groups.table_set(rng, count) for count in (3, 2, 1)), 0.3)
    room.offer(storage.sideboard(rng))


def _meeting_room(rng: Generator, room: Arranger) -> None:
    most = min(6, int(max(room.space.rect.size) / 0.74) - 2)
    room.first_in_open((groups.table_set(rng, count, swivel=True) for count in range(most, 1, -1)), 0.3)
    room.offer(decor.whiteboard(rng), 0.3, "middle")
    room.offer(groups.television_set(rng), 0.3, "middle")


def _office(rng: Generator, room: Arranger) -> None:
    station, desks = groups.workstation(rng), int(room.space.area / 6)
    with suppress(NoFitError):
        room.first_in_open((groups.desk_island(station, pairs) for pairs in range(desks // 2, 1, -1)), 0.6)
    if not room.placed:
        room.at_wall(station, 0.3)
        for _ in range(desks - 1):
            room.offer(station, 0.3)
    room.offer(storage.filing_cabinet(rng), 0.5, "corner")
    room.offer(decor.waste_bin(rng), 0.1)


def _storage_room(rng: Generator, room: Arranger) -> None:
    for _ in range(4):
        room.offer(storage.cartons(rng), 0.3)


def _plant(rng: Generator, room: Arranger) -> None:
    room.at_wall(plants.plant(rng), 0, "corner")


def _some(model: Callable[[Generator], Group], area: float, front: float = 0.4, where: Where = "anywhere") -> Recipe:
    """On average, offer one of these for every `area` square metres."""

    def recipe(rng: Generator, room: Arranger) -> None:
        for _ in range(int(room.space.area / area + rng.random())):
            room.offer(model(rng), front, where)

    return recipe


def _windows(sill: float, curtains: bool) -> Recipe:
    def recipe(rng: Generator, room: Arranger) -> None:
        for wall in room.outer_walls:
            window = decor.window(rng, min(rng.uniform(0.9, 1.6), 0.4 * wall.length), sill, curtains)
            for _ in range(max(1, int(wall.length / 2.6))):
                room.offer(window, 0.4, "middle", [wall])

    return recipe


def _dome_lights(rng: Generator, room: Arranger) -> None:
    room.on_ceiling(decor.dome_light(), 3.2)


def _panel_lights(rng: Generator, room: Arranger) -> None:
    room.on_ceiling(decor.panel_light(), 2.6)


_BOOKS, _PLANTS, _PICTURES = _some(storage.bookshelf, 18), _some(plants.plant, 24, 0, "corner"), _some(decor.picture, 8)
_HOMELY = [_windows(0.95, curtains=True), _PLANTS, _PICTURES, _dome_lights]
_WORKADAY = [_windows(0.95, curtains=False), _PLANTS, _some(decor.picture, 20), _panel_lights]

_RECIPES: dict[str, dict[str, list[Recipe]]] = {
    "home": {
        "bedroom": [_bedroom, *_HOMELY],
        "bathroom": [_bathroom, _windows(1.45, curtains=False), _dome_lights],
        "kitchen": [_kitchen, _windows(1.05, curtains=False), _dome_lights],
        "living_room": [_lounge, _living_room, _plant, _BOOKS, *_HOMELY],
        "dining_room": [_dining_room, *_HOMELY],
        "office": [_office, _BOOKS, *_HOMELY],
        "storage_room": [_storage_room, _dome_lights],
        "corridor": [_PICTURES, _dome_lights],
        "stairwell": [],
    },
    "office": {
        "office": [_office, _BOOKS, *_WORKADAY],
        "meeting_room": [_meeting_room, _plant, *_WORKADAY],
        "kitchen": [_kitchen, *_WORKADAY],
        "bathroom": [_washroom, _panel_lights],
        "lounge": [_lounge, _BOOKS, *_WORKADAY],
        "storage_room": [_storage_room, _panel_lights],
        "corridor": [_escape_route, _some(decor.picture, 12), _panel_lights],
        "stairwell": [],
    },
}
