import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from mavscout.runs import files
from mavscout.viewer.web.server import Server
from tests.viewer.tabs import bare_tab, shows, wait_until


def start(*arguments):
    """A command, and the address of its page."""
    command = [sys.executable, "-m", "mavscout", *map(str, arguments), "--port", "0"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    return process, process.stdout.readline().removeprefix("View: ").strip()


def test_a_watched_run_is_filmed_and_its_page_stays_for_an_open_tab(cli, quick):
    process, url = start("run", *quick, "--duration", 2, "--view", "--speed", 1, "--video", "a/a.gif", "--out", "a")
    with process, bare_tab(url):
        try:
            assert any("stays up" in line for line in process.stderr)
            assert Path("a/result.json").exists() and Path("a/a.gif").exists()
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (0, "")
        finally:
            process.kill()


def test_a_tab_that_is_reloading_as_the_run_is_saved_gets_its_replay(cli, quick, monkeypatch):
    def saving(*arguments):
        with bare_tab(servers[0].url):
            wait_until(lambda: servers[0].has_tab)
        wait_until(lambda: not servers[0].has_tab)
        write_run(*arguments)

    servers = []
    replayed = []
    write_run = files.write_run
    show = Server.show
    monkeypatch.setattr(Server, "show", lambda server, *html: (servers.append(server), show(server, *html)))
    monkeypatch.setattr(files, "write_run", saving)
    monkeypatch.setattr("mavscout.viewer.web.server._RELOAD", 1e9)
    monkeypatch.setattr("mavscout.viewer.replay.player.replay", lambda page, result, stop: replayed.append(stop()))
    assert cli("run", *quick, "--duration", 1, "--view", "--port", 0, "--out", "a")[0] == 0
    assert replayed == [False]


def test_after_ctrl_c_the_page_says_so_and_where_the_report_is(cli, quick, tab):
    process, url = start("run", *quick, "--view", "--paused", "--out", "a")
    with process:
        try:
            tab.goto(url)
            shows(tab, "#state", "Paused.")
            process.send_signal(signal.SIGINT)
            shows(tab, "#offline", "mavscout has ended")
            shows(tab, "#state", "Interrupted: it was stopped. Saved.")
            shows(tab, "#report", str(Path("a/report.html").absolute()))
            assert process.wait(60) == 130
        finally:
            process.kill()


def test_a_run_without_a_tab_ends_and_a_recording_of_it_can_be_viewed(cli, quick):
    code, out, _ = cli("run", *quick, "--duration", 6, "--view", "--port", 0, "--record", "--out", "a")
    assert code == 0 and out.startswith("View: http://127.0.0.1:")
    assert cli("map", "a/sequence", "--set", "perception.mode=none", "--out", "b")[0] == 0
    process, url = start("view", "b")
    with process, bare_tab(url) as sizes:
        try:
            wait_until(lambda: sum(sizes) > 50_000 or process.poll() is not None)
            process.send_signal(signal.SIGINT)
            assert (process.wait(60), process.stderr.read()) == (0, "Press Ctrl-C to stop.\n")
        finally:
            process.kill()

    for file, text, cause in [
        ("curves.csv", "time\nsoon\n", "curves.csv is damaged"),
        ("trajectory.tum", "", "has no poses"),
        ("config.yaml", "robot: 3", "config.yaml"),
        ("map.npz", "", "not a map"),
        ("timeline.npz", "", "timeline.npz cannot be read"),
        ("result.json", "{}", "result.json is damaged"),
    ]:
        (shutil.copytree("a", Path("damaged"), dirs_exist_ok=True) / file).write_text(text)
        code, _, error = cli("view", "damaged", "--port", 0)
        assert (code, error.count("\n")) == (2, 1) and cause in error


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["view", "nowhere"], "not a folder"),
        (["view", "."], "no such map"),
        (["run", "--speed", 2], "add --view"),
        (["run", "--view", "--speed", 0], "above 0"),
        (["run", "--view", "--speed", "nan"], "above 0"),
        (["run", "--view", "--port", 99999], "cannot listen"),
        (["run", "--video", "a.mp3"], "unknown kind of video"),
    ],
)
def test_bad_input_gets_one_line(cli, arguments, cause):
    code, out, error = cli(*arguments)
    assert (code, out, error.count("\n")) == (2, "", 1) and cause in error
    assert not list(Path().iterdir())
