"""The free volume, and what a path sees of it."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.core.robot import Robot
from mavscout.evaluation.volume import Coverage, FreeVolume
from mavscout.scenarios.reachable import Reachable
from tests.scenarios.buildings import box, scene_of, shell

CAMERA = Robot().camera.model


def free_volume(scene, samples=4000):
    return FreeVolume.of(scene, Reachable(scene, (1, 1, 1), 0.25), CAMERA, samples)


def test_solids_and_sealed_rooms_are_not_free():
    scene = scene_of(room=shell((8, 4, 2)), wall=box((5, 0, 0), (5.2, 4, 2)), crate=box((2, 2, 0), (3, 3, 1)))
    volume = free_volume(scene)
    assert volume.size == pytest.approx(5 * 4 * 2 - 1, rel=0.02)
    assert volume.points[:, 0].max() < 5


def test_one_view_sees_the_frustum():
    scene = scene_of(room=shell((6, 11, 8)))
    coverage = free_volume(scene).coverage(scene, {3.0: Pose.from_yaw((0.5, 5.5, 4), 0) @ T_BODY_CAMERA})
    assert coverage.share() * coverage.size == pytest.approx(10 * 7.5 * 5 / 3, rel=0.03)
    assert coverage.share(2.9) == 0


def test_coverage_is_that_of_one_pose_at_a_time():
    rng = np.random.default_rng(0)
    scene = scene_of(room=shell((20, 8, 3)), wall=box((4, 0, 0), (4.2, 6, 3)))
    volume = free_volume(scene, 1500)
    positions = np.linspace((1, 7, 1), (19, 7, 2), 50)
    track = {0.2 * k: Pose(Rotation.random(rng=rng).as_matrix(), position) for k, position in enumerate(positions)}
    expected = np.full(len(volume.points), np.inf)
    for time, pose in reversed(track.items()):
        in_frustum = CAMERA.sees(pose.inverse().apply(volume.points))
        expected[in_frustum & scene.rays.visible(pose.position, volume.points)] = time
    assert 0.2 < np.isfinite(expected).mean() < 0.9
    np.testing.assert_array_equal(volume.coverage(scene, track).first_seen, expected)


def test_the_time_to_a_share():
    coverage = Coverage(np.r_[np.arange(1.0, 99), np.inf, np.inf], 10.0)
    assert coverage.time_to(0.5) == 50
    assert coverage.time_to() == 98
    assert coverage.time_to(0.99) is None
    assert Coverage(np.zeros(0), 0.0).time_to() is None
