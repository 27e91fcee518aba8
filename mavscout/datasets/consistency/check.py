"""The verdict on a run of posed depth images, from a recording or a live robot alike."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from mavscout.core.errors import InputError
from mavscout.datasets.config import setting
from mavscout.datasets.consistency.pairs import Agreement, FramePairs, select_pairs
from mavscout.datasets.consistency.search import LOOSE, TIGHT, best_setup
from mavscout.datasets.consistency.setup import Setup, remedies

DepthReader = Callable[[np.ndarray], Iterable[tuple[int, np.ndarray]]]
"""From rising indices to each one with its depth image (m). It may leave some out."""

_LEAST_PAIRS = 2
_LEAST_OVERLAP = 0.1
_LEAST_CONFLICT = 0.02
"""Both are shares of the sampled points."""
_GOOD = 0.06
"""A disagreement that needs no search, and the least that a cause must take away."""


class _Fit(NamedTuple):
    """How well frames agree under one setup, at each tolerance."""

    setup: Setup
    tight: Agreement
    loose: Agreement

    @staticmethod
    def of(pairs: FramePairs, setup: Setup) -> _Fit:
        motions = pairs.motions(setup.convention)
        return _Fit(setup, *(pairs.agreement(motions, setup.camera.lens, tolerance) for tolerance in (TIGHT, LOOSE)))

    @property
    def is_clean(self) -> bool:
        return self.tight.disagreement < _GOOD and self.tight.overlap > 4 * _LEAST_OVERLAP

    @property
    def is_plausible(self) -> bool:
        """No worse than a noisy camera among people."""
        return self.loose.disagreement < 0.3 and self.tight.support > _LEAST_OVERLAP

    @property
    def is_hopeless(self) -> bool:
        is_poor = self.loose.disagreement > 0.45 or self.tight.disagreement > 0.75
        return is_poor and self.loose.overlap > _LEAST_OVERLAP


def check_consistency(poses: np.ndarray, read_depths: DepthReader, stated: Setup, name: str) -> None:
    """Raise an `InputError` that names the cause and its option, if frames that overlap disagree.

    `poses` are the depth camera's, (n, 4, 4) in time order and not yet converted from their convention. About 30 of
    their images are read. Frames that do not overlap or move pass, since nothing can be told from them.
    """
    indices = select_pairs(poses)
    pairs = FramePairs(indices, poses, read_depths(np.unique(indices)), stated.camera)
    if len(pairs) < _LEAST_PAIRS:
        return
    fit = _Fit.of(pairs, stated)
    if fit.is_clean:
        return
    best = best_setup(pairs, stated)
    best_fit = _Fit.of(pairs, best)
    if best_fit.is_plausible and (_conflicts_less(best_fit, fit) or _reveals_overlap(pairs, best_fit, fit)):
        causes, options = zip(*remedies(stated, best, pairs.median_depth), strict=True)
        raise InputError(f"{name}: the frames disagree, as if {' and '.join(causes)}; give {' '.join(options)}")
    if fit.is_hopeless:
        raise InputError(
            f"{name}: the frames disagree in {fit.tight.disagreement:.0%} of their overlap, and no usual cause fits; "
            "check the poses' clock and the camera's mount, "
            f"or give --poses slam to estimate them, or {setting('check', 'false')} to map it as it is"
        )


def _conflicts_less(new: _Fit, old: _Fit) -> bool:
    """Noise, drift and people leave conflicts under every setup, so only a large gain points to a mistake."""
    # Shrinking the motion also shrinks the poses' noise, so it needs more evidence than other changes.
    factor = 1.9 if new.setup.convention.pose_scale > old.setup.convention.pose_scale else 1.5
    least = max(factor * new.tight.disagreement, new.tight.disagreement + _GOOD)
    return old.tight.conflict > _LEAST_CONFLICT and old.tight.disagreement > least and new.tight.score > old.tight.score


def _reveals_overlap(pairs: FramePairs, new: _Fit, old: _Fit) -> bool:
    """Poses in too small a unit put the frames too far apart to conflict.

    Frames that really are far apart may look alike, as those of a floor do. Then they agree as well without moving.
    """
    is_closer = pairs.baseline(new.setup.convention) < pairs.baseline(old.setup.convention) / 3
    unmoved = new.setup._replace(convention=new.setup.convention._replace(pose_scale=np.inf))
    needs_motion = new.tight.disagreement < _Fit.of(pairs, unmoved).tight.disagreement - _GOOD
    return is_closer and needs_motion and new.tight.support > 4 * old.tight.support
