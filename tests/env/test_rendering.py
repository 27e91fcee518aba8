import gymnasium
import numpy as np
import pytest
from matplotlib import pyplot

from mavscout.core.pictures import DRONE, PATH
from tests.sweep.flat import SMALL, write_flat
from tests.views import two_rooms

FORWARD = np.array([0.5, 0, 0, 0], np.float32)


def where(picture, colour):
    return np.argwhere((np.abs(picture[:, :640] - np.array(colour)) < 25).all(2))


def make(mode):
    return gymnasium.make("mavscout/Explore-v0", scene=two_rooms(), robot=SMALL["robot"], render_mode=mode)


def test_rgb_array_shows_the_drone_move_through_the_building():
    with make("rgb_array") as env:
        env.reset(seed=0)
        first = env.render()
        for _ in range(15):
            observation, *_ = env.step(FORWARD)
        later = env.render()
        env.reset(seed=0)
        np.testing.assert_array_equal(env.render(), first)
    assert (first.shape, first.dtype) == ((480, 960, 3), np.uint8)
    assert where(later, DRONE)[:, 1].mean() > where(first, DRONE)[:, 1].mean() + 100
    assert len(where(later, PATH)) > 100 and not len(where(first, PATH))
    np.testing.assert_allclose(later[:240, 640:].mean((0, 1)), observation["colour"].mean((0, 1)), atol=2)


def test_human_draws_the_same_at_each_step_and_says_when_there_is_no_window():
    pyplot.switch_backend("agg")
    with make("human") as env, make("rgb_array") as twin:
        with pytest.warns(UserWarning, match="no window"):
            env.reset(seed=0)
        twin.reset(seed=0)
        twin.render()  # the storey is drawn at the first picture
        env.step(FORWARD), twin.step(FORWARD)
        assert env.render() is None
        np.testing.assert_array_equal(pyplot.gca().images[0].get_array(), twin.render())
    assert not pyplot.get_fignums()


def test_the_next_best_view_task_renders_too(tmp_path):
    keys = SMALL | {"scene": str(write_flat(tmp_path)), "render_mode": "rgb_array"}
    with gymnasium.make("mavscout/NextBestView-v0", **keys) as env:
        env.reset(seed=0)
        assert len(where(env.render(), DRONE))
