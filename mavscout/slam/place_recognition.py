"""Place recognition by global descriptors. Its answers are candidates, for geometry to verify."""

from typing import NamedTuple

import numpy as np

from mavscout.core.arrays import grown


class PlaceCandidate(NamedTuple):
    """A keyframe's number, and how alike it looks."""

    keyframe: int
    similarity: float
    """From -1 to 1."""


class PlaceIndex:
    """One (d,) descriptor for each keyframe, searched by cosine similarity after the mean of all is subtracted.

    Views of one building have much in common, so their uncentred cosines crowd together near 1.
    """

    def __init__(self) -> None:
        self._keyframes: list[int] = []
        self._descriptors = np.zeros((0, 0), np.float32)
        self._sum = np.zeros(1)
        self._squared_norms: list[float] = []

    def add(self, keyframe: int, descriptor: np.ndarray) -> None:
        count = len(self._keyframes)
        if count == len(self._descriptors):
            self._descriptors = grown(self._descriptors.reshape(count, len(descriptor)), 2 * count + 16)
        self._descriptors[count] = descriptor
        self._sum = self._sum + descriptor
        self._squared_norms.append(float(self._descriptors[count] @ self._descriptors[count]))
        self._keyframes.append(keyframe)

    def search(self, descriptor: np.ndarray, before: float = np.inf) -> list[PlaceCandidate]:
        """All keyframes numbered less than `before`, the most similar first."""
        if not self._keyframes:
            return []
        known = self._descriptors[: len(self._keyframes)]
        # Dividing by n + 1 shrinks the mean, so that a single descriptor is not centred to zero.
        mean = (self._sum / (len(known) + 1)).astype(np.float32)
        query = (descriptor - mean).astype(np.float32)
        # |known - mean|^2, expanded to avoid a centred copy of all descriptors.
        squares = np.array(self._squared_norms) - 2 * (known @ mean) + mean @ mean
        cosines = (known @ query - mean @ query) / (np.sqrt(np.maximum(squares, 0) * (query @ query)) + 1e-12)
        ranked = np.argsort(-cosines, kind="stable")
        return [
            PlaceCandidate(self._keyframes[row], float(cosines[row])) for row in ranked if self._keyframes[row] < before
        ]
