import gzip
import sqlite3
import struct
import sys
from contextlib import closing

import cv2
import numpy as np
import pytest

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.datasets import SequenceConfig, open_sequence
from tests.datasets import room

pytest.importorskip("rosbags")
from tests.datasets.bag_files import COLOUR, DEPTH, POSE_TIMES, TIMES, BagFile

CONTAINERS = ["ros1", "sqlite", "mcap", "ros1 in mcap"]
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


def send(bag, topic, time, form, data):
    bag.add(topic, time, "sensor_msgs/CompressedImage", bag.header(time, "depth"), form, np.frombuffer(data, "u1"))


def zstd_depth(bag, time, depth):
    header = struct.pack("<IIBII", 48, 64, 0, 4 * 64, 5) + b"32FC1"
    send(bag, DEPTH + "/zstd", time, "zstd", header + gzip.compress(depth.tobytes()))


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
    "zstd": zstd_depth,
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


@pytest.mark.parametrize("raw", [True, False])
def test_every_transports_copy_counts_as_one_topic(tmp_path, bag, raw):
    bag.colour()
    bag.info(DEPTH, room.CAMERA)
    if raw:
        bag.depth()
    for time, _, depth in VIEWS:
        DEPTH_FORMS["compressedDepth"](bag, time, depth)
        send(bag, DEPTH + "/compressed", time, "16UC1; jpeg compressed ", b"")
        send(bag, COLOUR + "/compressedDepth", time, "rgb8; compressedDepth png", b"")
        send(bag, COLOUR + "/zstd", time, "zstd", b"x")
    check(path := bag.write(tmp_path))
    check(path, depth_topic=DEPTH)


@pytest.mark.parametrize("encoding", ["mono8", "8UC1"])
def test_a_grey_topic_serves_as_colour_if_named(tmp_path, bag, encoding):
    bag.depth()
    bag.info(DEPTH, room.CAMERA)
    for time, colour, _ in VIEWS:
        bag.image(COLOUR, time, "depth", encoding, colour[..., 0])
    frame = next(iter(open_sequence(bag.write(tmp_path), SequenceConfig(colour_topic=COLOUR))))
    np.testing.assert_array_equal(frame.colour, VIEWS[0][1][..., [0, 0, 0]])


@pytest.mark.parametrize(
    ("sensor", "binning", "roi"),
    [
        (Camera(128, 96, 100, 104, 62, 49), 2, (0, 0, 0, 0)),
        (Camera(100, 80, 50, 52, 51, 34.5), 0, (20, 10, 48, 64)),
        (Camera(200, 150, 100, 104, 92, 69), 2, (30, 20, 96, 128)),
        (room.CAMERA, 2, (0, 0, 0, 0)),
    ],
)
def test_binning_and_a_region_of_interest(tmp_path, bag, sensor, binning, roi):
    bag.depth()
    bag.colour()
    bag.info(DEPTH, sensor, binning=binning, roi=roi)
    check(path := bag.write(tmp_path))
    assert open_sequence(path).camera == room.CAMERA


def test_a_stale_first_camera_info_is_outvoted(tmp_path, bag):
    bag.info(DEPTH, Camera(64, 48, 80, 80, 32, 24))
    bag.info(DEPTH, room.LARGE)
    bag.camera()
    check(bag.write(tmp_path))


def test_camera_info_of_another_size_gives_the_resized_intrinsics(tmp_path, bag):
    bag.depth()
    bag.info(DEPTH, Camera(128, 96, 100, 104, 62.5, 49.5))
    refuse(bag.write(tmp_path), "are for 128x96; give --intrinsics .* 50,52,31,24.5 if they were only resized")


@pytest.mark.parametrize("model", ["Inverse Brown Conrady", "Modified Brown Conrady"])
def test_the_realsense_sdks_distortion_models_run_forwards(tmp_path, bag, model):
    distortion = (-0.15, 0.07, 0.0004, 0.0007, -0.02)
    pixels = np.dstack(np.meshgrid(np.arange(64.0), np.arange(48.0))).reshape(-1, 1, 2)
    ideal = cv2.undistortPoints(pixels, room.camera_matrix(room.CAMERA), np.array(distortion)).reshape(48, 64, 2)
    bag.depth()
    bag.info(DEPTH, room.CAMERA)
    bag.info(COLOUR, room.CAMERA, distortion, model)
    for time in TIMES:
        colour, _ = room.view(room.camera_pose(time), rays=np.dstack([ideal, np.ones((48, 64))]))
        bag.image(COLOUR, time, "depth", "rgb8", colour)
    check(bag.write(tmp_path), {"colour_slack": 0.6})


def test_a_slow_map_to_odom_is_bridged_and_a_dropout_of_odometry_is_not(tmp_path, unposed):
    def T_map_odom(time):
        return Pose(position=np.array([0.1 * time, 0, 0]))

    def T_odom_body(time):
        return T_map_odom(time).inverse() @ room.body_pose(time)

    unposed.tf("map", "odom", T_map_odom, times=[-0.6, 0.15, 2.5])
    unposed.tf("odom", "base_link", T_odom_body, times=POSE_TIMES[np.abs(POSE_TIMES - 0.2) > 0.05])
    unposed.tf("base_link", "depth", room.T_BODY_DEPTH)
    check(path := unposed.write(tmp_path))
    assert open_sequence(path, SequenceConfig(max_gap=0.05)).skipped == {"no pose": 1}


def test_images_stamped_with_link_frames_are_named_and_mended(tmp_path):
    T_depth_colour = Pose(position=np.array([0.1, 0, 0]))
    linked = BagFile()
    linked.depth()
    linked.colour(frame="colour", T_depth_colour=T_depth_colour)
    linked.info(DEPTH, room.CAMERA)
    linked.info(COLOUR, room.CAMERA)
    linked.tf("odom", "base_link", room.body_pose)
    linked.tf("base_link", "depth", room.T_BODY_DEPTH @ T_BODY_CAMERA.inverse())
    linked.tf("base_link", "colour", room.T_BODY_DEPTH @ T_depth_colour @ T_BODY_CAMERA.inverse())
    refuse(path := linked.write(tmp_path), "not optical.*give --set sequence.camera_axes=flu$")
    check(path, {"slack": 0.06, "coverage": 0.9}, camera_axes="flu")


def test_inf_clears_only_as_far_as_the_camera_measures(tmp_path, bag):
    bag.info(DEPTH, room.CAMERA)
    for time, _, depth in VIEWS:
        bag.image(DEPTH, time, "depth", "32FC1", np.where(depth > 2, np.float32(np.inf), depth))
    frames = list(open_sequence(bag.write(tmp_path)))
    assert frames[0].camera.far == pytest.approx(2, abs=0.005)
    for frame, (_, _, depth) in zip(frames, VIEWS, strict=True):
        np.testing.assert_array_equal(frame.depth, np.where(depth > 2, np.inf, depth))


def test_inf_that_the_sampled_images_miss_clears_nothing(tmp_path, bag):
    bag.info(DEPTH, room.CAMERA)
    for number, time in enumerate(np.arange(30) / 100):
        depth = room.view(room.camera_pose(time))[1]
        depth[0, 0] = np.inf if number == 1 else 1
        bag.image(DEPTH, time, "depth", "32FC1", depth)
    assert np.isnan(list(open_sequence(bag.write(tmp_path)))[1].depth[0, 0])


@pytest.mark.parametrize("number", [1, 3])
def test_a_message_that_is_cut_short_is_left_out(tmp_path, number):
    path = whole("sqlite").write(tmp_path) / "room.db3"
    with closing(sqlite3.connect(path)) as database, database:
        depths = f"SELECT messages.id FROM messages JOIN topics ON topic_id = topics.id WHERE name = '{DEPTH}'"
        row = sorted(database.execute(depths))[number - 1]
        database.execute("UPDATE messages SET data = substr(data, 1, 200) WHERE id = ?", row)
    room.assert_shows_room(recording := open_sequence(path), room.EPOCH + np.delete(TIMES, number - 1))
    assert recording.skipped["damaged image"] == 1
