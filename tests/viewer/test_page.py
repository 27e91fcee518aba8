"""The page around a real flight: in Chromium once, and otherwise through a bare socket."""

import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import numpy as np
import pytest

from mavscout import runs
from mavscout.agents import Intent
from mavscout.agents.random_walk import RandomAgent
from mavscout.config import RunConfig
from mavscout.core.pose import Pose
from mavscout.core.settings import gather
from mavscout.viewer.live import Live
from mavscout.viewer.replay.player import replay
from mavscout.viewer.replay.saved_run import SavedRun
from mavscout.viewer.snapshot import EpisodeObserver
from mavscout.viewer.web import pacing
from mavscout.viewer.web import page as paging
from tests.viewer.tabs import CHROMIUM, bare_tab, browser_tab, field, wait_until

HOSTILE = '<img src=x onerror="document.title=1"> {{7*7}} **\u5e8a**'


def trajectory(folder):
    return (folder / "trajectory.tum").read_bytes()


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not installed")
def test_an_operator_finds_a_bed_and_redirects_the_drone(page, flight, unwatched, tmp_path):
    pytest.importorskip("playwright", reason="the `dev` extra is not installed")
    with browser_tab() as tab:
        errors, addresses = [], []
        tab.on("pageerror", lambda error: errors.append(error))
        tab.on("request", lambda request: addresses.append(request.url))
        tab.goto(page.server.url)
        wait_until(lambda: page.viewport.bytes_sent or (flight.done() and flight.result()), 600)  # may compile
        tab.get_by_role("button", name="Step").click()
        tab.locator(".big", has_text="0.2").wait_for()
        for _ in range(14):
            page.playback.step()
        tab.locator(".big", has_text="3.0").wait_for()

        field(tab, "Look for").fill(HOSTILE)
        tab.locator(".ms", has_text="Nothing found").get_by_text(HOSTILE, exact=True).wait_for()
        assert tab.locator("img[src=x]").count() == 0

        field(tab, "Look for").fill("bed")
        tab.locator(".card", has_text="bed").get_by_alt_text("Finding 1").wait_for()
        tab.get_by_role("button", name="Go to finding 1", exact=True).click()
        (client,) = page.server.get_clients().values()
        wait_until(lambda: np.linalg.norm(client.camera.look_at - (3.2, 2.4, 0.3)) < 0.7)

        tab.get_by_role("button", name="Search for this").click()
        tab.get_by_text("Redirected", exact=True).wait_for()
        page.playback.step()
        tab.get_by_text(re.compile(r"Searching for\s+bed")).wait_for()
        assert len(page.controls.listed) == 1, "the finding stays, though the recorder has not asked for it yet"
        tab.get_by_role("button", name="Play").click()
        wait_until(lambda: not page.playback.paused)
    assert not errors
    assert [url for url in addresses if not url.startswith((page.server.url, "blob:", "data:"))] == []

    folder, result = flight.result(120)
    config = RunConfig.parse(gather(folder / "config.yaml", [], {}))
    assert [(change.query, round(change.time, 1)) for change in config.mission.changes] == [("bed", 3.0)]
    assert (result["status"], result["queries"]) == ("timeout", ["sofa", "bed"])
    assert trajectory(runs.run(config, tmp_path / "again").folder) == trajectory(folder) != trajectory(unwatched)
    assert [SavedRun(folder).snapshot(index).queries for index in (15, 16)] == [("sofa",), ("bed",)]


def test_watching_and_asking_leave_the_flight_as_it_was(page, flight, unwatched):
    with bare_tab(page.server.url):
        wait_until(lambda: page.viewport.bytes_sent or flight.done(), 600)
        page.playback.speed, page.playback.paused = 6, False
        for text in "bedroom", "?", "x" * 2000, "bed":
            page.controls.query.value = text
            Event().wait(0.6)
        folder, result = flight.result(120)
    assert trajectory(folder) == trajectory(unwatched)
    assert result["queries"] == ["sofa"]


def test_a_paused_flight_goes_on_when_its_tab_is_closed(page, flight, unwatched, monkeypatch):
    monkeypatch.setattr(paging, "_RELOAD", 0.1)
    with bare_tab(page.server.url):
        wait_until(lambda: page.viewport.bytes_sent or flight.done(), 600)
        assert not flight.done()
    assert trajectory(flight.result(120).folder) == trajectory(unwatched)


def test_the_slider_goes_back_in_time(page, unwatched):
    def area():
        return sum(len(handle.glb_data) for handle in list(page.viewport.tiles.values()))

    stop = Event()
    with ThreadPoolExecutor(1) as thread, bare_tab(page.server.url):
        try:
            shown = thread.submit(replay, page, SavedRun(unwatched), stop.is_set)
            wait_until(lambda: page.controls.listed or (shown.done() and shown.result()))
            whole, (sofa,) = area(), page.controls.listed
            assert (page.controls.time.value, sofa.query) == (14, "sofa")
            page.controls.time.value = 0
            wait_until(lambda: not page.controls.listed and area() < 0.5 * whole)
            page.playback.speed, page.playback.paused = 50, False
            wait_until(lambda: page.controls.time.value == 14 and area() == whole and page.playback.paused)
        finally:
            stop.set()
    shown.result()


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
        wait_until(lambda: page.is_open)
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
