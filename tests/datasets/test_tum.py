import threading
import tracemalloc

import numpy as np
import pytest

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.datasets import SequenceConfig, open_footage, open_sequence
from mavscout.datasets.poses import read_trajectory
from tests.datasets import room

GIVEN = {"intrinsics": room.INTRINSICS, "depth_scale": 5000}


@pytest.fixture
def times(tmp_path):
    return room.write_tum(tmp_path)


def opened(folder, **settings):
    return open_sequence(folder, SequenceConfig.parse(GIVEN | settings))


def edit(path, change):
    path.write_text("".join(change(path.read_text().splitlines(keepends=True))))


def test_images_are_associated_and_poses_interpolated(tmp_path, times):
    recording = opened(tmp_path)
    assert (recording.layout, recording.name, len(recording), recording.skipped) == ("TUM RGB-D", tmp_path.name, 4, {})
    room.assert_shows_room(recording, times)
    room.assert_shows_room(opened(tmp_path, stride=3), times[::3])


@pytest.mark.parametrize(
    ("given", "options"),
    [
        ({}, "--intrinsics .* and --depth-scale"),
        ({"depth_scale": 1}, "--intrinsics [A-Z,]+$"),
        ({"intrinsics": "50,52,31,24"}, "give --depth-scale"),
    ],
)
def test_nothing_is_guessed_for_an_unknown_camera(tmp_path, times, given, options):
    with pytest.raises(InputError, match=options):
        open_sequence(tmp_path, SequenceConfig.parse(given))


def test_a_renamed_benchmark_sequence_is_known_by_its_heading(tmp_path):
    times = room.write_tum(tmp_path, 1, Camera(640, 480, 535.4, 539.2, 320.1, 247.6))
    edit(tmp_path / "depth.txt", lambda lines: ["# file: 'rgbd_dataset_freiburg3_cabinet.bag'\n", *lines])
    room.assert_shows_room(open_sequence(tmp_path), times)


def test_published_intrinsics_are_not_applied_to_resized_images(tmp_path):
    room.write_tum(folder := tmp_path / "rgbd_dataset_freiburg2_xyz", 1)
    with pytest.raises(InputError, match="is 64x48, but its stated intrinsics are for 640x480; give --intrinsics"):
        open_sequence(folder)


def test_depth_beyond_the_range_is_infinite(tmp_path, times):
    whole, cut = (next(iter(opened(tmp_path, far=far))) for far in (None, 2.0))
    assert (whole.camera.far, cut.camera.far) == (5, 2)
    assert 0 < np.isposinf(cut.depth).mean() < 1
    np.testing.assert_array_equal(cut.depth, np.where(whole.depth > 2, np.inf, whole.depth))


@pytest.mark.parametrize("up", ["x", "y", "z", "-x", "-y", "-z"])
def test_the_named_axis_is_turned_up(tmp_path, times, up):
    given, turned = (next(iter(opened(tmp_path, up=axis))).T_world_camera for axis in (None, up))
    turn = (turned @ given.inverse()).rotation
    assert np.linalg.det(turn) == pytest.approx(1)
    assert turn[2, "xyz".index(up[-1])] == pytest.approx(-1 if "-" in up else 1)


def test_what_is_left_out_is_counted(tmp_path):
    times = room.write_tum(tmp_path, 8)
    edit(tmp_path / "rgb.txt", lambda lines: lines[:1] + lines[2:])
    edit(tmp_path / "depth.txt", lambda lines: lines[:-1] + lines[-2:-1])
    edit(tmp_path / "groundtruth.txt", lambda lines: lines[:13] + lines[26:])
    recording = opened(tmp_path)
    reasons = {"repeated timestamp": 1, "no colour near in time": 1, "no depth near in time": 1, "no pose": 2}
    assert recording.skipped == reasons
    room.assert_shows_room(recording, times[[1, 2, 5, 6]])
    assert len(opened(tmp_path, max_gap=0.4)) == 6


def test_images_can_be_read_without_poses(tmp_path, times):
    (tmp_path / "groundtruth.txt").unlink()
    with pytest.raises(InputError, match=r"has no poses: groundtruth\.txt is missing"):
        opened(tmp_path)
    assert [frame.time for frame in open_footage(tmp_path, SequenceConfig(**GIVEN))] == pytest.approx(times, abs=1e-6)


@pytest.mark.parametrize(("setting", "cause"), [("max_offset", r"0\.010 s apart"), ("max_gap", "4 with no pose")])
def test_no_usable_frame_names_the_setting(tmp_path, times, setting, cause):
    with pytest.raises(InputError, match=f"no usable frame.*{cause}.*--set sequence.{setting}="):
        opened(tmp_path, **{setting: 0.001})


SAVED_FORMS = {
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n").replace("/", "\\"),
    "tabs and blank lines": lambda text: text.replace(" ", " \t").replace("\n", " \n\n"),
    "spreadsheet": lambda text: text.replace(" ", ",").replace("\n", ",,\n,,,\n"),
    "quoted": lambda text: "".join('"' + line.replace(" ", '";"') + '"\n' for line in text.splitlines()[1:]),
    "with a header": lambda text: text.removeprefix("# ").replace(" ", ","),
    "reversed": lambda text: "\n".join(text.splitlines()[::-1]),
}


@pytest.mark.parametrize("form", SAVED_FORMS)
def test_files_as_people_save_them(tmp_path, times, form):
    for path in tmp_path.glob("*.txt"):
        path.write_bytes(SAVED_FORMS[form](path.read_text()).encode())
    room.assert_shows_room(opened(tmp_path), times)


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("groundtruth.txt", "1700000000.1 0 0 0 0 0", "got 6 numbers, not 8"),
        ("groundtruth.txt", "1700000000,1 0,5 0 0 0 0 0 1", "got 10 numbers, not 8"),
        ("groundtruth.txt", "1700000000.1 0 0 0 0 0 0 2", "does not have length 1"),
        ("groundtruth.txt", "timestamp tx ty tz qw qx qy qz", "must be `timestamp tx ty tz qx qy qz qw`"),
        ("depth.txt", "1700000000.1", "expected `timestamp filename`"),
        ("rgb.txt", "1700000000010000000 rgb/1700000000.010000.png", "too large to be in seconds"),
        ("rgb.txt", "nan rgb/1700000000.010000.png", "not finite"),
    ],
)
def test_a_bad_line_is_named(tmp_path, times, name, line, cause):
    edit(tmp_path / name, lambda lines: [*lines[:2], line + "\n", *lines[2:]])
    with pytest.raises(InputError, match=f"{name}, line 3: .*{cause}"):
        opened(tmp_path)


DAMAGES = {
    "is cut off": lambda path: path.write_bytes(path.read_bytes()[:-100]),
    "not an image": lambda path: path.write_bytes(b""),
    "16-bit or float": lambda path: room.save(path, np.ones((48, 64), np.uint8)),
    "no file": lambda path: path.unlink(),
}


@pytest.mark.parametrize("damage", DAMAGES)
@pytest.mark.parametrize("number", [0, 2, 3])
def test_a_damaged_image_is_left_out_and_counted(tmp_path, times, damage, number, capfd):
    DAMAGES[damage](sorted(tmp_path.glob("depth/*"))[number])
    recording = opened(tmp_path)
    for _ in range(2):
        room.assert_shows_room(recording, np.delete(times, number))
        assert (len(recording), recording.skipped) == (3, {"damaged image": 1})
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize("cause", DAMAGES)
def test_if_all_images_are_damaged_the_cause_is_named(tmp_path, times, cause):
    for path in tmp_path.glob("depth/*"):
        DAMAGES[cause](path)
    with pytest.raises(InputError, match=cause):
        opened(tmp_path)


def test_an_image_of_another_size_is_counted_as_that(tmp_path, times):
    room.save(max(tmp_path.glob("depth/*")), np.ones((24, 32), np.uint16))
    room.assert_shows_room(recording := opened(tmp_path), times[:3])
    assert recording.skipped == {"image of another size": 1}


@pytest.mark.parametrize("lag", [0.033, 0.05, 0.066, -0.04])
def test_colour_that_is_not_synchronised_is_paired(tmp_path, times, lag):
    names = [f"rgb/{path.name}" for path in sorted(tmp_path.glob("rgb/*"))]
    (tmp_path / "rgb.txt").write_text("".join(f"{t + lag:.6f} {n}\n" for t, n in zip(times, names, strict=True)))
    assert [frame.time for frame in opened(tmp_path)] == pytest.approx(times, abs=1e-6)


def test_a_negative_fy_gives_the_same_points_in_a_right_handed_camera(tmp_path):
    times = room.write_tum(tmp_path, camera=Camera(64, 48, 50, -52, 31, 24.5))
    recording = opened(tmp_path, intrinsics="50,-52,31,24.5")
    assert recording.camera == Camera(64, 48, 50, 52, 32, 24.5)
    room.assert_shows_room(recording, times)


def test_poses_in_utm_get_an_origin_nearby(tmp_path, times):
    rows = np.loadtxt(tmp_path / "groundtruth.txt")
    rows[:, 1:4] += (465_000, 5_247_000, 410)
    room.save_text(tmp_path / "groundtruth.txt", rows)
    room.assert_shows_room(recording := opened(tmp_path), times)
    assert recording.origin.tolist() == [465_000, 5_247_000, 410]
    moved = next(iter(opened(tmp_path, origin="464990,5247000,400"))).T_world_camera
    np.testing.assert_allclose(moved.position, room.camera_pose(0).position + np.array([10, 0, 10]), atol=1e-3)


def test_a_saturated_depth_clears_only_as_far_as_the_camera_measures(tmp_path, times):
    for path, time in zip(sorted(tmp_path.glob("depth/*")), times - room.EPOCH, strict=True):
        depth = room.view(room.camera_pose(time))[1]
        room.save(path, np.where(depth > 2, np.uint16(65535), room.units(depth, 5000)))
    assert opened(tmp_path).camera.far == pytest.approx(2, abs=0.005)


def test_frames_stream_and_leave_no_thread(tmp_path):
    room.write_tum(tmp_path, 1, camera := Camera.from_fov(320, 240, 1.5))
    for name in ("depth", "rgb"):
        image = next((tmp_path / name).iterdir()).name
        (tmp_path / f"{name}.txt").write_text("".join(f"{room.EPOCH + i / 2000} {name}/{image}\n" for i in range(100)))
    recording, threads = opened(tmp_path), threading.active_count()
    tracemalloc.start()
    count = sum(1 for _ in recording)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 100
    assert peak < 8 * camera.width * camera.height * 7
    next(iter(recording))
    assert threading.active_count() == threads


@pytest.mark.parametrize("heading", ["# timestamp tx ty tz qw qx qy qz", "time,x,y,z,qw,qx,qy,qz"])
def test_a_trajectory_whose_heading_puts_w_first_is_refused(tmp_path, heading):
    (path := tmp_path / "poses.txt").write_text(f"# made from qw and qx\n{heading}\n0 1 2 3 1 0 0 0\n")
    with pytest.raises(InputError, match=r"line 2: the columns are `time.* qw qx qy qz`.*quaternion_order=wxyz"):
        read_trajectory(path)
    assert read_trajectory(path, w_first=True).tolist() == [[0, 1, 2, 3, 1, 0, 0, 0]]
