"""Completeness and RMSE of a reconstruction, kept up to date as pieces of it change."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from mavscout.core.mesh import Box, Mesh
from mavscout.core.pose import Pose
from mavscout.evaluation.truth import Subject, Truth
from mavscout.scenarios.proximity import Proximity

_MOST_SAMPLES = 2_000_000
"""Of a reconstruction: one that is far larger than the scene is sampled more thinly."""


class Change(NamedTuple):
    """Pieces of a reconstruction as they are now. They replace what was known of the pieces with the same numbers."""

    mesh: Mesh
    face_pieces: np.ndarray
    pieces: np.ndarray
    affects: Callable[[np.ndarray], np.ndarray]
    """Which points' distances may have changed. The mesh holds everything within the threshold of those points."""

    @staticmethod
    def whole(mesh: Mesh) -> Change:
        return Change(mesh, np.zeros(len(mesh.faces), int), np.zeros(1, int), lambda points: np.ones(len(points), bool))

    def moved(self, pose: Pose) -> Change:
        mesh = replace(self.mesh, vertices=pose.apply(self.mesh.vertices).astype(self.mesh.vertices.dtype))
        return self._replace(mesh=mesh, affects=lambda points: self.affects(pose.inverse().apply(points)))


class Score(NamedTuple):
    completeness: float
    completeness_observable: float | None
    """None if nothing is observable."""
    rmse: float | None
    """m. None if nothing was reconstructed there."""


class Comparison:
    def __init__(self, truth: Truth, subjects: Sequence[Subject]) -> None:
        self._truth = truth
        self._rngs = {subject: np.random.default_rng(0) for subject in subjects}
        self._mapped = {subject: np.zeros(len(subject.points), bool) for subject in subjects}
        self._errors = {subject: np.zeros((0, 3)) for subject in subjects}
        """A row for each sample of the reconstruction: its piece, its area and its squared distance to the truth."""

    def update(self, change: Change) -> None:
        proximity = Proximity(change.mesh)
        box = Box(*proximity.tree.boxes[0].reshape(2, 3))
        for subject, mapped in self._mapped.items():
            stale = change.affects(subject.points)
            mapped[stale] = np.isfinite(proximity.distance(subject.points[stale], self._truth.config.threshold))
            errors = self._errors[subject]
            kept = errors[~np.isin(errors[:, 0].astype(int), change.pieces, kind="table")]
            self._errors[subject] = np.concatenate([kept, self._sample_errors(subject, change, box)])

    def score(self, subjects: Sequence[Subject]) -> Score:
        """Of several subjects together, each weighted by its area."""
        total = mapped = seeable = seen = 0.0
        for subject in subjects:
            total += len(subject.points) / subject.density
            mapped += self._mapped[subject].sum() / subject.density
            seeable += subject.observable.sum() / subject.density
            seen += (self._mapped[subject] & subject.observable).sum() / subject.density
        _, areas, squares = np.concatenate([self._errors[subject] for subject in subjects]).T
        rmse = float(np.sqrt(np.average(squares, weights=areas))) if len(areas) else None
        return Score(float(mapped / total) if total else 0.0, float(seen / seeable) if seeable else None, rmse)

    def _sample_errors(self, subject: Subject, change: Change, box: Box) -> np.ndarray:
        if (box.low > subject.box.high).any() or (box.high < subject.box.low).any():
            return np.zeros((0, 3))
        faces = change.mesh.touching(subject.box) if subject.shape else slice(None)
        mesh = change.mesh.select(faces) if subject.shape else change.mesh
        density = min(subject.density, _MOST_SAMPLES / (mesh.areas.sum() + 1e-9))
        points, sampled = mesh.sample(density, self._rngs[subject])
        covered = subject.covers(points)
        squares = self._truth.scene.proximity.distance(points[covered]) ** 2
        pieces = change.face_pieces[faces][sampled[covered]]
        return np.column_stack([pieces, np.full(len(pieces), 1 / density), squares])
