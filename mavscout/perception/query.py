"""How well embeddings match a query. No cosine threshold suits every query, so a query competes with other words."""

import numpy as np
from scipy.special import softmax

from mavscout.core.errors import InputError
from mavscout.perception.encoder import Encoder, unit
from mavscout.perception.vocabulary import BLANKS, PLACES, THINGS

MAX_QUERY_LENGTH = 1000
_SYNONYM = 0.94
"""A word whose cosine with the query reaches this is the query itself, and no rival."""


def check_query(text: str) -> str:
    if not any(character.isalnum() for character in text):
        raise InputError('the query is empty; say what to look for, as in "bed"')
    if len(text) > MAX_QUERY_LENGTH:
        raise InputError(f"the query is longer than the limit of {MAX_QUERY_LENGTH} characters")
    return text.strip()


class Query:
    def __init__(self, text: str, encoder: Encoder) -> None:
        self.text = check_query(text)
        query = encoder.encode_texts([self.text])[0]
        vocabulary = encoder.encode_texts(THINGS + PLACES + BLANKS)
        things, places, blanks = np.split(vocabulary, np.cumsum([len(THINGS), len(PLACES)]))
        self.is_place = bool((places @ query).max() > max((things @ query).max(), 0.5))
        """Whether it names a room, which shows in whole frames, rather than a thing, which shows in segments."""
        rivals = np.concatenate([places, blanks]) if self.is_place else things
        self._words = encoder.sharpness * np.vstack([query, rivals[rivals @ query < _SYNONYM]])

    def similarity(self, embeddings: np.ndarray) -> np.ndarray:
        """From 0 to 1: the probability of the query, against its rivals, for each of (n, dimensions) embeddings."""
        return softmax(unit(embeddings) @ self._words.T, axis=1)[:, 0]
