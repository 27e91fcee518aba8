import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

from mavscout import runs
from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from tests.sweep.flat import SMALL, write_flat

ID = "mavscout/NextBestView-v0"


@pytest.fixture(scope="module")
def keys(tmp_path_factory):
    return SMALL | {"scene": str(write_flat(tmp_path_factory.mktemp("flat"))), "query": "bed", "duration": 20}


@pytest.mark.filterwarnings("error")
def test_it_passes_check_env(keys):
    with gymnasium.make(ID, **keys, start="random") as env:
        check_env(env.unwrapped, skip_render_check=True)
        assert set(env.observation_space) == {"gain", "cost", "similarity", "mask"}


def test_the_papers_rule_flies_as_findanything_does(keys, tmp_path):
    with gymnasium.make(ID, **keys) as env:
        views, first = env.reset(seed=3)
        total, best_match, over = 0.0, 0.0, False
        while not over:
            assert views in env.observation_space and not views["gain"][views["mask"] == 0].any()
            weights = np.maximum(views["similarity"], env.unwrapped.config.planner.beta / 2)
            best_match = max(best_match, views["similarity"].max())
            views, reward, ended, cut, last = env.step(
                np.argmax(weights * views["gain"] / np.fmax(views["cost"], 1e-6))
            )
            total, over = total + reward, ended or cut
        with pytest.raises(gymnasium.error.ResetNeeded):
            env.step(0)
    result = runs.run(RunConfig.parse(keys | {"seed": 3, "agent": "findanything"}), tmp_path).result
    assert last["time"] == result["sim_seconds"] and best_match > 0.5
    assert last["target"] == pytest.approx(result["targets"]["bed"]["completeness_observable"], abs=1e-6)
    assert last["scene"] == pytest.approx(result["scene"]["completeness_observable"], abs=1e-6)
    assert total == pytest.approx(last["scene"] + last["target"] - first["scene"] - first["target"]) and total > 0.5


def test_any_slot_is_safe_until_nothing_is_left(keys):
    geometry = {name: keys[name] for name in ("scene", "robot", "evaluation")}
    with gymnasium.make(ID, **geometry, planner={"candidates": 6, "least_gain": 0.3}) as env:
        views, info = env.reset(seed=0)
        with pytest.raises(InputError, match="from 0 to 5"):
            env.step(6)
        counts, ended = set(), False
        while not ended:
            counts.add(int(views["mask"].sum()))
            assert env.unwrapped.action_masks().tolist() == views["mask"].tolist()
            views, _, ended, cut, info = env.step(5)
            assert not (cut or info["collision"])
    assert min(counts) < 6 and not views["mask"].any() and info["scene"] > 0.6


def test_a_target_that_cannot_be_rewarded_is_refused(keys):
    with pytest.raises(InputError, match="'piano' cannot be rewarded"):
        gymnasium.make(ID, **keys | {"query": "piano"})


@pytest.mark.parametrize("name", ["mavscout/Explore-v0", "mavscout/NextBestView-v0"])
def test_reset_refuses_options_that_it_would_ignore(name):
    with gymnasium.make(name, robot={"camera": {"width": 64, "height": 48}}) as env:
        with pytest.raises(InputError, match="unknown reset option 'start'"):
            env.reset(options={"start": "random"})
        assert env.reset(options={})[1]["time"] >= 0
