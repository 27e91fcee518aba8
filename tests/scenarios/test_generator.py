from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
import pytest
import shapely

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.mesh import Mesh
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.scenarios.generator import KINDS, generate
from mavscout.scenarios.reachable import Reachable

building = cache(generate)
each_building = pytest.mark.parametrize(
    ("kind", "layout"), [("home", 0), ("home", 1), ("home", 3), ("home", 78), ("office", 0), ("office", 1)]
)

SHARED = {"toilet", "sink", "cabinet", "cooker", "refrigerator", "table", "chair", "plant", "fire_extinguisher"}
SHELL = {"wall", "floor", "ceiling", "door", "door_frame", "window", "exit_sign"}
OBJECTS = {"home": {"bed", "bathtub", "sofa"}, "office": {"desk", "monitor"}}
ROOMS = {"home": {"bedroom", "living_room"}, "office": {"office", "meeting_room"}}


def floor_area(scene):
    return sum(shapely.Polygon(room.polygon).area for room in scene.rooms)


def faces_of(scene, *labels):
    return np.array([instance.label in labels for instance in scene.instances])[scene.face_instances]


@pytest.mark.parametrize("kind", KINDS)
def test_a_layout_number_always_gives_the_same_building(kind):
    first, second = building(kind, 1), generate(kind, 1)
    assert (first.name, first.rooms, first.start) == (f"{kind}:1", second.rooms, second.start)
    np.testing.assert_array_equal(first.mesh.triangles, second.mesh.triangles)
    for a, b in zip(first.parts, second.parts, strict=True):
        assert a.material.colour == b.material.colour
        np.testing.assert_array_equal(a.material.texture, b.material.texture)


@pytest.mark.parametrize(("kind", "least", "most"), [("home", 58, 142), ("office", 148, 302)])
def test_layouts_differ_and_all_have_what_their_kind_needs(kind, least, most):
    scenes = [building(kind, layout) for layout in [*range(7), 10**18 - 1]]
    assert len({tuple(sorted(room.label for room in scene.rooms)) for scene in scenes}) >= 6
    assert len({tuple(scene.bounds.size.round(1)) for scene in scenes}) == len(scenes)
    assert {len({room.floor for room in scene.rooms}) for scene in scenes} == {1, 2}
    for scene in scenes:
        assert least < floor_area(scene) < most
        assert {instance.label for instance in scene.instances} >= SHARED | SHELL | OBJECTS[kind]
        assert {room.label for room in scene.rooms} >= {"bathroom", "kitchen", "corridor"} | ROOMS[kind]
        assert len(scene.mesh.faces) < 150_000


def test_the_default_home_is_a_flat_with_two_bedrooms():
    scene = building("home", 0)
    assert 70 <= floor_area(scene) <= 85
    assert {room.floor for room in scene.rooms} == {0}
    assert Counter(room.label for room in scene.rooms)["bedroom"] == 2


@pytest.mark.parametrize("kind", KINDS)
def test_two_storeys_are_joined_by_stairs(kind):
    scene = building(kind, 1)
    (stairs,) = [instance for instance in scene.instances if instance.label == "stairs"]
    assert stairs.box.low[2] == pytest.approx(0)
    assert stairs.box.high[2] >= max(room.floor for room in scene.rooms) > 2.5


@each_building
def test_a_wide_sphere_reaches_every_room_and_no_ray_escapes(kind, layout):
    scene = building(kind, layout)
    points = Reachable(scene, np.array(scene.start.position), 0.30).points
    assert set(scene.room_at(points)) >= set(range(len(scene.rooms)))
    rng = np.random.default_rng(0)
    eyes = rng.choice(points, 300_000)
    assert (scene.rays.cast(eyes, rng.normal(size=eyes.shape)).face >= 0).all()


@each_building
def test_the_start_is_clear_and_sees_no_bed_or_toilet(kind, layout):
    scene = building(kind, layout)
    start = np.array(scene.start.position)
    assert start[2] == pytest.approx(1.2)
    assert scene.proximity.distance(start[None])[0] >= 0.5
    rays, targets = Camera.from_fov(320, 240, np.pi / 2).rays.reshape(-1, 3), faces_of(scene, "bed", "toilet")
    for yaw in np.arange(4) * np.pi / 2:
        T_world_camera = Pose.from_yaw(start, yaw) @ T_BODY_CAMERA
        assert not targets[scene.rays.cast(start, rays @ T_world_camera.rotation.T).face].any()


@each_building
def test_rooms_are_a_wall_apart(kind, layout):
    for a, b in combinations(building(kind, layout).rooms, 2):
        assert a.floor != b.floor or shapely.Polygon(a.polygon).distance(shapely.Polygon(b.polygon)) >= 0.1


@each_building
def test_no_object_passes_through_another(kind, layout):
    """No edge of a piece of furniture crosses a face of something else. Touching, to within 3 mm, is allowed."""
    scene = building(kind, layout)
    furniture = ~faces_of(scene, "wall", "floor", "ceiling", "door_frame", "stairs")
    triangles, owners = scene.mesh.triangles[furniture], np.repeat(scene.face_instances[furniture], 3)
    starts, edges = triangles.reshape(-1, 3), (np.roll(triangles, 1, axis=1) - triangles).reshape(-1, 3)
    middles = np.repeat(triangles.mean(1), 3, axis=0)
    starts = starts + 0.02 * (middles - starts)
    hits = scene.rays.cast(starts, 0.98 * edges)
    vectors = scene.mesh.area_vectors[hits.face]
    across = np.abs((edges * vectors).sum(1)) / np.linalg.norm(vectors, axis=1)
    beyond = np.clip(np.minimum(hits.distance, 1 - hits.distance), 0, 1) * across
    others = scene.face_instances[hits.face]
    grazing = np.minimum.reduce([hits.u, hits.v, 1 - hits.u - hits.v]) < 0.02
    crossing = (beyond > 0.003) & ~grazing & (others != owners)
    labels = np.array([instance.label for instance in scene.instances], object)
    assert not set(zip(labels[owners[crossing]], labels[others[crossing]], strict=True))


@each_building
def test_parts_are_well_formed(kind, layout):
    for part in building(kind, layout).parts:
        assert (Mesh(part.vertices, part.faces).areas > 0).all()
        assert np.isfinite(part.uv).all()
        assert np.allclose(np.linalg.norm(part.normals[part.faces], axis=-1), 1, atol=1e-3)


@pytest.mark.parametrize(("kind", "area"), [("home", 200), ("office", 800)])
def test_an_area_can_be_asked_for(kind, area):
    assert floor_area(generate(kind, 0, area=area)) == pytest.approx(area, rel=0.05)


@pytest.mark.parametrize(
    ("kind", "layout", "area", "cause"),
    [
        ("hom", 0, None, "did you mean 'home'"),
        ("home", -1, None, "negative"),
        ("home", 0, 10, "area"),
        ("office", 0, float("nan"), "area"),
    ],
)
def test_bad_requests_name_their_cause(kind, layout, area, cause):
    with pytest.raises(InputError, match=cause):
        generate(kind, layout, area=area)
