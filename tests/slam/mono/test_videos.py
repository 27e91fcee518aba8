"""From a video to a map, with stand-ins for the networks."""

import json

import cv2
import numpy as np
import pytest

from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.core.mesh import Box
from mavscout.core.pose import Pose
from mavscout.datasets import SequenceWriter
from mavscout.datasets.poses import from_rows
from mavscout.evaluation.trajectories import align_map, align_positions, pose_errors
from mavscout.mapping.files import load_map
from mavscout.runs import RecordingConfig, map_recording, videos
from mavscout.scenarios.render import Renderer
from mavscout.slam.mono.config import MonoConfig
from tests.datasets.video_files import write_video
from tests.slam.mono.scenes import CAMERA, Studio, path, room


class Mapped:
    def __init__(self, folder, source, networks, sequence=None, **mono):
        config = {"poses": "mono", "perception": {"mode": "none"}, "mono": {"depth_focal": None, **mono}}
        if isinstance(source, list):
            source = write_video(folder / "walk.mp4", [frame.colour for frame in source])
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(
                videos, "load_networks", lambda *_, depth: networks._replace(depth=networks.depth if depth else None)
            )
            self.folder, _ = map_recording(
                source, RecordingConfig.parse(config | {"sequence": sequence or {}}), folder / "out", force=True
            )
        self.summary = json.loads((self.folder / "result.json").read_text())["poses"]
        self.remarks = " ".join(self.summary["remarks"])
        rows = np.loadtxt(self.folder / "estimate.tum")
        self.track = dict(zip(rows[:, 0].tolist(), map(Pose.from_matrix, from_rows(rows[:, 1:])), strict=True))

    def gaps(self, truth):
        """From each of the mesh's vertices to the room."""
        return room().proximity.distance(self.vertices(truth))

    def vertices(self, truth):
        """The mesh's, in the room's frame."""
        scale = align_positions(self.track, truth, "similarity").scale
        T_true_own = align_map(
            {time: Pose(pose.rotation, scale * pose.position) for time, pose in self.track.items()}, truth
        )
        return T_true_own.apply(scale * load_map(self.folder).mesh().vertices)


@pytest.fixture(scope="module")
def walk():
    studio = Studio()
    return studio, path(30), studio.film(path(30))


def test_a_video_gives_its_lens_its_path_and_an_upright_mesh_and_repeats(tmp_path, walk):
    studio, truth, frames = walk
    mapped = Mapped(tmp_path, frames, studio.networks())
    errors = pose_errors(mapped.track, truth, "similarity")
    assert list(mapped.track) == list(truth)
    assert mapped.summary["intrinsics"][0] == pytest.approx(CAMERA.fx, rel=0.02)
    assert (errors["ate"], errors["rotation_error"], errors["scale"]) == pytest.approx((0, 0, 1), abs=0.1)
    assert max(errors["ate"], errors["rotation_error"]) < 0.01
    assert np.abs(mapped.track[1.0].rotation[2] - truth[1.0].rotation[2]).max() < 0.04
    assert np.quantile(mapped.gaps(truth), 0.9) < 0.15
    assert (mapped.summary["depth_source"], mapped.summary["intrinsics_source"]) == ("parallax", "estimated")
    assert "Warning" not in mapped.remarks
    first = (mapped.folder / "estimate.tum").read_text()
    assert (Mapped(tmp_path, frames, studio.networks()).folder / "estimate.tum").read_text() == first


@pytest.mark.parametrize("named", [False, True])
def test_a_person_neither_bends_the_path_nor_stays_in_the_mesh(tmp_path, named):
    studio, truth = Studio(), path(24, step=0.035)
    mapped = Mapped(tmp_path, studio.film(truth, person=True), studio.networks(movers=named))
    assert pose_errors(mapped.track, truth, "similarity")["ate"] < 0.015
    walked_through = Box(np.array([2.7, 1.0, 0.35]), np.array([3.3, 2.7, 1.9]))
    assert np.mean(walked_through.distance(mapped.vertices(truth)) == 0) < 0.001


def test_an_unnamed_mover_that_keeps_ahead_of_the_camera_neither_holds_it_nor_stays_in_the_mesh(tmp_path):
    studio, truth = Studio(), path(20)
    mapped = Mapped(tmp_path, studio.film(truth, ahead=True), studio.networks())
    assert pose_errors(mapped.track, truth, "similarity")["ate"] < 0.01
    vertices = load_map(mapped.folder).mesh().vertices
    assert np.mean((np.linalg.norm(vertices[:, :2], axis=1) < 1.7) & (vertices[:, 2] > -1.1)) < 0.001


@pytest.mark.parametrize("step", [0, 0.015])
def test_turning_on_the_spot_gives_the_lens_and_says_that_depth_is_the_networks(tmp_path, step):
    """Flow measures a hand's sway to a fraction of a pixel, but no lens is known so well."""
    studio, truth = Studio(), path(16, step=step, turn=0.05)
    mapped = Mapped(tmp_path, studio.film(truth), studio.networks())
    assert "Depth is the network's alone" in mapped.remarks
    assert mapped.summary["intrinsics"][0] == pytest.approx(CAMERA.fx, rel=0.02)
    assert pose_errors(mapped.track, truth)["rotation_error"] < 0.01


def test_too_much_that_seems_to_move_gets_a_warning(tmp_path, monkeypatch):
    studio = Studio()
    monkeypatch.setattr(videos, "_MOST_LEFT_OUT", 0.1)
    mapped = Mapped(tmp_path, studio.film(path(6), person=True), studio.networks(movers=True))
    assert 0.1 < mapped.summary["left_out"] < 0.5
    assert "taken for the room" in mapped.remarks


def test_a_camera_that_stands_still_says_that_it_knows_neither(tmp_path, walk):
    studio, _, frames = walk
    summary = Mapped(tmp_path, frames[:1] * 6, studio.networks()).summary
    assert (summary["depth_source"], summary["intrinsics_source"], summary["lost"]) == ("network", "assumed", 0)


def test_a_camera_that_never_turns_says_that_its_lens_is_a_guess(tmp_path):
    studio = Studio()
    mapped = Mapped(tmp_path, studio.film(path(10, step=0.08, turn=0, nod=0)), studio.networks())
    assert (mapped.summary["depth_source"], mapped.summary["intrinsics_source"]) == ("parallax", "assumed")
    assert "give --intrinsics" in mapped.remarks


def test_only_the_longer_side_of_a_cut_is_mapped(tmp_path, walk):
    studio, truth, frames = walk
    mapped = Mapped(tmp_path, frames[:20] + studio.film(path(6), seed=1), studio.networks())
    assert "a cut" in mapped.remarks
    assert mapped.summary["gaps"] == [[2.0, 2.5]]
    assert pose_errors(mapped.track, truth, "similarity")["ate"] < 0.01


def test_the_camera_is_found_again_after_black_frames(tmp_path, walk):
    studio, truth, frames = walk
    frames = [frame._replace(colour=0 * frame.colour) if 1.2 <= frame.time <= 1.7 else frame for frame in frames]
    mapped = Mapped(tmp_path, frames, studio.networks())
    assert mapped.summary["gaps"] == [[1.2, 1.7]]
    assert pose_errors(mapped.track, truth, "similarity")["ate"] < 0.02


def test_coming_back_closes_a_loop(tmp_path, walk):
    studio, _, frames = walk
    mapped = Mapped(tmp_path, frames[:24:2] + frames[22::-2], studio.networks(), window=2, neighbours=2)
    assert mapped.summary["loops"] > 0
    assert max(mapped.track[0.0].separation(mapped.track[2.3])) < 0.01


def test_unrelated_pictures_and_a_single_one_are_refused(tmp_path):
    studio = Studio()
    frames = [studio.film(path(1), seed)[0] for seed in range(3)]
    with pytest.raises(InputError, match="cannot be followed"):
        Mapped(tmp_path, frames, studio.networks())
    with pytest.raises(InputError, match="moving picture"):
        Mapped(tmp_path, frames[:1], studio.networks())
    assert not (tmp_path / "out" / "result.json").exists()


def test_a_recordings_depth_and_lens_are_used_and_its_poses_score_the_estimate(tmp_path, walk):
    studio, _, _ = walk
    renderer = Renderer(room())
    with SequenceWriter(tmp_path / "sequence") as writer:
        for time, pose in path(14).items():
            colour, depth, _ = renderer.render(CAMERA, pose)
            depth[:30, :40] = np.nan
            writer.write(Frame(time, colour, depth, CAMERA, pose))
    summary = Mapped(tmp_path, tmp_path / "sequence", studio.networks()).summary
    assert (summary["depth_source"], summary["intrinsics"][0]) == ("sensor", CAMERA.fx)
    assert summary["scale"] == pytest.approx(1, abs=0.01)
    assert summary["ate"] < 0.005


@pytest.mark.parametrize(("able", "dtype"), [(True, "torch.bfloat16"), (False, "torch.float32")])
def test_the_networks_go_to_a_gpu_in_the_half_precision_that_cannot_overflow(monkeypatch, able, dtype):
    from mavscout.perception.monocular import placement

    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr("torch.cuda.is_bf16_supported", lambda including_emulation: able)
    assert tuple(map(str, placement())) == ("cuda", dtype)


def test_the_real_networks_see_depth_and_likeness_in_a_real_picture(data):
    from mavscout.perception.monocular import MetricDepth, PatchEmbeddings

    config, name = MonoConfig(), str(data / "sequences" / "7scenes_kitchen" / "frame-000000")
    colour = cv2.resize(cv2.imread(f"{name}.color.jpg", cv2.IMREAD_COLOR_RGB), (384, 288))
    truth = cv2.resize(cv2.imread(f"{name}.depth.png", -1), (384, 288), interpolation=cv2.INTER_NEAREST) / 1000
    errors = np.log(MetricDepth(config.depth_model, config.depth_pixels).depth(colour)[truth > 0] / truth[truth > 0])
    assert np.median(np.abs(errors)) < 0.2
    embedder = PatchEmbeddings(config.embedding_model, config.embedding_pixels)
    patches, shifted = embedder.embed(colour), embedder.embed(np.roll(colour, 48, 1))
    assert patches.shape == (18, 24, 384)
    assert np.median((patches[9, :20] @ shifted[9].T).argmax(1) - np.arange(20)) == 3
