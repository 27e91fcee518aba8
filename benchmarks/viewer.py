"""What watching costs a flight, and how quickly the page answers.

python benchmarks/viewer.py cost [SCENE] [--set KEY=VALUE ...] [--chromium] [--only-watched] [--out DIR]
python benchmarks/viewer.py page DIR QUERY [--picture FILE]
"""

import argparse
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from time import perf_counter, process_time

import numpy as np
import psutil
from common import print_table, scene_of

sys.path.insert(1, str(Path(__file__).parents[1]))

from mavscout import runs
from mavscout.config import RunConfig
from mavscout.core.settings import gather
from mavscout.viewer.live import Live
from mavscout.viewer.replay.player import replay
from mavscout.viewer.replay.saved_run import SavedRun
from mavscout.viewer.web.pacing import Playback
from mavscout.viewer.web.page import Page
from mavscout.viewer.web.server import Server
from tests.viewer.tabs import bare_tab, browser_tab, wait_until

DRAWN = "async () => { for (let n = 0; n < 3; n++) await new Promise(requestAnimationFrame); }"


def flight(config, tab, typed, out):
    """From its first frame to its last: wall time, CPU time, the share of the wall time in the view, and MB sent."""
    marks, inside, sent = [], [], 0
    with ExitStack() as stack:
        watch = None
        if tab:
            page = Page(stack.enter_context(closing(Server(port=0))), "benchmark", Playback())
            if tab == "Chromium":
                stack.enter_context(browser_tab(1440, 900)).goto(page.server.url)
            else:
                stack.enter_context(bare_tab(page.server.url))
            wait_until(lambda: page.server.has_tab)
            watch = Live(page)
            page.document["query"] = typed

        def timed(episode):
            began = perf_counter()
            if watch:
                watch(episode)
            marks.append((perf_counter(), process_time()))
            inside.append(perf_counter() - began)

        runs.run(config, out or stack.enter_context(TemporaryDirectory()), force=True, watch=timed)
        sent = page.viewport.bytes_sent if tab else 0
    wall, cpu = np.subtract(marks[-1], marks[0])
    return wall, cpu, sum(inside[1:]) / wall, sent / 1e6, max(inside[1:])


def cost(options):
    config = RunConfig.parse(gather(None, options.set, {"scene": scene_of(options.scene)}))
    cases = {"unwatched": (None, ""), "watched": ("socket", ""), 'with "sofa" typed': ("socket", "sofa")}
    if options.chromium:
        cases["in Chromium"] = "Chromium", ""
    if options.only_watched:
        cases = {"watched": cases["watched"]}
    flight(config.model_copy(update={"duration": 4}), "socket", "sofa", None)  # loads the kernels
    rows = []
    for name, case in cases.items():
        wall, cpu, share, sent, longest = flight(config, *case, options.out)
        rows.append([name, f"{wall:.1f}", f"{cpu:.1f}", f"{share:.1%}", f"{sent:.0f}", f"{longest:.2f}"])
    print_table(["", "wall s", "CPU s", "in the view", "mesh sent, MB", "longest turn, s"], rows)


def page_speed(options):
    """From each act until Chromium has drawn its outcome."""
    stop, rows = Event(), []
    with closing(Server(port=0)) as server, ThreadPoolExecutor(1) as thread, browser_tab(1440, 900) as tab:
        page = Page(server, options.folder.name, Playback())
        thread.submit(replay, page, SavedRun(options.folder), stop.is_set)

        def spent():
            browser = np.zeros(2)
            for child in psutil.Process().children(recursive=True):
                with suppress(psutil.Error):
                    browser[int("--type=gpu-process" in " ".join(child.cmdline()))] += sum(child.cpu_times()[:2])
            return np.array([perf_counter(), process_time(), *browser, page.viewport.bytes_sent / 1e6])

        def timed(name, act, shown):
            before = spent()
            act()
            shown.wait_for()
            tab.evaluate(DRAWN)
            rows.append([name, *(f"{value:.1f}" for value in spent() - before)])

        try:
            wait_until(lambda: page.tiles.seen_at, 300)
            timed("opening", lambda: tab.goto(server.url), tab.locator("#clock"))
            timed("a query", lambda: tab.get_by_label("Look for").fill(options.query), tab.locator(".scale"))
            tab.locator(".card").first.wait_for()
            if options.picture:
                tab.screenshot(path=options.picture)
            half = str(int(page.document["time"]) // 2)
            timed("half the time", lambda: tab.get_by_label("Time").fill(half), tab.get_by_text("Replay, paused"))
        finally:
            stop.set()
    print_table(["", "wall s", "our CPU s", "Chromium's CPU s", "its drawing, CPU s", "mesh sent, MB"], rows)
    print(f"A vertex in every {page.tiles.step} voxels.")


if __name__ == "__main__":
    commands = (parser := argparse.ArgumentParser(description=__doc__)).add_subparsers(required=True)
    (first := commands.add_parser("cost")).set_defaults(job=cost)
    first.add_argument("scene", nargs="?", default="home")
    first.add_argument("--set", action="append", default=[])
    first.add_argument("--chromium", action="store_true")
    first.add_argument("--only-watched", action="store_true")
    first.add_argument("--out")
    (second := commands.add_parser("page")).set_defaults(job=page_speed)
    second.add_argument("folder", type=Path)
    second.add_argument("query")
    second.add_argument("--picture")
    arguments = parser.parse_args()
    arguments.job(arguments)
