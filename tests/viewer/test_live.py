"""An operator in Chromium, during a real flight."""

import numpy as np

from mavscout import runs
from mavscout.config import RunConfig
from mavscout.core.settings import gather
from mavscout.viewer.replay.saved_run import SavedRun
from tests.viewer.tabs import look_at, press, shows, wait_until

HOSTILE = '<img src=x onerror="document.title=1"> {{7*7}} **\u5e8a**'
BUSY = """() => {
  const work = () => { for (const end = performance.now() + 120; performance.now() < end; ); };
  window.busy = setInterval(work, 150);
}"""
BURST = """() => {
  for (const text of ["t", "ta", "table"]) {
    query.value = text;
    query.dispatchEvent(new Event("input", { bubbles: true }));
  }
  redirect.click();
  for (let n = 0; n < 5; n++) step.click();
}"""


def trajectory(folder):
    return (folder / "trajectory.tum").read_bytes()


def config_of(folder):
    return RunConfig.parse(gather(folder / "config.yaml", [], {}))


def changes(folder):
    return [(change.query, round(change.time, 1)) for change in config_of(folder).mission.changes]


def open_paused(tab, page, flight):
    tab.goto(page.server.url)
    wait_until(lambda: page.viewport.bytes_sent or (flight.done() and flight.result()), 600)  # may compile
    shows(tab, "#state", "Paused.")


def test_an_operator_finds_a_bed_and_redirects_the_drone(tab, page, flight, unwatched, tmp_path):
    addresses = []
    tab.on("request", lambda request: addresses.append(request.url))
    open_paused(tab, page, flight)
    assert tab.title() == "room - mavscout"
    shows(tab, "#answer", "Nothing found yet for sofa")
    for _ in range(15):
        page.playback.step()
    shows(tab, "#clock", "3.0")

    box = tab.get_by_label("Look for")
    box.fill(HOSTILE)
    shows(tab, "#answer b", HOSTILE)
    assert tab.locator("img[src=x]").count() == 0
    box.fill("the bed that is not red")
    shows(tab, "#answer", 'Understood as: Looking for "bed" not "red bed".')

    box.fill("bed")
    shows(tab, "#answer", "1 finding for bed")
    look_at(tab, page)
    press(tab, "Go to finding 1")
    wait_until(lambda: np.linalg.norm(look_at(tab, page) - (3.2, 2.4, 0.3)) < 0.7)

    for text in "wardrobe", "bed":
        box.fill(text)
        box.press("Enter")
        shows(tab, "#goal", f"Searching for {text}.")
    box.fill("?")
    box.press("Enter")
    shows(tab, "#notice", "Not redirected: the query is empty")
    box.fill("")
    press(tab, "Step")
    shows(tab, "#clock", "3.2")
    shows(tab, "#answer", "1 finding for bed")  # though the recorder has not asked for it yet
    press(tab, "Play")
    shows(tab, "#state", "Timeout: the time ran out. Saving.")
    assert [url for url in addresses if not url.startswith((page.server.url, "blob:", "data:"))] == []

    folder, result = flight.result(120)
    assert (changes(folder), result["queries"]) == ([("bed", 3.0)], ["sofa", "bed"])
    again = runs.run(config_of(folder), tmp_path / "again").folder
    assert trajectory(again) == trajectory(folder) != trajectory(unwatched)
    assert [SavedRun(folder).snapshot(index).queries for index in (15, 16)] == [("sofa",), ("bed",)]


def test_a_busy_tab_loses_no_key_and_no_click(tab, page, flight, interrupt):
    open_paused(tab, page, flight)
    box = tab.get_by_label("Look for")
    box.fill("chair")
    tab.evaluate(BUSY)
    box.select_text()
    box.press_sequentially("bed")
    press(tab, "Search for this")
    tab.get_by_role("button", name="Step").click(click_count=4)
    shows(tab, "#clock", "0.8")
    tab.evaluate(BURST)  # with no turn of the tab's event loop in between
    shows(tab, "#clock", "1.8")
    assert box.input_value() == "table"

    box.fill("lamp")
    box.press("Enter")
    shows(tab, "#notice", "Redirected to \u201clamp\u201d at 1.8 s.")
    interrupt.set()
    shows(tab, "#state", "Interrupted: it was stopped. Saving.")
    shows(tab, "#notice", "Not redirected: the flight has ended.")
    assert tab.get_by_role("button", name="Search for this").is_hidden()
    box.fill("door")
    tab.locator("#notice").wait_for(state="hidden")
    box.press("Enter")
    shows(tab, "#notice", "Not redirected: the flight has ended.")
    assert changes(flight.result(120).folder) == [("bed", 0.0), ("table", 0.8)]
