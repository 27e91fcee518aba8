"""Recordings with the usual mistakes are stopped with the option that mends them, and imperfect ones pass."""

import re
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.datasets import SequenceConfig, open_sequence
from mavscout.datasets.consistency import Setup, check_consistency
from tests.datasets import room

TIMES = np.arange(30) / 10
GIVEN = {"intrinsics": room.INTRINSICS, "depth_scale": 5000}


def hand_held(time):
    position = np.array([np.cos(time), 0.6 * np.sin(time), 0.3 * np.sin(2 * time)])
    turn = Rotation.from_euler("ZYX", [1.2 * time, 0.2 * np.sin(3 * time), 0.1 * np.cos(2 * time)])
    return Pose(turn.as_matrix(), position) @ room.T_BODY_DEPTH


POSES = np.array([hand_held(time).matrix for time in TIMES])
DEPTHS = np.array([room.view(Pose.from_matrix(pose))[1] for pose in POSES])


def write(folder, poses, w_first=False):
    for time, pose in zip(TIMES, POSES, strict=True):
        for name, image in zip(("rgb", "depth"), room.view(Pose.from_matrix(pose)), strict=True):
            room.save(folder / name / f"{time}.png", image if name == "rgb" else room.units(image, 5000))
    for name in ("rgb", "depth"):
        (folder / f"{name}.txt").write_text("".join(f"{time} {name}/{time}.png\n" for time in TIMES))
    quaternions = Rotation.from_matrix(poses[:, :3, :3]).as_quat(scalar_first=w_first)
    room.save_text(folder / "groundtruth.txt", np.column_stack([TIMES, poses[:, :3, 3], quaternions]))


def with_axes(x, y, z):
    """The poses of a frame whose axes are these, in the optical frame."""
    return POSES @ Pose(np.array([x, y, z], float).T).matrix


def in_units(poses, per_metre):
    scaled = poses.copy()
    scaled[:, :3, 3] *= per_metre
    return scaled


RIGHT, DOWN, FORWARD = np.eye(3)
OPENGL = with_axes(RIGHT, -DOWN, -FORWARD)
MISTAKES = {
    "OpenGL": (OPENGL, {}, {"camera_axes"}),
    "ROS link": (with_axes(FORWARD, -RIGHT, -DOWN), {}, {"camera_axes"}),
    "NED body": (with_axes(FORWARD, RIGHT, DOWN), {}, {"camera_axes"}),
    "PyTorch3D": (with_axes(-RIGHT, -DOWN, FORWARD), {}, {"camera_axes"}),
    "inverted": (np.linalg.inv(POSES), {}, {"pose_direction"}),
    "w first": (POSES, {}, {"quaternion_order"}),
    "inverted, w first": (np.linalg.inv(POSES), {}, {"pose_direction", "quaternion_order"}),
    "OpenGL view matrices": (np.linalg.inv(OPENGL), {}, {"camera_axes", "pose_direction"}),
    "millimetres": (in_units(POSES, 1000), {}, {"pose_scale"}),
    "depth too far": (POSES, {"depth_scale": 1000}, {"depth_scale"}),
    "depth too near": (POSES, {"depth_scale": 25000}, {"depth_scale"}),
    "OpenGL, depth too far": (OPENGL, {"depth_scale": 1000}, {"camera_axes", "depth_scale"}),
    "focal length": (POSES, {"intrinsics": (70, 72.8, 31, 24.5)}, {"intrinsics"}),
    "sign of fy": (POSES, {"intrinsics": (50, -52, 31, 24.5)}, {"intrinsics"}),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_options_in_the_error_mend_the_recording(tmp_path, mistake):
    poses, settings, keys = MISTAKES[mistake]
    write(tmp_path, poses, w_first="w first" in mistake)
    with pytest.raises(InputError, match="the frames disagree, as if") as error:
        open_sequence(tmp_path, SequenceConfig.parse(GIVEN | settings))
    options = re.findall(r"--(?:set sequence\.)?([\w-]+)[= ](\S+)", str(error.value).rpartition("; give ")[2])
    remedy = {key.replace("-", "_"): value for key, value in options}
    assert set(remedy) == keys
    mended = open_sequence(tmp_path, SequenceConfig.parse(GIVEN | settings | remedy))
    room.assert_shows_room(mended, TIMES, slack=0.02)


def test_the_check_can_be_turned_off_and_spares_slam(tmp_path):
    write(tmp_path, OPENGL)
    assert len(open_sequence(tmp_path, SequenceConfig(**GIVEN, check=False))) == 30
    assert len(open_sequence(tmp_path, SequenceConfig(**GIVEN), posed=False)) == 30


def verdict(poses, depths, camera=room.CAMERA):
    try:
        check_consistency(poses, lambda indices: zip(indices.tolist(), depths[indices], strict=True), Setup(camera), "")
    except InputError as error:
        return str(error)
    return "passes"


def noisy(rng):
    depths = DEPTHS * rng.normal(1, 0.03, DEPTHS.shape)
    return np.where(rng.random(DEPTHS.shape) < 0.2, np.nan, depths)


def crowded(rng):
    depths = DEPTHS.copy()
    for depth, left in zip(depths, rng.integers(0, 44, len(depths)), strict=True):
        depth[8:, left : left + 20] = np.minimum(depth[8:, left : left + 20], 0.8)
    return depths


def jittering(rng):
    errors = np.tile(np.eye(4), (len(POSES), 1, 1))
    errors[:, :3, :3] = Rotation.from_rotvec(rng.normal(0, 0.015, (len(POSES), 3))).as_matrix()
    errors[:, :3, 3] = rng.normal(0, 0.02, (len(POSES), 3))
    return POSES @ errors


def drifting():
    return np.array([Pose.from_yaw((0.1 * t, 0, 0.03 * t), 0.06 * t).matrix for t in TIMES]) @ in_units(POSES, 1.1)


@pytest.mark.parametrize("seed", range(2))
def test_imperfect_recordings_pass(seed):
    rng = np.random.default_rng(seed)
    assert verdict(POSES, noisy(rng)) == "passes"
    assert verdict(POSES, crowded(rng)) == "passes"
    assert verdict(jittering(rng), DEPTHS) == "passes"
    assert verdict(drifting(), noisy(rng)) == "passes"


def test_what_cannot_be_judged_passes():
    assert verdict(POSES[:1], DEPTHS[:1]) == "passes"
    assert verdict(POSES[[0] * 30], DEPTHS[[0] * 30]) == "passes"
    assert verdict(POSES, np.full_like(DEPTHS, np.nan)) == "passes"


def test_views_of_a_floor_that_do_not_overlap_pass():
    rng = np.random.default_rng(0)
    down = Rotation.from_euler("XY", rng.normal((np.pi, 0), 0.1, (30, 2))).as_matrix()
    poses = np.array([Pose(rotation, np.array([5.0 * n, 0, 2])).matrix for n, rotation in enumerate(down)])
    depths = np.array([-2 / (room.CAMERA.rays @ rotation[2]) for rotation in down])
    assert verdict(poses, depths) == "passes"


def test_a_mistake_is_found_among_people():
    assert verdict(OPENGL, crowded(np.random.default_rng(0))).endswith("give --set sequence.camera_axes=opengl")


def test_intrinsics_of_half_the_size_are_fitted():
    message = verdict(POSES, DEPTHS, replace(room.CAMERA, fx=25, fy=26, cx=15.5, cy=12))
    fitted = [float(value) for value in message.rpartition("give --intrinsics ")[2].split(",")]
    assert fitted == pytest.approx(room.INTRINSICS, rel=0.06)


def test_the_poses_of_another_recording_fit_no_cause():
    rng = np.random.default_rng(0)
    assert "no usual cause fits" in verdict(POSES, DEPTHS[rng.permutation(30)])
