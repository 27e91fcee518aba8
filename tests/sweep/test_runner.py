import os
import shutil
import signal
from threading import Event

import numpy as np
import psutil
import pytest

from mavscout import runs
from mavscout.cli import main
from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.core.settings import gather
from mavscout.sweep.fingerprints import PACKAGE, code_digest
from mavscout.sweep.runner import report_sweep, run_sweep
from mavscout.sweep.spec import read_sweep
from mavscout.sweep.store import OUTPUTS, Store
from tests.sweep.flat import read_rows, start_command, wait_for, write_sweep
from tests.viewer.tabs import assert_fits


def config_of(out, row):
    return RunConfig.parse(gather(out / row["config"], [], {}))


def stamps(out):
    return {path: path.stat().st_mtime_ns for path in out.glob("episodes/*/flight.json")}


def test_a_row_for_each_episode_and_target(flown):
    _, out = flown
    rows = read_rows(out)
    assert list(rows[0])[:7] == ["scene", "query", "target", "agent", "seed", "status", "completeness"]
    assert len({(row["query"], row["agent"], row["seed"]) for row in rows}) == len(rows) == 12
    assert {row["status"] for row in rows} <= {"timeout", "complete"}
    assert [row["seed"] for row in rows] == ["0"] * 6 + ["1"] * 6
    assert len(stamps(out)) == 2 * (1 + 1 + 2), "only findanything flies for each query"
    assert all(float(row["path_length"]) > 1 and row["collisions"] == "0" for row in rows)
    assert all((out / name).stat().st_size for name in OUTPUTS)


def test_a_sweep_that_other_code_flew_is_reported_whole_and_marked(flown, tmp_path, monkeypatch):
    file, out = flown
    shutil.copytree(out, tmp_path / "old")
    monkeypatch.setattr("mavscout.sweep.plan.code_digest", lambda: "a later release")
    report = report_sweep(read_sweep(file), tmp_path / "old")
    assert "other code" in report.remarks[0]
    assert read_rows(tmp_path / "old") == read_rows(out)
    with pytest.raises(InputError, match="no finished flight"):
        report_sweep(read_sweep(file, settings=["duration=77"]), tmp_path / "old")


def test_the_report_opens_with_its_conclusion_and_no_table_is_clipped(flown, tab):
    _, out = flown
    tab.goto((out / "report.html").as_uri())
    verdict, endings, *_ = tab.locator("p").all_inner_texts()
    assert verdict.startswith("No clear winner on mean time to map") and endings.startswith("What ended the 12")
    tab.locator("summary").first.click()
    assert tab.locator("mark").count() > 0
    assert_fits(tab)


def test_agents_share_a_seeds_start_and_do_not_see_the_target_from_it(flown):
    _, out = flown
    rows = read_rows(out)
    starts = {(row["seed"], config_of(out, row).start) for row in rows}
    assert len(starts) == len({start for _, start in starts}) == 2
    for row in rows:
        folder = (out / row["config"]).parent
        assert np.loadtxt(folder / "trajectory.tum")[0, 1:4] == pytest.approx(config_of(out, row).start.position)
        curves = np.genfromtxt(folder / "curves.csv", delimiter=",", names=True, deletechars="")
        assert not curves[f"{row['target']}.completeness"][curves["time"] <= 2].any(), "seen in the take-off turn"


@pytest.mark.parametrize("agent", ["frontier", "findanything"])
def test_a_rows_config_reruns_it(flown, tmp_path, agent):
    """The wardrobe is the second query, which `frontier` was scored for on the side."""
    _, out = flown
    rows = [row for row in read_rows(out) if (row["agent"], row["query"]) == (agent, "wardrobe")]
    row = max(rows, key=lambda row: float(row["completeness"]))
    result = runs.run(config_of(out, row), tmp_path).result
    assert float(row["completeness"]) > 0.1 and row["time_to_find"]
    for name, value in (result["targets"]["wardrobe"] | {"path_length": result["path_length"]}).items():
        assert (float(row[name]) if row[name] else None) == pytest.approx(value, abs=1e-6), name


def test_two_workers_resume_after_kill_9_and_give_the_same_rows(flown, tmp_path):
    file, out = flown
    process = start_command("sweep", file, "--workers", 2, "--out", tmp_path, cwd=tmp_path)
    with process:
        wait_for(process, "[2/8]")
        workers = psutil.Process(process.pid).children()
        shares = [worker.cpu_affinity() for worker in workers]
        process.kill()
    assert not psutil.wait_procs(workers, timeout=60)[1] or all(w.status() == "zombie" for w in workers)
    assert sorted(core for share in shares for core in share) == psutil.Process().cpu_affinity()
    before = stamps(tmp_path)
    assert 2 <= len(before) < 8
    assert report_sweep(read_sweep(file), tmp_path).remarks[0].startswith(f"Unfinished: {8 - len(before)} of 8")

    run_sweep(read_sweep(file), tmp_path, workers=2)
    assert before.items() < stamps(tmp_path).items()
    for name in "episodes.csv", "summary.md":
        assert (tmp_path / name).read_bytes() == (out / name).read_bytes()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGHUP])
def test_a_signal_reports_what_has_landed_and_fails_nothing(flown, tmp_path, number):
    with start_command(
        "sweep", flown[0], "--workers", 1, "--set", "seeds=50", "--out", tmp_path, cwd=tmp_path
    ) as process:
        wait_for(process, "[1/200]")
        with pytest.raises(InputError, match="another sweep is running"):
            run_sweep(read_sweep(flown[0]), tmp_path)
        process.send_signal(number)
        assert process.wait() == 130
    assert {row["status"] for row in read_rows(tmp_path)} <= {"timeout", "complete"}


def test_an_error_of_the_sweeps_own_reports_what_has_landed(flown, tmp_path):
    def watch(progress):
        if progress.done:
            raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        run_sweep(read_sweep(flown[0]), tmp_path, workers=1, watch=watch)
    assert "Unfinished: 7 of 8" in (tmp_path / "summary.md").read_text()


def test_a_flight_is_on_the_disk_before_its_record_is_there(tmp_path, monkeypatch):
    folder, flushed, fsync = tmp_path / "out" / "episodes" / "a", {False: set(), True: set()}, os.fsync

    def noted(descriptor):
        flushed[(folder / "flight.json").exists()].add(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", noted)
    Store(tmp_path / "out").save("a", {}, {"curves.csv": b"time"}, "said")
    assert {path.stat().st_ino for path in (tmp_path, *tmp_path.rglob("*"))} <= flushed[False]
    assert folder.stat().st_ino in flushed[True]


def test_only_what_is_missing_or_spoilt_is_flown_again(flown, tmp_path):
    file, out = flown
    shutil.copytree(out, copy := tmp_path / "copy")
    news = []
    run_sweep(read_sweep(file), copy, watch=news.append)
    assert not news
    spoilt = next(iter(stamps(copy)))
    spoilt.write_bytes(spoilt.read_bytes()[:100])
    run_sweep(read_sweep(file), copy, watch=news.append)
    assert [progress.done for progress in news] == [7, 8]
    assert read_rows(copy) == read_rows(out)


def test_flights_of_other_code_do_not_count_and_are_kept(flown, tmp_path, monkeypatch):
    file, out = flown
    shutil.copytree(out, copy := tmp_path / "copy")
    before, news, stop = stamps(copy), [], Event()
    stop.set()
    monkeypatch.setattr("mavscout.sweep.plan.code_digest", lambda: "edited")
    with pytest.raises(InputError, match="no finished flight"):
        run_sweep(read_sweep(file), copy, watch=news.append, interrupt=stop)
    assert news[0].news.startswith("8 earlier flights") and news[-1].news.startswith("8 to fly")
    assert stamps(copy) == before and read_rows(copy) == read_rows(out)


@pytest.mark.parametrize(("edited", "counts"), [("planner/tour.py", True), ("sweep/summary.py", False)])
def test_only_code_that_flies_counts(tmp_path, edited, counts):
    shutil.copytree(PACKAGE, copy := tmp_path / "mavscout", ignore=shutil.ignore_patterns("__pycache__"))
    (copy / edited).write_text("pass")
    assert (code_digest(copy) != code_digest()) == counts


@pytest.mark.usefixtures("flown")  # which has compiled the kernels
def test_an_episode_that_crashes_or_hangs_is_a_failed_row_and_the_rest_go_on(tmp_path, capsys):
    faults = ["none", "raise", "exit", "die", "hang"]
    keys = {"agents": "tests.sweep.unruly:Unruly", "options": {"fault": faults}, "timeout": 5}
    file = write_sweep(tmp_path, queries=["bed"], seeds=1, duration=1, **keys)
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["sweep", str(file), "--workers", "2", "--out", str(tmp_path / "out")])
    rows = {row["options.fault"]: row for row in read_rows(tmp_path / "out")}
    assert rows.pop("none")["status"] == "timeout"
    causes = {"raise": "KeyError", "exit": "SystemExit: 3", "die": "Killed", "hang": "hung"}
    for fault, row in rows.items():
        log = (tmp_path / "out" / row["log"]).read_text()
        assert row["status"] == "failed" and causes.pop(fault) in row["note"]
        assert log.count("about to") == 1 and f"about to {fault}" in log
        assert fault == "die" or "in act" in log
        assert config_of(tmp_path / "out", row).options == {"fault": fault}
        assert (tmp_path / "out" / row["log"]).with_name("trajectory.tum").exists() == (fault in ("raise", "exit"))
    assert not causes and "4 rows failed" in capsys.readouterr().out
    page = (tmp_path / "out" / "report.html").read_text()
    assert "&lt;b&gt;lost" in page and "<b>" not in page

    news = []
    run_sweep(read_sweep(file, settings=["options.fault=[none, raise]"]), tmp_path / "out", watch=news.append)
    assert [progress.done for progress in news] == [1, 1, 2], "a failure is tried again"
    assert (tmp_path / "out" / rows["raise"]["log"]).read_text().count("about to") == 2


def test_a_users_text_stays_text(tmp_path, capsys):
    script = "<script>alert(1)</script> $\\bad{ [/b] |"
    queries = ["=1+1", {"query": script, "target": "bed"}]
    file = write_sweep(tmp_path, queries=queries, agents=["frontier"], seeds=1, duration=1)
    with pytest.raises(SystemExit, match=r"^0$"):
        main(["sweep", str(file), "--out", str(out := tmp_path / "out")])
    formula, tagged = read_rows(out)
    assert (formula["query"], formula["completeness"]) == ("'=1+1", "")
    assert formula["note"] == "not scored: the scene has no such label"
    assert (tagged["query"], tagged["target"], tagged["completeness"]) == (script, "bed", "0.0")
    printed = capsys.readouterr()
    assert script in printed.out and '"=1+1" will not be scored' in printed.err
    assert "&lt;script&gt;" in (page := (out / "report.html").read_text()) and "<script" not in page
    assert r"\<script\>" in (out / "summary.md").read_text()
    assert r"\$\textbackslash{}bad\{" in (out / "summary.tex").read_text()


def test_without_a_query_the_whole_scene_is_scored_from_a_saved_map(tmp_path):
    keys = {"queries": None, "agents": ["frontier"], "seeds": 1, "perception": {"mode": "none"}, "start": "scene"}
    fresh = run_sweep(read_sweep(write_sweep(tmp_path, **keys)), out := tmp_path / "out").rows[0]
    assert fresh.subject == "whole scene" and fresh.cells["completeness"] == fresh.cells["scene_completeness"] > 0.2
    runs.run(config_of(out, fresh.cells), tmp_path / "run")
    file = write_sweep(tmp_path, **keys, initial_map=str(tmp_path / "run"), duration=1)
    assert run_sweep(read_sweep(file), out).rows[0].cells["completeness"] >= 0.95 * fresh.cells["completeness"]


def test_a_scene_with_nowhere_to_hide_is_refused_before_any_flight(tmp_path):
    with pytest.raises(InputError, match="out of sight of every target; set `start`"):
        run_sweep(read_sweep(write_sweep(tmp_path, queries=["wall"])), tmp_path / "out")
    assert not stamps(tmp_path / "out")


def test_anothers_files_are_not_overwritten(tmp_path):
    (tmp_path / "episodes").mkdir()
    (tmp_path / "episodes.csv").write_text("season,title\n")
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(InputError, match="not a sweep's"):
        Store(tmp_path)
