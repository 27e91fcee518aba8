"""Stereo pairs, and IMUs that lie apart from the camera."""

import cv2
import numpy as np
import pytest

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.datasets import SequenceConfig, open_sequence
from mavscout.slam.geometry import exp
from tests.datasets import room
from tests.slam.rig import circling, imu_rows

CAMERA = Camera(240, 160, 190.0, 192.0, 121.0, 78.0)
TIMES = np.arange(3) / 10
T_BODY_LEFT = exp(np.array([0.1, -0.3, 1.5, -0.02, -0.06, 0.01]))
T_LEFT_RIGHT = exp(np.array([0.01, -0.02, 0.005, 0.15, 0.002, -0.001]))
DISTORTION = [-0.2, 0.05, 0.001, 0.0]


def speckled(pose, rays=None):
    rays = CAMERA.rays if rays is None else rays
    points = pose.apply(rays * room.view(pose, CAMERA, rays)[1][..., None])
    return (
        (128 + 25 * np.sin(points @ np.random.default_rng(0).normal(0, 35, (3, 12))).sum(-1)).clip(0, 255).astype("u1")
    )


def assert_on_the_walls(recording):
    assert len(recording) == len(TIMES)
    for frame in recording:
        assert np.isfinite(frame.depth).mean() > 0.75
        assert np.percentile(np.abs((np.abs(frame.points()) - room.HALF_SIZE).max(1)), 80) < 0.04


@pytest.fixture
def euroc(tmp_path):
    pixels = np.indices((CAMERA.width, CAMERA.height), float).T.reshape(-1, 1, 2)
    flat = cv2.undistortPoints(pixels, room.camera_matrix(CAMERA), np.array(DISTORTION))
    rays, root = np.dstack([flat.reshape(160, 240, 2), np.ones((160, 240))]), tmp_path / "mav0"

    def body(time):
        return circling(time) @ T_BODY_LEFT.inverse()

    def write(name, pose, rows, more=""):
        (root / name).mkdir(parents=True, exist_ok=True)
        (root / name / "sensor.yaml").write_text(f"%YAML:1.0\nT_BS:\n  data: {pose.matrix.ravel().tolist()}\n{more}")
        lines = (",".join(map(str, [stamp(time), *rest])) + "\r\n" for time, *rest in rows)
        (root / name / "data.csv").write_text("#timestamp [ns],...\n" + "".join(lines))

    def stamp(time):
        return int(room.EPOCH) * 10**9 + round(time * 1e9)

    lens = "resolution: [240, 160]\ncamera_model: pinhole\nintrinsics: [190, 192, 121, 78] #fu, fv, cu, cv\n"
    lens += f"distortion_model: radial-tangential\ndistortion_coefficients: {DISTORTION}\n"
    for name, pose in (("cam0", T_BODY_LEFT), ("cam1", T_BODY_LEFT @ T_LEFT_RIGHT)):
        write(name, pose, [(time, f"{stamp(time)}.png") for time in TIMES], lens)
        for time in TIMES:
            room.save(root / name / "data" / f"{stamp(time)}.png", speckled(body(time) @ pose, rays))
    times = np.arange(-2, 44) / 200
    write("imu0", Pose(), np.column_stack([times, imu_rows(lambda time: body(time) @ T_BODY_CAMERA, times)]))
    states = [(time, *body(time).position, *np.roll(body(time).quaternion, 1), *[0] * 9) for time in times]
    write("state_groundtruth_estimate0", Pose(), states)
    return tmp_path


def test_euroc_is_rectified_and_its_imu_moved_to_the_camera(euroc):
    assert_on_the_walls(recording := open_sequence(euroc))
    frame = list(recording)[1]
    T_left_camera = circling(0.1).inverse() @ frame.T_world_camera
    expected = imu_rows(lambda time: circling(time) @ T_left_camera, frame.imu[:, 0] - room.EPOCH)
    assert frame.imu[:, 1:] == pytest.approx(expected, abs=0.003)
    assert len(frame.imu) == 20
    assert open_sequence(euroc / "mav0").layout == "EuRoC"


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("cam0/sensor.yaml", "radial-tangential", "equidistant", "distortion_model"),
        ("cam1/sensor.yaml", "data: [", "data: [[", "not valid YAML"),
        ("cam1/sensor.yaml", "[240, 160]", "[752, 480]", "its calibration is for"),
        ("cam1/data.csv", "\n17", "\n18", "no image at the same time"),
        ("cam0/data.csv", ".png", ".jpg", "data.csv, line 2: .* there is no file"),
        ("imu0/data.csv", ",", ",,", "imu0/data.csv, line 2"),
    ],
)
def test_faults_in_euroc_are_named(euroc, name, old, new, cause):
    (path := euroc / "mav0" / name).write_text(path.read_text().replace(old, new))
    with pytest.raises(InputError, match=cause):
        open_sequence(euroc)


@pytest.mark.parametrize("left", [0, 2])
def test_kitti_without_depth_images_uses_its_pair(tmp_path, left):
    shifts = {0: 0.0, 1: 0.2, 2: -0.06, 3: 0.15}
    for number in (left, left + 1):
        for index, time in enumerate(TIMES):
            pose = circling(time) @ Pose(position=np.array([shifts[number], 0, 0]))
            room.save(tmp_path / f"image_{number}" / f"{index:06}.png", speckled(pose))
    room.save_text(tmp_path / "times.txt", TIMES)
    room.save_text(tmp_path / "poses.txt", [(T_BODY_CAMERA.inverse() @ circling(t)).matrix[:3].ravel() for t in TIMES])
    projections = (room.camera_matrix(CAMERA) @ np.c_[np.eye(3), [-shift, 0, 0]] for shift in shifts.values())
    (tmp_path / "calib.txt").write_text(
        "".join(f"P{n}: {' '.join(map(str, p.ravel()))}\n" for n, p in enumerate(projections))
    )
    assert_on_the_walls(open_sequence(tmp_path))


def test_a_blank_wall_gives_no_depth_rather_than_a_guess(euroc):
    for path in euroc.glob("mav0/cam*/data/*.png"):
        room.save(path, np.full((160, 240), 120, np.uint8))
    assert np.isfinite(next(iter(open_sequence(euroc))).depth).mean() < 0.02


@pytest.mark.parametrize("linked", [True, False])
def test_a_bags_imu_is_read_if_tf_links_it_to_the_camera(tmp_path, linked):
    bag = pytest.importorskip("tests.datasets.bag_files", reason="needs the extra `bags`").BagFile()
    bag.camera()
    bag.robot()
    for time in np.arange(60) / 200:
        rate, force = (bag.make("geometry_msgs/Vector3", 0, 0, z) for z in (1.5, 9.81))
        parts = bag.make("geometry_msgs/Quaternion", 0, 0, 0, 1), np.zeros(9), rate, np.zeros(9), force, np.zeros(9)
        bag.add("/imu", time, "sensor_msgs/Imu", bag.header(time, "base_link" if linked else "loose"), *parts)
    frame = list(open_sequence(path := bag.write(tmp_path)))[1]
    if linked:
        expected = imu_rows(room.camera_pose, np.full(20, 0.1))
        assert frame.imu[:, 1:] == pytest.approx(expected, abs=1e-3)
    else:
        assert len(frame.imu) == 0
        with pytest.raises(InputError, match="tf does not link 'loose'"):
            open_sequence(path, SequenceConfig(imu_topic="imu"))
