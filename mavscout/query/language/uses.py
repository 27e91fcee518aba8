"""Which things serve a use, by how well a sentence model finds it in their definitions."""

from functools import cache

import numpy as np

from mavscout.perception.encoder import unit
from mavscout.perception.nouns import definitions
from mavscout.query.language.taxonomy import BREADTH


class Dictionary:
    def __init__(self) -> None:
        from mavscout.perception.sentences import SentenceEncoder  # importing torch takes seconds

        senses = [(name, sense) for name, group in definitions(BREADTH).items() for sense in group]
        self._names = [name for name, _ in senses]
        self._model = SentenceEncoder()
        embeddings = self._model.encode_cached([f"{name}: {sense}" for name, sense in senses])
        self._centre = embeddings.mean(0)
        self._senses = unit(embeddings - self._centre)

    def fits(self, use: str) -> dict[str, float]:
        """For each name, the cosine between `use` and the best of its senses."""
        cosines = self._senses @ unit(self._model.encode([use])[0] - self._centre)
        return {self._names[sense]: float(cosines[sense]) for sense in np.argsort(cosines)}


@cache
def load_dictionary() -> Dictionary:
    return Dictionary()
