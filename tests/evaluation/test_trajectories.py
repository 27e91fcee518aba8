import numpy as np
import pytest

from mavscout.core.pose import Pose
from mavscout.evaluation.trajectories import align_map, pose_errors
from mavscout.slam.geometry import Similarity, exp

ELSEWHERE = exp(np.array([0.3, -0.5, 1.0, 4, 5, 6]))
CIRCLE = {time: Pose.from_yaw((np.cos(time), np.sin(time), 0), time) for time in np.arange(32) * np.pi / 16}


def test_a_moved_copy_has_no_error_and_a_scaled_one_only_under_rigid_alignment():
    for scale, alignment, ate in ((1, "rigid", 0), (1.5, "rigid", 0.5), (1.5, "similarity", 0)):
        estimate = {time: Similarity(ELSEWHERE, scale).move(pose) for time, pose in CIRCLE.items()}
        errors = pose_errors(estimate, CIRCLE, alignment)
        assert errors["alignment"] == alignment
        assert errors["ate"] == pytest.approx(ate, abs=1e-9)
        assert (errors["rpe"] > 0.1) == (ate > 0)
        assert errors["rotation_error"] == pytest.approx(0, abs=1e-9)


def test_steady_drift_is_the_relative_error_of_one_second():
    truth = {time / 5: Pose() for time in range(50)}
    errors = pose_errors({time: Pose.from_yaw((0, 0, 0.02 * time), 0.01 * time) for time in truth}, truth)
    assert (errors["rpe"], errors["rpe_rotation"]) == pytest.approx((0.02, 0.01))
    assert errors["rotation_error"] == pytest.approx(0.01 * np.std(list(truth)))


def test_only_shared_times_are_compared():
    assert pose_errors({0.0: Pose(), 7.0: Pose()}, CIRCLE) == {}
    errors = pose_errors(dict(list(CIRCLE.items())[:2]), CIRCLE)
    assert (errors["compared"], errors["rpe"]) == (2, None)


@pytest.mark.parametrize("speed", [0, 1])
def test_a_hover_or_a_straight_flight_still_aligns_its_map(speed):
    truth = {float(time): Pose.from_yaw((speed * time, 0, 0), 0) for time in range(5)}
    found = align_map({time: ELSEWHERE.inverse() @ pose for time, pose in truth.items()}, truth)
    assert found.matrix == pytest.approx(ELSEWHERE.matrix)
