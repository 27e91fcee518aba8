import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from mavscout.core.errors import InputError
from mavscout.core.robot import Command, Robot
from mavscout.env.explore import REWARD_CELL, ExploreEnv
from mavscout.env.quadrotor import Quadrotor
from mavscout.scenarios.scene import Start
from tests.scenarios.buildings import box, room, scene_of, shell, write

SMALL = {"camera": {"width": 64, "height": 48}}


def make(scene=None, **config):
    return gymnasium.make("mavscout/Explore-v0", scene=scene or room(), **{"robot": SMALL} | config)


@pytest.mark.parametrize("config", [{}, {"labels": True, "start": "random", "noise": {"enabled": True}}])
@pytest.mark.filterwarnings("ignore:no window")
def test_gymnasium_accepts_it(config):
    env = make(**config)
    check_env(env.unwrapped)
    assert env.reset(seed=0)[0] in env.observation_space


def test_the_scenes_start_does_not_depend_on_the_seed():
    env = make()
    for seed in 1, 2:
        np.testing.assert_allclose(env.reset(seed=seed)[0]["pose"], [2, 2, 1.5, 0, 0, 0, 1])


def test_sync_and_async_vectors_agree(tmp_path):
    scene, results = str(write(tmp_path / "room.glb", wall=shell())), []
    for mode, options in ("sync", {}), ("async", {"context": "spawn"}):
        envs = gymnasium.make_vec("mavscout/Explore-v0", 2, mode, options, scene=scene, robot=SMALL, start="random")
        envs.reset(seed=3)
        results.append(envs.step(np.full((2, 4), 0.3, np.float32))[:2])
        envs.close()
    (first, rewards), (second, same_rewards) = results
    assert not np.allclose(*first["pose"])
    np.testing.assert_array_equal(rewards, same_rewards)
    for key in first:
        np.testing.assert_array_equal(first[key], second[key])


def test_labels_come_only_on_request():
    plain, labelled = make(), make(labels=True)
    assert set(plain.reset()[0]) == {"colour", "depth", "pose", "imu"}
    assert plain.unwrapped.frame.labels is None
    observation, _ = labelled.reset()
    labels = labelled.unwrapped.frame.labels
    assert labels.names[observation["instances"][24, 32]] == "screen"
    assert labels.room_names[observation["rooms"][24, 32]] == "bedroom"


def test_the_reward_is_the_surface_seen_for_the_first_time():
    env = make()
    env.reset()
    assert env.step(np.zeros(4))[1] == 0
    first_turn, second_turn = (sum(env.step(np.array([0, 0, 0, 1]))[1] for _ in range(42)) for _ in range(2))
    assert 60 < first_turn < 2 * (30 + 18 + 15) * 1.5
    assert second_turn < 0.1 * first_turn
    assert first_turn % REWARD_CELL**2 == 0


def test_time_truncates():
    env = make(duration=0.6)
    env.reset()
    assert [env.step(np.zeros(4))[2:4] for _ in range(3)] == [(False, False), (False, False), (False, True)]


@pytest.mark.parametrize("action", [[np.nan, 0, 0, 0], [0, np.inf, 0, 0], [0, 0, 0], [[0, 0, 0, 0]], "left", None])
def test_a_bad_action_is_refused_and_changes_nothing(action):
    env = ExploreEnv(room(), robot=SMALL)
    env.reset()
    with pytest.raises(InputError, match="four finite numbers"):
        env.step(action)
    assert env.step(np.zeros(4))[4]["time"] == pytest.approx(0.2)


def test_a_step_needs_a_reset_first_and_after_a_collision():
    env = ExploreEnv(room(), robot=SMALL)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(4))
    env.reset()
    while not env.step(np.array([0, 0, 1, 0]))[2]:
        pass
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(np.zeros(4))


def test_a_thin_wall_is_not_jumped_between_frames():
    robot = {"max_speed": 10, "max_acceleration": 6, "camera": {**SMALL["camera"], "rate": 2}}
    scene = scene_of(wall=shell((40, 4, 3)), sheet=box((20, 0, 0), (20.001, 4, 3)))
    env = ExploreEnv(scene, robot=robot, start={"position": (1, 2, 1.5)})
    env.reset()
    while not env.step(np.array([1, 0, 0, 0]))[2]:
        pass
    assert 20 < env.frame.T_world_body.position[0] < 25.2


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"start": {"position": (0.1, 2, 1)}}, "inside a wall"),
        ({"start": {"position": (2, 2, 9)}}, "outside room"),
        ({"sim": "airsim"}, "pybullet"),
        ({"durration": 3}, "did you mean 'duration'"),
        ({"up": "w"}, "up"),
        ({"scale": 0}, "scale"),
        ({"render_mode": "rgb"}, "unknown render mode"),
    ],
)
def test_bad_settings_name_their_cause(config, cause):
    with pytest.raises(InputError, match=cause):
        ExploreEnv(room(), **config)


def test_up_and_scale_reach_the_loader(tmp_path):
    path = write(tmp_path / "room.stl", wall=shell((800, 250, 700)))
    np.testing.assert_allclose(ExploreEnv(str(path), up="y", scale=0.01).scene.bounds.size, (8, 7, 2.5), atol=1e-5)


def test_observed_depth_is_finite_and_the_frames_is_not():
    env = ExploreEnv(room(), robot={"camera": {"near": 3.0, "far": 3.8}})
    depth = env.reset()[0]["depth"]
    frame = env.frame.depth
    assert np.isnan(frame).any() and np.isposinf(frame).any()
    assert (depth[np.isnan(frame)] == 0).all()
    assert (depth[np.isposinf(frame)] == np.float32(3.8)).all()
    np.testing.assert_array_equal(depth[np.isfinite(frame)], frame[np.isfinite(frame)])


def test_reversing_a_fast_turn_while_braking_hard_costs_little_height():
    """With rotors that yaw may saturate, it is half a metre."""
    quadrotor = Quadrotor(Robot(max_speed=4, max_acceleration=4, max_yaw_rate=3))
    quadrotor.reset(Start(position=(0, 0, 0)))
    signs = np.repeat(2 * [1.0, -1.0], 3)
    heights = [quadrotor.step(Command(np.array([sign, 0, 0]), 3.0 * sign)).path[:, 2] for sign in signs]
    assert np.abs(heights).max() < 0.1
