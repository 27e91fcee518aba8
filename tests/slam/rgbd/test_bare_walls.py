"""An endless bare corridor, in light that does not stay on its walls."""

from functools import cache

import numpy as np
import pytest

from mavscout.core.frame import UnposedFrame
from mavscout.env.sensors import DepthNoise, Imu, ImuNoise, measure_depth
from mavscout.slam.config import SlamConfig
from tests.slam.rig import CAMERA, facing, imu_rows

pytest.importorskip("gtsam", reason="needs the extra `slam`")

HALF_WIDTHS = np.array([np.inf, 1.0, 1.2])


def path(time):
    """From rest to 1.2 m/s, looking from side to side."""
    time = max(time, 0)
    return facing((1.2 * (time - np.tanh(time)), 0, 0), 0.2 * (1 - np.cos(1.5 * time)))


def soft(inside):
    return np.clip(inside / 0.04, 0, 1)


def even(points, time):
    return 1


def lamp(points, time):
    radii = np.linalg.norm(CAMERA.rays[..., :2], axis=2)
    return 0.5 + soft(0.6 - radii) * (0.5 + 0.1 * np.cos(40 * radii))


def highlights(points, time):
    """Of lamps in a row, which seem to move at half the camera's speed."""
    along = (points[..., 0] - path(time).position[0] / 2) % 1.5 - 0.75
    return 1 + 0.5 * soft(0.15 - np.hypot(along, points[..., 2]))


def shadow(points, time):
    return 1 - 0.5 * soft(0.3 - np.abs((points[..., 0] - 0.4 * time) % 3 - 1.5)) * soft(0.5 - points[..., 2])


def posters(points, time):
    return shadow(points, 0)


def wallpaper(points, time):
    return 1 + 0.3 * np.tanh(
        4 * np.sin(9 * points[..., 0] + 3 * np.sin(2 * points[..., 0])) * np.cos(9 * points[..., 1:].sum(2))
    )


@cache
def true_imu(step):
    times = step / 5 - np.arange(40)[::-1] / 200
    return times, imu_rows(path, times)


@cache
def flown(light, duration, max_drift=1.0, inertial=True):
    """Each frame's estimate and true error (m), up to the first that is lost, and the estimator's figures."""
    rng = np.random.default_rng(0)
    imu = Imu(ImuNoise(), rng)
    slam = SlamConfig.parse({"max_drift": max_drift, "imu": {"enabled": inertial}}).open(path(0))
    estimates, errors = [], []
    for step in range(5 * duration):
        pose = path(step / 5)
        rays = CAMERA.rays @ pose.rotation.T
        depths = HALF_WIDTHS / (np.abs(rays) + 1e-9)
        depth = depths.min(2).clip(max=50).astype(np.float32)
        grey = (90 + 30 * depths.argmin(2)) * light(pose.position + rays * depth[..., None], step / 5)
        colour = np.repeat(grey.astype(np.uint8)[..., None], 3, axis=2)
        times, rows = true_imu(step)
        samples = np.column_stack([times, imu.measure(rows, 0.2)])
        depth = measure_depth(depth, CAMERA, DepthNoise(enabled=True), rng)
        estimates.append(slam.track(UnposedFrame(step / 5, colour, depth, CAMERA, samples)))
        if estimates[-1].tracking == "lost":
            break
        errors.append(estimates[-1].T_world_camera.separation(pose)[0])
    return estimates, errors, slam.finish()


@pytest.mark.parametrize("light", [lamp, highlights, shadow])
def test_the_imu_carries_the_camera_through_moving_light(light):
    estimates, errors, figures = flown(light, 5)
    assert {estimate.tracking for estimate in estimates} == {"tracked"}
    assert max(errors) < 2 * figures["uncertainty"] < 0.3
    assert estimates[-1].uncertainty < 0.02  # it comes no nearer to any wall by sliding along


@pytest.mark.parametrize("pattern", [posters, wallpaper])
def test_a_pattern_that_stays_on_the_walls_holds_the_camera(pattern):
    _, errors, figures = flown(pattern, 5)
    assert max(errors) < 0.02 * path(5).position[0]
    assert figures["uncertainty"] < flown(shadow, 5)[2]["uncertainty"] / 3


@pytest.mark.parametrize("inertial", [True, False])
def test_it_is_lost_before_it_is_far_off(inertial):
    estimates, errors, _ = flown(even, 12, max_drift=0.3, inertial=inertial)
    assert estimates[-1].tracking == "lost"
    assert len(estimates) > (25 if inertial else 1)
    assert max(errors) < 0.6


def test_the_covariance_of_dead_reckoning_is_that_of_a_twice_integrated_noise():
    from mavscout.slam.rgbd.covariance import OdometryCovariance, ProcessNoise

    covariance, start = OdometryCovariance(np.zeros((15, 15))), path(0)
    for _ in range(50):
        covariance.predict(start, start, np.zeros(3), 0.2, ProcessNoise(gyro=0, accelerometer=0.1))
        covariance.make_keyframe()
    assert covariance.drift == pytest.approx(np.eye(3) * 0.1**2 * 10**3 / 3, rel=1e-3)
