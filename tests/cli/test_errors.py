"""An error on the way, or a closed terminal, saves what there is and says what happened."""

import json
import os
import signal
import subprocess
import sys
from itertools import count
from pathlib import Path

import numpy as np
import pytest

from mavscout import runs
from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.core.settings import gather
from mavscout.env.explore import ExploreEnv
from mavscout.evaluation.drift import Drift
from mavscout.mapping.files import load_map
from mavscout.mapping.mapper import Mapper
from mavscout.perception.oracle import OracleEncoder
from tests.cli.test_failures import contents
from tests.cli.test_run import FILES, ROOT, result_in

NO_MODEL = "--set", "perception.mode=none"


@pytest.fixture
def break_after(monkeypatch):
    """Makes a method raise from its so-manieth call on."""

    def spoil(owner, name, calls, error):
        method, counter = getattr(owner, name), count()

        def broken(*arguments, **options):
            if next(counter) >= calls:
                raise error
            return method(*arguments, **options)

        monkeypatch.setattr(owner, name, broken)

    return spoil


def assert_saved(outcome, folder, cause):
    code, _, said = outcome
    result = result_in(folder)
    assert (code, result["status"], result["error"]) == (1, "interrupted", cause)
    assert said.splitlines()[-1].startswith(f"error: {cause}; what there was is saved in {folder}")
    assert "Traceback" in result["traceback"] and "Traceback" not in said
    assert cause in Path(folder, "report.html").read_text()
    assert len(load_map(folder).mesh().faces) > 100
    return result


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (RuntimeError("it\nbroke"), "RuntimeError: it broke"),
        (EOFError(), "EOFError"),
        (SystemExit(0), "SystemExit: 0"),
        (InputError("the IMU is odd"), "the IMU is odd"),
    ],
)
def test_a_simulator_that_fails(cli, quick, break_after, error, cause):
    break_after(ExploreEnv, "step", 5, error)
    break_after(ExploreEnv, "close", 0, BrokenPipeError())
    result = assert_saved(cli("run", *quick, "--query", "bed", "--record", "--out", "a"), "a", cause)
    assert result["sim_seconds"] == pytest.approx(1) and result["scene"]["completeness"] > 0.05
    assert {path.name for path in Path("a").iterdir()} >= FILES
    assert len(np.loadtxt("a/trajectory.tum")) == len(list(Path("a/sequence/depth").iterdir())) == 6


def test_an_agent_that_raises_at_once(cli, quick):
    agent = "--agent", "tests.sweep.unruly:Unruly", "--set", "options.fault=exit"
    assert_saved(cli("run", *quick, *agent, "--out", "a"), "a", "SystemExit: 3")


@pytest.mark.parametrize("poses", ["truth", "drift"])
def test_a_model_that_fails_for_good_in_its_thread(cli, quick, break_after, poses):
    break_after(OracleEncoder, "encode_frame", 2, MemoryError("out of memory"))
    outcome = cli("run", *quick, "--query", "bed", "--poses", poses, "--out", "a")
    result = assert_saved(outcome, "a", "MemoryError: out of memory")
    assert result["sim_seconds"] > 2 and ("poses" in result) == (poses == "drift")


def test_an_estimator_that_fails_for_good(cli, quick, break_after):
    break_after(Drift, "track", 6, RuntimeError("singular"))
    break_after(Drift, "finish", 0, RuntimeError("singular again"))
    assert_saved(cli("run", *quick, "--poses", "drift", "--out", "a"), "a", "RuntimeError: singular")
    assert len(np.loadtxt("a/estimate.tum")) == 6


def test_a_report_that_cannot_be_drawn(cli, quick, monkeypatch):
    monkeypatch.setattr("mavscout.runs.files.run_report", lambda *_: 1 / 0)
    assert_saved(cli("run", *quick, "--duration", 1, "--out", "a"), "a", "ZeroDivisionError: division by zero")


def test_an_error_replaces_no_result_and_no_video(cli, quick, break_after):
    command = "run", *quick, "--duration", 0.6, "--out", "a", "--video", "a/flight.mp4", "--force"
    assert cli(*command)[0] == 0
    earlier = contents("a")
    break_after(ExploreEnv, "step", 2, RuntimeError("broke"))
    assert_saved(cli(*command), Path("a/room-scout-1"), "RuntimeError: broke")
    assert contents("a").items() > earlier.items()
    assert Path("a/flight-interrupted-1.mp4").stat().st_size > 1000


def test_from_python_the_error_itself_is_raised_with_what_was_saved(quick, tmp_path):
    config = RunConfig.parse(gather(quick[2], [], {"scene": str(quick[0])}))
    with pytest.raises(ZeroDivisionError) as raised:
        runs.run(config, tmp_path, watch=lambda episode: 1 / (episode.recorder.time < 0.5))
    assert raised.value.saved_run == (tmp_path, result_in(tmp_path))
    assert str(tmp_path) in raised.value.__notes__[0]


def test_bad_input_at_the_first_frame_leaves_no_folder(cli, quick):
    Path("file").touch()
    assert cli("run", *quick, "--video", "file/a.mp4", "--out", "a")[0] == 2
    assert not Path("a").exists()


@pytest.mark.parametrize("poses", ["given", "slam"])
def test_an_error_in_mid_recording(cli, quick, break_after, poses):
    cli("run", *quick, "--duration", 2, "--record", "--out", "a")
    break_after(Mapper, "integrate", 4, RuntimeError("broke"))
    command = "map", "a/sequence", "--poses", poses, *NO_MODEL, "--out"
    assert assert_saved(cli(*command, "b"), "b", "RuntimeError: broke")["frames"] == 4
    break_after(Mapper, "integrate", 0, KeyError())
    with pytest.raises(KeyError):  # there is nothing to save
        cli(*command, "c")
    assert not Path("c").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="it has no SIGHUP")
@pytest.mark.parametrize("hangs_up", [True, False], ids=["SIGHUP", "nohup"])
def test_a_closed_terminal(quick, tmp_path, hangs_up):
    terminal, device = os.openpty()
    command = [sys.executable, ROOT / "run_episode.py", *quick, "--agent", "random", "--out", tmp_path]
    command += ["--duration", "3000" if hangs_up else "30"]
    with subprocess.Popen(
        command,
        stdout=device,
        stderr=device,
        env=os.environ | {"TERM": "xterm", "COLUMNS": "120"},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL if hangs_up else signal.SIG_IGN),
    ) as process:
        os.close(device)
        shown = b""
        while b"flown" not in shown:
            shown += os.read(terminal, 4096)
        os.close(terminal)
        process.send_signal(signal.SIGHUP)
        process.send_signal(signal.SIGHUP)
    result = json.loads((tmp_path / "result.json").read_text())
    expected = (130, "interrupted", "its terminal was closed (SIGHUP)") if hangs_up else (0, "timeout", None)
    assert (process.returncode, result["status"], result.get("error")) == expected
