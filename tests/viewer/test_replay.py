"""A finished flight through two storeys, played back."""

import io
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import Event

import numpy as np
import pytest
from PIL import Image

from mavscout import runs
from mavscout.config import RunConfig
from mavscout.viewer.replay.player import replay
from mavscout.viewer.replay.saved_run import SavedRun
from mavscout.viewer.snapshot import EpisodeObserver
from mavscout.viewer.web.document import Event as DocumentEvent
from mavscout.viewer.web.queries import QueryCache
from tests.scenarios.buildings import box, shell, write
from tests.viewer.tabs import bare_tab, document_socket, look_at, press, shows, wait_until


@pytest.fixture(scope="module")
def house(settings, tmp_path_factory):
    """The folder of a flight for two beds, one of them on a gallery; and the snapshots that a live page would get."""
    folder = tmp_path_factory.mktemp("house")
    beds = {"bed.1": box((0.2, 0.2, 0), (1.8, 1.2, 0.5)), "bed.2": box((0.2, 2.8, 2.8), (1.8, 3.8, 3.3))}
    scene = write(folder / "house.glb", wall=shell((6, 4, 5.2)), floor=box((0, 0, 2.6), (3.5, 4, 2.8)), **beds)
    scene.with_suffix(".json").write_text(json.dumps({"start": {"position": [2.5, 2.5, 1.2], "yaw": -2.2}}))
    observer = EpisodeObserver()
    live = []

    def watch(episode):
        observer.record(episode)
        live.append(observer.snapshot(episode))

    config = RunConfig.parse(settings | {"scene": str(scene), "query": "bed", "duration": 40})
    return runs.run(config, folder / "run", watch=watch).folder, live


@contextmanager
def replaying(page, result):
    stop = Event()
    with ThreadPoolExecutor(1) as thread:
        shown = thread.submit(replay, page, result, stop.is_set)
        try:
            yield
        finally:
            stop.set()
            shown.result()


def positions(findings):
    return np.reshape([finding.position for finding in findings], (-1, 3))


def found(result, snapshot):
    return QueryCache(result.map).answer(snapshot.queries, snapshot, may_search=True).findings


def test_each_frame_has_the_findings_and_the_plan_that_it_had_in_flight(house):
    folder, live = house
    result = SavedRun(folder)
    for index, then in list(enumerate(live))[:-1:3]:
        now = result.snapshot(index)
        np.testing.assert_allclose(positions(found(result, now)), positions(then.findings["bed"]), atol=1e-3)
        assert (now.intent is None) == (then.intent is None)
        if then.intent is not None:
            np.testing.assert_allclose(now.intent.path[-1], then.intent.path[-1], atol=1e-3)
            np.testing.assert_allclose(now.intent.candidates, then.intent.candidates, atol=1e-3)
    assert {len(then.findings["bed"]) for then in live} >= {0, 1, 2} and live[-1].intent is not None


def test_without_a_timeline_findings_appear_when_the_result_says_and_the_last_redirect_holds(house, tmp_path):
    folder = shutil.copytree(house[0], tmp_path / "old", ignore=shutil.ignore_patterns("timeline.npz"))
    mission = {"changes": [{"time": 0.001, "query": "sofa"}, {"time": 0.001, "query": "bed"}]}
    (folder / "config.yaml").write_text(json.dumps({"query": "lamp", "robot": {}, "mission": mission}))
    result = SavedRun(folder)
    assert [result.snapshot(index).queries for index in (0, 1)] == [("lamp",), ("bed",)]
    first = min(finding["time"] for finding in json.loads((folder / "result.json").read_text())["findings"])
    assert [len(found(result, result.snapshot(round(5 * first) + step))) for step in (-1, 0)] == [0, 1]


def test_guesses_are_apart_from_findings_and_only_where_there_are_none(house, page):
    def answer(settings):
        result = SavedRun(house[0], settings)
        return QueryCache(result.map).answer(["bed"], result.snapshot(len(result.times) - 1), may_search=True)

    sure = answer({"perception.threshold": 0.4})
    unsure = answer({"perception.threshold": 0.999})
    assert sure.findings and not sure.guesses
    assert unsure.guesses and not unsure.findings
    page.controls.show_answer(unsure, [], coloured=False, is_final=True)
    with document_socket(page.server) as tab:
        shown = {element: value for element, _, value in json.loads(tab.recv(60))["changes"]}
    assert "Nothing found for" in shown["answer"] and "Best guesses, which are not findings" in shown["cards"]
    assert shown["cards"].count("<button") == shown["cards"].count("Guess:") == len(unsure.guesses)


def test_an_operator_goes_through_a_replay(house, tab, page):
    def lit():
        """The share of the map's pixels that show something."""
        return (np.array(Image.open(io.BytesIO(tab.locator("#root").screenshot())).convert("L")) > 60).mean()

    folder, _ = house
    result = SavedRun(folder)
    with replaying(page, result):
        tab.goto(page.server.url)
        shows(tab, "#state", f"{result.ending}.")
        shows(tab, "#report", str(folder / "report.html"))
        report = tab.request.get(page.server.url + tab.get_by_role("link").get_attribute("href")).text()
        shows(tab, "#cards", "storey 1")
        storeys = tab.locator("#storey option", has_text="Storey").all_inner_texts()
        assert storeys == re.findall("<h2>(Storey.*)</h2>", report) == ["Storey 0, at 0.0 m", "Storey 1, at 2.8 m"]

        look_at(tab, page)
        tab.locator(".card", has_text="storey 1").first.click()
        wait_until(lambda: np.linalg.norm(look_at(tab, page) - (1, 3.3, 3.1)) < 0.7)
        tab.get_by_label("Storey").select_option("1")
        tab.get_by_label("Time").fill("0")
        shows(tab, "#answer", "Nothing found yet for bed")
        shows(tab, "#map-note", "The drone is on storey 0.")
        tab.get_by_label("Storey").select_option("drone")
        wait_until(lambda: look_at(tab, page)[2] < 2 and lit() > 0.02)

        tab.get_by_label("List rooms and objects").check()
        shows(tab, "#graph", "These are of the final map.")
        room = tab.locator("#graph button").last
        centre = np.array(room.get_attribute("value").split(), float)[:6].reshape(2, 3).mean(0)
        room.click()
        wait_until(lambda: np.linalg.norm(look_at(tab, page) - centre) < 0.7)

        press(tab, "Step")
        shows(tab, "#clock", "0.2")
        for width in 390, 800, 1920:
            tab.set_viewport_size({"width": width, "height": 500})
            assert tab.locator("#map").bounding_box()["width"] > 0.6 * width
            assert tab.evaluate("[flight, view].every((panel) => panel.scrollWidth <= panel.clientWidth)")
        assert tab.locator("#root :is(button, input):visible").count() == 0, "viser's own panel is hidden"
    page.server.close()
    shows(tab, "#offline", "mavscout has ended")


def test_step_stops_at_the_end_and_the_fastest_speed_passes_through_the_flight(page, unwatched, monkeypatch):
    def area():
        return sum(len(handle.glb_data) for handle in list(page.viewport.tiles.values()))

    def act(name, value):
        page.document.dispatch(DocumentEvent(name, value))

    result = SavedRun(unwatched)
    shown = []
    refresh = page.refresh
    monkeypatch.setattr("mavscout.viewer.web.pacing.monotonic", lambda: 0.1 * len(shown))
    monkeypatch.setattr(
        page, "refresh", lambda index, *rest, **more: (refresh(index, *rest, **more), shown.append(index))
    )
    with bare_tab(page.server.url), replaying(page, result):
        wait_until(lambda: page.controls.listed)
        whole = area()
        turns = len(shown)
        act("playback", "Step")
        wait_until(lambda: len(shown) > turns + 2)
        assert set(shown) == {70}
        act("time", "0")
        wait_until(lambda: not page.controls.listed and area() < 0.5 * whole)
        with pytest.raises(KeyError):
            act("speed", "As fast as it can")
        act("speed", "20 \u00d7 real time")
        act("playback", "Play")
        wait_until(lambda: shown[-1] == 70 and area() == whole and page.playback.paused)
    assert len(set(shown)) > 5
