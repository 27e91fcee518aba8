"""Maps by estimated poses, with the model of drift or a script as the estimator."""

from dataclasses import replace

import numpy as np
import pytest

from mavscout import Stack
from mavscout.core.pose import Pose, rows_of
from mavscout.evaluation.drift import Drift, DriftConfig
from mavscout.evaluation.trajectories import pose_errors
from mavscout.mapping.files import save_map
from mavscout.mapping.volumes.merging import merge
from mavscout.mapping.volumes.volume import Volume
from mavscout.perception.config import PerceptionConfig
from mavscout.slam.estimator import Estimate
from mavscout.slam.geometry import exp
from tests.mapping.test_submaps import BED, rmse
from tests.views import mapped, tour, two_rooms

SCENE = two_rooms(bed=BED)
SLIP = Pose.from_yaw((0.9, -0.3, 0), 0.2)


class Script:
    """Frames 10 and 11 are lost, far away. Those after them have slipped, until frame 22 corrects them."""

    def __init__(self, frames):
        self._truth, self._track = {frame.time: frame.T_world_camera for frame in frames}, {}

    def track(self, frame):
        if frame.time in (10, 11):
            return Estimate(Pose(position=np.full(3, 50.0)), "lost")
        self._track[frame.time] = (SLIP if 10 < frame.time < 22 else Pose()) @ self._truth[frame.time]
        if frame.time != 22:
            return self._track[frame.time], "tracked", None
        self._track = {time: self._truth[time] for time in self._track}
        return Estimate(self._track[22], T_new_old=SLIP.inverse())

    def recognise(self, time, embedding):
        raise AssertionError("the oracle's labels must not reach an estimator")

    def trajectory(self):
        return self._track

    def finish(self):
        return {"loops": 1}


def scripted(earlier=None, **config):
    frames = tour(SCENE, (1.5, 1.5, 1.2), (4.2, 2.3, 1.2), (1.5, 2, 1.2))[:23]
    every_frame = PerceptionConfig(mode="oracle", keyframes={"distance": 0, "novelty": 0})
    stack = Stack({"map": config, "perception": every_frame, "initial_map": earlier}, None, estimator=Script(frames))
    for frame in frames:
        stack.observe(frame)
    return stack, *stack.localiser.finish()


def test_a_correction_moves_the_surface_and_the_memory_and_lost_frames_stay_out():
    stack, track, summary = scripted(memory={"enabled": True})
    assert summary == {"tracked": 21, "lost": 2, "gaps": [[10, 11]], "corrections": 1, "loops": 1}
    assert 10 not in track
    assert stack.localiser.uncertainty == 0
    assert rmse(stack.map, SCENE) < 0.02
    cells = stack.map.memory.short_term
    assert np.abs(cells.points[:, :2] - (3, 1.5)).max(0) == pytest.approx([3, 1.5], abs=0.2)
    on_bed = cells.points[cells.embeddings @ stack.encoder.encode_texts(["bed"])[0] > 0.5]
    assert on_bed[:, :2].mean(0) == pytest.approx([5, 0.7], abs=0.3)


def test_a_monolithic_map_keeps_its_errors():
    stack, track, _ = scripted(monolithic=True)
    assert len(stack.map.submaps) == 1
    assert rmse(stack.map, SCENE) > 0.1
    assert track[12].position == pytest.approx(SLIP.apply(np.array([4.2, 2.3, 1.2])))


def test_an_earlier_map_stays_where_it_is(tmp_path):
    save_map(mapped(tour(SCENE, (2.2, 0.8, 1.5), start=12)).map, tmp_path / "map.npz")
    map = scripted(str(tmp_path))[0].map
    assert rmse(map, SCENE) < 0.02
    assert map.submaps[0].T_world_submap.matrix == pytest.approx(np.eye(4))


def test_resampling_at_any_angle_keeps_the_surface_and_the_free_space():
    source = mapped(tour(SCENE, (1.5, 1.5, 1.2)), "none").map
    inside = np.random.default_rng(0).uniform((0.3, 0.3, 1.1), (1.0, 2.7, 1.3), (50, 3))
    for twist in np.random.default_rng(1).normal(size=(3, 6)):
        merge(moved := Volume(0.05), source.volume, pose := exp(twist), 20)
        assert (moved.read("odds", pose.apply(inside)) < 0).all()
        copy = mapped([], "none").map
        copy.volume = moved
        mesh = copy.mesh()
        assert mesh.areas.sum() == pytest.approx(source.mesh().areas.sum(), rel=0.25)
        assert np.median(SCENE.proximity.distance(pose.inverse().apply(mesh.vertices))) < 0.015


def drifted(seed=0, **config):
    """A little more than once round a circle of 100 m."""
    angles = np.linspace(0, 6.6, 300)
    truth = {
        n / 5: Pose.from_yaw((16 * np.cos(a), 16 * np.sin(a), 1), a) @ exp(np.eye(6)[0] * 1.5)
        for n, a in enumerate(angles)
    }
    drift, frame = (
        Drift(DriftConfig(**config), iter(truth.values()).__next__, np.random.default_rng(seed)),
        tour(SCENE, (1, 1, 1))[0],
    )
    estimates = [drift.track(replace(frame, time=time).unposed) for time in truth]
    drift.finish()
    return drift.trajectory(), estimates, truth


def test_drift_is_seeded_stays_level_and_a_loop_mends_most_of_it():
    (closed, estimates, truth), (open_, unmended, _) = drifted(), drifted(loops=False)
    assert pose_errors(closed, truth)["ate"] < pose_errors(open_, truth)["ate"] / 3
    assert not any(estimate.T_new_old for estimate in unmended)
    first = next(index for index, estimate in enumerate(estimates) if estimate.T_new_old)
    moved = estimates[first].T_new_old @ unmended[first].T_world_camera
    assert moved.matrix == pytest.approx(estimates[first].T_world_camera.matrix)
    assert moved.separation(truth[first / 5])[0] < 0.03
    assert all(closed[time].rotation[2] == pytest.approx(truth[time].rotation[2]) for time in truth)
    assert np.array_equal(rows_of(closed), rows_of(drifted()[0]))
    assert not np.array_equal(rows_of(closed), rows_of(drifted(seed=1)[0]))
    assert pose_errors(drifted(position=0, yaw=0, yaw_bias=0)[0], truth)["ate"] < 1e-4


def test_drift_knows_how_far_it_is_off_the_map_nearby():
    errors = []
    for seed in range(8):
        _, estimates, truth = drifted(seed, loops=False)
        errors.append(estimates[285].T_world_camera.separation(truth[57.0])[0])
    assert estimates[150].uncertainty < 0.02  # far from the start, where all of the map is new
    assert estimates[285].uncertainty == pytest.approx(np.sqrt(np.mean(np.square(errors))), rel=0.3)
    assert drifted()[1][-1].uncertainty < 0.05
