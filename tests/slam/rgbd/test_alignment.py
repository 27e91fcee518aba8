import numpy as np
import pytest

from mavscout.core.pose import Pose
from mavscout.slam.geometry import exp, log, skew
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.alignment import align
from mavscout.slam.rgbd.features import Features, match
from mavscout.slam.rgbd.points import Points
from mavscout.slam.rgbd.residuals import RESIDUAL, surface_rows, texture_rows
from mavscout.slam.upright import upright
from tests.slam.rig import CAMERA, facing, shot, view

CORNER, WALL = facing((0.5, 0.2, 0), 0.7), facing((1.7, 0, 0))
SLIDE = exp(np.array([0, 0, 0.02, 0.05, -0.03, 0.02]))


def aligned(pose, motion, change=lambda shot: shot, **options):
    rng = np.random.default_rng(0)
    keyframe, frame = shot(pose, rng=rng, **options), change(shot(pose @ motion, rng=rng, **options))
    return align(Points.of(Pyramid.of(keyframe)), Pyramid.of(frame), Pose())


def test_patches_and_marks_lie_on_the_walls():
    points = Points.of(Pyramid.of(shot(WALL)))
    assert np.abs(points.patches[:, 2:6] - (0.8, 0, 0, -1)).max() < 1e-3
    assert all(len(marks) > 100 and np.abs(marks[:, 2] - 0.8).max() < 1e-4 for marks in points.marks)


@pytest.mark.parametrize("term", ["surface", "texture"])
def test_jacobians_match_finite_differences(term):
    pyramid = Pyramid.of(shot(CORNER))
    points, depth, texture = Points.of(pyramid), pyramid.inverse_depth, pyramid.textures[0]
    pose = exp(np.array([0.003, -0.002, 0.001, 0.004, 0.002, -0.003]))

    def row(point, pose):
        if term == "surface":
            rows = surface_rows(point[None], pose.matrix, depth.pixels, depth.lens, 1e-3)
        else:
            rows = texture_rows(point[None], pose.matrix, texture.pixels, texture.lens, depth.pixels, depth.lens)
        return rows[0] if len(rows) else np.full(11, np.nan)

    def residual(row):
        return row[8] if term == "surface" else row[8] - row[9]

    errors = []
    for point in (points.patches if term == "surface" else points.marks[0])[::20]:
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
        assert found.holds(conflict=0.01, likeness=0.8)


def test_texture_holds_a_flat_wall_whatever_the_exposure():
    found = aligned(WALL, SLIDE, lambda shot: shot._replace(colour=(0.7 * shot.colour + 50).astype(np.uint8)))
    assert max(found.T_keyframe_frame.separation(SLIDE)) < 0.004


def test_a_noisy_blank_wall_claims_nothing_about_sliding_along_it():
    found = aligned(WALL, SLIDE, blank=True)
    assert np.linalg.matrix_rank(found.information, 1e-3) == 3
    assert found.T_keyframe_frame.position == pytest.approx([0, 0, 0.02], abs=0.002)


def test_something_that_steps_in_front_is_ignored():
    def intrude(shot):
        shot.depth[:, 20:70], shot.colour[:, 20:70] = 0.9, 20
        return shot

    assert max(aligned(CORNER, SLIDE, intrude).T_keyframe_frame.separation(SLIDE)) < 0.004


def test_features_need_no_guess_and_do_not_match_another_wall():
    motion = exp(np.array([0, 0.3, 0.5, 0.2, 0.1, 0]))
    keyframe, near, other = (Features.of(Pyramid.of(shot(p))) for p in (CORNER, CORNER @ motion, facing((0, 0, 0), 3)))
    assert max(match(keyframe, near)[0].separation(motion)) < 0.1
    assert match(keyframe, other) == match(keyframe, Features.of(Pyramid.of(shot(WALL, blank=True)))) == []


@pytest.mark.parametrize(("pitch", "roll"), [(0, 0), (-0.5, 0.2), (0.4, -0.3), (-0.7, 0)])
def test_up_is_found_from_floor_and_walls(pitch, roll):
    pose = facing((0, 0, 0), 0.4) @ exp(np.array([pitch, 0, roll, 0, 0, 0]))
    assert upright(view(pose)[1], CAMERA).rotation[2] == pytest.approx(pose.rotation[2], abs=0.02)
