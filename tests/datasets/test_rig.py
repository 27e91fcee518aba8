import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose
from mavscout.datasets.rig import reproject

CAMERA = Camera(40, 20, 40.0, 40.0, 19.5, 9.5)


def test_a_near_surface_moves_farther_hides_what_is_behind_and_leaves_a_shadow():
    depth = np.full((20, 40), 4, np.float32)
    depth[:, 10:20] = 1
    row = reproject(depth, CAMERA, CAMERA, Pose(position=np.array([0.1, 0, 0])))[10]
    np.testing.assert_array_equal(row, [np.nan] + [4] * 10 + [np.nan] * 3 + [1] * 10 + [4] * 16)


def test_no_measurement_and_nothing_within_range_stay_apart():
    depth = np.full((20, 40), np.inf, np.float32)
    depth[:10] = np.nan
    np.testing.assert_array_equal(reproject(depth, CAMERA, CAMERA, Pose(position=np.array([0.05, 0, 0]))), depth)


def test_a_narrower_camera_sees_no_cracks():
    narrow = Camera(40, 20, 95.0, 95.0, 19.5, 9.5)
    moved = reproject(np.full((20, 40), 2, np.float32), CAMERA, narrow, Pose(position=np.array([0.03, 0.01, 0.5])))
    np.testing.assert_array_equal(moved, np.float32(2.5))
