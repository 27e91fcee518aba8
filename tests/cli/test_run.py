import csv
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh

from mavscout import __version__
from mavscout.runs.manifest import MANIFEST_FILE

ROOT = Path(__file__).parents[2]
FIVE = {"completeness", "completeness_observable", "rmse", "mean_time_to_map", "time_to_90"}
FILES = {"result.json", "config.yaml", "curves.csv", "mesh.ply", "trajectory.tum", "map.npz", "report.html"}


def result_in(folder):
    return json.loads(Path(folder, "result.json").read_text())


def test_a_run_writes_its_folder_and_its_config_repeats_it(cli, quick):
    code, out, _ = cli("run", *quick, "--query", "Bed", "--set", "noise.enabled=true", "--seed", 3, "--out", "a")
    result = result_in("a")
    assert (code, result["format"], result["status"], result["collisions"]) == (0, 1, "complete", 0)
    assert "oracle (true labels)" in out
    assert result["run"]["perception"] == "oracle"
    written = {path.name for path in Path("a").iterdir()}
    assert written == FILES | {"segments.ply", "timeline.npz", "scene_graph.json", "occupancy", MANIFEST_FILE}
    assert set(result["scene"]) == FIVE | {"volume_seen", "cubic_metres_seen", "time_to_98"}
    assert set(result["targets"]["bed"]) >= FIVE | {"time_to_half", "time_to_find", "false_findings"}
    assert result["scene"]["completeness_observable"] > 0.9
    assert [(finding["query"], finding["true"]) for finding in result["findings"]] == [("Bed", True)]

    poses = np.loadtxt("a/trajectory.tum")
    np.testing.assert_allclose(poses[:, 0], np.arange(round(5 * result["sim_seconds"]) + 1) / 5)
    np.testing.assert_allclose(np.abs(poses[0, 1:]), [1, 2.5, 1.2, 0.5, 0.5, 0.5, 0.5])
    curves = list(csv.DictReader(Path("a/curves.csv").read_text().splitlines()))
    assert float(curves[-1]["bed.completeness"]) == pytest.approx(result["targets"]["bed"]["completeness"], abs=1e-5)
    np.testing.assert_allclose(trimesh.load("a/mesh.ply").bounds, [[0, 0, 0], [4, 4, 2.4]], atol=0.15)
    page = Path("a/report.html").read_text()
    assert len(re.findall('<img src="data:image/', page)) == page.count("<img") == 7
    assert "http" not in page.replace("http-equiv", "").split("base64")[0]

    for target, scored in ([], result["scene"]), (["--target", "bed"], result["targets"]["bed"]):
        again = json.loads(cli("eval", "a/mesh.ply", "--truth", *quick, "--json", *target)[1])
        assert again == pytest.approx({name: scored[name] for name in again}, abs=1e-3)

    assert cli("run", "--config", "a/config.yaml", "--out", "b")[0] == 0
    assert Path("a/trajectory.tum").read_bytes() == Path("b/trajectory.tum").read_bytes()
    assert result_in("b") | {"wall_seconds": 0} == result | {"wall_seconds": 0}


def test_the_version_and_the_help(cli):
    assert cli("--version") == (0, f"mavscout {__version__}\n", "")
    assert cli("run", "-h") == cli("run", "--help")


def test_a_result_is_only_overwritten_by_force(cli, quick):
    short = "run", *quick, "--duration", 0.4
    cli(*short, "--out", "a")
    Path("a/notes.txt").write_text("mine")
    code, _, error = cli(*short, "--seed", 1, "--out", "a")
    assert (code, result_in("a")["run"]["seed"]) == (2, 0)
    assert "--force" in error
    assert cli(*short, "--set", "initial_map=nowhere", "--out", "a", "--force")[0] == 2
    assert result_in("a")["run"]["seed"] == 0
    assert cli(*short, "--seed", 1, "--out", "a", "--force")[0] == 0
    assert (result_in("a")["run"]["seed"], Path("a/notes.txt").read_text()) == (1, "mine")
    assert [cli(*short)[0], cli(*short)[0], len(list(Path("runs").iterdir()))] == [0, 0, 2]


def test_a_query_without_a_target_runs_unscored_and_stays_text(cli, quick):
    query = "<script>alert(1)</script> [/b] $x^$ ../.."
    code, out, _ = cli("run", *quick, "--query", query, "--duration", 1)
    (folder,) = Path("runs").iterdir()
    assert (code, result_in(folder)["targets"], result_in(folder)["status"]) == (0, {}, "timeout")
    assert f'"{query}" was not scored' in out
    assert "<script>" not in (folder / "report.html").read_text()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere.glb"], "no such scene"),
        (["empty.glb"], "empty"),
        (["--agent", "fronteir"], "did you mean 'frontier'"),
        (["--query", "  "], "the query is empty"),
        (["--set", "robot.max_sped=1"], "did you mean 'max_speed'"),
        (["--set", "query=1984"], "put it in quotes"),
        (["--out", "empty.glb"], "is a file"),
        (["--set", "seed"], "key.path=value"),
        (["--set", "start={position: [0.05, 2, 1]}"], "inside a wall"),
        (["--duration", "nan"], "duration"),
        (["--seed", "abc"], "--seed"),
        (["--set", "robot.camera.horizontal_fov=0.4"], "too narrow"),
        (["--poses", "guess"], "poses"),
        (["--config", "nowhere.yaml"], "no such config"),
        (["--config", "broken.yaml"], "line 2"),
        (["--config", "pasted.yaml"], r"'seed:\xa01'"),
        (["--config", "latin.yaml"], "save it as UTF-8"),
    ],
)
def test_bad_input_exits_with_one_line(cli, quick, arguments, cause):
    Path("empty.glb").touch()
    Path("pasted.yaml").write_text("duration: 1\nseed:\xa01\n", "utf-8")
    Path("latin.yaml").write_text("query: canapé rouge\n", "latin-1")
    Path("broken.yaml").write_text("seed: 1\nseed: 2\n")
    code, _, error = cli("run", *(() if arguments[0].endswith(".glb") else quick), *arguments)
    assert code == 2
    assert cause in error
    assert len(error.splitlines()) == 1
    assert not list(Path().glob("runs/*"))


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_config_as_windows_saves_it_reads_the_same(tmp_path, encoding):
    from mavscout.config import RunConfig
    from mavscout.core.settings import gather

    (tmp_path / "a.yaml").write_bytes("query: canapé\r\n\r\nnoise:\r\n  sigma: 1e-3\r\n".encode(encoding))
    config = RunConfig.parse(gather(tmp_path / "a.yaml", [], {}))
    assert (config.query, config.noise.sigma) == ("canapé", 0.001)


def test_ctrl_c_leaves_a_valid_folder(tmp_path):
    command = [sys.executable, ROOT / "run_episode.py", "office", "--set", "perception.mode=none", "--out", tmp_path]
    command += ["--set", "evaluation.scene_samples=1000"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True) as process:
        assert any("flown" in line for line in process.stderr)
        process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.communicate()[1]
    assert (process.returncode, result_in(tmp_path)["status"]) == (130, "interrupted")
    assert {path.name for path in tmp_path.iterdir()} >= FILES


def test_the_main_job_finds_a_bed_with_the_real_model(cli):
    assert cli("run", "--query", "bed", "--duration", 45, "--out", "a")[0] == 0
    result = result_in("a")
    assert (result["run"]["perception"], result["collisions"]) == ("model", 0)
    assert result["targets"]["bed"]["true_findings"] >= 1
    assert result["scene"]["rmse"] < 0.025
    asked = json.loads(cli("query", "a", "bed", "--json")[1])
    assert [finding["position"] for finding in asked] == [finding["position"] for finding in result["findings"]]


def test_a_home_made_by_others_is_mapped(cli, data):
    cli("run", data / "homes" / "studio.glb", "--agent", "frontier", "--set", "perception.mode=none", "--out", "a")
    result = result_in("a")
    assert (result["status"], result["collisions"]) == ("complete", 0)
    assert result["scene"]["completeness_observable"] > 0.9
    assert result["scene"]["rmse"] < 0.025


@pytest.mark.parametrize(
    ("module", "needless"),
    [
        ("cli", {"numba", "scipy", "pydantic"}),
        ("runs.runner", {"matplotlib", "trimesh", "jinja2", "torch"}),
        ("runs.questions", {"matplotlib.figure", "mavscout.env", "mavscout.planner", "torch"}),
    ],
)
def test_a_command_does_not_wait_for_imports_that_it_has_no_use_for(module, needless):
    program = f"import sys, mavscout.{module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True, cwd=ROOT)
    assert not needless & set(loaded.stdout.split())
