import numpy as np
import pytest
from scipy.linalg import expm

from mavscout.core.camera import Camera
from mavscout.slam.geometry import Similarity, adjoint, back_project, exp, fit, log, skew


@pytest.mark.parametrize("size", [1e-9, 1e-5, 1e-3, 0.8])
def test_exp_is_the_matrix_exponential_and_log_undoes_it(size):
    for twist in np.random.default_rng(0).normal(0, [size] * 3 + [1] * 3, (10, 6)):
        generator = np.block([[skew(twist[:3]), twist[3:, None]], [np.zeros((1, 4))]])
        assert exp(twist).matrix == pytest.approx(expm(generator), abs=1e-9)
        assert log(exp(twist)) == pytest.approx(twist, abs=1e-8)


def test_the_adjoint_carries_a_twist_to_the_other_side():
    for first, second in np.random.default_rng(1).normal(size=(10, 2, 6)):
        pose = exp(first)
        assert (pose @ exp(second)).matrix == pytest.approx((exp(adjoint(pose) @ second) @ pose).matrix)


@pytest.mark.parametrize("flat", [False, True])
def test_fit_recovers_a_similarity_and_never_a_mirror(flat):
    rng = np.random.default_rng(2)
    for _ in range(10):
        points, true = rng.normal(size=(8, 3)) * (1, 1, not flat), Similarity(exp(rng.normal(size=6)), 2.5)
        found = fit(points, true.apply(points), scaled=True)
        assert found.scale == pytest.approx(2.5)
        assert found.pose.matrix == pytest.approx(true.pose.matrix)
        assert fit(points, true.apply(points)).scale == 1


def test_back_projection_undoes_projection():
    camera, points = Camera(64, 48, 50, 55, 30, 25), np.random.default_rng(3).uniform(0.5, 3, (9, 3))
    assert back_project(camera, camera.project(points), points[:, 2]) == pytest.approx(points)
