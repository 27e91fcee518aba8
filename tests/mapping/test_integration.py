from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mavscout.core.camera import Camera
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose
from mavscout.mapping.config import MapConfig
from mavscout.mapping.volumes.grid import FREE, OCCUPIED, UNKNOWN, Grid
from mavscout.mapping.volumes.integration import integrate
from mavscout.mapping.volumes.meshing import extract_mesh
from mavscout.mapping.volumes.raycast import render_volume
from mavscout.mapping.volumes.volume import FULL, Volume
from tests.scenarios.buildings import box, room, scene_of, shell
from tests.views import CAMERA, mapped, tour, two_rooms, view

CONFIG = MapConfig()


def states(frames, *points):
    return mapped(frames, "none").map.grid.state_at(np.array(points, float)).tolist()


@pytest.mark.parametrize("seed", range(4))
def test_a_tilted_plane_gets_the_models_samples(seed):
    """Against the formula, voxel by voxel, from any pose far from the origin and with an odd image size."""
    rng = np.random.default_rng(seed)
    camera = Camera(161, 123, 150.0, 140.0, 77.0, 63.0)
    pose = Pose(Rotation.random(rng=rng).as_matrix(), rng.uniform(-300, 300, 3))
    normal = np.append(rng.uniform(-0.4, 0.4, 2), 1)
    normal /= np.linalg.norm(normal)
    depth = (2 / (camera.rays @ normal)).astype(np.float32)
    volume = Volume(0.05)
    integrate([volume], Frame(0, None, depth, camera, pose), CONFIG)

    centres = (np.floor(pose.apply(rng.uniform((-2, -2, -0.3), (2, 2, 3.5), (200_000, 3))) / 0.05) + 0.5) * 0.05
    local = pose.inverse().apply(centres)
    behind, inside = local @ normal - 2, replace(camera, near=0).sees(local)
    measured = 2 * local[:, 2] / (local @ normal)
    tau, ramp = np.maximum(0.018 * measured, 0.0625), 3 * np.maximum(0.007 * measured, 0.025)
    known, sure = volume.read("weights", centres) > 0, np.abs(behind - tau) > 0.012
    assert np.mean((known == (inside & (behind < tau)))[sure]) > 0.9999
    np.testing.assert_allclose(
        volume.read("odds", centres)[known] / FULL, np.clip(behind / ramp, -1, 1)[known], atol=0.13
    )


def test_free_occupied_and_unknown_are_distinct():
    found = states([view(room(), (2, 2, 1.5))], (4, 2, 1.5), (5.52, 2, 1.5), (5.8, 2, 1.5), (1, 2, 1.5))
    assert found == [FREE, OCCUPIED, UNKNOWN, UNKNOWN]


@pytest.mark.parametrize("nothing", [np.nan, 0.0, -1.0])
def test_no_measurement_clears_no_wall(nothing):
    frame = view(room(), (2, 2, 1.5))
    blind = replace(frame, depth=np.full_like(frame.depth, nothing))
    assert states([frame] + [blind] * 30, (5.52, 2, 1.5), (5.8, 2, 1.5)) == [OCCUPIED, UNKNOWN]


def test_a_ray_without_a_return_clears_up_to_the_range():
    frame = view(scene_of(wall=shell((20, 20, 20))), (2, 10, 10))
    assert np.isinf(frame.depth).all()
    assert states([frame], (6.9, 10, 10), (7.1, 10, 10)) == [FREE, UNKNOWN]


def test_a_pole_thinner_than_a_voxel_stays_an_obstacle():
    scene = scene_of(wall=shell((6, 5, 3)), pole=box((3.0, 2.003, 0), (3.015, 2.018, 3)))
    frames = [view(scene, (x, 2 + 0.1 * x, 1.5)) for x in np.r_[np.linspace(0.3, 2, 20), np.linspace(2, 0.3, 20)]]
    assert OCCUPIED in states(frames, *[(x, y, 1.5) for x in (2.99, 3.01) for y in (1.99, 2.01)])


def test_what_is_taken_away_becomes_free():
    before, after = two_rooms(box=((2, 1, 0), (2.5, 2, 1.6))), two_rooms()
    frames = [view(before, (1, 1.5, 1.2))] * 30
    assert states(frames, (2.01, 1.5, 1.2)) == [OCCUPIED]
    assert states(frames + [view(after, (1, 1.5, 1.2))] * 20, (2.01, 1.5, 1.2)) == [FREE]


def test_a_thin_wall_seen_from_both_sides_keeps_both_faces():
    scene = two_rooms()
    mesh = mapped(tour(scene, (1.5, 2.2, 1.2), (4.5, 2.2, 1.2)), "none").map.mesh()
    x, y, z = mesh.vertices.T
    wall = x[(np.abs(x - 3) < 0.3) & (np.abs(y - 2.5) < 0.3) & (np.abs(z - 1.2) < 0.5)]
    assert np.abs(wall[wall < 3] - 2.97).max() < 0.015
    assert np.abs(wall[wall > 3] - 3.04).max() < 0.015
    errors = scene.proximity.distance(mesh.sample(100, np.random.default_rng(0))[0])
    assert np.sqrt(np.mean(errors**2)) < 0.015


def test_the_mesh_is_coloured_and_faces_free_space():
    mesh = mapped([view(room(), (3, 2, 1.5))], "none").map.mesh()
    screen = np.linalg.norm(mesh.vertices - (5.5, 2, 1.5), axis=1) < 0.3
    assert (mesh.colours[screen, 0] > 3 * mesh.colours[screen, 1].astype(int)).all()
    assert screen.sum() > 50
    assert (mesh.area_vectors[screen[mesh.faces].all(1), 0] < 0).all()
    assert len(extract_mesh(Volume(0.05)).faces) == 0


def test_the_map_renders_the_depth_and_segments_that_went_in():
    frame, volume = view(room(), (3, 2, 1.5)), Volume(0.05)
    integrate([volume], frame, CONFIG, frame.labels.instances + 1)
    depth, ids = render_volume(volume, CAMERA, frame.T_world_camera)
    assert np.mean(np.abs(depth - frame.depth) < 0.1) > 0.9
    assert np.mean(ids == frame.labels.instances + 1) > 0.9


def test_frontiers_kept_up_step_by_step_equal_those_found_afresh():
    volume = Volume(0.05)
    grid = Grid(volume)
    for frame in tour(two_rooms(), (1.5, 1.5, 1.2), (4.5, 2, 0.8))[::2]:
        integrate([volume], frame, CONFIG)
        grid.update()
    unknown = grid.states == UNKNOWN
    beside = sum(np.roll(unknown, step, axis) for axis in range(3) for step in (-1, 1)) > 0
    x, y, z = grid.frontiers.shape
    expected = (beside & (grid.states == FREE)).reshape(x, 8, y, 8, z, 8).sum((1, 3, 5))
    np.testing.assert_array_equal(grid.frontiers, expected)
    block = np.argwhere(expected)[0]
    assert len(grid.frontier_points(block)) == expected[tuple(block)]
    fresh = Grid(volume)
    fresh.update()
    assert fresh.frontiers.sum() == expected.sum() > 0


def test_a_rendering_does_not_depend_on_the_number_of_threads(monkeypatch):
    frame = view(two_rooms(), (1.5, 1.5, 1.2), camera=Camera.from_fov(320, 241, np.pi / 2))
    volume, images = mapped([frame]).map.volume, []
    for threads in 1, 3:
        monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", threads)
        images.append(render_volume(volume, frame.camera, frame.T_world_camera))
    assert np.isfinite(images[0][0]).mean() > 0.9
    np.testing.assert_array_equal(*images)
