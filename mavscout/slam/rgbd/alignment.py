"""Dense alignment of a frame to a keyframe, by geometry and texture together, from coarse to fine."""

from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dsygv

from mavscout.core.pose import Pose
from mavscout.slam.geometry import exp, skew
from mavscout.slam.pyramid import Pyramid
from mavscout.slam.rgbd.points import Points
from mavscout.slam.rgbd.residuals import RESIDUAL, surface_rows, texture_rows, weighted

ENOUGH = 50
"""Patches, or points of texture, for a view to count."""
_ITERATIONS = 4, 5, 8, 12
"""The most at each level, from the finest."""
_SLACKS = 3e-4, 2e-3, 6e-3, 2e-2
"""Surfaces may at first lie this far apart, as a share of their depth, or a small one would pass for an outlier."""
_SETTLED = 0.05
"""A step that moves the image by less ends a level (pixels)."""
_WIDTH, _MOST_SCALE = 5.0, 4.0
"""Of the robust kernel, in standard deviations; and how many times the expected noise the residuals may show."""
_NOISE_MARGIN = 2.5
_IDENTITY = np.eye(6)
_DAMPING = _IDENTITY / 0.05**2
_AGREES = 0.015
"""A surface agrees within this distance (m), and as much again for each metre of depth."""
_FIRM = 1e4
"""Information (1/m^2)."""


class Alignment(NamedTuple):
    T_keyframe_frame: Pose
    information: np.ndarray
    """(6, 6), of a twist in the frame, if each point's error were its own. It is 0 in a direction that is free."""
    agreeing: int
    """How many patches lie on the frame's surfaces."""
    conflicting: int
    """How many the frame sees through. Those behind its surfaces say nothing either way."""
    overlap: float
    """The agreeing patches' share of the view, in whichever of the two they cover less."""
    likeness: float
    """The correlation of the textures; 1 if they share too little to tell."""

    def holds(self, conflict: float, likeness: float = -1.0) -> bool:
        """Whether it rests on enough patches, with fewer conflicting ones for each and more likeness than this."""
        return self.agreeing >= ENOUGH and self.conflicting < conflict * self.agreeing and self.likeness > likeness

    @property
    def is_clear(self) -> bool:
        return self.holds(conflict=0.05, likeness=0.7)

    @property
    def is_firm(self) -> bool:
        """Clear, and free in no direction: one blank wall fits another."""
        return self.is_clear and bool(np.linalg.eigvalsh(self.information)[0] > _FIRM)


def align(points: Points, pyramid: Pyramid, T_keyframe_frame: Pose, coarsest: int = 3) -> Alignment:
    """Gauss-Newton from a guess, which stands in any direction that the images say nothing about."""
    pose, (depth, _), lens = T_keyframe_frame.inverse(), pyramid.inverse_depth, pyramid.inverse_depth.lens
    likeness = 1.0
    for level in range(min(coarsest, len(pyramid.textures) - 1), -1, -1):
        patches, texture = np.ascontiguousarray(points.patches[:: level + 1]), pyramid.textures[level]
        for _ in range(_ITERATIONS[level]):
            matrix = pose.matrix
            surfaces = surface_rows(patches, matrix, depth, lens, _SLACKS[level])
            textures = texture_rows(points.marks[level], matrix, texture.pixels, texture.lens, depth, lens)
            system = _equations(surfaces) + _equations(textures)
            step = -np.linalg.solve(system[:, :6] + _DAMPING, system[:, 6])
            pose = exp(step) @ pose
            if np.sqrt(step @ step) * texture.camera.fx < _SETTLED:
                break
        if level == 1:
            likeness = _correlation(textures[:, -2], textures[:, -1])
    distances, depths, depths_before = surfaces[:, -3:].T
    errors = distances / (_AGREES * (1 + depths))
    agrees, areas = np.abs(errors) < 1, np.minimum(depths_before / depths, 1) ** 2
    overlap = float(areas[agrees].sum() / max(len(points.patches), 1))
    return Alignment(pose.inverse(), system[:, :6], int(agrees.sum()), int((errors >= 1).sum()), overlap, likeness)


def _equations(rows: np.ndarray) -> np.ndarray:
    """(6, 7): the normal equations of one term, less what only its noise says.

    Noisy normals on a blank wall seem to hold the camera against sliding along it, and firmly enough to overrule an
    IMU. So each direction keeps only the information that it has beyond what the noise would give it.
    """
    if len(rows) < ENOUGH:
        return np.zeros((6, 7))
    sizes = np.abs(rows[:: len(rows) // 300 + 1, RESIDUAL])
    middle = np.count_nonzero(sizes < _WIDTH * _MOST_SCALE) // 2  # most points may be hidden: leave those out
    terms, noises = weighted(rows, min(max(1.48 * np.partition(sizes, middle)[middle], 1.0), _MOST_SCALE), _WIDTH)
    system, moments = (terms.T @ terms)[:6], noises.T @ noises
    noise = _IDENTITY * moments[3, 3]
    noise[:3, :3] = _IDENTITY[:3, :3] * moments[:3, :3].trace() - moments[:3, :3]
    noise[:3, 3:] = skew(moments[3, :3])
    noise[3:, :3] = noise[:3, 3:].T
    ratios, directions, failed = dsygv(system[:, :6], noise)
    kept = 1 - _NOISE_MARGIN / np.maximum(ratios, _NOISE_MARGIN)
    return np.zeros((6, 7)) if failed else noise @ (directions * kept) @ directions.T @ system


def _correlation(one: np.ndarray, other: np.ndarray) -> float:
    return float(one @ other / np.sqrt((one @ one) * (other @ other) + 1e-9)) if len(one) >= ENOUGH else 1.0
