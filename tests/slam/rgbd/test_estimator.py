import sys
from functools import cache

import numpy as np
import pytest

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose, rows_of
from mavscout.datasets import open_sequence
from mavscout.evaluation.trajectories import pose_errors
from mavscout.slam.config import SlamConfig
from mavscout.slam.geometry import exp
from tests.slam.rig import circling, facing, record

pytest.importorskip("gtsam", reason="needs the extra `slam`")


@cache
def round_trip():
    return record(circling, 11, inertial=True)


def followed(frames, **config):
    slam = SlamConfig.parse(config).open()
    estimates = [slam.track(frame) for frame in frames]
    counts = slam.finish()
    return slam.trajectory(), [estimate.tracking for estimate in estimates], counts


def blacked_out(frame):
    return frame._replace(colour=0 * frame.colour, depth=np.nan * frame.depth)


@pytest.mark.parametrize("inertial", [False, True])
def test_a_round_trip_closes_its_loop_in_an_upright_world_and_repeats(inertial):
    frames, truth = round_trip()
    track, tracking, counts = followed(frames, imu={"enabled": inertial})
    assert set(tracking) == {"tracked"}
    assert counts["loops"] > 0
    assert pose_errors(track, truth)["ate"] < 0.005
    assert max(np.abs(track[time].rotation[2] - truth[time].rotation[2]).max() for time in truth) < 0.05
    np.testing.assert_array_equal(rows_of(track), rows_of(followed(frames, imu={"enabled": inertial})[0]))


@pytest.mark.parametrize("inertial", [False, True])
def test_keyframes_stop_growing_in_a_known_place_and_go_on_in_a_new_one(inertial, monkeypatch):
    def path(time):
        """It looks to and fro for 12 s, and then turns away."""
        return facing((0.1 * np.sin(time), 0, 0), 0.45 * np.sin(2 * time) + 0.2 * max(time - 12, 0) ** 2)

    monkeypatch.setattr("mavscout.slam.rgbd.loops._REDUNDANT_COUNT", 3)
    (frames, truth), slam, counts = record(path, 15, inertial=inertial), SlamConfig().open(), []
    for frame in frames:
        assert slam.track(frame).tracking == "tracked"
        counts.append(len(slam._database.keyframes))
    assert counts[20] > 5
    assert counts[45] == counts[60] < slam.finish()["keyframes"] - 3
    assert pose_errors(slam.trajectory(), truth)["ate"] < 0.005


def test_the_imu_carries_the_camera_along_a_blank_wall():
    def path(time):
        """A look round the room teaches the biases. Then it nears the wall, and only then moves along it."""
        shares = np.clip([time / 4, time - 4, (time - 5) / 2], 0, 1)
        turned, near, along = shares - np.sin(2 * np.pi * shares) / (2 * np.pi)
        return facing((-0.5 + 2 * near, -0.8 * along, 0), 2 * (1 - turned))

    frames, truth = record(path, 7.2, blank=True, inertial=True)
    (track, tracking, _), (blind, _, _) = followed(frames), followed(frames, imu={"enabled": False})
    assert set(tracking) == {"tracked"}
    assert np.linalg.norm(track[7.0].position - track[5.0].position) == pytest.approx(0.8, abs=0.05)
    assert pose_errors(track, truth)["ate"] < 0.03 < pose_errors(blind, truth)["ate"] / 3


def test_a_blackout_is_coasted_through_and_left_out():
    frames, truth = round_trip()
    frames = [blacked_out(frame) if 20 <= index < 30 else frame for index, frame in enumerate(frames)]
    track, tracking, _ = followed(frames)
    assert tracking[19:31] == ["tracked"] + ["coasting"] * 10 + ["tracked"]
    assert len(track) == len(frames) - 10
    assert pose_errors(track, truth)["ate"] < 0.01

    track, tracking, counts = followed(frames, imu={"coast": 1.1})
    assert tracking[19:35] == ["tracked"] + ["coasting"] * 5 + ["lost"] * 10
    assert (set(tracking[46:]), counts["relocalisations"]) == ({"tracked"}, 1)
    assert pose_errors(track, truth)["ate"] < 0.01


def test_the_uncertainty_follows_the_error_through_a_blackout():
    frames, truth = round_trip()
    slam = SlamConfig().open(truth[0])  # which is given, though the camera does not stand still there
    estimates = [slam.track(frame if index < 20 else blacked_out(frame)) for index, frame in enumerate(frames[:34])]
    slip = truth[3.8].inverse() @ truth[6.6]
    error, _ = (estimates[19].T_world_camera.inverse() @ estimates[33].T_world_camera).separation(slip)
    assert estimates[19].uncertainty < 0.02
    assert max(0.03, error / 3) < estimates[33].uncertainty < 0.2


def test_a_recording_may_begin_with_the_lens_covered():
    frames, truth = round_trip()
    track, tracking, _ = followed([blacked_out(frame) for frame in frames[:15]] + frames[15:])
    assert tracking == ["lost"] * 15 + ["tracked"] * 40
    assert pose_errors(track, truth)["ate"] < 0.01


def test_a_picture_from_elsewhere_does_not_overrule_the_imu():
    frames, truth = round_trip()
    frames = list(frames)
    frames[20] = frames[20]._replace(colour=frames[3].colour, depth=1.6 * frames[3].depth)
    track, tracking, _ = followed(frames)
    assert [index for index, state in enumerate(tracking) if state != "tracked"] == [20]
    assert pose_errors(track, truth)["ate"] < 0.005


def test_gaps_and_faults_in_the_imu_are_bridged_by_the_images():
    frames, truth = round_trip()
    frames = [frame._replace(imu=frame.imu[:0]) if 20 <= index < 24 else frame for index, frame in enumerate(frames)]
    frames[30] = frames[30]._replace(imu=np.where(np.arange(40)[:, None] == 7, np.nan, frames[30].imu))
    assert pose_errors(followed(frames)[0], truth)["ate"] < 0.01
    with pytest.raises(InputError, match=r"accelerometer starts at 1.*slam\.imu\.enabled=false"):
        followed([frames[0]._replace(imu=frames[0].imu / 9.7)])


@pytest.mark.parametrize(
    "fault", [lambda imu: imu[:, [0, 2, 3, 1, 5, 6, 4]], lambda imu: imu * np.r_[1, [57] * 3, 1, 1, 1]]
)
def test_an_imu_with_other_axes_or_in_degrees_is_an_error_and_not_a_wrong_map(fault):
    with pytest.raises(InputError, match=r"contradict.*slam\.imu\.enabled=false"):
        followed([frame._replace(imu=fault(frame.imu)) for frame in round_trip()[0]])


def test_a_camera_that_is_carried_off_is_lost_until_it_sees_a_known_place():
    frames, truth = round_trip()
    order = [*range(18), *range(30, 34), *range(4, 9)]
    moved = [blacked_out(frames[0])._replace(time=-1.0), *(frames[i]._replace(time=n / 5) for n, i in enumerate(order))]
    track, tracking, counts = followed(moved, imu={"enabled": False})
    assert tracking == ["lost"] + ["tracked"] * 18 + ["lost"] * 4 + ["tracked"] * 5
    assert counts["relocalisations"] == 1
    assert pose_errors(track, {n / 5: truth[frames[i].time] for n, i in enumerate(order)})["ate"] < 0.005


def test_a_late_embedding_closes_a_loop_that_nothing_else_finds(monkeypatch):
    monkeypatch.setattr("mavscout.slam.rgbd.loops.KeyframeDatabase.detect_loops", lambda *_: [])
    (frames, truth), loops = round_trip(), []
    for told in (False, True):
        slam = SlamConfig().open()
        for frame in frames:
            slam.track(frame)
            if told and (time := round(frame.time - 1, 1)) in truth:
                slam.recognise(time, truth[time].rotation[:, 2])
        loops.append(slam.finish()["loops"])
    assert loops[0] == 0 < loops[1]


def test_the_graph_closes_a_true_loop_and_leaves_false_ones_out():
    from mavscout.slam.rgbd.factors import CameraState, PoseEdge
    from mavscout.slam.rgbd.graph import PoseGraph

    truth = [circling(9 * step / 60) for step in range(120)]
    bias, covariance = exp(np.array([0, 0.003, 0, 0.004, 0, 0])), np.eye(6) * 0.004**2
    graph = PoseGraph(CameraState(truth[0]), inertial=False)
    for step in range(1, 120):
        measured = truth[step - 1].inverse() @ truth[step] @ bias
        graph.add_node(CameraState(graph.poses[-1] @ measured), None, [PoseEdge(step - 1, step, measured, covariance)])
    graph.rejectable += [PoseEdge(n, n + 60, truth[n].inverse() @ truth[n + 60], covariance) for n in range(0, 60, 6)]
    graph.rejectable += [PoseEdge(10, 40, Pose(), covariance), PoseEdge(11, 41, Pose(), covariance)]
    assert graph.poses[-1].separation(truth[-1])[1] > 0.3
    graph.states = graph.optimised()
    assert (graph.rejected, graph.count_loops()) == ({10, 11}, 10)
    assert max(pose.separation(true)[0] for pose, true in zip(graph.poses, truth, strict=True)) < 0.15
    assert graph.poses[-1].separation(truth[-1])[1] < 0.05


@pytest.mark.parametrize("name", ["rgbd_dataset_freiburg1_rpy", "7scenes_kitchen"])
def test_real_recordings(data, name):
    recording = open_sequence(data / "sequences" / name)
    track, tracking, _ = followed(recording.unposed)
    errors = pose_errors(track, recording.poses)
    assert set(tracking) == {"tracked"}
    assert errors["ate"] < 0.04
    assert errors["rotation_error"] < np.radians(4)


def test_without_gtsam_the_error_gives_the_install_line(monkeypatch):
    monkeypatch.setitem(sys.modules, "gtsam", None)
    for name in ("estimator", "factors"):
        monkeypatch.delitem(sys.modules, f"mavscout.slam.rgbd.{name}", raising=False)
    with pytest.raises(InputError, match=r'pip install "\.\[slam\]"'):
        SlamConfig().open()
