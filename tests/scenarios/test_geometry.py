"""Distances, rays and reachability, each against a slow and obvious version."""

import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.mesh import Mesh
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.core.robot import Robot
from mavscout.scenarios.proximity import Proximity
from mavscout.scenarios.raster import rasterise
from mavscout.scenarios.rays import RayCaster
from mavscout.scenarios.reachable import Reachable, draw_start, own_start
from mavscout.scenarios.tree import Tree
from tests.scenarios.buildings import box, scene_of, shell


def soup(rng, count=200):
    """Triangles of all sizes, anywhere near a point that may be far from the origin."""
    centre = rng.uniform(-100, 100, 3)
    corners = (
        centre
        + rng.uniform(-3, 3, (count, 1, 3))
        + rng.normal(size=(count, 3, 3)) * rng.lognormal(-1, 1, (count, 1, 1))
    )
    return Mesh(corners.reshape(-1, 3).astype(np.float32), np.arange(3 * count).reshape(-1, 3)), centre


@pytest.mark.parametrize("seed", range(5))
def test_distances_match_trying_every_triangle(seed):
    rng = np.random.default_rng(seed)
    mesh, centre = soup(rng)
    points, triangles = centre + rng.uniform(-5, 5, (100, 3)), mesh.triangles.astype(float)
    nearest = [trimesh.triangles.closest_point(triangles, np.tile(point, (len(triangles), 1))) for point in points]
    slow = np.linalg.norm(nearest - points[:, None], axis=2).min(1)
    np.testing.assert_allclose(Proximity(mesh).distance(points), slow, atol=1e-6)
    np.testing.assert_allclose(Proximity(mesh).distance(points, 0.5), np.where(slow < 0.5, slow, np.inf), atol=1e-6)


def test_distances_to_degenerate_repeated_and_no_triangles():
    vertices = np.array([(0, 0, 0), (1, 0, 0), (2, 0, 0.0)])
    mesh, points = Mesh(vertices, np.array([(0, 1, 2), (1, 1, 1)] * 50)), np.array([(1.5, 2, 0), (5, 0, 4)])
    np.testing.assert_allclose(Proximity(mesh).distance(points), [2, 5])
    assert np.isposinf(Proximity(mesh.select(slice(0))).distance(points)).all()


@pytest.mark.parametrize("seed", range(5))
def test_rays_match_trying_every_triangle(seed):
    rng = np.random.default_rng(seed)
    mesh, centre = soup(rng)
    origins, directions = centre + rng.uniform(-4, 4, (200, 3)), rng.normal(size=(200, 3))
    a, b, c = mesh.triangles.astype(float).transpose(1, 0, 2)
    hits = RayCaster(mesh).cast(origins, directions)
    for origin, direction, *hit in zip(origins, directions, *hits, strict=True):
        systems = np.stack([np.broadcast_to(-direction, a.shape), b - a, c - a], -1)
        t, u, v = np.linalg.solve(systems, (origin - a)[..., None])[..., 0].T
        t[(t < 0) | (u < 0) | (v < 0) | (u + v > 1)] = np.inf
        face = t.argmin()
        if np.isinf(t[face]):
            assert hit[:2] == [-1, np.inf]
        else:
            assert hit == pytest.approx([face, t[face], u[face], v[face]], abs=2e-3)
    assert 20 < (hits.face >= 0).sum() < 190


def test_no_ray_slips_between_triangles():
    ball = trimesh.creation.icosphere(3)
    seams = np.vstack([ball.vertices, ball.vertices[ball.edges_unique].mean(1)])
    assert (RayCaster(Mesh(ball.vertices, ball.faces)).cast(np.zeros(3), seams).face >= 0).all()


def assert_rasterised_like_rays(mesh, camera, pose):
    hits = rasterise(Tree.of(mesh), camera, pose)
    rays = RayCaster(mesh).cast(pose.position, camera.rays.reshape(-1, 3) @ pose.rotation.T)
    assert np.isclose(hits.distance, rays.distance, rtol=1e-3).mean() > 0.999
    same = (hits.face == rays.face) & (rays.face >= 0)
    assert same.mean() > 0.1
    np.testing.assert_allclose(np.c_[hits.u, hits.v][same], np.c_[rays.u, rays.v][same], atol=0.01)
    return hits


@pytest.mark.parametrize("seed", range(8))
def test_rasterising_matches_rays_from_amid_the_triangles(seed):
    rng = np.random.default_rng(seed)
    mesh, centre = soup(rng, 2000)
    assert_rasterised_like_rays(
        mesh, Camera(101, 67, 60, 70, 40.5, 30), Pose(Rotation.random(rng=rng).as_matrix(), centre)
    )


@pytest.mark.parametrize("yaw", [0, np.pi / 4, np.pi / 2])
def test_no_pixel_slips_between_triangles_whose_edges_run_through_pixels(yaw):
    cube = shell((4, 4, 4)).subdivide().subdivide().subdivide()
    eye = Pose.from_yaw((2, 2, 2), yaw) @ T_BODY_CAMERA
    hits = assert_rasterised_like_rays(Mesh(cube.vertices, cube.faces), Camera(65, 65, 32, 32, 32, 32), eye)
    assert (hits.face >= 0).all()


def two_rooms(doorway):
    return scene_of(wall=shell((8, 4, 2.5)), partition=box((3, doorway, 0), (3.1, 4, 2.5)))


@pytest.mark.parametrize(("doorway", "passes"), [(0.8, True), (0.4, False)])
def test_a_room_is_reachable_if_the_robot_fits_its_door(doorway, passes):
    scene = two_rooms(doorway)
    points = Reachable(scene, np.array([1, 2, 1]), 0.25).points
    assert (points[:, 0] > 3.1).any() == passes
    assert scene.proximity.distance(points).min() >= 0.25


def test_all_of_an_empty_room_is_reachable_even_from_beside_its_wall():
    assert len(Reachable(scene_of(wall=shell((4, 3, 2))), np.array([0.16, 1, 1]), 0.3).points) == 34 * 24 * 14


def test_a_start_beside_a_thin_wall_does_not_join_the_room_behind():
    assert Reachable(two_rooms(0), np.array([2.84, 2, 1]), 0.25).points[:, 0].max() < 3


def test_too_many_cells_are_refused():
    with pytest.raises(InputError, match="limit"):
        Reachable(scene_of(wall=shell((400, 400, 10))), np.ones(3), 0.25)


def test_drawn_starts_are_roomy_and_reachable():
    scene, rng = two_rooms(0), np.random.default_rng(0)
    reachable = Reachable(scene, np.array([1, 2, 1]), 0.25)
    starts = np.array([draw_start(scene, reachable, Robot(), rng).position for _ in range(10)])
    assert scene.proximity.distance(starts).min() > 0.449
    assert starts[:, 0].max() < 3
    assert len(np.unique(starts, axis=0)) == 10


def test_a_found_start_is_in_the_largest_room():
    x, _, z = own_start(two_rooms(0), 0.15).position
    assert x > 3.9
    assert z == pytest.approx(1.2, abs=0.3)


@pytest.mark.parametrize("ceiling", [True, False])
def test_a_found_start_is_indoors_and_not_under_the_porch(ceiling):
    scene = scene_of(
        wall=shell((4, 4, 2.5), ceiling),
        ground=box((-6, -6, -0.2), (10, 10, -0.01)),
        porch=box((4, -6, 2.4), (10, 10, 2.5)),
    )
    assert all(0.5 < value < 3.5 for value in own_start(scene, 0.15).position[:2])


def test_a_lone_object_has_no_start():
    assert own_start(scene_of(cup=box((0, 0, 0), (0.1, 0.1, 0.1))), 0.15) is None
