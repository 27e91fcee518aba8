"""Telling texture from shading, which does not stay on its surface: highlights, shadows, a lamp on the camera.

Geometry leaves a camera free to slide along a bare wall or corridor. Whatever pattern there is then decides that slide
alone, however faint it is. So the pattern is put to the test in each such direction, before it is believed.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.pose import Pose
from mavscout.slam.geometry import log
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.alignment import Alignment, align
from mavscout.slam.rgbd.keyframe import PreprocessedFrame
from mavscout.slam.rgbd.points import KeyframePoints
from mavscout.slam.rgbd.residuals import texture_misfits

_GATE = 4.5
"""The Mahalanobis distance from the prediction beyond which an alignment contradicts it."""
_PROBE = 0.04
"""How far a pose is moved to see whether the texture notices, as a share of the depth."""
_FITS, _MISFITS = 2.0, 4.0
"""A point speaks for one pose against another if its residuals there are under and over these (standard deviations)."""
_MIN_VOTES = 12
_MAJORITY = 3.0
"""A pose beats another if at least `_MIN_VOTES` points speak for it, and this many times as many as for the other."""
_RICH_VOTES = 300
"""So many points are more than the rim of a shadow or a few highlights give."""
_CONFIRMED = 20.0
"""The prediction confirms a slide that is this many times its own standard deviation."""
_UNCONFIRMED_SIGMA, _UNCONFIRMED_SHARE = 0.01, 0.2
"""Any other slide is only good to this much (m), and this share of itself."""
_SUSPICION = 3.0
"""How long sparse patterns are not believed after one has contradicted the prediction (s)."""
_LOOP_TOLERANCE = 0.04
"""A loop lies where the graph expects it if it is this near (m)."""
_UNKNOWN_SIGMA = 3.0
"""m."""


class Prediction(NamedTuple):
    """Where the motion so far puts a frame."""

    T_keyframe_frame: Pose
    covariance: np.ndarray
    """(6, 6), of a twist in the frame."""

    def admits(self, alignment: Alignment) -> bool:
        error = log(self.T_keyframe_frame.inverse() @ alignment.T_keyframe_frame)
        covariance = self.covariance + alignment.covariance(inertial=True)
        return bool(error @ np.linalg.solve(covariance, error) < _GATE**2)


class ShadingFilter:
    """For odometry. It remembers when a pattern was last caught moving, and for a while believes no sparse one."""

    def __init__(self) -> None:
        self._caught_at = -np.inf

    def apply(
        self, alignment: Alignment, points: KeyframePoints, images: PreprocessedFrame, prediction: Prediction
    ) -> Alignment:
        """The alignment with only what its texture can be trusted for."""
        if not alignment.has_texture:
            return alignment
        is_admitted = prediction.admits(alignment)
        slides = _slides(alignment, points, images.pyramid)
        if not slides:
            if is_admitted:
                return alignment
            geometric = _align_geometry(points, images.pyramid, prediction.T_keyframe_frame)
            return geometric if prediction.admits(geometric) else alignment

        if any(slide.is_distinct and not slide.is_rich for slide in slides) and not is_admitted:
            self._caught_at = images.time
        is_believed = is_admitted and images.time - self._caught_at > _SUSPICION
        sigmas = [_slide_sigma(slide, prediction if is_believed else None) for slide in slides]
        guess = prediction.T_keyframe_frame
        return _loosened(alignment, slides, sigmas) or _align_geometry(points, images.pyramid, guess)


def without_shading(alignment: Alignment, points: KeyframePoints, pyramid: Pyramid, expected: Pose | None) -> Alignment:
    """For loops. A sparse pattern is only believed if it lies where the graph has `expected` it."""
    slides = _slides(alignment, points, pyramid) if alignment.has_texture else []
    is_expected = expected is not None and expected.separation(alignment.T_keyframe_frame)[0] < _LOOP_TOLERANCE
    is_believed = [slide.is_rich or (is_expected and slide.is_distinct and slide.is_in_world) for slide in slides]
    sigmas = [0.0 if believed else _UNKNOWN_SIGMA for believed in is_believed]
    guess = expected or alignment.T_keyframe_frame
    return (_loosened(alignment, slides, sigmas) or _align_geometry(points, pyramid, guess))._replace(precision=1.0)


class _Slide(NamedTuple):
    """What texture says of the motion in one direction that geometry leaves free."""

    direction: np.ndarray
    """(3,), a unit vector in the frame."""
    distance: float
    """From the keyframe (m)."""
    is_still: bool
    """Whether that is too short to tell a pattern on the wall from one that goes along."""
    is_distinct: bool
    """Whether the pattern fits better than without the slide or, if still, than with a slide."""
    is_in_world: bool
    """Whether it fits better than if it had stayed where it was in the image."""
    is_rich: bool
    """Whether it is both, by many points."""


def _slides(alignment: Alignment, points: KeyframePoints, pyramid: Pyramid) -> list[_Slide]:
    directions = alignment.free_directions()
    if not len(directions):
        return []
    pose = alignment.T_keyframe_frame
    texture_points = points.texture_points[0]
    image = pyramid.textures[0]
    misfits = texture_misfits(texture_points, pose.inverse().matrix, image.pixels, image.lens)

    def winning_votes(rival: Pose) -> int:
        """How many points speak for the aligned pose, or 0 if it does not beat the rival."""
        rivals = texture_misfits(texture_points, rival.inverse().matrix, image.pixels, image.lens)
        ours = np.count_nonzero((misfits < _FITS) & (rivals > _MISFITS))
        theirs = np.count_nonzero((rivals < _FITS) & (misfits > _MISFITS))
        return int(ours) if ours >= max(_MIN_VOTES, _MAJORITY * theirs) else 0

    probe = _PROBE * float(texture_points[:, 2].sum()) / max(len(texture_points), 1)
    is_in_world = winning_votes(Pose()) > 0
    slides = []
    for direction in directions:
        distance = float(pose.position @ pose.rotation @ direction)
        is_still = abs(distance) < probe / 2
        votes = winning_votes(pose @ Pose(position=direction * (probe if is_still else -distance)))
        is_rich = is_in_world and votes >= _RICH_VOTES
        slides.append(_Slide(direction, distance, is_still, votes > 0, is_in_world, is_rich))
    return slides


def _slide_sigma(slide: _Slide, prediction: Prediction | None) -> float:
    """How far off it may be, beyond the alignment's own noise (m). `prediction` is one that agrees with it."""
    if slide.is_rich:
        return 0.0
    if prediction is None or not slide.is_distinct or not (slide.is_in_world or slide.is_still):
        return _UNKNOWN_SIGMA
    predicted_sigma = np.sqrt(slide.direction @ prediction.covariance[3:, 3:] @ slide.direction)
    if not slide.is_still and abs(slide.distance) > _CONFIRMED * predicted_sigma:
        return 0.0
    return _UNCONFIRMED_SIGMA + _UNCONFIRMED_SHARE * abs(slide.distance)


def _loosened(alignment: Alignment, slides: list[_Slide], sigmas: list[float]) -> Alignment | None:
    """None if geometry alone is better: a sparse pattern that is wrong in one direction drags the others along."""
    if max(sigmas, default=0) == _UNKNOWN_SIGMA and not any(slide.is_rich for slide in slides):
        return None
    for slide, sigma in zip(slides, sigmas, strict=True):
        alignment = alignment.loosened(slide.direction, sigma)
    return alignment


def _align_geometry(points: KeyframePoints, pyramid: Pyramid, guess: Pose) -> Alignment:
    return align(points.without_texture(), pyramid, guess, coarsest=2)
