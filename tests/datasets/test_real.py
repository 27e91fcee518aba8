"""Recordings from real cameras. Nothing says what they show, so they are checked against themselves."""

from dataclasses import replace
from itertools import islice, pairwise

import cv2
import numpy as np
import pytest

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.datasets import SequenceConfig, UnposedSequence, bags, open_footage, open_sequence


def disagreement(first, second):
    """The median difference (m) between the second frame's depth and where the first frame puts the same surfaces."""
    points, camera = second.T_world_camera.inverse().apply(first.points(8)), second.camera
    x, y, z = points[camera.sees(points)].T
    rows, columns = np.rint([y / z * camera.fy + camera.cy, x / z * camera.fx + camera.cx]).astype(int)
    return np.nanmedian(np.abs(second.depth[rows, columns] - z))


def edge_contrast(frame):
    """The colour image's gradient along the steps in depth, as a multiple of its mean."""
    depth = np.nan_to_num(frame.depth, nan=0, posinf=0)
    least, most = cv2.erode(depth, np.ones((3, 3))), cv2.dilate(depth, np.ones((3, 3)))
    gradient = np.linalg.norm(
        np.gradient(cv2.GaussianBlur(np.float32(frame.colour), (0, 0), 2), axis=(0, 1)), axis=(0, 3)
    )
    return gradient[(least > 0) & (most > 1.04 * least)].mean() / gradient.mean()


@pytest.mark.parametrize(
    ("name", "count", "fx"), [("rgbd_dataset_freiburg1_rpy", 241, 517.3), ("7scenes_kitchen", 167, 585)]
)
def test_frames_agree_where_they_overlap(data, name, count, fx):
    recording = open_sequence(data / "sequences" / name)
    assert (len(recording), recording.skipped, recording.camera.fx) == (count, {}, fx)
    frames = islice(open_sequence(data / "sequences" / name, SequenceConfig(stride=5)), 12)
    assert np.median([disagreement(*pair) for pair in pairwise(frames)]) < 0.025


def test_seven_scenes_colour_fits_depth_better_than_as_stored(data):
    def contrast(lens):
        unposed = open_footage(
            data / "sequences" / "7scenes_kitchen", SequenceConfig(stride=30, colour_intrinsics=lens)
        )
        return np.mean([edge_contrast(frame) for frame in unposed])

    assert contrast(None) > 1.1 * contrast((585, 585, 320, 240))


def test_a_realsense_bag_is_registered_though_it_has_no_poses(data):
    pytest.importorskip("rosbags")
    path, config = data / "sequences" / "realsense_unaligned.bag", SequenceConfig(max_offset=0.11)
    with pytest.raises(InputError, match="has no poses"):
        open_sequence(path)
    (frame,) = unposed = open_footage(path, config)
    assert unposed.skipped == {"no colour near in time": 1}
    assert frame.camera.fx == pytest.approx(613.2, abs=0.1)
    assert np.isfinite(frame.depth).mean() > 0.95
    assert np.nanmedian(frame.depth) == pytest.approx(1.5, abs=0.1)
    source = bags.read(path, config)
    for wrong in (Pose(), source.calibration.T_depth_colour.inverse()):
        (other,) = UnposedSequence(
            replace(source, calibration=replace(source.calibration, T_depth_colour=wrong)), config
        )
        assert edge_contrast(frame) > 1.1 * edge_contrast(other)


def test_photographs_that_do_not_overlap_pass_the_check(data):
    config = SequenceConfig(intrinsics=(518.86, 519.47, 325.58, 253.74), depth_scale=1000)
    assert len(open_sequence(data / "sequences" / "nyu_rooms", config)) == 180


@pytest.mark.parametrize(
    ("name", "mistake", "option"),
    [
        ("rgbd_dataset_freiburg1_rpy", {"depth_scale": 1000}, "--depth-scale 5000"),
        ("rgbd_dataset_freiburg1_rpy", {"camera_axes": "opengl"}, "camera_axes=optical"),
        ("7scenes_kitchen", {"depth_scale": 5000}, "--depth-scale 1000"),
        ("7scenes_kitchen", {"pose_direction": "world_to_camera"}, "pose_direction=camera_to_world"),
    ],
)
def test_a_mistake_is_named_in_real_frames(data, name, mistake, option):
    with pytest.raises(InputError, match=f"{option}$"):
        open_sequence(data / "sequences" / name, SequenceConfig(**mistake))
