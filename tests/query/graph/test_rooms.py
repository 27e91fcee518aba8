from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from mavscout.mapping.config import MapConfig
from mavscout.mapping.map import Map
from mavscout.perception.config import PerceptionConfig
from mavscout.perception.encoder import unit
from mavscout.perception.oracle import OracleEncoder
from mavscout.query.graph.floor_plan import FloorPlan
from mavscout.query.graph.rooms import Rooms, _passages
from mavscout.scenarios.scene import Room, Scene
from tests.scenarios.buildings import box, instance, shell
from tests.views import mapped, tour, two_rooms, view

ENCODER = OracleEncoder()
LEFT, RIGHT = (1.5, 1.5, 1.2), (4.5, 1.5, 1.2)


def rooms_of(frames):
    map = mapped(frames).map
    return Rooms(map, ENCODER, FloorPlan.of(map))


def text(words):
    return ENCODER.encode_texts([words])[0]


def found(rooms, words):
    return [match for match in rooms.find(text(words)) if match.score >= 0.5]


@pytest.fixture(scope="module")
def rooms():
    return rooms_of(tour(two_rooms(), LEFT, RIGHT))


def test_each_room_is_named(rooms):
    names = [rooms.names()[room] for room in rooms.plan.room_at(np.array([LEFT, RIGHT]))]
    assert [name for name, _ in names] == ["bedroom", "bathroom"]
    assert all(probability > 0.8 for _, probability in names)


def test_every_room_is_a_candidate_and_the_right_one_comes_first(rooms):
    best, other = rooms.find(text("bathroom"))
    assert best.score > 0.8 and other.score < 0.1
    assert two_rooms().rooms[1].contains(best.position[None])
    assert best.box.contains(best.position) and best.box.low[0] > 2.7
    assert best.keyframe >= 10
    assert not found(rooms, "kitchen") and not found(rooms, "sauna")


def test_a_synonym_does_not_compete_with_the_query(rooms):
    restroom = unit(text("bathroom") + text("restroom"))
    assert rooms.find(restroom)[0].score == pytest.approx(rooms.find(text("bathroom"))[0].score, abs=0.01)


def test_two_bathrooms_with_a_wall_between_them_are_two_even_by_an_unlisted_name():
    scene = two_rooms()
    scene = replace(scene, rooms=tuple(room.model_copy(update={"label": "sauna"}) for room in scene.rooms))
    assert len(found(rooms_of(tour(scene, LEFT, RIGHT)), "sauna")) == 2


def test_a_glimpse_through_a_door_counts_for_the_room_behind_it():
    scene = two_rooms()
    (match,) = found(rooms_of([*tour(scene, LEFT), view(scene, (2, 1.45, 1.2), time=10)]), "bathroom")
    assert scene.rooms[1].contains(match.position[None])


def open_plan(*parts):
    """One hall, 4 m wide, and its parts, each given as a label and a range of x."""
    length = parts[-1][2]
    parts = tuple(
        Room(label=label, floor=0, height=2.4, polygon=((left, 0), (right, 0), (right, 4), (left, 4)))
        for label, left, right in parts
    )
    scene = Scene("open plan", (instance("wall", shell((length, 4, 2.4))),), parts)
    return rooms_of(tour(scene, *((x, 2, 1.2) for x in np.arange(1.5, length, 3)))), parts


def test_each_end_of_a_hall_can_be_a_kitchen_of_its_own():
    rooms, _ = open_plan(("kitchen", 0, 3), ("office", 3, 12), ("kitchen", 12, 15))
    assert sorted(match.position[0] // 3 for match in found(rooms, "kitchen")) == [0, 4]


def test_a_kitchen_is_found_in_its_corner_of_an_open_plan():
    rooms, parts = open_plan(("kitchen", 0, 2.5), ("living room", 2.5, 9))
    assert len(rooms.plan.rooms) == 1
    for part in parts:
        (match,) = found(rooms, part.label)
        assert part.contains(match.position[None])
    stove, sofa, outside = rooms.probability_at(np.array([(0.4, 2, 0.9), (6, 2, 0.4), (20, 2, 1)]), text("kitchen"))
    assert stove > 0.7 and sofa < 0.1 and outside == 0


def test_maps_with_nothing_to_tell():
    empty = Map(MapConfig(), PerceptionConfig(mode="oracle"), ENCODER.dimensions)
    for map in (empty, mapped(tour(two_rooms(), LEFT), "none").map):
        rooms = Rooms(map, ENCODER, FloorPlan.of(map))
        assert rooms.find(text("kitchen")) == []
        assert [probability for _, probability in rooms.names()] == [0] * len(rooms.plan.rooms)
        assert rooms.probability_at(np.array([LEFT]), text("kitchen")) == [0]


def test_segments_that_lie_in_no_room_of_the_plan_say_nothing(rooms):
    hall = Scene("elsewhere", (instance("wall", box((20, 0, 0), (23, 3, 2.4))),), ())
    elsewhere = Rooms(mapped(tour(hall, (21.5, 1.5, 1.2))).map, ENCODER, rooms.plan)
    assert elsewhere.find(text("kitchen")) == []
    assert [probability for _, probability in elsewhere.names()] == [0, 0]


def test_a_small_room_with_many_doors_is_a_corridor_and_a_large_one_is_not():
    doors = [SimpleNamespace(rooms=(hub, other)) for hub in (0, 1) for other in range(2, 7)]
    plan = SimpleNamespace(doors=doors, rooms=[SimpleNamespace(area=area) for area in (7, 40, 2, 9, 9, 9, 9)])
    assert (_passages(plan) > 0.5).tolist() == [True] + [False] * 6
