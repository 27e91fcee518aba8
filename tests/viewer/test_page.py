"""The page around a real flight, through a bare socket."""

from threading import Event

import numpy as np
import pytest

from mavscout import runs
from mavscout.agents import Intent
from mavscout.agents.random_walk import RandomAgent
from mavscout.config import RunConfig
from mavscout.core.pose import Pose
from mavscout.viewer.live import Live
from mavscout.viewer.replay.saved_run import SavedRun
from mavscout.viewer.snapshot import EpisodeObserver
from mavscout.viewer.web import pacing
from tests.viewer.tabs import bare_tab, wait_until


def trajectory(folder):
    return (folder / "trajectory.tum").read_bytes()


def test_watching_and_asking_leave_the_flight_as_it_was(page, flight, unwatched):
    with bare_tab(page.server.url):
        wait_until(lambda: page.viewport.bytes_sent or flight.done(), 600)
        page.playback.speed, page.playback.paused = 6, False
        for text in "bedroom", "?", "x" * 2000, "bed":
            page.document["query"] = text
            Event().wait(0.6)
        folder, result = flight.result(120)
    assert trajectory(folder) == trajectory(unwatched)
    assert result["queries"] == ["sofa"]


def test_a_paused_flight_goes_on_when_its_tab_is_closed(page, flight, unwatched, monkeypatch):
    monkeypatch.setattr("mavscout.viewer.web.server._RELOAD", 0.1)
    with bare_tab(page.server.url):
        wait_until(lambda: page.viewport.bytes_sent or flight.done(), 600)
        assert not flight.done()
    assert trajectory(flight.result(120).folder) == trajectory(unwatched)


def test_speed_pause_and_step(monkeypatch):
    now = 0.0
    monkeypatch.setattr(pacing, "monotonic", lambda: now)
    flight, frames = pacing.Playback(speed=2), 0
    for now in np.arange(0, 10, 0.03):  # noqa: B007
        frames += flight.may_go(0.2)
    assert frames == 99
    flight.step()
    now = 100
    assert [flight.may_go(0.2) for _ in range(3)] == [True, False, False]
    flight.paused = False
    assert not flight.may_go(0.2), "it does not make up for a pause"


def test_a_throttled_task_keeps_to_its_share_unless_the_operator_asks(monkeypatch):
    clock = {"now": 0.0, "spent": 0.0}
    monkeypatch.setattr(pacing, "monotonic", lambda: clock["now"] + clock["spent"])

    def job():
        clock["spent"] += 0.05

    task = pacing.ThrottledTask(share=0.05, min_interval=0.1)
    for clock["now"] in np.arange(0, 100, 0.01):
        task.offer(job, clock["now"], "", idle=False)
    assert (spent := clock["spent"]) == pytest.approx(5, abs=0.1)
    task.offer(job, clock["now"], "bed", idle=False)
    assert clock["spent"] == spent + 0.05


class Muddled(RandomAgent):
    intent = Intent([[1, 2, 1]], [[1, 1, 1]], yaws=[], utilities=[1, 2])


def test_a_view_that_fails_does_not_cost_the_flight(page, settings, tmp_path):
    config = RunConfig.parse(settings | {"agent": "tests.viewer.test_page:Muddled", "duration": 1})
    with bare_tab(page.server.url), pytest.warns(UserWarning, match="the flight goes on"):
        wait_until(lambda: page.server.has_tab)
        assert runs.run(config, tmp_path, watch=Live(page)).result["status"] == "timeout"


def test_the_path_moves_with_the_map_when_poses_are_corrected(settings, tmp_path):
    observer, episodes = EpisodeObserver(), []
    config = RunConfig.parse(settings | {"poses": "drift", "duration": 6})
    folder, _ = runs.run(config, tmp_path, watch=lambda episode: (observer.record(episode), episodes.append(episode)))
    path = observer.snapshot(episodes[-1]).path
    np.testing.assert_allclose(path, SavedRun(folder).snapshot(len(path) - 1).path, atol=0.05)
    anchors = {submap.time: submap.T_world_submap @ submap.T_submap_anchor for submap in episodes[-1].stack.map.submaps}
    episodes[-1].stack.map.move_anchors(lambda time: Pose(position=np.ones(3)) @ anchors[time])
    np.testing.assert_allclose(observer.snapshot(episodes[-1]).path, path + 1)
