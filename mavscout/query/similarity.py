"""How well embeddings match a query. No cosine threshold suits every query, so a query competes with other words."""

import numpy as np
from scipy.special import expit

from mavscout.core.words import check_query
from mavscout.perception.encoder import Encoder, unit
from mavscout.perception.vocabulary import (
    BLANKS,
    PLACES,
    THINGS,
    WORDS,
    embed_vocabulary,
    is_kind_of,
    odds_of,
    word_odds,
)

_RELATED, _SYNONYM = 0.4, 0.7
"""How close a word is to the query, from 0 for the usual word to 1. A synonym is no rival."""
_ALIKE, _ALIKE_SPREAD = 0.72, 0.03
"""The cosine between pictures of like things."""
_BELONGS = 0.15, 0.35
"""Over this range of likeness, a query comes to belong in a place."""
_THINGS, _PLACES, _BLANKS = range(3)
_KINDS = np.repeat([_THINGS, _PLACES, _BLANKS], [len(THINGS), len(PLACES), len(BLANKS)])


class Query:
    def __init__(self, what: str | np.ndarray, encoder: Encoder, raw: bool = False) -> None:
        """`what` is words or an RGB picture. With `raw`, the similarity is the bare cosine."""
        self._encoder, self._raw = encoder, raw
        words = embed_vocabulary(encoder)
        if isinstance(what, str):
            self.text, self._picture = check_query(what), None
            self.embedding = encoder.encode_texts([self.text])[0]
        else:
            # All pictures are much alike to the model, so a picture searches through the words that fit it.
            self.text, self._picture = "picture", encoder.encode_picture(what)
            odds = word_odds(self._picture, encoder) * (_KINDS != _BLANKS)
            self.embedding = unit((odds / odds.max()) ** 2 @ words)
        cosines = words @ self.embedding
        closeness = (cosines - np.median(cosines)) / (1 - np.median(cosines))
        self.is_place = not self._raw and closeness[_KINDS == _PLACES].max() > max(
            closeness[_KINDS == _THINGS].max(), _RELATED
        )
        """Whether it names a room, and not a thing: whether the word most like it does."""
        peers = (_PLACES if self.is_place else _THINGS) == _KINDS
        # A kind of the thing speaks for it: an office chair and an armchair are chairs.
        kinds = peers & np.array([is_kind_of(word, self.text) for word in WORDS])
        self._sides = np.column_stack([kinds, peers & ~kinds & (closeness < _SYNONYM)]).astype(np.float32)
        # With what all words share taken out, "bed" is much like "bedroom", and "fire extinguisher" like no place.
        fits = unit(words - words.mean(0)) @ unit(self.embedding - words.mean(0)) * (_KINDS == _PLACES)
        sureness = np.interp(fits.max(), _BELONGS, (0, 1)) * (not raw)
        fits = (fits.clip(0) / max(fits.max(), 1e-6)) ** 4
        self._places = sureness * np.column_stack([fits, _KINDS == _PLACES]).astype(np.float32)

    def hints(self, odds: np.ndarray) -> np.ndarray:
        """(2, n), from `word_odds`: the probability of a place where the query belongs, and of any place.

        Both are 0 for a query that belongs nowhere in particular.
        """
        return _among_places(odds, self._places)

    def similarity(self, cosines: np.ndarray, odds: np.ndarray) -> np.ndarray:
        """The query's probability against its rivals, given embeddings' cosines with it and their `word_odds`."""
        if self._raw:
            return cosines
        allies, rivals = (odds @ self._sides).T
        own = odds_of(self._encoder.sharpness * cosines) + allies
        return own / (own + rivals)

    def similarity_of(self, embeddings: np.ndarray) -> np.ndarray:
        return self.similarity(embeddings @ self.embedding, word_odds(embeddings, self._encoder))

    def verdict(self, crop: np.ndarray) -> float:
        """The similarity of a whole picture, by its embedding. It must also resemble a query's own picture."""
        alike = 1 if self._picture is None else expit((crop @ self._picture - _ALIKE) / _ALIKE_SPREAD)
        return float(self.similarity_of(crop) * alike)


def shows_a_place(odds: np.ndarray) -> np.ndarray:
    """From `word_odds`: the probability that each embedding tells of some place, and is not a bare wall or ceiling."""
    return _among_places(odds, (_KINDS == _PLACES).astype(np.float32))


def _among_places(odds: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The probability of the weighted words, when places and blanks are all that there is."""
    return (odds @ weights).T / (odds @ (_KINDS != _THINGS).astype(np.float32))
