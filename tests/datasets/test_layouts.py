import shutil

import numpy as np
import pytest

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.datasets import SequenceConfig, open_sequence
from tests.datasets import room

KITTI = SequenceConfig(depth_scale=256)


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "sequences" / "07"


def test_replica(folder):
    times = room.write_replica(folder)
    assert open_sequence(folder).layout == "Replica"
    room.assert_shows_room(open_sequence(folder), times, colour_slack=3)


def test_replica_with_a_short_trajectory_counts_the_rest(folder):
    room.write_replica(folder)
    room.save_text(folder / "traj.txt", np.loadtxt(folder / "traj.txt")[:2])
    assert open_sequence(folder).skipped == {"no pose": 1}


def test_replica_needs_its_camera(folder):
    times = room.write_replica(folder)
    (folder.parent / "cam_params.json").write_text('{"camera": {"w": 64}}')
    with pytest.raises(InputError, match=r"cam_params\.json: camera\.h: Field required"):
        open_sequence(folder)
    (folder.parent / "cam_params.json").unlink()
    with pytest.raises(InputError, match=r"--intrinsics.*--depth-scale"):
        open_sequence(folder)
    config = SequenceConfig(intrinsics=room.INTRINSICS, depth_scale=6553.5)
    room.assert_shows_room(open_sequence(folder, config), times, colour_slack=3)


def test_a_cut_off_jpeg_is_left_out(folder):
    times = room.write_replica(folder)
    path = folder / "results" / "frame000000.jpg"
    path.write_bytes(path.read_bytes()[:-300])
    room.assert_shows_room(recording := open_sequence(folder), times[1:], colour_slack=3)
    assert recording.skipped == {"damaged image": 1}


@pytest.mark.parametrize("lost", ["-1.#INF", "1.#QNAN0", "-1.#IND00e+000", "-nan(ind)", "-inf", "0"])
def test_each_spelling_of_a_lost_pose(folder, lost):
    room.write_scannet(folder)
    (folder / "pose" / "2.txt").write_text(f"{lost} {lost} {lost} {lost} \n" * 4)
    assert open_sequence(folder).skipped == {"no pose": 1}


@pytest.mark.parametrize(("info", "suffix"), [("info.txt", "png"), ("_info.txt", "pgm"), ("../info.txt", "png")])
@pytest.mark.parametrize("baseline", [0, 0.05])
def test_a_sensreader_export_states_its_cameras(folder, info, suffix, baseline):
    times = np.arange(3) / 30
    T_colour_depth = Pose(position=np.array([baseline, 0, 0]))
    for number, time in enumerate(times):
        pose = room.camera_pose(time)
        room.save(folder / f"frame-{number:06}.color.jpg", room.view(pose @ T_colour_depth.inverse(), room.LARGE)[0])
        room.save(folder / f"frame-{number:06}.depth.{suffix}", room.units(room.view(pose)[1], 4000))
        room.save_text(folder / f"frame-{number:06}.pose.txt", pose.matrix)
    matrices = {
        "ColorIntrinsic": room.camera_matrix(room.LARGE, 4),
        "ColorExtrinsic": np.eye(4),
        "DepthIntrinsic": room.camera_matrix(room.CAMERA, 4),
        "DepthExtrinsic": T_colour_depth.matrix,
    }
    lines = [f"m_calibration{key} = {' '.join(map(str, matrix.ravel()))} " for key, matrix in matrices.items()]
    (folder / info).write_text("\n".join(["m_sensorName = Kinect (v1)", "m_depthShift = 4000", *lines]))
    recording = open_sequence(folder)
    assert recording.layout == "SensReader"
    room.assert_shows_room(recording, times, slack=0.002 + baseline, colour_slack=3, coverage=0.85)


def test_scannet_with_larger_colour_and_a_lost_pose(folder):
    times = room.write_scannet(folder)
    room.save_text(folder / "pose" / "2.txt", np.full((4, 4), -np.inf))
    recording = open_sequence(folder)
    assert (recording.layout, recording.camera, recording.skipped) == ("ScanNet", room.CAMERA, {"no pose": 1})
    room.assert_shows_room(recording, times[[0, 2, 3]])


def test_scannet_with_resized_colour_asks_for_its_intrinsics(folder):
    times = room.write_scannet(folder)
    for time in times:
        room.save(folder / "color" / f"{round(time * 30)}.jpg", room.view(room.camera_pose(time))[0])
    with pytest.raises(InputError, match=r"does not fit a principal point.*sequence\.colour_intrinsics="):
        open_sequence(folder)
    config = SequenceConfig(colour_intrinsics=room.INTRINSICS)
    room.assert_shows_room(open_sequence(folder, config), times, colour_slack=3)


def test_folders_like_scannets_without_its_intrinsics_state_nothing(folder):
    room.write_scannet(folder)
    shutil.rmtree(folder / "intrinsic")
    with pytest.raises(InputError, match=r"--intrinsics.*--depth-scale"):
        open_sequence(folder)
    with pytest.raises(InputError, match=r"128x96\) is not registered.*colour_intrinsics"):
        open_sequence(folder, SequenceConfig(intrinsics=room.INTRINSICS, depth_scale=1000))


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("pose/10.txt", np.transpose, "not a rotation and a translation"),
        ("pose/10.txt", lambda pose: pose @ np.diag([1, 1, -1, 1]), "not a rotation and a translation"),
        ("pose/10.txt", lambda pose: pose[:3], "got 3 rows"),
        ("intrinsic/intrinsic_depth.txt", np.transpose, "expected a camera matrix"),
    ],
)
def test_a_bad_matrix_is_named(folder, name, change, cause):
    room.write_scannet(folder)
    room.save_text(folder / name, change(np.loadtxt(folder / name)))
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        open_sequence(folder)


def test_seven_scenes(folder):
    times = room.write_seven_scenes(folder)
    recording = open_sequence(folder)
    assert recording.layout == "7-Scenes"
    assert all(np.isnan(frame.depth[0, :2]).all() for frame in recording)
    room.assert_shows_room(recording, times, colour_slack=0.5, coverage=0.9999)


def test_kitti_is_turned_z_up_and_moved_to_the_colour_camera(folder):
    times = room.write_kitti(folder)
    recording = open_sequence(folder, KITTI)
    assert (recording.layout, recording.camera.far) == ("SemanticKITTI", 10)
    room.assert_shows_room(recording, times, slack=0.004)


def test_kitti_with_arrays_elsewhere_and_the_odometry_benchmarks_poses(tmp_path, folder):
    times = room.write_kitti(folder)
    shutil.rmtree(folder / "depth")
    with pytest.raises(InputError, match=r"no depth images.*sequence\.depth_folder="):
        open_sequence(folder, KITTI)
    for name in ("poses", "stereo"):
        (tmp_path / name).mkdir()
    (folder / "poses.txt").rename(tmp_path / "poses" / "07.txt")
    for number, time in enumerate(times):
        np.save(tmp_path / "stereo" / f"{number:06}.npy", room.view(room.camera_pose(time))[1])
    room.assert_shows_room(open_sequence(folder, SequenceConfig(depth_folder="../../stereo", depth_scale=1)), times)


def test_kitti_states_no_depth_scale(folder):
    room.write_kitti(folder)
    with pytest.raises(InputError, match="does not state its depth scale; give --depth-scale"):
        open_sequence(folder)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("poses.txt", "2 poses, but times.txt has 3"),
        ("times.txt", "2 times, and none for"),
        ("calib.txt", "no line `P2"),
    ],
)
def test_kitti_with_a_cut_off_file(folder, name, cause):
    room.write_kitti(folder)
    (folder / name).write_text("\n".join((folder / name).read_text().splitlines()[:2]))
    with pytest.raises(InputError, match=f"{name} has {cause}"):
        open_sequence(folder, KITTI)


def test_what_is_not_a_sequence(tmp_path, folder):
    with pytest.raises(InputError, match="no such file or folder"):
        open_sequence(folder)
    with pytest.raises(InputError, match="not a recording in a known layout: TUM RGB-D, Replica"):
        open_sequence(tmp_path)
    room.write_replica(folder)
    with pytest.raises(InputError, match="name one inside it: 07"):
        open_sequence(folder.parent)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"intrinsics": "525,319.5,239.5"}, "intrinsics: expected the numbers FX,FY,CX,CY"),
        ({"intrinsics": "0,525,319.5,239.5"}, "intrinsics.0: .*greater than 0"),
        ({"depth_scale": 0}, "depth_scale: .*greater than 0"),
        ({"mount": [0] * 7}, "mount: the quaternion"),
    ],
)
def test_bad_settings(settings, cause):
    with pytest.raises(InputError, match=cause):
        SequenceConfig.parse(settings)
