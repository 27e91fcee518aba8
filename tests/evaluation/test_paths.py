"""Anyone's camera path, as they may have written it."""

import json

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mavscout.cli import main
from mavscout.core.errors import InputError
from mavscout.core.pose import T_BODY_CAMERA, Pose, rows_of
from mavscout.core.robot import Robot
from mavscout.evaluation.config import EvaluationConfig
from mavscout.evaluation.motion import motion_of
from mavscout.evaluation.paths import read_path, score_path
from mavscout.evaluation.truth import Truth
from mavscout.scenarios.reachable import Reachable
from tests.scenarios.buildings import box, scene_of, shell

ROBOT = Robot()


def circle(T_body_camera=T_BODY_CAMERA, rate=10):
    """Twice round a circle of 2 m, at 1 m/s, 0.5 m from the floor."""
    times = np.arange(25 * rate + 1) / rate
    poses = [Pose.from_yaw((4 + 2 * np.cos(t / 2), 3 + 2 * np.sin(t / 2), 0.5), t / 2 + 2) for t in times]
    return rows_of({time: pose @ T_body_camera for time, pose in zip(times, poses, strict=True)})


@pytest.fixture(scope="module")
def truth():
    scene = scene_of(room=shell((8, 6, 2)), pillar=box((3, 2, 0), (5, 4, 2)))
    return Truth(scene, Reachable(scene, (1, 1, 1), 0.25), ROBOT.camera.model, EvaluationConfig(scene_samples=4000))


@pytest.fixture
def score(truth, tmp_path):
    def scored(rows):
        np.savetxt(tmp_path / "path.tum", rows, "%.9f")
        track, warnings = read_path(tmp_path / "path.tum", truth, ROBOT)
        return score_path(track, truth, ROBOT)[0], warnings

    return scored


def test_the_figures_of_a_circle(score):
    metrics, warnings = score(circle())
    expected = {"time_to_finish": 25, "path_length": 25, "min_clearance": 0.35, "speed_max": 1}
    expected |= {"acceleration_p95": 0.5, "yaw_rate_p95": 0.5}
    assert {name: metrics[name] for name in expected} == pytest.approx(expected, rel=0.01)
    assert 0.7 < metrics["volume_seen"] < 1
    assert not warnings


@pytest.mark.parametrize(
    "rows",
    [
        np.random.default_rng(0).permutation(circle()),
        circle() + np.eye(8)[0] * 1.7e9,
        circle().repeat(2, 0),
        circle(rate=50),
        circle(Pose()),
    ],
    ids=["unsorted", "epoch", "twice", "dense", "body"],
)
def test_the_same_flight_written_otherwise(score, rows):
    assert score(rows)[0] == pytest.approx(score(circle())[0], rel=0.001)


@pytest.mark.parametrize(("pitch", "roll"), [(0.3, 0.3), (np.pi / 2, 0)])
def test_tilting_is_no_yaw(pitch, roll):
    turns = Rotation.from_euler("ZYX", [(1, pitch * (k % 2), roll * (k % 3)) for k in range(12)]).as_matrix()
    track = {k / 5: Pose(turn) @ T_BODY_CAMERA for k, turn in enumerate(turns)}
    assert motion_of(track).yaw_rate_max == pytest.approx(0, abs=1e-6)


def inverted(rows):
    rotations = Rotation.from_quat(rows[:, 4:]).inv()
    return np.column_stack([rows[:, 0], -rotations.apply(rows[:, 1:4]), rotations.as_quat()])


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (circle()[:1], "only one pose"),
        (circle() * [1000, 1, 1, 1, 1, 1, 1, 1], "in seconds"),
        (np.column_stack([circle()[:, 0].round(), circle()[:, 1:]]), "two different poses"),
        (np.vstack([circle()[:1], circle() + np.eye(8)[0] * 1.7e9]), "over a day"),
        (circle()[:, [0, 1, 2, 3, 7, 4, 5, 6]], "not upright"),
        (circle(Pose(np.diag([1.0, -1, -1]))), "not upright"),
        (inverted(circle()), "not upright"),
        (circle() * [1, 100, 100, 100, 1, 1, 1, 1], "100.0% of its poses are outside"),
        (circle() + np.eye(8)[1] * 0.9, "steps pass through a surface"),
    ],
    ids=["one", "ms", "rounded", "stray", "wxyz", "z down", "inverted", "cm", "shifted"],
)
def test_what_cannot_be_meant_is_refused(score, rows, message):
    with pytest.raises(InputError, match=message):
        score(rows)


def test_clearance_is_measured_between_poses(score):
    ends = {time: Pose.from_yaw((x, 3, 1), 0) @ T_BODY_CAMERA for time, x in ((0, 1), (2, 7))}
    metrics, (warning,) = score(rows_of(ends))
    assert metrics["min_clearance"] == pytest.approx(-ROBOT.radius, abs=0.01)
    assert "pass through a surface" in warning


def test_falcons_time_in_its_own_arena(data, capsys):
    arena = data / "arenas" / "complex_office"
    with pytest.raises(SystemExit, match="0"):
        main(["eval", f"{arena}.falcon.tum", "--truth", f"{arena}.stl", "--up", "z", "--json"])
    score = json.loads(capsys.readouterr().out)
    assert score["time_to_98"] == pytest.approx(136, abs=0.5)
    assert score["curve"][-1]["volume_seen"] == score["volume_seen"]
