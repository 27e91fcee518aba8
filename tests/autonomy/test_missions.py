"""Missions, flown whole with oracle perception."""

from threading import Event

import numpy as np
import pytest

from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.episode import Episode
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.truth import Truth
from tests.views import SMALL, two_rooms

SCENE = two_rooms(start=(0.8, 2.4, 1.2), sofa=((0.2, 0.2, 0), (1.2, 0.9, 0.7)), bed=((4.6, 2.1, 0), (5.8, 2.9, 0.6)))
SETTINGS = {"robot": SMALL, "perception": {"mode": "oracle"}, "evaluation": {"scene_samples": 500}, "duration": 90}


def fly(watch=lambda episode: None, **settings):
    config = RunConfig.parse(SETTINGS | settings)
    env = config.open_env(SCENE)
    truth = Truth(SCENE, env.reachable, config.robot.camera.model, config.evaluation)
    episode = Episode(config, env, Scorer(truth, list(config.labels.values())))
    return episode, episode.fly(watch, Event())


@pytest.mark.parametrize("agent", ["findanything", "scout"])
def test_it_stops_at_the_find_or_once_that_is_mapped(agent):
    found, mapped = (fly(query="bed", agent=agent, mission={"until": until})[1].result for until in ("found", "mapped"))
    assert (found["status"], found["ending"], mapped["ending"]) == ("complete", "found", "mapped")
    assert found["sim_seconds"] <= found["targets"]["bed"]["time_to_find"] + 2
    assert found["sim_seconds"] < mapped["sim_seconds"]
    assert mapped["targets"]["bed"]["completeness_observable"] > 0.8


def test_a_sequence_goes_on_when_all_before_are_found_and_each_query_is_scored():
    asked = []

    def watch(episode):
        asked.append(tuple(search.text for search in episode.stack.mission.searches))

    mission = {"also": ["bedroom"], "then": ["bed"], "until": "found"}
    result = fly(watch, query="sofa", mission=mission)[1].result
    assert list(dict.fromkeys(asked)) == [("sofa", "bedroom"), ("bed",)]
    assert {label: scores["true_findings"] for label, scores in result["targets"].items()} == dict.fromkeys(
        ["sofa", "bedroom", "bed"], 1
    )


def test_a_request_in_steps_is_flown_step_by_step():
    asked = []

    def watch(episode):
        asked.append(tuple(concept.name for search in episode.stack.mission.searches for concept in search.concepts))

    result = fly(watch, query="find the sofa, then the bed", mission={"until": "found"})[1].result
    assert list(dict.fromkeys(asked)) == [("sofa",), ("bed",)]
    assert result["ending"] == "found"
    assert [finding["name"] for finding in result["findings"]] == ["sofa", "bed"]


def test_a_redirect_is_repeated_by_its_record():
    def watch(episode):
        if episode.stack.frame.time == 9:
            episode.stack.mission.redirect("bed")

    episode, live = fly(watch, query="sofa", duration=16)
    _, again = fly(query="sofa", duration=16, mission={"changes": episode.stack.mission.changes})
    np.testing.assert_array_equal(live.trajectory, again.trajectory)
    assert "bed" in live.result["unscored"]
    assert "bed" in again.result["targets"]
    assert not np.array_equal(live.trajectory, fly(query="sofa", duration=16)[1].trajectory)


@pytest.mark.parametrize(("agent", "duration", "delay"), [("random", 30, 0), ("frontier", 25, 0.5), ("scout", 14, 0.3)])
def test_it_is_home_in_time(agent, duration, delay):
    _, outcome = fly(agent=agent, duration=duration, mission={"return_home": True}, planner={"delay": delay})
    away = np.linalg.norm(outcome.trajectory[:, 1:4] - (0.8, 2.4, 1.2), axis=1)
    assert (outcome.result["status"], outcome.result["ending"]) == ("complete", "budget")
    assert duration - 10 < outcome.result["sim_seconds"] < duration
    assert away.max() > 1.5
    assert away[-1] < 0.2


def test_it_stays_in_its_bounds():
    _, outcome = fly(mission={"bounds": {"low": [-1, -1, 0.6], "high": [2.5, 4, 3]}})
    assert outcome.result["status"] == "complete"
    assert outcome.trajectory[:, 1].max() < 2.5
    assert outcome.trajectory[:, 3].min() > 0.6


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"mission": {"until": "found"}}, "needs a query"),
        ({"mission": {"then": ["bed"]}}, "needs a `query`"),
        ({"query": "bed", "mission": {"also": [" "]}}, "is empty"),
        ({"mission": {"also": ["bed"]}, "perception": {"mode": "none"}}, "perception.mode"),
        ({"mission": {"bounds": {"low": [2, 0, 0], "high": [1, 3, 2]}}}, "low must be less"),
        ({"mission": {"bounds": {"low": [2, 0, 0], "high": [5, 3, 2]}}}, "must hold the start"),
    ],
)
def test_a_mission_that_makes_no_sense_is_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        fly(**settings)


def test_how_often_the_map_is_scored_does_not_change_the_flight():
    often, seldom = (fly(query="bathroom", duration=8, evaluation={"interval": every})[1] for every in (0.2, 100))
    np.testing.assert_array_equal(often.trajectory, seldom.trajectory)
