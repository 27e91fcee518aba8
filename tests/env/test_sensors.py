import numpy as np
import pytest

from mavscout.core.camera import Camera
from mavscout.env.sensors import DepthNoise, Imu, ImuNoise, measure_depth

CAMERA = Camera.from_fov(320, 240, np.pi / 2)


def measure(truth, **noise):
    truth = np.broadcast_to(np.float32(truth), (240, 320))
    return measure_depth(truth, CAMERA, DepthNoise(**noise), np.random.default_rng(0))


def test_without_noise_only_the_range_applies():
    np.testing.assert_array_equal(measure(np.tile([0.05, 2, 6, np.inf], 80))[0, :4], [np.nan, 2, np.inf, np.inf])


@pytest.mark.parametrize("depth", [1, 4])
def test_noise_grows_with_the_square_of_depth(depth):
    measured = measure(depth, enabled=True)
    assert np.nanmean(measured) == pytest.approx(depth, abs=1e-3)
    assert np.nanstd(measured) == pytest.approx(0.0015 * depth**2, rel=0.03)
    assert np.isnan(measured).mean() == pytest.approx(0.01, abs=0.002)


def test_edges_drop_out_more():
    dropped = np.isnan(measure(np.repeat([1, 3], 160), enabled=True, dropout=0))
    assert dropped[:, 159:161].mean() == pytest.approx(0.3, abs=0.06)
    assert not np.delete(dropped, [159, 160], axis=1).any()


def test_noise_puts_nothing_in_the_sky():
    assert not np.isfinite(measure(np.inf, enabled=True, sigma=0.1)).any()


def test_the_imu_has_the_stated_noise_and_a_bias_that_wanders():
    def measured(**noise):
        imu = Imu(ImuNoise(**noise), np.random.default_rng(0))
        return np.array([imu.measure(np.zeros((40, 6)), 0.2) for _ in range(500)])

    assert not measured(enabled=False).any()
    np.testing.assert_allclose(measured().std(1).mean(0), np.repeat([1.7e-4, 2e-3], 3) * 200**0.5, rtol=0.05)
    biases = measured(gyro_noise=0, accelerometer_noise=0)[:, -1]
    np.testing.assert_allclose(np.diff(biases, axis=0).std(0), np.repeat([2e-5, 3e-3], 3) * 0.2**0.5, rtol=0.15)
    assert np.abs(biases[0]).min() > 1e-4
