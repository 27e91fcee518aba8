"""Fusing embeddings over views, with CrossMaps' three confidences: range, agreement and viewpoints.

A row holds S, the sum of its unit embeddings times their confidences, and W, the sum of those confidences. S / W is
the mean, and its length falls below 1 as the views disagree. Segments and memory cells are both such rows.
"""

import numpy as np
from pydantic import Field
from scipy.sparse import csr_array

from mavscout.core.arrays import grown
from mavscout.core.config import Config
from mavscout.perception.encoder import unit

SIDES = 8
_RANGE_SCALE = 2.5
"""m."""


class EvidenceConfig(Config):
    conflict: float = Field(ge=-1, lt=1)
    """A view whose cosine with the row is below this counts for less, and a mean this short has no coherence."""
    enough: float = Field(gt=0)
    """The weight that gives full confidence."""
    cap: float | None = Field(None, gt=0)
    """The greatest weight."""
    half_life: float | None = Field(None, gt=0)
    """Of the weight (s)."""


def range_confidence(depths: np.ndarray) -> np.ndarray:
    return np.maximum(0.86 * np.exp(-depths / _RANGE_SCALE), 0.02)


def side_bits(offsets: np.ndarray) -> np.ndarray:
    """One of eight bits for the direction from which each of (n, 3) points, relative to the camera, is seen."""
    return (1 << np.round(np.arctan2(offsets[:, 1], offsets[:, 0]) * SIDES / (2 * np.pi)).astype(int) % SIDES).astype(
        np.uint8
    )


class Evidence:
    def __init__(self, config: EvidenceConfig, dimensions: int) -> None:
        self.config = config
        self._count = 0
        self._arrays: dict[str, np.ndarray] = {
            "sums": np.zeros((0, dimensions), np.float32),
            "lengths": np.zeros(0, np.float32),
            "weights": np.zeros(0),
            "sides": np.zeros(0, np.uint8),
            "times": np.zeros(0),
            "updates": np.zeros(0, np.int64),
        }

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, name: str) -> np.ndarray:
        """A column: S (`sums`), |S| (`lengths`), W as of the row's last view (`weights`), that view's time
        (`times`), the bits of the sides that it was seen from (`sides`), or how often it has changed (`updates`)."""
        return self._arrays[name][: self._count]

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: self[name] for name in self._arrays}

    def restore(self, arrays: dict[str, np.ndarray]) -> None:
        self._arrays, self._count = {name: arrays[name] for name in self._arrays}, len(arrays["sums"])

    def extend(self, count: int) -> None:
        """Make sure of `count` rows."""
        if count > len(self._arrays["sums"]):
            self._arrays = {name: grown(array, 2 * count) for name, array in self.arrays().items()}
        self._count = max(self._count, count)

    def add(
        self,
        rows: np.ndarray,
        sources: np.ndarray,
        amounts: np.ndarray,
        sides: np.ndarray,
        embeddings: np.ndarray,
        time: float,
    ) -> None:
        """One view: each of `rows` takes an amount of `embeddings[source]`, seen from a side. Rows may repeat."""
        conflict, cap = self.config.conflict, self.config.cap or np.inf
        touched, places = np.unique(rows, return_inverse=True)
        sums, kept = self["sums"][touched], self._kept(touched, time)
        mixing = csr_array((amounts.astype(np.float32), (places, sources)), (len(touched), len(embeddings)))
        takers = np.repeat(np.arange(len(touched)), np.diff(mixing.indptr))
        cosines = np.einsum("nd,nd->n", unit(sums)[takers], embeddings[mixing.indices])
        disagrees = (cosines < conflict) & (self["weights"][touched][takers] > 0)
        mixing.data *= np.where(disagrees, 0.05 + 0.95 * ((cosines + 1) / (1 + conflict + 1e-9)) ** 2, 1)
        weights = kept * self["weights"][touched] + mixing.sum(1)
        # S and W are always scaled together, or conflict would stop showing in |S| / W.
        scale = np.minimum(cap / np.maximum(weights, 1e-30), 1)
        sums = (kept.astype(np.float32)[:, None] * sums + mixing @ embeddings) * scale.astype(np.float32)[:, None]
        self["sums"][touched], self["lengths"][touched] = sums, np.linalg.norm(sums, axis=1)
        self["weights"][touched], self["times"][touched] = weights * scale, time
        self["updates"][touched] += 1
        np.bitwise_or.at(self["sides"], rows, sides)

    def clear(self, rows: np.ndarray) -> None:
        for name in ("sums", "lengths", "weights", "sides"):
            self[name][rows] = 0

    def coherence(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """From 0, where views disagree or there are none, to 1."""
        length = self["lengths"][rows] / np.maximum(self["weights"][rows], 1e-30)
        floor = max(self.config.conflict, 0)
        return np.clip((length - floor) / (1 - floor), 0, 1) ** 1.5

    def confidence(self, time: float, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """From 0 to 1: weight, coherence and the number of sides together."""
        weight = self._kept(rows, time) * self["weights"][rows] / self.config.enough
        return np.minimum(weight * self.coherence(rows) * (1 + 0.7 * np.bitwise_count(self["sides"][rows]) / SIDES), 1)

    def _kept(self, rows: np.ndarray | slice, time: float) -> np.ndarray:
        return 0.5 ** (np.maximum(time - self["times"][rows], 0) / (self.config.half_life or np.inf))
