import io

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from mavscout.agents import Intent
from mavscout.core.camera import Camera
from mavscout.core.mesh import Box, Mesh
from mavscout.core.pictures import framing
from mavscout.core.pose import Pose
from mavscout.query.search import Search
from mavscout.report.storeys import Storey
from mavscout.scenarios.proximity import Proximity
from mavscout.viewer import overlays
from mavscout.viewer.replay.first_seen import FirstSeenTimes
from mavscout.viewer.snapshot import _ahead
from mavscout.viewer.surface import decimation
from mavscout.viewer.surface import tiles as tiling
from mavscout.viewer.surface.cutaway import HeightBand, band_around
from mavscout.viewer.surface.tiles import TiledMesh, TileStyle
from mavscout.viewer.web.glb import to_glb
from tests.views import CAMERA, mapped, tour, two_rooms, view

SCENE = two_rooms(bed=((4.4, 1.9, 0), (5.8, 2.9, 0.6)))
FRAMES = tour(SCENE, (1.5, 1.5, 1.2), (4.5, 1.2, 1.2))


@pytest.fixture(scope="module")
def mapper():
    return mapped(FRAMES)


@pytest.fixture
def every_vertex(monkeypatch):
    monkeypatch.setattr(decimation, "_MIN_FLATNESS", 2)


def shown(map, style=TileStyle(), **options):  # noqa: B008
    tiles = TiledMesh(**options)
    tiles.follow(map)
    return dict(tiles.changes(style))


def joined(meshes):
    return trimesh.util.concatenate([trimesh.Trimesh(m.vertices, m.faces, process=False) for m in meshes.values()])


def assert_is_the_mesh_of(map, meshes):
    ours, whole = joined(meshes).triangles_center, map.mesh().triangles.mean(1)
    assert len(ours) == len(whole)
    assert KDTree(whole).query(ours)[0].max() < 1e-5


def test_the_changes_add_up_to_the_map_and_follow_a_loop_closure(every_vertex):
    mapper, tiles, meshes = mapped([]), TiledMesh(), {}
    for frame in FRAMES[::2]:
        mapper.integrate(frame)
        tiles.follow(mapper.map)
        meshes |= tiles.changes(TileStyle())
    assert_is_the_mesh_of(mapper.map, meshes)

    tiles.follow(mapper.map)
    assert not list(tiles.changes(TileStyle()))
    mapper.integrate(view(SCENE, (5.2, 0.8, 1.2), time=30))
    tiles.follow(mapper.map)
    changed = dict(tiles.changes(TileStyle()))
    assert 0 < len(changed) <= 4 < sum(len(m.faces) > 0 for m in meshes.values())

    anchors = {submap.time: submap.T_submap_anchor for submap in mapper.map.submaps}
    mapper.map.move_anchors(lambda time: Pose.from_yaw((5, -3, 0), 0.3) @ anchors[time])
    tiles.follow(mapper.map)
    assert_is_the_mesh_of(mapper.map, meshes | changed | dict(tiles.changes(TileStyle())))


@pytest.mark.parametrize("step", [2, 3])
def test_a_large_map_is_coarsened_without_cracks(mapper, every_vertex, monkeypatch, step):
    fine = shown(mapper.map)
    monkeypatch.setattr(tiling, "_MAX_SURFACE_BLOCKS", mapper.map.volume.blocks.counts[1] / (step - 0.1) ** 2)
    coarse = shown(mapper.map)
    assert len(joined(coarse).faces) < 1.5 * len(joined(fine).faces) / step**2
    assert joined(coarse).area == pytest.approx(joined(fine).area, rel=0.08)
    left, right = coarse[1, 0].vertices, coarse[2, 0].vertices
    seam = right[np.abs(right[:, 0] - 4) < 0.024]
    assert len(seam) > 10 and np.percentile(KDTree(left).query(seam)[0], 85) < 1e-5


def test_plain_surfaces_take_fewer_triangles_and_stay_where_they_are(mapper):
    ours, whole = joined(shown(mapper.map)), mapper.map.mesh()
    assert len(ours.faces) < 0.6 * len(whole.faces)
    ours = Mesh(ours.vertices, ours.faces)
    for one, other in (ours, whole), (whole, ours):
        assert np.percentile(Proximity(other).distance(one.sample(200, np.random.default_rng(0))[0]), 99.5) < 0.02


def test_the_ceiling_is_cut_away_and_walls_get_a_level_cap(mapper):
    tiles = TiledMesh()
    tiles.follow(mapper.map)
    assert [storey.floor for storey in tiles.storeys] == [pytest.approx(0, abs=0.1)]
    band = band_around(tiles.storeys, 1.2)
    mesh = joined(dict(tiles.changes(TileStyle(band))))
    cap = np.isclose(mesh.triangles[..., 2], band.high).all(1)
    assert mesh.bounds[1, 2] == pytest.approx(1.9, abs=0.1)
    assert (
        np.average(mesh.face_normals[cap, 2], weights=mesh.area_faces[cap]) > 0.95
        and 0.8 < mesh.area_faces[cap].sum() < 2
    )


def test_the_band_follows_the_drone_and_does_not_waver():
    storeys = [Storey(0.0, -np.inf, 2.85), Storey(3.0, 2.85, np.inf)]
    assert [band_around(storeys, z) for z in (1, 4, 7)] == [(-np.inf, 1.9), (2.85, 4.9), (2.85, np.inf)]
    assert band_around(storeys, 4, HeightBand(2.8, 4.85)) == (2.8, 4.85)


def test_a_query_turns_its_object_red_and_the_rest_grey(mapper):
    meshes = shown(mapper.map, TileStyle(similarities=Search(mapper.map, "bed").similarities())).values()
    vertices, colours = (np.concatenate([getattr(mesh, name) for mesh in meshes]) for name in ("vertices", "colours"))
    red = colours[:, 0] - colours[:, 2].astype(int) > 80
    bed = Box(np.array([4.4, 1.9, 0.1]), np.array([5.8, 2.9, 0.6]))
    assert red[bed.contains(vertices)].mean() > 0.8 and not red[bed.distance(vertices) > 0.3].any()


def test_first_seen_times_agree_with_the_map_as_it_stood(mapper):
    times, poses = np.array([frame.time for frame in FRAMES]), [frame.T_world_camera for frame in FRAMES]
    seen_at = FirstSeenTimes(mapper.map.volume, CAMERA, times, poses)
    for count in 3, 10:
        ours = joined(shown(mapper.map, TileStyle(until=times[count - 1]), seen_at=seen_at))
        ours, _ = trimesh.sample.sample_surface(ours, 20_000, seed=0)
        true = mapped(FRAMES[:count], "none").map.mesh().vertices
        assert np.mean(KDTree(true).query(ours)[0] < 0.15) > 0.9
        assert np.mean(KDTree(ours).query(true)[0] < 0.15) > 0.9


def test_another_reader_gets_the_same_mesh_from_a_glb(mapper):
    for mesh in [mesh for mesh in shown(mapper.map).values() if len(mesh.faces)][:3]:
        (read,) = trimesh.load(io.BytesIO(to_glb(mesh)), "glb", process=False).geometry.values()
        np.testing.assert_array_equal(read.triangles, mesh.triangles)


@pytest.mark.parametrize("seed", range(10))
def test_a_framed_box_just_fits(seed):
    rng = np.random.default_rng(seed)
    low, camera = rng.uniform(-50, 50, 3), Camera.from_fov(*rng.integers(200, 900, 2), rng.uniform(0.3, 1.5))
    box = Box(low, low + rng.uniform(0.5, 30, 3))
    corners = np.where(np.indices((2, 2, 2)).reshape(3, -1).T, box.high, box.low)
    seen = framing(camera, box, rng.normal(size=3)).inverse().apply(corners)
    offsets = np.abs(camera.project(seen) - (camera.cx, camera.cy)) / (camera.width / 2, camera.height / 2)
    assert seen[:, 2].min() > 0 and offsets.max() == pytest.approx(0.94)


def test_a_tour_that_doubles_back_is_shown_from_its_first_pass():
    tour = np.array([(0, 0, 1), (1, 0, 1), (2, 0, 1), (4, 0, 1), (4, 0.1, 1), (0, 0.1, 1)], float)
    np.testing.assert_array_equal(_ahead(tour, np.array([1.2, 0.1, 1]))[1:], tour[2:])


def test_of_many_candidates_the_best_of_each_place_is_shown():
    candidates = np.array([(0, 0, 1), (0.2, 0, 1), (3, 0, 1), (6, 0, 1), (6, 0, 9)], float)
    intent = Intent(candidates[:0], candidates, np.zeros(5), np.array([1, 2, 3, np.nan, 5]))
    order, lines, colours = overlays.arrows(intent, HeightBand(0, 2))
    assert (order.tolist(), lines.shape, colours.shape) == ([2, 1], (2, 3, 2, 3), (2, 3))
