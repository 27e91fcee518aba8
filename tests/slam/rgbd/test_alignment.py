import numpy as np
import pytest

from mavscout.core.pose import Pose
from mavscout.slam.geometry import exp, log, skew
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.alignment import align
from mavscout.slam.rgbd.features import OrbFeatures, match_features
from mavscout.slam.rgbd.points import KeyframePoints
from mavscout.slam.rgbd.residuals import (
    FRAME_TEXTURE,
    KEYFRAME_TEXTURE,
    PLANE_DISTANCE,
    RESIDUAL,
    geometric_rows,
    photometric_rows,
)
from mavscout.slam.upright import pose_from_surfaces
from tests.slam.rig import CAMERA, capture, facing, view

CORNER, WALL = facing((0.5, 0.2, 0), 0.7), facing((1.7, 0, 0))
SLIDE = exp(np.array([0, 0, 0.02, 0.05, -0.03, 0.02]))


def aligned(pose, motion, change=lambda frame: frame, **options):
    rng = np.random.default_rng(0)
    keyframe = capture(pose, rng=rng, **options)
    current = change(capture(pose @ motion, rng=rng, **options))
    return align(KeyframePoints.of(Pyramid.of(keyframe)), Pyramid.of(current), Pose())


def test_surfels_and_texture_points_lie_on_the_walls():
    points = KeyframePoints.of(Pyramid.of(capture(WALL)))
    assert np.abs(points.surfels[:, 2:6] - (0.8, 0, 0, -1)).max() < 1e-3
    assert all(
        len(texture_points) > 100 and np.abs(texture_points[:, 2] - 0.8).max() < 1e-4
        for texture_points in points.texture_points
    )


@pytest.mark.parametrize("term", ["geometric", "photometric"])
def test_jacobians_match_finite_differences(term):
    pyramid = Pyramid.of(capture(CORNER))
    points, depth, texture = KeyframePoints.of(pyramid), pyramid.inverse_depth, pyramid.textures[0]
    pose = exp(np.array([0.003, -0.002, 0.001, 0.004, 0.002, -0.003]))

    def row(point, pose):
        if term == "geometric":
            rows = geometric_rows(point[None], pose.matrix, depth.pixels, depth.lens, 1e-3)
        else:
            rows = photometric_rows(point[None], pose.matrix, texture.pixels, texture.lens, depth.pixels, depth.lens)
        return rows[0] if len(rows) else np.full(11, np.nan)

    def residual(row):
        return row[PLANE_DISTANCE] if term == "geometric" else row[FRAME_TEXTURE] - row[KEYFRAME_TEXTURE]

    errors = []
    for point in (points.surfels if term == "geometric" else points.texture_points[0])[::20]:
        at = row(point, pose)
        jacobian = np.r_[skew(at[:3]) @ at[3:6], at[3:6]] * residual(at) / at[RESIDUAL]
        steps = [[residual(row(point, exp(sign * step) @ pose)) for sign in (1, -1)] for step in 1e-4 * np.eye(6)]
        errors.append(np.linalg.norm(np.subtract(*np.transpose(steps)) / 2e-4 - jacobian) / np.linalg.norm(jacobian))
    assert np.nanpercentile(errors, 80) < 0.02


@pytest.mark.parametrize("blank", [False, True])
def test_a_corner_gives_the_whole_motion_with_or_without_texture(blank):
    for twist in np.random.default_rng(1).normal(0, 0.03, (4, 6)):
        found = aligned(CORNER, exp(twist), blank=blank)
        assert np.abs(log(found.T_keyframe_frame) - twist).max() < 0.004
        assert found.passes(max_conflict=0.01, min_correlation=0.8)


def test_texture_holds_a_flat_wall_whatever_the_exposure():
    found = aligned(WALL, SLIDE, lambda frame: frame._replace(colour=(0.7 * frame.colour + 50).astype(np.uint8)))
    assert max(found.T_keyframe_frame.separation(SLIDE)) < 0.004


def test_a_noisy_blank_wall_claims_nothing_about_sliding_along_it():
    found = aligned(WALL, SLIDE, blank=True)
    assert np.linalg.matrix_rank(found.information, 1e-3) == 3
    assert found.T_keyframe_frame.position == pytest.approx([0, 0, 0.02], abs=0.002)


def test_something_that_steps_in_front_is_ignored():
    def intrude(frame):
        frame.depth[:, 20:70], frame.colour[:, 20:70] = 0.9, 20
        return frame

    assert max(aligned(CORNER, SLIDE, intrude).T_keyframe_frame.separation(SLIDE)) < 0.004


def test_features_need_no_guess_and_do_not_match_another_wall():
    motion = exp(np.array([0, 0.3, 0.5, 0.2, 0.1, 0]))
    keyframe, near, other = (
        OrbFeatures.of(Pyramid.of(capture(p))) for p in (CORNER, CORNER @ motion, facing((0, 0, 0), 3))
    )
    assert max(match_features(keyframe, near).separation(motion)) < 0.1
    assert match_features(keyframe, other) is None
    assert match_features(keyframe, OrbFeatures.of(Pyramid.of(capture(WALL, blank=True)))) is None


@pytest.mark.parametrize(("pitch", "roll"), [(0, 0), (-0.5, 0.2), (0.4, -0.3), (-0.7, 0)])
def test_up_is_found_from_floor_and_walls(pitch, roll):
    pose = facing((0, 0, 0), 0.4) @ exp(np.array([pitch, 0, roll, 0, 0, 0]))
    assert pose_from_surfaces(view(pose)[1], CAMERA).rotation[2] == pytest.approx(pose.rotation[2], abs=0.02)
