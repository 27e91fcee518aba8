"""The adjustment's parts, against finite differences and slow, obvious versions."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter

from mavscout.core.camera import Camera
from mavscout.perception.encoder import unit
from mavscout.slam.geometry import back_project, exp
from mavscout.slam.mono.adjustment import bundle_adjust
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.embeddings import EmbeddingCompressor, embedding_term, flow_prior, sample_embeddings
from mavscout.slam.mono.flow import DisFlow, common_shift, match_both_ways
from mavscout.slam.mono.keyframe import FlowEdge, MonoKeyframe
from mavscout.slam.mono.patches import confidence, inflate_covariance, pick_pixels, smoothed
from mavscout.slam.mono.projection import EdgeTerms, linearise, normal_equations, reproject
from mavscout.slam.mono.rigidity import rigidity, rigidity_prior, rigidity_votes
from mavscout.slam.mono.robust import RobustKernel, robust_weight
from mavscout.slam.mono.stability import consistency, edge_terms

CAMERA = Camera(96, 72, 80.0, 84.0, 46.0, 37.0)


def noise(rng, shape, blur):
    values = gaussian_filter(rng.normal(size=shape), (blur, blur, 0)[: len(shape)])
    return values / values.std()


def keyframe(rng, number=0, twist=(0,) * 6, contrast=40):
    colour = np.clip(128 + contrast * noise(rng, (72, 96, 3), 1.5), 0, 255).astype(np.uint8)
    depth = np.exp(0.8 + 0.3 * noise(rng, (72, 96), 8)).astype(np.float32)
    return MonoKeyframe(number, float(number), colour, depth, False, exp(np.array(twist, float)))


def linearised(pixels, log_inv_depth, pose):
    J = np.zeros((len(pixels), 2, 10))
    return np.array([linearise(*pixels[n], log_inv_depth[n], CAMERA.lens, pose.matrix, J[n]) for n in range(len(J))]), J


def exact(source, pose, information=400):
    flow = np.tile(np.float32([0, 0, information, 0, information]), (len(source.pixels), 1))
    flow[:, :2] = source.project_into(pose, CAMERA)[:, :2]
    return flow


def moved(pixels, log_inv_depth, camera, pose, step):
    zoom = np.exp(step[6])
    camera = replace(camera, fx=camera.fx * zoom, fy=camera.fy * zoom, cx=camera.cx + step[7], cy=camera.cy + step[8])
    return reproject(pixels, log_inv_depth + step[9], camera, exp(step[:6]) @ pose)[:, :2]


@pytest.mark.parametrize("seed", range(5))
def test_projections_and_their_jacobians(seed):
    rng = np.random.default_rng(seed)
    pixels, log_inv_depth, pose = rng.uniform(0, 72, (50, 2)), rng.uniform(-2, 0, 50), exp(rng.normal(0, 0.15, 6))
    projections, (places, J) = reproject(pixels, log_inv_depth, CAMERA, pose), linearised(pixels, log_inv_depth, pose)
    np.testing.assert_allclose(places, projections[:, :2])
    points = pose.apply(back_project(CAMERA, pixels, np.exp(-log_inv_depth)))
    np.testing.assert_allclose(projections, np.column_stack([CAMERA.project(points), -np.log(points[:, 2])]), atol=1e-9)
    for index, step in enumerate(1e-6 * np.eye(10)):
        slope = (
            moved(pixels, log_inv_depth, CAMERA, pose, step) - moved(pixels, log_inv_depth, CAMERA, pose, -step)
        ) / 2e-6
        np.testing.assert_allclose(J[:, :, index], slope, atol=1e-5)
    assert np.isnan(reproject(pixels, log_inv_depth, CAMERA, exp(np.array([0, 3.0, 0, 0, 0, 0])))).all()


@pytest.mark.parametrize("alpha", [-2, -0.5, 1e-6, 1, 2 - 1e-6])
def test_the_weight_is_the_slope_of_barrons_loss_over_the_residual(alpha):
    def loss(x, scale=1.5):
        return scale**2 * abs(alpha - 2) / alpha * (((x / scale) ** 2 / abs(alpha - 2) + 1) ** (alpha / 2) - 1)

    for x in (0.1, 1.0, 7.0):
        assert robust_weight(x * x, float(alpha), RobustKernel(1.5)) == pytest.approx(
            (loss(x + 1e-3) - loss(x - 1e-3)) / 2e-3 / x, 1e-3
        )
    assert [robust_weight(x * x, float(alpha), RobustKernel(2.0, huber=True)) for x in (1.0, 8.0)] == pytest.approx(
        [1, 0.25]
    )


def test_the_normal_equations_are_the_weighted_products_of_the_jacobians():
    rng = np.random.default_rng(0)
    pixels, log_inv_depth, pose = rng.uniform(0, 72, (30, 2)), rng.uniform(-2, 0, 30), exp(rng.normal(0, 0.15, 6))
    (projections, J), alphas, heights = linearised(pixels, log_inv_depth, pose), rng.uniform(-2, 2, 30), rng.random(30)
    roots, targets = rng.normal(size=(2, 30, 2, 2)), projections + rng.normal(size=(2, 30, 2))
    informations, errors = roots @ roots.mT, targets - projections[:, :2]
    flow, embedding = np.concatenate([targets, informations.reshape(2, 30, 4)[..., [0, 1, 3]]], 2, dtype=np.float32)
    squares = np.einsum("na,nab,nb->n", errors[0], informations[0], errors[0])
    weights = heights * [robust_weight(*pair, RobustKernel(1.5)) for pair in zip(squares, alphas, strict=True)]
    informations[0] *= weights[:, None, None]
    hessians, descents = J.mT @ informations.sum(0) @ J, np.einsum("nai,tnab,tnb->ni", J, informations, errors)
    shared, per_pixel = normal_equations(
        pixels, log_inv_depth, CAMERA.lens, pose.matrix, EdgeTerms(flow, embedding, alphas, heights), RobustKernel(1.5)
    )
    np.testing.assert_allclose(shared, np.column_stack([hessians.sum(0)[:9, :9], descents.sum(0)[:9]]), 1e-3, 0.01)
    np.testing.assert_allclose(per_pixel, np.column_stack([hessians[:, 9], descents[:, 9]]), 1e-3, 0.01)


def test_the_embedding_term_has_the_gradient_and_curvature_of_its_residual():
    rng = np.random.default_rng(0)
    source, target = keyframe(rng), keyframe(rng)
    target.embedding_map = unit(noise(rng, (6, 8, 16), 1)).astype(np.float32)
    source.embeddings = unit(rng.normal(size=(len(source.pixels), 16))).astype(np.float32)
    projections = (
        rng.integers(0, 5, (len(source.embeddings), 3)) + rng.uniform(0.6, 1.4, (len(source.embeddings), 3))
    ) * 12 - 0.5

    def residual(shift):
        return 2 * (unit(sample_embeddings(target, projections[:, :2] + shift)) - source.embeddings).astype(float)

    cosines, embedding = embedding_term(
        source, target, projections, np.ones(len(projections)), np.full(len(projections), 2.0), RobustKernel(1.5)
    )
    np.testing.assert_allclose(2 * np.sqrt(2 * (1 - cosines)), np.linalg.norm(residual(0), axis=1), atol=1e-5)
    J = np.stack([(residual(shift) - residual(-shift)) / 0.1 for shift in 0.05 * np.eye(2)], 2)
    hessians = embedding[:, [2, 3, 3, 4]].reshape(-1, 2, 2)
    np.testing.assert_allclose(hessians, J.mT @ J, atol=2e-5)
    gradients = hessians @ (projections[:, :2] - embedding[:, :2])[..., None]
    np.testing.assert_allclose(gradients, J.mT @ residual(0)[..., None], atol=2e-4)


def test_exact_flow_gives_back_the_poses_the_depths_and_the_focal_length():
    rng = np.random.default_rng(0)
    keyframes = [keyframe(rng, number, rng.normal(0, 0.1, 6)) for number in range(4)]
    poses, camera = [each.T_world_camera for each in keyframes], replace(CAMERA, fx=92.0, fy=96.6)
    for source in keyframes:
        for target in (each for each in keyframes if each is not source):
            flow, ones = exact(source, target.T_world_camera), np.ones(len(source.pixels))
            source.edges[target] = FlowEdge(EdgeTerms(flow, 0 * flow, 2 * ones, ones))
    for each in keyframes:
        each.T_world_camera @= exp(rng.normal(0, 0.02, 6))
        each.log_inv_depth = each.depth_prior + rng.normal(0, 0.1, len(each.depth_prior))
    for _ in range(8):
        camera, focal_sigma = bundle_adjust(keyframes, camera, replace(CAMERA, fx=92.0), RobustKernel(1.5))
    assert camera.fx == pytest.approx(CAMERA.fx, rel=1e-3)
    assert focal_sigma < 0.01
    for each, pose in zip(keyframes, poses, strict=True):
        found = keyframes[0].T_world_camera.inverse() @ each.T_world_camera
        assert max(found.separation(poses[0].inverse() @ pose)) < 5e-3
        assert np.ptp(each.log_inv_depth - each.depth_prior) < 0.01


def test_stability_is_high_only_for_steady_agreement_and_shapes_the_kernel():
    stability = consistency(np.array([[0.9, 0.9, 0.2, np.nan, 0.8], [0.9, 0.1, 0.2, np.nan, np.nan]]))
    np.testing.assert_allclose(stability, [0.9, 0.5 * (1 - 0.16), 0.2, 1, 0.8])
    flow, stability = np.zeros((4, 5), np.float32), np.array([0.2, 0.45, 0.55, 0.9])
    terms = edge_terms(flow, stability, MonoConfig())
    assert np.all(np.diff([terms.alphas, terms.weights]) > 0)
    assert (terms.alphas[0], terms.weights[0], terms.weights[3]) == pytest.approx((-2, 0, 1), abs=0.01)
    assert edge_terms(flow, stability, MonoConfig(weighting=False)).weights.tolist() == [1] * 4


def test_an_inflated_match_has_the_shift_added_to_its_covariance():
    rng = np.random.default_rng(0)
    roots, shifts = rng.normal(size=(20, 2, 2)), rng.normal(size=(20, 2))
    informations = roots @ roots.mT + np.eye(2)
    matches = np.column_stack([shifts, informations.reshape(20, 4)[:, [0, 1, 3]]]).astype(np.float32)
    expected = np.linalg.inv(np.linalg.inv(informations) + shifts[:, None] * shifts[..., None])
    np.testing.assert_allclose(
        inflate_covariance(matches, shifts)[:, 2:], expected.reshape(20, 4)[:, [0, 1, 3]], atol=1e-4
    )


def test_what_keeps_ahead_of_the_camera_is_voted_out_and_known_again_by_its_looks():
    rng, pose = np.random.default_rng(0), exp(np.array([0, 0, 0, 0.4, 0, 0]))
    first, second = keyframe(rng), keyframe(rng)
    first.regions, second.regions = (first.pixels[:, 0] < 40) * 1, (second.pixels[:, 1] // 24).astype(int)
    first.embeddings, second.embeddings = np.eye(3)[first.regions], np.eye(3)[second.regions]
    matches = exact(first, pose, 16)
    matches[first.regions == 1, :2] = first.pixels[first.regions == 1]  # as if it were infinitely far
    first.votes[second] = rigidity_votes(first, matches, pose, CAMERA)
    assert rigidity(first)[first.regions == 1].max() < 0.3 < 0.99 < rigidity(first)[first.regions == 0].min()
    np.testing.assert_allclose(rigidity_prior(second, [first]), np.array([1, 0, 0.7])[second.regions], atol=0.03)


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
    matches, _ = match_both_ways(DisFlow(), images, pixels, [np.zeros((9, 12, 2))] * 2, [np.ones(108)] * 2)
    (u, _), found, flow = pixels[0].T, confidence(matches) > 0, matches[:, :2] - pixels[0]
    assert (found & (u < 40)).sum() > 25
    assert np.median(np.abs(flow - (2.5, -1.25))[found & (u < 40)]) < 0.05
    assert not found[(u > 55) & (u < 64)].any()
    edge = found & (np.abs(u - 72) < 3)
    np.testing.assert_allclose(flow[edge, 0], 2.5, atol=0.1)
    assert matches[edge, 2].min() > 5 > 0.1 > matches[edge, 4].max()


@pytest.mark.parametrize(("contrast", "expected"), [(0, 24), (80, 0)])
def test_embeddings_lead_the_flow_prior_only_where_texture_is_weak(contrast, expected):
    rng, compressor = np.random.default_rng(0), EmbeddingCompressor(32)
    source, target, patches = keyframe(rng, 0, contrast=contrast), keyframe(rng, 1), noise(rng, (6, 10, 48), 0.7)
    compressor.add([source], patches[:, 2:])
    compressor.add([source, target], patches[:, :8])
    assert source.embedding_map.shape == (6, 8, 32)
    prior = flow_prior(source, target, np.zeros((9, 12, 2)))
    np.testing.assert_allclose(np.median(prior[:, :7], (0, 1)), (expected, 0), atol=5)
