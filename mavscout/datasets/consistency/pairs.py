"""Pairs of depth images that should overlap, and how well they agree under given poses and intrinsics."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.datasets.conventions import PoseConvention

_ANCHORS = 8
_MOST_TURN = 0.5
"""Between the frames of a pair (rad)."""
_MOST_LAG = 300
"""Frames."""
_WIDTH = 160
"""Images are subsampled to about this width."""
_ROUGHNESS = 0.1
"""A depth that is this share away from the median around it is a speckle."""
_POINTS = 200
"""Of each image."""


def select_pairs(poses: np.ndarray) -> np.ndarray:
    """(n, 2) indices into the (m, 4, 4) `poses`: anchors spread over the motion, each with a few later frames.

    The poses may be in any convention and unit, since none changes the angle between two of them.
    """
    rotations = poses[:, :3, :3]
    turns = _angles(rotations[:-1], rotations[1:])
    steps = np.linalg.norm(np.diff(poses[:, :3, 3], axis=0), axis=1)
    progress = np.r_[0, np.cumsum(sum(motion / max(motion.sum(), 1e-3) for motion in (turns, steps)))]
    anchors = np.searchsorted(progress, progress[-1] * np.arange(_ANCHORS) / _ANCHORS, side="right") - 1
    pairs = []
    for anchor in np.unique(anchors[anchors < len(poses) - 1]):
        later = rotations[anchor + 1 : anchor + 1 + _MOST_LAG]
        span = np.logical_and.accumulate(_angles(rotations[anchor], later) <= _MOST_TURN).sum()
        lags = np.unique(np.ceil(max(span, 1) / np.array([1, 3, 9 if span < 90 else 30])).astype(int))
        pairs += [(anchor, anchor + lag) for lag in lags]
    return np.array(pairs, int).reshape(-1, 2)


def _angles(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.arccos(np.clip(((first * second).sum((-2, -1)) - 1) / 2, -1, 1))


class Agreement(NamedTuple):
    """Shares of all sampled points. The rest are outside the other image or hidden in it, and say nothing."""

    support: float
    """Those that lie on the surface that the other image measured."""
    conflict: float
    """Those that lie in front of it, in space that the other image saw to be free."""

    @property
    def score(self) -> float:
        return self.support - self.conflict

    @property
    def overlap(self) -> float:
        return self.support + self.conflict

    @property
    def disagreement(self) -> float:
        """From 0 to 1."""
        return self.conflict / max(self.overlap, 1e-9)


class FramePairs:
    """Each pair counts both ways: points of one image are projected into the other."""

    def __init__(
        self, pairs: np.ndarray, poses: np.ndarray, depths: Iterable[tuple[int, np.ndarray]], camera: Camera
    ) -> None:
        """`depths` are the pairs' images (m), each with its index. A pair is dropped if one is missing or empty."""
        self._step = max(round(max(camera.width, camera.height) / _WIDTH), 1)
        images = {index: self._inverse_depth(depth) for index, depth in depths}
        images = {index: image for index, image in images.items() if np.isfinite(image).mean() > 0.02}
        # Equal images are a frozen sensor or a blank wall, and would blame the poses for moving.
        usable = [
            (a, b)
            for a, b in pairs.tolist()
            if a in images and b in images and not np.array_equal(images[a], images[b], equal_nan=True)
        ]
        self._count = len(usable)
        if not usable:
            return  # there is nothing to measure, and the length says so
        frames, rows = np.unique(usable + [pair[::-1] for pair in usable], return_inverse=True)
        self._sources, self._targets = rows.reshape(-1, 2).T
        self._poses = poses[frames]
        self._images = np.array([images[frame] for frame in frames])
        self._pixels = np.array([_sample(image) for image in self._images])[self._sources].transpose(1, 0, 2).copy()
        self.median_depth = float(np.median(self._pixels[2]))
        """Of the sampled points (m)."""

    def __len__(self) -> int:
        return self._count

    def motions(self, convention: PoseConvention) -> np.ndarray:
        """(2 n, 3, 4): `T_target_source` for each pair, both ways."""
        poses = convention.convert(self._poses)
        return (np.linalg.inv(poses[self._targets]) @ poses[self._sources])[:, :3].astype(np.float32)

    def baseline(self, convention: PoseConvention) -> float:
        """The mean distance between the frames of a pair, as a share of the median depth."""
        return float(np.linalg.norm(self.motions(convention)[:, :, 3], axis=1).mean()) / self.median_depth

    def agreement(self, motions: np.ndarray, lens: Iterable[float], tolerance: float) -> Agreement:
        """A point's support falls to 0, and its conflict rises to 1, at an error of `tolerance` times its depth."""
        fx, fy, cx, cy = (float(value) / self._step for value in lens)
        u, v, depth = self._pixels
        points = np.stack([(u - cx) / fx * depth, (v - cy) / fy * depth, depth, np.ones_like(depth)], 1)
        x, y, z = (motions @ points).transpose(1, 0, 2)
        z = np.where(z > 1e-6, z, np.nan)
        error = (1 - z * self._look_up(fx * x / z + cx, fy * y / z + cy)) / tolerance
        support = np.fmax(1 - np.abs(error), 0)
        conflict = np.minimum(np.fmax(error, 0), 1)
        return Agreement(float(support.mean()), float(conflict.mean()))

    def _inverse_depth(self, depth: np.ndarray) -> np.ndarray:
        """It is linear across a plane, so interpolating it is exact. NaN where no surface was measured.

        A median filter takes out noise. An image that it changes in most places shows no surfaces at all.
        """
        depth = depth[:: self._step, :: self._step]
        is_measured = np.isfinite(depth) & (depth > 0)
        smooth = cv2.medianBlur(np.where(is_measured, depth, 0).astype(np.float32), 3)
        is_surface = is_measured & (np.abs(depth - smooth) < _ROUGHNESS * smooth)
        is_surface &= is_surface.sum() > is_measured.sum() / 2
        return 1 / np.where(is_surface, smooth, np.float32(np.nan))

    def _look_up(self, u: np.ndarray, v: np.ndarray) -> np.ndarray:
        """The targets' inverse depths. The images are stacked into a tall one, for one call to serve them all."""
        _, height, width = self._images.shape
        inside = (u >= 0) & (u <= width - 1) & (v >= 0) & (v < height - 1)
        columns = np.where(inside, u, 0)
        rows = np.where(inside, v, 0) + (self._targets[:, None] * height).astype(np.float32)
        values = cv2.remap(self._images.reshape(-1, width), columns, rows, cv2.INTER_LINEAR)
        return np.where(inside, values, np.nan)


def _sample(inverse_depth: np.ndarray) -> np.ndarray:
    """(3, `_POINTS`): the columns, rows and depths of measured pixels."""
    measured = np.flatnonzero(np.isfinite(inverse_depth))
    chosen = np.random.default_rng(0).choice(measured, _POINTS)
    rows, columns = np.unravel_index(chosen, inverse_depth.shape)
    return np.array([columns, rows, 1 / inverse_depth[rows, columns]], np.float32)
