"""Whole runs and maps by estimated poses."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from mavscout.core.pose import Pose
from mavscout.env.explore import ExploreEnv

pytest.importorskip("gtsam", reason="needs the extra `slam`")


def result_of(folder):
    return json.loads(Path(folder, "result.json").read_text())


def tamper(monkeypatch, change):
    observe = ExploreEnv._observe

    def tampered(env, *arguments):
        observation = observe(env, *arguments)
        env.frame = change(env.frame)
        return observation

    monkeypatch.setattr(ExploreEnv, "_observe", tampered)


@pytest.mark.parametrize("poses", ["drift", "slam"])
def test_a_flight_reports_its_errors_and_saves_its_map_in_the_true_frame(cli, quick, poses):
    code, output, _ = cli("run", *quick, "--query", "bed", "--poses", poses, "--duration", 14, "--out", "a")
    result, (true, estimate) = result_of("a"), (np.loadtxt(f"a/{name}.tum") for name in ("trajectory", "estimate"))
    assert (code, result["collisions"], result["poses"]["lost"], result["poses"]["alignment"]) == (0, 0, 0, "rigid")
    assert np.array_equal(estimate[:, 0], true[:, 0])
    assert 0 < result["poses"]["ate"] <= np.sqrt(np.mean(np.sum((estimate - true)[:, 1:4] ** 2, 1))) + 1e-5 < 0.08
    assert result["targets"]["bed"]["true_findings"] == 1
    assert "after rigid alignment" in output
    assert "<h2>Poses</h2>" in Path("a/report.html").read_text()
    scores = json.loads(cli("eval", "a/mesh.ply", "--truth", *quick, "--json")[1])
    assert scores["completeness"] == pytest.approx(result["scene"]["completeness"], abs=0.002)


def test_commands_do_not_depend_on_the_true_pose(cli, quick, monkeypatch):
    actions, step = [], ExploreEnv.step
    monkeypatch.setattr(ExploreEnv, "step", lambda env, action: actions.append(action) or step(env, action))
    cli("run", *quick, "--poses", "slam", "--duration", 10, "--out", "a")
    count = len(actions)
    tamper(monkeypatch, lambda frame: replace(frame, T_world_camera=Pose.from_yaw((frame.time, 0, 0), 1)))
    cli("run", *quick, "--poses", "slam", "--duration", 10, "--out", "b")
    assert np.abs(np.array(actions)[:, :3]).max() > 0.1
    np.testing.assert_array_equal(actions[:count], actions[count:])


def test_a_drone_that_goes_blind_coasts_and_then_ends_as_lost(cli, quick, monkeypatch):
    tamper(monkeypatch, lambda frame: replace(frame, depth=np.nan * frame.depth) if frame.time > 1.1 else frame)
    output = cli("run", *quick, "--poses", "slam", "--set", "slam.imu.coast=1.1", "--out", "a")[1]
    result = result_of("a")
    assert (result["status"], result["ending"], result["poses"]["gaps"]) == ("stuck", "lost", [[1.2, 2.2]])
    assert "tracking was lost from 1.2 to 2.2 s" in output
    assert len(np.loadtxt("a/estimate.tum")) == 6


def test_a_recording_is_mapped_the_same_with_its_poses_or_without(cli, quick):
    cli("run", *quick, "--duration", 8, "--record", "--out", "a")
    arguments = "map", "a/sequence", "--poses", "slam", "--set", "perception.mode=none", "--out"
    assert cli(*arguments, "b")[0] == 0
    assert result_of("b")["poses"]["ate"] < 0.05
    Path("a/sequence/groundtruth.txt").unlink()
    assert "groundtruth.txt is missing" in cli(*arguments, "c")[1]
    assert "ate" not in result_of("c")["poses"]
    assert not Path("c/trajectory.tum").exists()
    assert Path("b/estimate.tum").read_text() == Path("c/estimate.tum").read_text()
    code, _, error = cli(*arguments, "d", "--depth-scale", 1)
    assert (code, "--depth-scale" in error) == (2, True)
