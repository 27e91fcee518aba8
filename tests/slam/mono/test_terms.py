"""The adjustment's parts, against finite differences and slow, obvious versions."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from mavscout.core.camera import Camera
from mavscout.perception.encoder import unit
from mavscout.slam.geometry import back_project, exp
from mavscout.slam.mono.adjustment import adjust
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.embeddings import Compressor, compare, flow_prior, sample
from mavscout.slam.mono.flow import DisFlow, common_shift, match
from mavscout.slam.mono.keyframe import Edge, Keyframe
from mavscout.slam.mono.patches import certainty, loosened, pick_pixels, smoothed
from mavscout.slam.mono.projection import Terms, land, linearise, normal_equations
from mavscout.slam.mono.rigidity import expected_of, rigidity_of, votes_of
from mavscout.slam.mono.robust import Kernel, weight
from mavscout.slam.mono.stability import likeness_of, terms_of

CAMERA = Camera(96, 72, 80.0, 84.0, 46.0, 37.0)


def noise(rng, shape, blur):
    values = gaussian_filter(rng.normal(size=shape), (blur, blur, 0)[: len(shape)])
    return values / values.std()


def keyframe(rng, number=0, twist=(0,) * 6, contrast=40):
    colour = np.clip(128 + contrast * noise(rng, (72, 96, 3), 1.5), 0, 255).astype(np.uint8)
    depth = np.exp(0.8 + 0.3 * noise(rng, (72, 96), 8)).astype(np.float32)
    return Keyframe(number, float(number), colour, depth, False, exp(np.array(twist, float)))


def linearised(pixels, nearness, pose):
    J = np.zeros((len(pixels), 2, 10))
    return np.array([linearise(*pixels[n], nearness[n], CAMERA.lens, pose.matrix, J[n]) for n in range(len(J))]), J


def exact(source, pose, information=400):
    flow = np.tile(np.float32([0, 0, information, 0, information]), (len(source.pixels), 1))
    flow[:, :2] = source.seen_from(pose, CAMERA)[:, :2]
    return flow


def moved(pixels, nearness, camera, pose, step):
    zoom = np.exp(step[6])
    camera = replace(camera, fx=camera.fx * zoom, fy=camera.fy * zoom, cx=camera.cx + step[7], cy=camera.cy + step[8])
    return land(pixels, nearness + step[9], camera, exp(step[:6]) @ pose)[:, :2]


@pytest.mark.parametrize("seed", range(5))
def test_landings_and_their_jacobians(seed):
    rng = np.random.default_rng(seed)
    pixels, nearness, pose = rng.uniform(0, 72, (50, 2)), rng.uniform(-2, 0, 50), exp(rng.normal(0, 0.15, 6))
    landings, (places, J) = land(pixels, nearness, CAMERA, pose), linearised(pixels, nearness, pose)
    np.testing.assert_allclose(places, landings[:, :2])
    points = pose.apply(back_project(CAMERA, pixels, np.exp(-nearness)))
    np.testing.assert_allclose(landings, np.column_stack([CAMERA.project(points), -np.log(points[:, 2])]), atol=1e-9)
    for index, step in enumerate(1e-6 * np.eye(10)):
        slope = (moved(pixels, nearness, CAMERA, pose, step) - moved(pixels, nearness, CAMERA, pose, -step)) / 2e-6
        np.testing.assert_allclose(J[:, :, index], slope, atol=1e-5)
    assert np.isnan(land(pixels, nearness, CAMERA, exp(np.array([0, 3.0, 0, 0, 0, 0])))).all()


@pytest.mark.parametrize("alpha", [-2, -0.5, 1e-6, 1, 2 - 1e-6])
def test_the_weight_is_the_slope_of_barrons_loss_over_the_residual(alpha):
    def loss(x, scale=1.5):
        return scale**2 * abs(alpha - 2) / alpha * (((x / scale) ** 2 / abs(alpha - 2) + 1) ** (alpha / 2) - 1)

    for x in (0.1, 1.0, 7.0):
        assert weight(x * x, float(alpha), Kernel(1.5)) == pytest.approx(
            (loss(x + 1e-3) - loss(x - 1e-3)) / 2e-3 / x, 1e-3
        )
    assert [weight(x * x, float(alpha), Kernel(2.0, huber=True)) for x in (1.0, 8.0)] == pytest.approx([1, 0.25])


def test_the_normal_equations_are_the_weighted_products_of_the_jacobians():
    rng = np.random.default_rng(0)
    pixels, nearness, pose = rng.uniform(0, 72, (30, 2)), rng.uniform(-2, 0, 30), exp(rng.normal(0, 0.15, 6))
    (landings, J), alphas, heights = linearised(pixels, nearness, pose), rng.uniform(-2, 2, 30), rng.random(30)
    roots, targets = rng.normal(size=(2, 30, 2, 2)), landings + rng.normal(size=(2, 30, 2))
    informations, errors = roots @ roots.mT, targets - landings[:, :2]
    flow, look = np.concatenate([targets, informations.reshape(2, 30, 4)[..., [0, 1, 3]]], 2, dtype=np.float32)
    squares = np.einsum("na,nab,nb->n", errors[0], informations[0], errors[0])
    weights = heights * [weight(*pair, Kernel(1.5)) for pair in zip(squares, alphas, strict=True)]
    informations[0] *= weights[:, None, None]
    hessians, descents = J.mT @ informations.sum(0) @ J, np.einsum("nai,tnab,tnb->ni", J, informations, errors)
    shared, own = normal_equations(
        pixels, nearness, CAMERA.lens, pose.matrix, Terms(flow, look, alphas, heights), Kernel(1.5)
    )
    np.testing.assert_allclose(shared, np.column_stack([hessians.sum(0)[:9, :9], descents.sum(0)[:9]]), 1e-3, 0.01)
    np.testing.assert_allclose(own, np.column_stack([hessians[:, 9], descents[:, 9]]), 1e-3, 0.01)


def test_the_embedding_term_has_the_gradient_and_curvature_of_its_residual():
    rng = np.random.default_rng(0)
    source, target = keyframe(rng), keyframe(rng)
    target.patches = unit(noise(rng, (6, 8, 16), 1)).astype(np.float32)
    source.own = unit(rng.normal(size=(len(source.pixels), 16))).astype(np.float32)
    landings = (rng.integers(0, 5, (len(source.own), 3)) + rng.uniform(0.6, 1.4, (len(source.own), 3))) * 12 - 0.5

    def residual(shift):
        return 2 * (unit(sample(target, landings[:, :2] + shift)) - source.own).astype(float)

    cosines, look = compare(source, target, landings, np.ones(len(landings)), np.full(len(landings), 2.0), Kernel(1.5))
    np.testing.assert_allclose(2 * np.sqrt(2 * (1 - cosines)), np.linalg.norm(residual(0), axis=1), atol=1e-5)
    J = np.stack([(residual(shift) - residual(-shift)) / 0.1 for shift in 0.05 * np.eye(2)], 2)
    hessians = look[:, [2, 3, 3, 4]].reshape(-1, 2, 2)
    np.testing.assert_allclose(hessians, J.mT @ J, atol=2e-5)
    gradients = hessians @ (landings[:, :2] - look[:, :2])[..., None]
    np.testing.assert_allclose(gradients, J.mT @ residual(0)[..., None], atol=2e-4)


def test_exact_flow_gives_back_the_poses_the_depths_and_the_focal_length():
    rng = np.random.default_rng(0)
    keyframes = [keyframe(rng, number, rng.normal(0, 0.1, 6)) for number in range(4)]
    poses, camera = [each.T_world_camera for each in keyframes], replace(CAMERA, fx=92.0, fy=96.6)
    for source in keyframes:
        for target in (each for each in keyframes if each is not source):
            flow, ones = exact(source, target.T_world_camera), np.ones(len(source.pixels))
            source.edges[target] = Edge(Terms(flow, 0 * flow, 2 * ones, ones))
    for each in keyframes:
        each.T_world_camera @= exp(rng.normal(0, 0.02, 6))
        each.nearness = each.prior + rng.normal(0, 0.1, len(each.prior))
    for _ in range(8):
        camera, spread = adjust(keyframes, camera, replace(CAMERA, fx=92.0), Kernel(1.5))
    assert camera.fx == pytest.approx(CAMERA.fx, rel=1e-3)
    assert spread < 0.01
    for each, pose in zip(keyframes, poses, strict=True):
        found = keyframes[0].T_world_camera.inverse() @ each.T_world_camera
        assert max(found.separation(poses[0].inverse() @ pose)) < 5e-3
        assert np.ptp(each.nearness - each.prior) < 0.01


def test_stability_is_high_only_for_steady_agreement_and_shapes_the_kernel():
    stability = likeness_of(np.array([[0.9, 0.9, 0.2, np.nan, 0.8], [0.9, 0.1, 0.2, np.nan, np.nan]]))
    np.testing.assert_allclose(stability, [0.9, 0.5 * (1 - 0.16), 0.2, 1, 0.8])
    flow, stability = np.zeros((4, 5), np.float32), np.array([0.2, 0.45, 0.55, 0.9])
    terms = terms_of(flow, stability, MonoConfig())
    assert np.all(np.diff([terms.alphas, terms.heights]) > 0)
    assert (terms.alphas[0], terms.heights[0], terms.heights[3]) == pytest.approx((-2, 0, 1), abs=0.01)
    assert terms_of(flow, stability, MonoConfig(weighting=False)).heights.tolist() == [1] * 4


def test_a_loosened_match_has_the_slide_added_to_its_covariance():
    rng = np.random.default_rng(0)
    roots, slides = rng.normal(size=(20, 2, 2)), rng.normal(size=(20, 2))
    informations = roots @ roots.mT + np.eye(2)
    matches = np.column_stack([slides, informations.reshape(20, 4)[:, [0, 1, 3]]]).astype(np.float32)
    expected = np.linalg.inv(np.linalg.inv(informations) + slides[:, None] * slides[..., None])
    np.testing.assert_allclose(loosened(matches, slides)[:, 2:], expected.reshape(20, 4)[:, [0, 1, 3]], atol=1e-4)


def test_what_keeps_ahead_of_the_camera_is_voted_out_and_known_again_by_its_looks():
    rng, pose = np.random.default_rng(0), exp(np.array([0, 0, 0, 0.4, 0, 0]))
    first, second = keyframe(rng), keyframe(rng)
    first.regions, second.regions = (first.pixels[:, 0] < 40) * 1, (second.pixels[:, 1] // 24).astype(int)
    first.own, second.own = np.eye(3)[first.regions], np.eye(3)[second.regions]
    matches = exact(first, pose, 16)
    matches[first.regions == 1, :2] = first.pixels[first.regions == 1]  # as if it were infinitely far
    first.votes[second] = votes_of(first, matches, pose, CAMERA)
    assert rigidity_of(first)[first.regions == 1].max() < 0.3 < 0.99 < rigidity_of(first)[first.regions == 0].min()
    np.testing.assert_allclose(expected_of(second, [first]), np.array([1, 0, 0.7])[second.regions], atol=0.03)


def test_the_common_shift_is_that_of_the_weighted_parts():
    image = smoothed(keyframe(np.random.default_rng(0)).grey)
    target, left = np.roll(image, (3, -9), (0, 1)), np.tile(np.arange(12) < 8, (9, 1))
    target[:, :56] = image[:, :56]
    assert (common_shift(image, target, left).tolist(), common_shift(image, target, ~left).tolist()) == (
        [0, 0],
        [-9, 3],
    )


def test_flow_is_found_to_a_fraction_of_a_pixel_and_an_edge_only_across_itself():
    image = keyframe(np.random.default_rng(0)).grey.copy()
    image[:, 48:], image[:, 72:] = 100, 180
    images = [image, cv2.warpAffine(image, np.array([[1, 0, 2.5], [0, 1, -1.25]]), (96, 72), borderMode=1)]
    pixels = [pick_pixels(smoothed(each))[0] for each in images]
    matches, _ = match(DisFlow(), images, pixels, [np.zeros((9, 12, 2))] * 2, [np.ones(108)] * 2)
    (u, _), found, flow = pixels[0].T, certainty(matches) > 0, matches[:, :2] - pixels[0]
    assert (found & (u < 40)).sum() > 25
    assert np.median(np.abs(flow - (2.5, -1.25))[found & (u < 40)]) < 0.05
    assert not found[(u > 55) & (u < 64)].any()
    edge = found & (np.abs(u - 72) < 3)
    np.testing.assert_allclose(flow[edge, 0], 2.5, atol=0.1)
    assert matches[edge, 2].min() > 5 > 0.1 > matches[edge, 4].max()


@pytest.mark.parametrize(("contrast", "expected"), [(0, 24), (80, 0)])
def test_embeddings_lead_the_flow_prior_only_where_texture_is_weak(contrast, expected):
    rng, compressor = np.random.default_rng(0), Compressor(32)
    source, target, patches = keyframe(rng, 0, contrast=contrast), keyframe(rng, 1), noise(rng, (6, 10, 48), 0.7)
    compressor.add([source], patches[:, 2:])
    compressor.add([source, target], patches[:, :8])
    assert source.patches.shape == (6, 8, 32)
    prior = flow_prior(source, target, np.zeros((9, 12, 2)))
    np.testing.assert_allclose(np.median(prior[:, :7], (0, 1)), (expected, 0), atol=5)
