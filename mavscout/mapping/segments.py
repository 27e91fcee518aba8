"""The segments of all submaps: one mean embedding each. Id 0 is "no segment"."""

import numpy as np


class Segments:
    def __init__(self, dimensions: int) -> None:
        self._means = np.zeros((1, dimensions), np.float32)
        self._weights = np.zeros(1)
        self._count = 1

    def __len__(self) -> int:
        """The next id."""
        return self._count

    @property
    def means(self) -> np.ndarray:
        return self._means[: self._count]

    @property
    def weights(self) -> np.ndarray:
        """The pixels behind each mean, in whole images; 0 until a segment's first embedding arrives."""
        return self._weights[: self._count]

    def extend(self, count: int) -> None:
        """Make sure of ids below `count`."""
        if count > len(self._weights):
            self._means = np.pad(self._means, ((0, count), (0, 0)))
            self._weights = np.pad(self._weights, (0, count))
        self._count = max(self._count, count)

    def fuse(self, ids: np.ndarray, means: np.ndarray, weights: np.ndarray) -> None:
        """f <- (N f + n f') / (N + n), N <- N + n, for distinct ids."""
        self._weights[ids] += weights
        self._means[ids] += (weights / np.maximum(self._weights[ids], 1e-12))[:, None] * (means - self._means[ids])

    def arrays(self) -> dict[str, np.ndarray]:
        return {"means": self.means, "weights": self.weights}

    @staticmethod
    def from_arrays(arrays: dict[str, np.ndarray]) -> "Segments":
        segments = Segments(0)
        segments._means, segments._weights, segments._count = arrays["means"], arrays["weights"], len(arrays["means"])
        return segments
