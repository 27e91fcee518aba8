"""Dense alignment of a frame to a keyframe, by geometric and photometric residuals together, from coarse to fine."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dsygv

from mavscout.core.pose import Pose
from mavscout.slam.geometry import exp
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.points import KeyframePoints
from mavscout.slam.rgbd.residuals import (
    FRAME_DEPTH,
    FRAME_TEXTURE,
    KEYFRAME_DEPTH,
    KEYFRAME_TEXTURE,
    PLANE_DISTANCE,
    RESIDUAL,
    geometric_rows,
    photometric_rows,
    tukey_weighted,
)

MIN_POINTS = 50
"""Fewer surfels, or points of texture, than this are not used."""
_MAX_ITERATIONS = 4, 5, 8, 12
"""At each level, from the finest."""
_SLACKS = 3e-4, 2e-3, 6e-3, 2e-2
"""Noise added at each level, as a share of depth, so that a small surface is not an outlier before it is aligned."""
_CONVERGED = 0.05
"""A step that moves the image by less ends a level (pixels)."""
_TUKEY_WIDTH = 5.0
"""Standard deviations."""
_MAX_SCALE = 4.0
"""The residuals' estimated scale is at most this many times the expected noise."""
_NOISE_MARGIN = 2.5
"""A direction is unobserved unless it has this many times the information that noise alone would give it."""
_IDENTITY = np.eye(6)
_DAMPING = _IDENTITY / 0.05**2
_INLIER_DISTANCE = 0.015
"""From the frame's surface (m), and as much again for each metre of depth."""
_MIN_INFORMATION = 1e4
"""In every direction of a well-constrained alignment (1/m^2)."""
_FREE_SIGMA = 0.01
"""Geometry leaves a direction free if its standard deviation there is larger (m)."""
_CORRELATED_POINTS = 8.0
"""About this many of an image's points share an error, so an alignment's information is divided by it."""
_MAX_PRECISION = 32.0
_NOISE_FLOOR = np.repeat([5e-4, 1e-3], 3)
"""The error from calibration and timing, which more points do not average away (rad, m)."""
_MOTION_NOISE = 0.015
"""The floor grows by this share of the motion."""
_MOTION_NOISE_WITH_IMU = 0.0015
"""Smaller, so that the IMU leads only where the images are weak."""
_PRIOR_INFORMATION = np.eye(6) / 3.0**2
"""Keeps an unobserved direction from making the equations singular."""


class Alignment(NamedTuple):
    """A frame's pose from a keyframe, and the evidence for it."""

    T_keyframe_frame: Pose
    information: np.ndarray
    """(6, 6), of a twist in the frame, if the points' errors were independent. It is 0 in an unobserved direction."""
    geometric_information: np.ndarray
    """(6, 6): the part of it that is not from texture."""
    has_texture: bool
    """Whether texture had a say at any level."""
    inliers: int
    """How many surfels lie on the frame's surfaces."""
    conflicts: int
    """How many the frame sees through. Occluded ones are neither."""
    overlap: float
    """The inliers' share of the image, in whichever of the two they cover less."""
    correlation: float
    """Of the two textures, from -1 to 1. It is 1 if they share too little to tell."""
    precision: float
    """How many times more exact than usual an alignment by geometry alone is, by its residuals. At least 1.

    Between bare walls, dead reckoning is only as good as the tilt that the walls give, so none of that may be wasted.
    """

    def covariance(self, inertial: bool) -> np.ndarray:
        """(6, 6), of a twist in the frame, with the errors that its points share (rad, m)."""
        motion = sum(self.T_keyframe_frame.separation(Pose()))
        floor = _NOISE_FLOOR + (_MOTION_NOISE_WITH_IMU if inertial else _MOTION_NOISE) * motion
        floor[:3] /= self.precision**0.5
        return _covariance(self.information * self.precision) + np.diag(floor**2)

    def free_directions(self) -> np.ndarray:
        """(n, 3): orthogonal unit vectors in the frame, along which geometry lets it slide."""
        variances, axes = np.linalg.eigh(_covariance(self.geometric_information)[3:, 3:])
        free = axes[:, variances > _FREE_SIGMA**2]
        if free.shape[1] > 1:  # set apart what texture holds from what it does not, as with stripes
            free = free @ np.linalg.eigh(free.T @ _covariance(self.information)[3:, 3:] @ free)[1]
        return free.T

    def loosened(self, direction: np.ndarray, sigma: float) -> Alignment:
        """With a further error of `sigma` (m) along a (3,) unit vector in the frame."""
        shift = np.r_[0, 0, 0, direction] * sigma / _CORRELATED_POINTS**0.5
        column = self.information @ shift
        return self._replace(information=self.information - np.outer(column, column) / (1 + shift @ column))

    def passes(self, max_conflict: float, min_correlation: float = -1.0) -> bool:
        """Whether it has enough inliers, fewer than `max_conflict` conflicts for each, and this much correlation."""
        return (
            self.inliers >= MIN_POINTS
            and self.conflicts < max_conflict * self.inliers
            and self.correlation > min_correlation
        )

    @property
    def is_good(self) -> bool:
        return self.passes(max_conflict=0.05, min_correlation=0.7)

    @property
    def fixes_pose(self) -> bool:
        """Whether it is observed in all six directions. A blank wall is not: it fits any other."""
        return bool(np.linalg.eigvalsh(self.information)[0] > _MIN_INFORMATION)

    @property
    def is_well_constrained(self) -> bool:
        return self.is_good and self.fixes_pose


def align(points: KeyframePoints, pyramid: Pyramid, T_keyframe_frame: Pose, coarsest: int = 3) -> Alignment:
    """Gauss-Newton from an initial pose, which is kept in any direction that the images do not observe."""
    T_frame_keyframe = T_keyframe_frame.inverse()
    inverse_depth = pyramid.inverse_depth.pixels
    depth_lens = pyramid.inverse_depth.lens
    correlation = 1.0
    has_texture = False
    for level in range(min(coarsest, len(pyramid.textures) - 1), -1, -1):
        surfels = np.ascontiguousarray(points.surfels[:: level + 1])
        texture = pyramid.textures[level]
        for _ in range(_MAX_ITERATIONS[level]):
            T = T_frame_keyframe.matrix
            geometric = geometric_rows(surfels, T, inverse_depth, depth_lens, _SLACKS[level])
            photometric = photometric_rows(
                points.texture_points[level], T, texture.pixels, texture.lens, inverse_depth, depth_lens
            )
            has_texture |= len(photometric) >= MIN_POINTS
            geometric_system = _normal_equations(geometric)
            system = geometric_system + _normal_equations(photometric)
            step = -np.linalg.solve(system[:, :6] + _DAMPING, system[:, 6])
            T_frame_keyframe = exp(step) @ T_frame_keyframe
            if np.sqrt(step @ step) * texture.camera.fx < _CONVERGED:
                break
        if level == 1:
            correlation = _correlation(photometric[:, FRAME_TEXTURE], photometric[:, KEYFRAME_TEXTURE])

    errors = geometric[:, PLANE_DISTANCE] / (_INLIER_DISTANCE * (1 + geometric[:, FRAME_DEPTH]))
    is_inlier = np.abs(errors) < 1
    areas = np.minimum(geometric[:, KEYFRAME_DEPTH] / geometric[:, FRAME_DEPTH], 1) ** 2
    return Alignment(
        T_keyframe_frame=T_frame_keyframe.inverse(),
        information=system[:, :6],
        geometric_information=geometric_system[:, :6],
        has_texture=has_texture,
        inliers=int(is_inlier.sum()),
        conflicts=int((errors >= 1).sum()),
        overlap=float(areas[is_inlier].sum() / max(len(points.surfels), 1)),
        correlation=correlation,
        precision=1.0 if has_texture else _precision(geometric[:, RESIDUAL]),
    )


def _covariance(information: np.ndarray) -> np.ndarray:
    """(6, 6), from an alignment's information."""
    return np.linalg.inv(information / _CORRELATED_POINTS + _PRIOR_INFORMATION)


def _normal_equations(rows: np.ndarray) -> np.ndarray:
    """(6, 7): the Hessian of one kind of residual beside its gradient, without the information that is only noise.

    Noisy normals on a blank wall seem to constrain sliding along it, and strongly enough to overrule an IMU. So each
    generalised eigenvector of (Hessian, the Hessian that noise would give) keeps only its information beyond the noise.
    """
    if len(rows) < MIN_POINTS:
        return np.zeros((6, 7))
    terms, noise = tukey_weighted(rows, _robust_scale(rows), _TUKEY_WIDTH)
    system = (terms.T @ terms)[:6]
    ratios, directions, failed = dsygv(system[:, :6], noise)
    kept = 1 - _NOISE_MARGIN / np.maximum(ratios, _NOISE_MARGIN)
    return np.zeros((6, 7)) if failed else noise @ (directions * kept) @ directions.T @ system


def _precision(residuals: np.ndarray) -> float:
    """From the size of whitened geometric residuals, and from how much of it neighbours share."""
    residuals = residuals[np.abs(residuals) < _TUKEY_WIDTH]
    correlation = min(max(_correlation(residuals[1:], residuals[:-1]), 0.0), 0.99)
    correlated_points = ((1 + correlation) / (1 - correlation)) ** 2
    variance = residuals @ residuals / max(len(residuals), 1) + 1e-9
    return float(np.clip(_CORRELATED_POINTS / (correlated_points * variance), 1, _MAX_PRECISION))


def _robust_scale(rows: np.ndarray) -> float:
    """From the median absolute residual of a sample. Gross outliers are left out, since most points may be occluded."""
    sizes = np.abs(rows[:: len(rows) // 300 + 1, RESIDUAL])
    middle = np.count_nonzero(sizes < _TUKEY_WIDTH * _MAX_SCALE) // 2
    return min(max(1.48 * np.partition(sizes, middle)[middle], 1.0), _MAX_SCALE)


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(one @ other / np.sqrt((one @ one) * (other @ other) + 1e-9)) if len(one) >= MIN_POINTS else 1.0
