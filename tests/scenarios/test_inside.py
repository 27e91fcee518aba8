"""Starts are in the space that a person would call the inside, however the building was modelled."""

import numpy as np
import pytest
import shapely
import trimesh

from mavscout.core.errors import InputError
from mavscout.core.mesh import Box
from mavscout.core.robot import Robot
from mavscout.env.explore import ExploreEnv
from mavscout.evaluation.observable import observable
from mavscout.scenarios.free_space import clear_cells
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.reachable import Reachable, draw_start, own_start, start_places
from mavscout.sweep.starts import hidden_starts
from tests.scenarios.buildings import box, scene_of, shell, write

GROUND = box((-60, -60, -0.1), (60, 60, 0))
ROOM = shapely.box(0, 0, 8, 7)
ELL = shapely.box(0, 0, 16, 16) - shapely.box(3, 3, 16, 16)
YOU = shapely.box(0, 0, 14, 10) - shapely.box(3, 3, 11, 10)


def raised(outline, low, high):
    """A closed solid."""
    tiles = np.array([tile.exterior.coords[:3] for tile in shapely.constrained_delaunay_triangles(outline).geoms])
    caps = [np.insert(tiles, 2, z, axis=2) for z in (low, high)]
    sides = [
        np.array([[(*a, low), (*b, low), (*b, high)], [(*a, low), (*b, high), (*a, high)]])
        for ring in shapely.get_rings(shapely.get_parts(outline))
        for a, b in zip(ring.coords[:-1], ring.coords[1:], strict=True)
    ]
    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.concatenate([*caps, *sides])))


def walls(outline, height=2.5, thickness=0.2, door=None):
    ring = outline.buffer(thickness, join_style="mitre") - outline
    return raised(ring if door is None else ring - shapely.Point(door).buffer(0.6, cap_style="square"), 0, height)


def roof(outline, eaves=0.2):
    return raised(outline.buffer(eaves, join_style="mitre"), 2.5, 2.6)


def gable():
    points = [(x, y, z) for x in (-1, 9) for y, z in ((-1, 2.6), (8, 2.6), (3.5, 8))]
    return trimesh.convex.convex_hull(points)


CRATE, BED = shapely.box(4, 3, 6.5, 5.5), box((0.5, 0.5, 0), (2.5, 2, 0.6))
CORE = shapely.box(1.2, 1.2, 6.8, 5.8)
YARD = shapely.box(-6, -6, 14, 13)
BLOCKS = shapely.union_all([shapely.box(x, y, x + 4, y + 4) for x in (0, 7, 14) for y in (0, 7)])
PLANKS = [walls(CRATE.buffer(-0.05), 2.2, 0.05), raised(CRATE, 2.2, 2.25)]

# Each has its meshes, and the outline and the height of its inside.
BUILDINGS = {
    "crate": ([walls(ROOM), raised(CRATE, 0, 2.2)], ROOM - CRATE, 2.5),
    "crate under a ceiling": ([walls(ROOM), roof(ROOM), raised(CRATE, 0, 2.2)], ROOM - CRATE, 2.5),
    "crate in a single skin": ([shell(), raised(CRATE, 0, 2.4)], ROOM - CRATE, 2.5),
    "crate in a roofless skin": ([shell(ceiling=False), raised(CRATE, 0, 2.4)], ROOM - CRATE, 2.5),
    "crate among low walls": ([walls(ROOM, 1.2), raised(CRATE, 0, 1.2)], ROOM - CRATE, 1.2),
    "wardrobe of planks": ([walls(ROOM), *PLANKS], ROOM - CRATE, 2.5),
    "core larger than its corridor": ([walls(ROOM), roof(ROOM), raised(CORE, 0, 2.5)], ROOM - CORE, 2.5),
    "roofless core": ([walls(ROOM), raised(CORE, 0, 2.5)], ROOM - CORE, 2.5),
    "thick walls": ([walls(ROOM, thickness=1.5)], ROOM, 2.5),
    "thick walls under a ceiling": ([walls(ROOM, thickness=1.5), roof(ROOM, 1.5)], ROOM, 2.5),
    "loft": ([walls(ROOM), roof(ROOM), gable()], ROOM, 2.5),
    "loft over a single skin": ([shell(), gable()], ROOM, 2.5),
    "void above": ([shell(), box((0, 0, 2.6), (8, 7, 6))], ROOM, 2.5),
    "plinth": ([walls(ROOM), roof(ROOM), BED, box((-0.2, -0.2, -3), (8.2, 7.2, -0.1))], ROOM, 2.5),
    "parapet": ([walls(ROOM, 4), roof(ROOM), BED], ROOM, 2.5),
    "thin ell": ([raised(ELL, 0, 2.5)], ELL, 2.5),
    "open ell": ([walls(ELL, door=(3, 8)), roof(ELL, 0.8)], ELL, 2.5),
    "open roofless ell": ([walls(ELL, door=(3, 8))], ELL, 2.5),
    "open courtyard": ([walls(YOU, door=(7, 3)), roof(YOU)], YOU, 2.5),
    "shut house in a walled yard": ([walls(ROOM), roof(ROOM), BED, walls(YARD, 2)], ROOM, 2.5),
    "open house in a walled yard": ([walls(ROOM, door=(4, 0)), roof(ROOM), BED, walls(YARD, 2)], ROOM, 2.5),
    "streets": ([raised(BLOCKS, 0, 4)], shapely.box(-1, -1, 19, 12) - BLOCKS, 4),
}


def as_modelled(mesh):
    return mesh


def as_a_soup(mesh):
    """Faces wound at random, with cracks between them."""
    triangles = mesh.triangles_center[:, None] + 0.997 * (mesh.triangles - mesh.triangles_center[:, None])
    flipped = np.random.default_rng(0).random(len(triangles)) < 0.5
    triangles[flipped] = triangles[flipped, ::-1]
    return trimesh.Trimesh(**trimesh.triangles.to_kwargs(triangles), process=False)


@pytest.mark.parametrize("modelling", [as_modelled, as_a_soup])
@pytest.mark.parametrize("name", BUILDINGS)
def test_found_and_drawn_starts_are_inside(tmp_path, name, modelling):
    meshes, outline, height = BUILDINGS[name]
    scene = load_scene(write(tmp_path / "a.stl", all=modelling(trimesh.util.concatenate(meshes)), ground=GROUND), "z")
    start = np.array(own_start(scene, 0.15).position)
    drawn = start_places(scene, Reachable(scene, start, 0.25), 0.15, np.random.default_rng(0), 2000)
    assert len(drawn) > 100
    places = np.vstack([start, drawn])
    assert shapely.contains_xy(outline.buffer(0.2), *places[:, :2].T).all()  # a doorway will do
    assert 0 < places[:, 2].min() <= places[:, 2].max() < height


def test_random_starts_and_a_sweep_s_stay_indoors_when_the_door_is_open():
    scene, rng = (
        scene_of(wall=walls(ELL, door=(3, 8)), roof=roof(ELL), ground=raised(ELL.envelope, -0.1, 0)),
        np.random.default_rng(0),
    )
    reachable = Reachable(scene, np.array([1.5, 1.5, 1.2]), 0.25)
    assert shapely.contains_xy(ELL, *reachable.points[:, :2].T).mean() < 0.5
    starts = [draw_start(scene, reachable, Robot(), rng) for _ in range(4)]
    starts += hidden_starts(scene, reachable, Robot(), [], range(10)).values()
    assert all(ELL.buffer(0.2).contains(shapely.Point(start.position[:2])) for start in starts)


def test_in_a_sealed_building_every_roomy_place_may_be_drawn():
    scene = load_scene("home:1")
    reachable = Reachable(scene, np.array(scene.start.position), 0.25)
    tried = np.random.default_rng(0).permutation(reachable.points)[:2000].round(3)
    roomy = tried[scene.proximity.distance(tried) >= 0.45]
    np.testing.assert_array_equal(start_places(scene, reachable, 0.15, np.random.default_rng(0), 2000), roomy)


def test_a_found_start_is_on_the_ground_floor_and_not_over_furniture():
    slab = raised(ROOM - shapely.box(0, 0, 2, 2), 2.3, 2.4)
    scene = scene_of(wall=shell((8, 7, 6)), floor=slab, table=box((2, 2, 0), (6, 5, 0.7)))
    position = np.array([own_start(scene, 0.15).position])
    assert position[0, 2] == pytest.approx(1.2, abs=0.2)
    assert not Box(np.array([2, 2, 0]), np.array([6, 5, 6])).contains(position)[0]


def test_beside_a_lone_crate_on_a_floor_the_start_is_in_the_open():
    scene = scene_of(ground=box((-5, -5, -0.1), (5, 5, 0)), crate=box((0, 0, 0), (1.5, 1.5, 1.5)))
    assert scene.instances[1].box.distance(np.array(own_start(scene, 0.15).position)) > 0.45


@pytest.mark.parametrize(("cell", "clearance"), [(0.1, 0.25), (0.23, 0.3)])
def test_clear_cells_are_those_far_from_surfaces_and_from_the_box(cell, clearance):
    scene, limits = scene_of(ball=trimesh.creation.icosphere(2)), Box(np.array([-2, -1.5, 0]), np.array([2.04, 2, 1.9]))
    clear = clear_cells(scene, limits, cell, clearance)
    centres = limits.low + cell * (np.indices(clear.shape).reshape(3, -1).T + 0.5)
    expected = (scene.proximity.distance(centres) >= clearance) & limits.grown(1e-6 - clearance).contains(centres)
    np.testing.assert_array_equal(clear.ravel(), expected)


def test_a_box_too_low_to_fly_in_is_refused_with_its_height():
    with pytest.raises(InputError, match=r"0\.45 m high, and the robot needs 0\.60 m"):
        ExploreEnv(scene_of(wall=shell((8, 6, 0.45), ceiling=False)))


def test_walls_without_a_floor_have_an_inside():
    x, y, z = own_start(scene_of(wall=walls(ELL)), 0.15).position
    assert ELL.contains(shapely.Point(x, y))
    assert z == pytest.approx(1.2, abs=0.2)


def test_what_shows_only_from_outside_the_bounds_is_not_observable(tmp_path):
    """The window and the open top lead to the rim of the box, where no robot fits."""
    windowed = [walls(ROOM, 0.8), walls(ROOM, door=(4, 0))]
    scene = load_scene(write(tmp_path / "a.stl", wall=trimesh.util.concatenate(windowed), ground=GROUND), "z")
    reachable = Reachable(scene, np.array(own_start(scene, 0.15).position), 0.25)
    assert scene.bounds.grown(-0.249).contains(reachable.points).all()
    inner, outer, top, outer_by_window = (2, 0, 1.5), (2, -0.2, 1.5), (2, -0.1, 2.5), (4, -0.2, 0.6)
    seen = observable(np.array([inner, outer, top, outer_by_window]), scene, reachable, Robot().camera.model)
    assert seen.tolist() == [True, False, False, False]
