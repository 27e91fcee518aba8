from dataclasses import replace

import numpy as np
import pytest
import shapely
import trimesh
from scipy.spatial.transform import Rotation

from mavscout.core.pose import Pose
from mavscout.mapping.config import MapConfig
from mavscout.mapping.map import Map
from mavscout.perception.config import PerceptionConfig
from mavscout.query.graph.floor_plan import FloorPlan
from mavscout.scenarios.scene import Scene
from tests.scenarios.buildings import box, instance, scene_of, shell
from tests.views import mapped, tour, two_rooms, view

LEFT, RIGHT = (1.5, 1.5, 1.2), (4.5, 1.5, 1.2)
SPOTS = [(x, y, 1.2) for x in (0.9, 2.2, 3.8, 5.1) for y in (0.7, 2.3)]


def plan_of(frames, **config):
    return FloorPlan.of(mapped(frames, "none", **config).map)


def moved(frames, rotation=(0, 0, 0), shift=(0, 0, 0)):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.from_rotvec(rotation).as_matrix()
    matrix[:3, 3] = shift
    return [replace(frame, T_world_camera=Pose.from_matrix(matrix) @ frame.T_world_camera) for frame in frames]


@pytest.fixture(scope="module")
def frames():
    return tour(two_rooms(bed=((0, 1.2, 0), (2, 3, 0.5)), wardrobe=((5.4, 1, 0), (6, 2, 2))), *SPOTS)


@pytest.fixture(scope="module")
def plan(frames):
    return plan_of(frames)


def test_rooms_are_split_at_the_doorway_and_not_at_furniture(plan):
    assert plan.storeys == pytest.approx([0], abs=0.06)
    assert len(plan.rooms) == 2
    for index, room in enumerate(plan.rooms):
        assert 7 < room.area < 9.1
        assert shapely.Polygon(room.polygon).contains(shapely.Point(room.centre[:2]))
        assert room.box.contains(room.centre)
        assert plan.room_at(room.centre[None]) == [index]
    (door,) = plan.doors
    assert door.rooms == (0, 1)
    assert door.position[:2] == pytest.approx((3, 1.45), abs=0.25)


def test_furniture_and_the_faces_of_a_wall_belong_to_their_rooms(plan):
    left, right = plan.room_at(np.array([LEFT, RIGHT]))
    assert left != right
    assert (plan.room_at(np.array([(1, 2.5, 0.3), (2.97, 0.4, 1), (1, 0.5, 0), (1, 0.5, 2.4)])) == left).all()
    assert (plan.room_at(np.array([(5.5, 1.5, 1), (3.04, 0.4, 1), (4, 3, 1)])) == right).all()
    assert (plan.room_at(np.array([(-2, 1, 1), (1, 1, 9), (1, 1, -3), (np.nan, 1, 1)])) == -1).all()
    assert plan.room_at(np.zeros((0, 3))).shape == (0,)


def test_a_lintel_splits_rooms_at_an_opening_too_wide_for_a_door():
    arch = two_rooms(doorway=1.9, lintel=((2.97, 1, 2.05), (3.04, 2.9, 2.4)))
    assert len(plan_of(tour(arch, *SPOTS)).rooms) == 2
    assert len(plan_of(tour(two_rooms(doorway=1.9), *SPOTS)).rooms) == 1


def test_a_bed_that_hides_most_of_the_floor_is_no_storey():
    scene = Scene("bedroom", (instance("wall", shell((4, 3, 2.4))), instance("bed", box((0, 0, 0), (2.6, 3, 0.5)))), ())
    assert plan_of(tour(scene, (0.6, 1.5, 1.3), (3.3, 0.4, 1), (3.3, 2.6, 1))).storeys == pytest.approx([0], abs=0.06)


def test_storeys_have_rooms_of_their_own(frames):
    plan = plan_of(frames + moved(frames, shift=(0, 0, 2.7)))
    assert plan.storeys == pytest.approx([0, 2.7], abs=0.06)
    assert [room.storey for room in plan.rooms] == [0, 0, 1, 1]
    assert [door.rooms for door in plan.doors] == [(0, 1), (2, 3)]
    points = np.array([(1, 1, z) for z in (0, 2.4, 2.7, 5.1, 20)])
    assert plan.storey_at(points).tolist() == [0, 0, 1, 1, -1]
    assert [plan.rooms[room].storey for room in plan.room_at(points[:4])] == [0, 0, 1, 1]


def test_stairs_join_a_room_to_an_attic_under_a_sloping_roof():
    roof = trimesh.convex.convex_hull([(x, y, z) for x in (0, 6) for y, z in ((0, 2.6), (2.5, 5), (5, 2.6))])
    roof.update_faces(roof.face_normals[:, 2] > -0.5)
    steps = {f"step{n}": box((0.3 * n, 2, 0), (0.3 * n + 0.3, 3, 2.4 - 0.2 * n)) for n in range(12)}
    slab = {"north": box((0, 3, 2.4), (6, 5, 2.6)), "south": box((0, 0, 2.4), (6, 2, 2.6))}
    scene = scene_of(wall=shell((6, 5, 2.6), False), roof=roof, east=box((3, 2, 2.4), (6, 3, 2.6)), **steps, **slab)
    below = [(x, y, 1.3) for x in (1, 4.5) for y in (1, 4)]
    plan = plan_of(tour(scene, *below, (2, 2.5, 2.4), (1, 2.5, 3.6), (5, 2.5, 3.6)))
    assert plan.storeys == pytest.approx([0, 2.6], abs=0.06)
    assert [room.storey for room in plan.rooms] == [0, 1]
    (stairs,) = plan.doors
    assert stairs.rooms == (0, 1)
    assert stairs.position == pytest.approx((1.7, 2.5, 2.6), abs=0.5)


def test_a_beam_across_a_room_does_not_split_it():
    assert len(plan_of(tour(scene_of(wall=shell((6, 3, 2.4)), beam=box((3, 0, 2), (3.2, 3, 2.4))), *SPOTS)).rooms) == 1


def test_walls_split_rooms_that_have_no_ceiling():
    halves = {"south": box((2.97, 0, 0), (3.04, 1, 2.3)), "north": box((2.97, 1.9, 0), (3.04, 3, 2.3))}
    scene = scene_of(wall=shell((6, 3, 2.3), False), **halves)
    assert len(plan_of(tour(scene, *SPOTS, (1.5, 1.5, 2.45), (4.5, 1.5, 2.45))).rooms) == 2


def test_rooms_far_apart_need_no_dense_grid(frames):
    plan = plan_of(frames + moved(frames, shift=(-3000, 2000, 0)))
    assert len(plan.rooms) == 4
    assert len(set(plan.room_at(np.array([LEFT, RIGHT, (-2998, 2001, 1), (-2995, 2001, 1), (-900, 600, 1)])))) == 5


@pytest.mark.parametrize("voxel", [0.03, 0.1])
def test_walls_need_not_follow_the_axes_at_any_resolution(frames, voxel):
    assert len(plan_of(moved(frames, rotation=(0, 0, 0.6)), voxel=voxel).rooms) == 2


@pytest.mark.parametrize("rotation", [(0, 0, 0), (0.4, 0, 0), (np.pi / 2, 0, 0), (np.pi, 0, 0)])
def test_a_single_view_is_a_room_however_it_is_tilted(rotation):
    (frame,) = moved([view(two_rooms(), (2.7, 1.5, 1.2), np.pi)], rotation)
    plan = plan_of([frame])
    assert (plan.room_at(frame.points(8)) >= 0).mean() > 0.8


def test_a_map_with_no_level_floor_is_not_split(frames):
    assert len(plan_of(moved(frames, rotation=(0.7, 0.6, 0))).rooms) == 1


def test_an_empty_map_has_no_storeys():
    plan = FloorPlan.of(Map(MapConfig(), PerceptionConfig(mode="none")))
    assert len(plan.storeys) == len(plan.rooms) == len(plan.doors) == 0
    assert plan.room_at(np.zeros((1, 3))) == plan.storey_at(np.zeros((1, 3))) == [-1]


def test_a_view_of_a_wall_with_no_floor_in_it_is_a_room():
    frame = view(two_rooms(), (1.4, 1.5, 1.2), np.pi)
    plan = plan_of([frame])
    assert len(plan.storeys) == 1
    assert (plan.room_at(frame.points(8)) == 0).all()


def test_a_map_of_open_air_has_no_rooms():
    assert plan_of([view(scene_of(rock=box((50, 0, 0), (51, 1, 1))), LEFT, np.pi)]).rooms == []
