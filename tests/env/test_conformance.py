"""What every simulator must do. One that is not installed is skipped, with its install line."""

from typing import get_args

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mavscout.core.pose import Pose, wrap
from mavscout.core.robot import Command, Robot
from mavscout.env.airframe import GRAVITY
from mavscout.env.explore import COLLISION_REWARD, ExploreEnv
from mavscout.env.simulator import SimulatorError
from mavscout.env.simulators import SimulatorName, check_installed, open_simulator
from mavscout.scenarios.scene import Instance, Material, Part, Scene, Start
from tests.scenarios.buildings import room

HOVER = np.zeros(4)


@pytest.fixture(scope="module", params=get_args(SimulatorName))
def sim(request):
    try:
        check_installed(request.param)
    except SimulatorError as error:
        pytest.skip(str(error))
    return request.param


@pytest.fixture(scope="module")
def env(sim):
    with ExploreEnv(room(), labels=True, sim=sim, imu={"enabled": False}) as env:
        yield env


def fly(env, actions):
    """The frames from a reset on."""
    env.reset(seed=0)
    frames = [env.frame]
    for action in actions:
        _, _, collided, _, _ = env.step(np.array(action, float))
        assert not collided
        frames.append(env.frame)
    return frames


def positions(frames):
    return np.array([frame.T_world_body.position for frame in frames])


def test_it_starts_at_the_start_and_hovers_there(env):
    frames = fly(env, [HOVER] * 5)
    np.testing.assert_allclose(positions(frames), [(2, 2, 1.5)] * 6, atol=1e-3)
    np.testing.assert_allclose(frames[-1].imu[:, 1:], [[0, 0, 0, 0, 0, GRAVITY]] * 40, atol=0.01)


@pytest.mark.parametrize("axis", range(3))
def test_actions_are_forward_left_and_up(env, axis):
    path = positions(fly(env, [0.3 * np.eye(4)[axis]] * 6))
    np.testing.assert_allclose((path[-1] - path[-2]) / 0.2, 0.45 * np.eye(3)[axis], atol=0.015)


def test_yaw_turns_left_and_forward_turns_with_it(env):
    frames = fly(env, [(0, 0, 0, 1)] * 10 + [(0.3, 0, 0, 0)] * 5)
    assert frames[-1].T_world_body.yaw == pytest.approx(1.5, abs=0.03)
    x, y, _ = positions(frames)[-1] - (2, 2, 1.5)
    assert np.arctan2(y, x) == pytest.approx(1.5, abs=0.05)


def test_the_picture_is_upright_and_unmirrored(env):
    (frame,) = fly(env, [])
    for point, channel, label in ((5.5, 2, 1.5), 0, "screen"), ((5.5, 4, 1.5), 1, "screen"), ((4.5, 2, 0.25), 2, "bed"):
        x, y, z = frame.T_world_camera.inverse().apply(np.array(point))
        pixel = round(frame.camera.cy + frame.camera.fy * y / z), round(frame.camera.cx + frame.camera.fx * x / z)
        colour = frame.colour[pixel].astype(int)
        assert colour[channel] > max(120, 2 * np.delete(colour, channel).max())
        assert frame.labels.names[frame.labels.instances[pixel]] == label


def test_depth_is_planar_metres(env):
    (frame,) = fly(env, [])
    assert frame.depth.dtype == np.float32
    np.testing.assert_allclose(frame.depth[110:130, [60, 160]], 3.5, atol=1e-3)


def test_depth_matches_ray_tracing_at_the_reported_pose_while_moving(env):
    for frame in fly(env, [(0.6, 0.6, 0.2, 1)] * 5):
        eye = frame.T_world_camera
        directions = frame.camera.rays.reshape(-1, 3) @ eye.rotation.T
        truth = env.scene.rays.cast(eye.position, directions).distance.reshape(frame.depth.shape)
        assert np.mean(np.abs(frame.depth - truth)[truth < 4.99] < 0.002) > 0.998


def test_time_advances_by_one_frame_with_the_imu_between(env):
    frames = fly(env, [HOVER] * 3)
    assert [frame.time for frame in frames] == pytest.approx([0, 0.2, 0.4, 0.6])
    np.testing.assert_allclose(np.concatenate([frame.imu[:, 0] for frame in frames[1:]]), np.arange(1, 121) / 200)


def test_limits_hold_and_nothing_teleports(env):
    actions = [(9, 9, 0, 9)] * 6 + [(-9, -9, 0, -9)] * 8 + list(np.random.default_rng(0).choice([-1, 1], (8, 4)))
    frames = fly(env, actions)
    velocities = np.diff(positions(frames), axis=0) / 0.2
    yaw_rates = wrap(np.diff([frame.T_world_body.yaw for frame in frames])) / 0.2
    assert np.linalg.norm(velocities, axis=1).max() == pytest.approx(1.5, rel=0.03)
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() / 0.2 == pytest.approx(2.0, rel=0.05)
    assert np.abs(yaw_rates).max() == pytest.approx(0.75, rel=0.1)


def test_the_imu_integrates_to_the_pose(env):
    frames = fly(env, [(0.5, -0.3, 0.2, 1)] * 4 + [(-0.3, 0.4, -0.2, -0.5)] * 4)
    rotation, position, velocity, dt = np.eye(3), np.array([2, 2, 1.5]), np.zeros(3), 1 / 200
    for row in np.concatenate([frame.imu for frame in frames[1:]]):
        half = Rotation.from_rotvec(row[1:4] * dt / 2).as_matrix()
        acceleration = rotation @ half @ row[4:] - (0, 0, GRAVITY)
        position, velocity = position + velocity * dt + acceleration * dt**2 / 2, velocity + acceleration * dt
        rotation = rotation @ half @ half
    distance, angle = Pose(rotation, position).separation(frames[-1].T_world_body)
    assert distance < 0.02
    assert angle < 0.002


def test_a_collision_ends_the_episode_at_the_wall(env, sim):
    env.reset(seed=0)
    for _ in range(20):
        observation, reward, collided, _, info = env.step(np.array([-1, 0, 0, 0]))
        assert collided == info["collision"] == (info["clearance"] <= 0)
        if collided:
            break
    assert collided
    assert reward == COLLISION_REWARD
    assert observation in env.observation_space
    assert observation["pose"][0] < 0.2
    if sim in ("pybullet", "gazebo"):  # their contacts stop the hull
        assert observation["pose"][0] > 0.13


def test_a_reset_after_a_crash_repeats_the_flight_exactly(env):
    actions = np.random.default_rng(1).uniform(-1, 1, (5, 4))
    first = fly(env, actions)
    while not env.step(np.array([0, 0, -1, 1]))[2]:
        pass
    for one, other in zip(first, fly(env, actions), strict=True):
        np.testing.assert_array_equal(one.T_world_camera.matrix, other.T_world_camera.matrix)
        np.testing.assert_array_equal(one.depth, other.depth)
        np.testing.assert_array_equal(one.colour, other.colour)


def test_a_seed_fixes_the_start_and_the_noise(sim):
    with ExploreEnv(room(), sim=sim, start="random", noise={"enabled": True}) as env:
        first, other, again = (env.reset(seed=seed)[0] for seed in (1, 2, 1))
    assert not np.allclose(first["pose"], other["pose"])
    for key in first:
        np.testing.assert_array_equal(first[key], again[key])


def test_another_robot_sees_back_faces_textures_vertex_colours_and_the_sky(sim):
    corners, faces = np.array([(2, 1, 0), (2, 0, 0), (2, 0, 1), (2, 1, 1.0)]), np.array([(0, 1, 2), (0, 2, 3)])
    texture = np.array([[(255, 0, 0)], [(0, 0, 255)]], np.uint8).repeat(8, 0).repeat(16, 1)
    parts = (
        Part(corners, faces[:, ::-1], Material((1, 1, 1), texture), uv=np.array([(0, 0), (1, 0), (1, 1), (0, 1.0)])),
        Part(corners - (0, 1, 0), faces, Material((1, 1, 1)), colours=np.tile([0, 0.8, 0], (4, 1))),
    )
    robot = Robot(radius=0.3, camera={"width": 96, "height": 64, "horizontal_fov": 1.2, "rate": 30})
    simulator = open_simulator(sim, Scene("signs", (Instance("sign", parts),)), robot)
    try:
        colour, depth, _ = simulator.reset(Start(position=(0, 0, 0.5))).images
        for _ in range(30):
            motion = simulator.step(Command(np.array([0.5, 0, 0]), 0)).motion
    finally:
        simulator.close()
        simulator.close()
    assert [colour[pixel].argmax() for pixel in ((23, 30), (41, 30), (32, 66))] == [0, 2, 1]
    np.testing.assert_allclose(depth[16:48, 15:81], 2, atol=1e-3)
    assert np.isposinf(depth[:12]).all()
    assert motion.imu.shape == (7, 6)
    np.testing.assert_allclose(motion.T_world_body.position, (0.5 - 0.5 * (0.125 + 0.05), 0, 0.5), atol=0.01)
