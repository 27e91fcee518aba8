"""The setup under which frames agree best: a grid over the usual mistakes, then a fit of scale and focal length."""

from dataclasses import replace
from itertools import product
from typing import NamedTuple, get_args

import numpy as np
from scipy.optimize import minimize

from mavscout.core.camera import Camera
from mavscout.datasets.consistency.pairs import Agreement, FramePairs
from mavscout.datasets.consistency.setup import Setup
from mavscout.datasets.conventions import CameraAxes, PoseConvention, PoseDirection, QuaternionOrder

TIGHT, LOOSE = 0.04, 0.15
"""Tolerances on depth, as shares of it."""
_BASELINES = np.geomspace(0.005, 1.5, 11)
"""The scales that are tried put the pairs' mean baseline at these shares of the median depth."""
_ZOOMS = (0.5, 0.7, 1.4, 2.0)
"""The factors on the focal length that are tried."""
_LEAST_SCALE, _LEAST_ZOOM = 1.2, 1.08
"""A factor nearer to 1 than these is drift or a rough calibration, and not a mistake."""
_FINALISTS = 12
_PARSIMONY = 0.93
"""Each change to the stated setup multiplies a score by this, so that the simplest of equal fits wins."""


class _Hypothesis(NamedTuple):
    convention: PoseConvention
    camera: Camera
    scale: float | None
    """A factor on the poses' units per metre, or None to leave them."""
    zoom: float | None
    """A factor on the focal length, or None to leave it."""

    @property
    def lens(self) -> np.ndarray:
        zoom = self.zoom or 1
        return self.camera.lens * (zoom, zoom, 1, 1)


def best_setup(pairs: FramePairs, stated: Setup) -> Setup:
    """It differs from `stated` only where that pays."""
    search = _Search(pairs, stated)
    coarse = sorted(search.grid(), key=lambda hypothesis: -search.merit(hypothesis, LOOSE))
    best = max(map(search.refined, coarse[:_FINALISTS]), key=lambda hypothesis: search.merit(hypothesis, TIGHT))
    fx, fy, _, _ = best.lens.tolist()
    convention = best.convention._replace(pose_scale=best.convention.pose_scale * (best.scale or 1))
    return Setup(replace(best.camera, fx=fx, fy=fy), convention, stated.depth_scale)


class _Search:
    def __init__(self, pairs: FramePairs, stated: Setup) -> None:
        self._pairs = pairs
        self._stated = stated
        choices = product(get_args(CameraAxes), get_args(PoseDirection), get_args(QuaternionOrder))
        conventions = (PoseConvention(*choice, stated.convention.pose_scale) for choice in choices)
        self._motions = {convention: pairs.motions(convention) for convention in conventions}

    def agreement(self, hypothesis: _Hypothesis, tolerance: float) -> Agreement:
        motions = self._motions[hypothesis.convention] / np.array([1, 1, 1, hypothesis.scale or 1], np.float32)
        return self._pairs.agreement(motions, hypothesis.lens, tolerance)

    def merit(self, hypothesis: _Hypothesis, tolerance: float) -> float:
        """The score, less a share for each change."""
        camera = self._stated.camera
        changes = sum(new != old for new, old in zip(hypothesis.convention, self._stated.convention, strict=True))
        changes += hypothesis.scale is not None
        changes += hypothesis.zoom is not None or hypothesis.camera != camera
        changes += hypothesis.zoom is not None and hypothesis.camera.fy * camera.fy < 0
        score = self.agreement(hypothesis, tolerance).score
        return score - abs(score) * (1 - _PARSIMONY**changes)

    def grid(self) -> list[_Hypothesis]:
        """For each convention and camera: as it is, and at its best scale, its best zoom, and both."""

        def best(hypotheses: list[_Hypothesis]) -> _Hypothesis:
            return max(hypotheses, key=lambda hypothesis: self.agreement(hypothesis, LOOSE).score)

        found = []
        for convention, camera in product(self._motions, _cameras(self._stated.camera)):
            plain = _Hypothesis(convention, camera, None, None)
            found += [plain, best([plain._replace(zoom=zoom) for zoom in (1.0, *_ZOOMS)])]
            baseline = self._pairs.baseline(convention)
            if baseline > 0:
                scaled = best([plain._replace(scale=scale) for scale in (baseline / _BASELINES).tolist()])
                found += [scaled, best([scaled._replace(zoom=zoom) for zoom in (1.0, *_ZOOMS)])]
        return found

    def refined(self, hypothesis: _Hypothesis) -> _Hypothesis:
        """With the factors that it leaves free fitted."""
        free = [name for name in ("scale", "zoom") if getattr(hypothesis, name) is not None]

        def moved(logs: np.ndarray) -> _Hypothesis:
            return hypothesis._replace(**dict(zip(free, np.exp(logs).tolist(), strict=True)))

        def cost(logs: np.ndarray, tolerance: float) -> float:
            return -self.agreement(moved(logs), tolerance).score

        logs = np.log([getattr(hypothesis, name) for name in free])
        bounds = [(log - 1.5, log + 1.5) for log in logs]
        for tolerance, step in ((LOOSE, 0.25), (TIGHT, 0.05)) if free else ():
            simplex = logs + step * np.eye(len(free) + 1, len(free), -1)
            options = {"initial_simplex": simplex, "xatol": 0.003, "fatol": 1e-3}
            logs = minimize(cost, logs, (tolerance,), "Nelder-Mead", bounds=bounds, options=options).x
        fitted = moved(logs)
        return fitted._replace(scale=_beyond(fitted.scale, _LEAST_SCALE), zoom=_beyond(fitted.zoom, _LEAST_ZOOM))


def _beyond(factor: float | None, least: float) -> float | None:
    return None if factor is None or 1 / least < factor < least else factor


def _cameras(stated: Camera) -> list[Camera]:
    """The stated one, and a centred one with square pixels if that differs much; each with either sign of fy."""
    centred = replace(
        stated, fy=float(np.copysign(stated.fx, stated.fy)), cx=(stated.width - 1) / 2, cy=(stated.height - 1) / 2
    )
    differs = np.abs(centred.lens - stated.lens).max() > 0.04 * stated.width
    cameras = [stated, centred] if differs else [stated]
    return cameras + [replace(camera, fy=-camera.fy) for camera in cameras]
