"""The words that a query competes with: common nouns for things, and kinds of room for rooms."""

from functools import lru_cache

import numpy as np

from mavscout.perception.encoder import Encoder
from mavscout.perception.nouns import nouns

_PLACES = """
bathroom, bedroom, kitchen, living room, dining room, office, meeting room, classroom, laboratory, library, lobby,
corridor, stairwell, closet, laundry room, storage room, garage, attic, basement, workshop, warehouse, gym, balcony,
garden, street, empty room
"""
_BLANKS = "blank wall, ceiling, floor, door, window, texture, furniture"


def _words(text: str) -> tuple[str, ...]:
    return tuple(word.strip() for word in text.split(","))


PLACES = _words(_PLACES)
BLANKS = _words(_BLANKS)
"""What tells of no place at all."""


@lru_cache(maxsize=2)
def embed_nouns(encoder: Encoder) -> np.ndarray:
    """A row for each of `nouns()`."""
    return encoder.encode_texts(nouns())


@lru_cache(maxsize=2)
def embed_places(encoder: Encoder) -> np.ndarray:
    """A row for each of `PLACES`, and then of `BLANKS`."""
    return encoder.encode_texts(PLACES + BLANKS)


def odds_of(embeddings: np.ndarray, texts: np.ndarray, encoder: Encoder) -> np.ndarray:
    """(embeddings, texts): e to the model's logit of each pair."""
    return np.exp(encoder.sharpness * (embeddings @ texts.T).astype(float))
