"""The scene graph: storeys hold rooms, rooms hold objects, and objects rest on and stand next to one another."""

from itertools import permutations
from typing import Any

import numpy as np

from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.perception.encoder import Encoder
from mavscout.query.finding import Finding
from mavscout.query.graph import relations
from mavscout.query.graph.inventory import Inventory
from mavscout.query.graph.rooms import rooms_of

_BESIDE = 0.4
"""The widest gap between things that are listed as next to each other (m)."""


def scene_graph(map: Map, encoder: Encoder) -> dict[str, Any]:
    """As JSON, of the map as it stands. Only the objects whose names reach `perception.threshold` are in it."""
    rooms = rooms_of(map, encoder)
    plan = rooms.plan
    things = [thing for thing in Inventory.of(map, encoder).things() if thing.score >= map.perception.threshold]
    homes = plan.room_at(np.array([thing.position for thing in things]).reshape(-1, 3)).tolist()
    return {
        "storeys": [{"id": number, "floor": round(float(floor), 2)} for number, floor in enumerate(plan.storeys)],
        "rooms": [
            {"id": number, "name": name, "score": round(score, 2), "storey": room.storey, "area": round(room.area, 1)}
            | _place(room.centre, room.box)
            | {"polygon": room.polygon.round(2).tolist()}
            for number, (room, (name, score)) in enumerate(zip(plan.rooms, rooms.names(), strict=True))
        ],
        "doors": [{"rooms": list(door.rooms), "position": door.position.round(2).tolist()} for door in plan.doors],
        "objects": [
            {"id": number, "name": thing.name, "score": round(thing.score, 2), "room": home if home >= 0 else None}
            | _place(thing.position, thing.box)
            for number, (thing, home) in enumerate(zip(things, homes, strict=True))
        ],
        "relations": _relations(things, homes),
    }


def _place(position: np.ndarray, box: Box) -> dict[str, Any]:
    corners = {"low": box.low.round(2).tolist(), "high": box.high.round(2).tolist()}
    return {"position": position.round(2).tolist(), "box": corners}


def _relations(things: list[Finding], homes: list[int]) -> list[dict[str, Any]]:
    """Between objects of one room. `next_to` holds both ways, and is listed once."""
    found = []
    for home in sorted(set(homes) - {-1}):
        for a, b in permutations([number for number, own in enumerate(homes) if own == home], 2):
            one, other = things[a].box, things[b].box
            if relations.on(one, other) > 0.5:
                found.append({"object": a, "relation": "on", "other": b})
            elif a < b and relations.gap(one, other) < _BESIDE and relations.on(other, one) <= 0.5:
                found.append({"object": a, "relation": "next_to", "other": b})
    return found
