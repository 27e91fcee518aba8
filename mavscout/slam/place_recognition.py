"""Place recognition: which earlier keyframes look like this one. Its answers are guesses, for geometry to verify."""

import numpy as np

from mavscout.core.arrays import grown


class Places:
    """Embeddings of whole frames, compared by their cosine about the mean of all.

    Views of one building have much in common, and without the mean their cosines crowd together near 1.
    """

    def __init__(self) -> None:
        self._keyframes: list[int] = []
        self._embeddings = np.zeros((0, 0), np.float32)
        self._sum, self._squares = np.zeros(1), list[float]()

    def add(self, keyframe: int, embedding: np.ndarray) -> None:
        count = len(self._keyframes)
        if count == len(self._embeddings):
            self._embeddings = grown(self._embeddings.reshape(count, len(embedding)), 2 * count + 16)
        self._embeddings[count] = embedding
        self._sum = self._sum + embedding
        self._squares.append(float(self._embeddings[count] @ self._embeddings[count]))
        self._keyframes.append(keyframe)

    def alike(self, embedding: np.ndarray, before: float = np.inf) -> list[tuple[int, float]]:
        """The keyframes numbered less than `before`, each with its similarity from -1 to 1, the most alike first."""
        if not self._keyframes:
            return []
        known = self._embeddings[: len(self._keyframes)]
        mean = (self._sum / (len(known) + 1)).astype(np.float32)  # short, so that a lone place does not vanish in it
        asked = (embedding - mean).astype(np.float32)
        squares = np.array(self._squares) - 2 * (known @ mean) + mean @ mean  # with no centred copy of them all
        cosines = (known @ asked - mean @ asked) / (np.sqrt(np.maximum(squares, 0) * (asked @ asked)) + 1e-12)
        ranked = np.argsort(-cosines, kind="stable")
        return [(self._keyframes[row], float(cosines[row])) for row in ranked if self._keyframes[row] < before]
