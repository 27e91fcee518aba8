import sqlite3
import struct
import sys
from contextlib import closing

import cv2
import numpy as np
import pytest

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.datasets import SequenceConfig, open_sequence
from tests.datasets import room

pytest.importorskip("rosbags")
from tests.datasets.bag_files import COLOUR, DEPTH, TIMES, BagFile

CONTAINERS = ["ros1", "sqlite", "mcap"]
VIEWS = [(time, *room.view(room.camera_pose(time))) for time in TIMES]
MOUNT = [*room.T_BODY_DEPTH.position, *room.T_BODY_DEPTH.quaternion]


def check(path, slacks=None, **settings):
    room.assert_shows_room(open_sequence(path, SequenceConfig.parse(settings)), room.EPOCH + TIMES, **slacks or {})


def refuse(path, cause, **settings):
    with pytest.raises(InputError, match=cause) as error:
        list(open_sequence(path, SequenceConfig.parse(settings)))
    assert "\n" not in str(error.value)


def whole(container="ros1"):
    bag = BagFile(container)
    bag.camera()
    bag.robot()
    return bag


@pytest.fixture
def bag():
    """Poses, and no images."""
    bag = BagFile()
    bag.robot()
    return bag


@pytest.fixture
def unposed():
    bag = BagFile()
    bag.camera()
    return bag


@pytest.mark.parametrize("container", CONTAINERS)
def test_each_container_whole_and_cut_off(tmp_path, container):
    path = whole(container).write(tmp_path)
    file = path if path.is_file() else next(path.glob("room.*"))
    for name in {path, file}:
        check(name)
    assert next(iter(open_sequence(path))).time == room.EPOCH
    file.write_bytes(file.read_bytes()[: file.stat().st_size // 2])
    for name in {path, file}:
        refuse(name, "is cut off")


def test_a_ros2_bag_without_message_definitions(tmp_path):
    path = whole("sqlite").write(tmp_path) / "room.db3"
    with closing(sqlite3.connect(path)) as database:
        database.executescript("UPDATE schema SET schema_version = 3; DROP TABLE message_definitions;")
    check(path)


def test_without_rosbags_the_install_line_is_given(tmp_path, monkeypatch):
    (tmp_path / "any.bag").touch()
    monkeypatch.setitem(sys.modules, "rosbags.highlevel", None)
    refuse(tmp_path / "any.bag", r'pip install "\.\[bags\]"')


def inverse_depth(bag, time, depth):
    a, b = 100.0 * 101, 1 - 100.0 * 101 / 10
    form, values = "32FC1; compressedDepth png", room.units(a / depth + b, 1)
    bag.compressed(DEPTH + "/compressedDepth", time, "depth", form, values, struct.pack("<iff", 0, a, b))


DEPTH_FORMS = {
    "float": lambda bag, t, d: bag.image(DEPTH, t, "depth", "32FC1", d),
    "big-endian, padded": lambda bag, t, d: bag.image(DEPTH, t, "depth", "16UC1", room.units(d, 1e3).astype(">u2"), 6),
    "arriving in reverse": lambda bag, t, d: bag.image(DEPTH, t, "depth", "32FC1", d, arrival=1 - t),
    "compressedDepth": lambda bag, t, d: bag.compressed(
        DEPTH + "/compressedDepth", t, "depth", "16UC1; compressedDepth", room.units(d, 1e3), bytes(12)
    ),
    "png": lambda bag, t, d: bag.compressed(
        DEPTH + "/compressed", t, "depth", "16UC1; png compressed", room.units(d, 1e3)
    ),
    "inverse depth": inverse_depth,
}


@pytest.mark.parametrize("form", DEPTH_FORMS)
def test_depth_encodings(tmp_path, bag, form):
    bag.colour()
    bag.info(DEPTH, room.CAMERA)
    for time, _, depth in VIEWS:
        DEPTH_FORMS[form](bag, time, depth)
    check(bag.write(tmp_path))


def mosaic(colour):
    rows, columns = np.indices(colour.shape[:2])
    return colour[rows, columns, rows % 2 + columns % 2]


COLOUR_FORMS = {
    "bgr8": lambda rgb: rgb[..., ::-1],
    "rgba8": lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2RGBA),
    "yuv422": lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_UYVY),
    "yuv422_yuy2": lambda rgb: cv2.cvtColor(rgb, cv2.COLOR_RGB2YUV_YUY2),
    "bayer_rggb8": mosaic,
    "bayer_rggb8; png compressed": mosaic,
    "rgb8; jpeg compressed bgr8": lambda rgb: rgb[..., ::-1],
    "jpeg": lambda rgb: rgb[..., ::-1],
}


@pytest.mark.parametrize("form", COLOUR_FORMS)
def test_colour_encodings(tmp_path, bag, form):
    bag.depth()
    bag.info(COLOUR, room.CAMERA)
    for time, colour, _ in VIEWS:
        add = bag.compressed if "jpeg" in form or "png" in form else bag.image
        add(COLOUR, time, "depth", form, COLOUR_FORMS[form](colour))
    check(bag.write(tmp_path), {"colour_slack": 3})


def test_the_special_values_of_rep_117(tmp_path, bag):
    depth = np.ones((48, 64), np.float32)
    depth[0, :5] = np.nan, -np.inf, 0, np.inf, 5.1
    bag.image(DEPTH, 0, "depth", "32FC1", depth)
    bag.info(DEPTH, room.CAMERA)
    (frame,) = open_sequence(bag.write(tmp_path))
    assert frame.colour is None
    np.testing.assert_array_equal(frame.depth[0, :6], [np.nan, np.nan, np.nan, np.inf, np.inf, 1])


def test_mono16_states_no_scale_and_a_bag_without_camera_info_no_intrinsics(tmp_path, bag):
    bag.colour()
    for time, _, depth in VIEWS:
        bag.image(DEPTH, time, "depth", "mono16", room.units(depth, 4000))
    refuse(path := bag.write(tmp_path), "--intrinsics.*--depth-scale")
    check(path, intrinsics=room.INTRINSICS, depth_scale=4000)


def test_topics_are_found_among_others_or_named(tmp_path):
    bag = whole()
    bag.depth("/camera/ir/image_raw")
    bag.depth("/rear/depth/image_raw")
    bag.image("/camera/infra1/image_raw", 0, "left", "mono8", np.zeros((48, 64), np.uint8))
    bag.compressed(COLOUR + "/compressed", 0, "depth", "jpeg", np.zeros((48, 64, 3), np.uint8))
    path = bag.write(tmp_path)
    refuse(path, f"several depth topics: {DEPTH}, /rear/depth/image_raw; choose with --set sequence.depth_topic=")
    refuse(path, f"did you mean '{DEPTH}'", depth_topic="/camera/depth/image")
    refuse(path, "unknown depth encoding 'rgb8'", depth_topic=COLOUR, intrinsics=room.INTRINSICS)
    check(path, depth_topic=DEPTH[1:])


def test_a_bag_without_depth_lists_its_images(tmp_path, bag):
    bag.colour()
    refuse(bag.write(tmp_path), rf"no depth topic.*{COLOUR} \(rgb8\)")


def test_depth_is_registered_to_a_colour_camera_beside_it(tmp_path, bag):
    T_depth_colour = Pose.from_yaw((0.15, -0.02, 0.01), 0.03)
    bag.depth()
    bag.colour(frame="colour", camera=(narrow := Camera(128, 96, 130, 131, 62, 49)), T_depth_colour=T_depth_colour)
    bag.info(DEPTH, room.CAMERA)
    bag.info(COLOUR, narrow)
    bag.tf("base_link", "colour", room.T_BODY_DEPTH @ T_depth_colour)
    check(path := bag.write(tmp_path), {"slack": 0.06, "coverage": 0.99})
    frame = next(iter(open_sequence(path)))
    assert (frame.camera.width, frame.camera.fx, frame.camera.cx) == (64, 65, 30.75)
    np.testing.assert_allclose(frame.T_world_camera.matrix, (room.camera_pose(0) @ T_depth_colour).matrix, atol=1e-4)


def test_cameras_that_nothing_links_are_not_taken_as_registered(tmp_path, bag):
    bag.depth()
    bag.colour(frame="colour")
    bag.info(DEPTH, room.CAMERA)
    refuse(path := bag.write(tmp_path), "tf does not link 'depth' to 'colour'.*sequence.registered=true")
    check(path, registered=True)


def test_distortion_is_undone(tmp_path, bag):
    distortion = (0.3, -0.1, 0.01, -0.01, 0.0)
    pixels = np.dstack(np.meshgrid(np.arange(64.0), np.arange(48.0))).reshape(-1, 1, 2)
    ideal = cv2.undistortPoints(pixels, room.camera_matrix(room.CAMERA), np.array(distortion)).reshape(48, 64, 2)
    for time in TIMES:
        colour, depth = room.view(room.camera_pose(time), rays=np.dstack([ideal, np.ones((48, 64))]))
        bag.image(DEPTH, time, "depth", "32FC1", depth)
        bag.image(COLOUR, time, "depth", "rgb8", colour)
    bag.info(DEPTH, room.CAMERA, distortion)
    check(bag.write(tmp_path), {"slack": 0.05, "coverage": 0.8})


def test_rectified_images_use_the_projection_and_a_fisheye_is_refused(tmp_path, bag):
    bag.depth("/camera/depth/image_rect")
    bag.depth()
    bag.colour()
    bag.info(DEPTH, Camera(64, 48, 40, 40, 32, 24), (0.1,) * 4, "equidistant", rectified=room.CAMERA)
    check(path := bag.write(tmp_path), depth_topic="/camera/depth/image_rect")
    refuse(path, "distortion model 'equidistant'", depth_topic=DEPTH)


def test_odometry_with_the_camera_in_tf(tmp_path, unposed):
    unposed.odometry()
    unposed.tf("base_link", "depth", lambda time: room.T_BODY_DEPTH)
    check(unposed.write(tmp_path))


def test_odometry_under_a_camera_that_pans(tmp_path, unposed):
    unposed.odometry(motion=lambda time: room.body_pose(time) @ Pose.from_yaw((0, 0, 0), -time))
    unposed.tf("base_link", "depth", lambda time: Pose.from_yaw((0, 0, 0), time) @ room.T_BODY_DEPTH)
    check(unposed.write(tmp_path))


def test_pose_topics_without_tf(tmp_path, unposed):
    unposed.odometry()
    unposed.odometry("/mocap", child=None, motion=room.camera_pose)
    path = unposed.write(tmp_path)
    refuse(path, "several pose topics: /mocap, /odom; choose with --set sequence.pose_topic=")
    refuse(path, "tf does not link 'base_link' to 'depth'.*sequence.mount=", pose_topic="/odom")
    refuse(path, "does not say whose pose.*sequence.body_frame=", pose_topic="/mocap")
    check(path, pose_topic="/odom", mount=MOUNT)
    check(path, pose_topic="/mocap", body_frame="depth")


def test_the_world_is_the_root_of_tf_unless_named(tmp_path):
    bag, T_map_odom = whole(), Pose.from_yaw((5, 6, 0), 1)
    bag.tf("map", "odom", T_map_odom)
    check(path := bag.write(tmp_path), world_frame="odom")
    refuse(path, "did you mean 'odom'.*sequence.world_frame=", world_frame="odum")
    pose = next(iter(open_sequence(path))).T_world_camera
    np.testing.assert_allclose(pose.matrix, (T_map_odom @ room.camera_pose(0)).matrix, atol=1e-5)


def test_static_transforms_alone_are_no_poses(tmp_path, unposed):
    unposed.tf("base_link", "depth", room.T_BODY_DEPTH)
    refuse(unposed.write(tmp_path), "has no poses")


@pytest.mark.parametrize(
    ("parent", "child", "cause"), [("map", "base_link", "two parents"), ("depth", "odom", "a loop")]
)
def test_tf_that_is_no_tree(tmp_path, parent, child, cause):
    bag = whole()
    bag.tf(parent, child, Pose())
    refuse(bag.write(tmp_path), cause)
