import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mavscout.core.camera import Camera
from mavscout.core.cells import cell_keys, unpack
from mavscout.core.mesh import Mesh
from mavscout.core.pose import T_BODY_CAMERA, Pose, wrap
from mavscout.core.robot import Command, Robot


@pytest.mark.parametrize("seed", range(5))
def test_poses_compose_as_their_matrices(seed):
    rng = np.random.default_rng(seed)
    a, b = (Pose(Rotation.random(rng=rng).as_matrix(), rng.normal(size=3)) for _ in range(2))
    np.testing.assert_allclose((a @ b.inverse()).matrix, a.matrix @ np.linalg.inv(b.matrix), atol=1e-12)
    assert a.separation(b)[1] == pytest.approx(Rotation.from_matrix(a.rotation.T @ b.rotation).magnitude())


def test_the_camera_looks_along_the_bodys_x_with_y_down():
    pose = Pose.from_yaw((1, 2, 3), np.pi / 2) @ T_BODY_CAMERA
    np.testing.assert_allclose(pose.apply(np.eye(3)), [[2, 2, 3], [1, 2, 2], [1, 3, 3]], atol=1e-12)
    assert wrap(1.5 * np.pi) == pytest.approx(-np.pi / 2)


@pytest.mark.parametrize("step", [1, 2, 3])
def test_a_strided_camera_has_the_strided_rays(step):
    camera = Camera(41, 30, 35.0, 33.0, 19.2, 15.1)
    np.testing.assert_allclose(camera.strided(step).rays, camera.rays[::step, ::step], atol=1e-6)
    points = 2 * camera.rays.reshape(-1, 3)
    assert camera.sees(points).all()
    assert not camera.sees(3 * points).any()
    np.testing.assert_allclose(camera.project(points)[45], [4, 1], atol=1e-4)


def test_cell_keys_round_trip():
    points = np.random.default_rng(0).uniform(-5000, 5000, (1000, 3))
    np.testing.assert_array_equal(unpack(cell_keys(points, 0.1)), np.floor(points / 0.1))


def test_samples_are_uniform_by_area():
    vertices = np.array([[0, 0, 0], [1, 0, 0], [0, 2, 0], [0, 0, 5], [3, 0, 5], [0, 2, 5]], float)
    points, faces = Mesh(vertices, np.arange(6).reshape(2, 3)).sample(2000, np.random.default_rng(0))
    np.testing.assert_allclose(np.bincount(faces), [2000, 6000], atol=1)
    np.testing.assert_allclose(points[faces == 1].mean(0), vertices[3:].mean(0), atol=0.03)


def test_an_action_is_a_command_within_the_limits():
    command = Command.from_action(Command(np.array([0.3, -0.6, 0.9]), 0.5).to_action(Robot()), Robot())
    np.testing.assert_allclose([*command.velocity, command.yaw_rate], [0.3, -0.6, 0.9, 0.5], rtol=1e-6)
    assert np.linalg.norm(Command.from_action(np.full(4, 9.0), Robot()).velocity) == pytest.approx(1.5)
