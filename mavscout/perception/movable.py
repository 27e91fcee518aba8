"""Which parts of a picture show a thing that may move, by its name."""

from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose
from mavscout.perception.encoder import Encoder, tiling, unit
from mavscout.perception.vocabulary import embed_nouns, odds_of

_TILES = 20
"""Along the picture's longer side."""
_RELATED = 0.25
"""A noun this like one of the words is no rival, as a sleeve is none of a person."""
_RIVALS = 200
"""The probability is against this many of the other nouns, of their mean odds."""


class NamedMovers:
    def __init__(self, words: Sequence[str], encoder: Encoder) -> None:
        self._encoder = encoder
        self._words = encoder.encode_texts(words)
        nouns = embed_nouns(encoder)
        likeness = unit(nouns - nouns.mean(0)) @ unit(self._words - nouns.mean(0)).T
        self._rivals = nouns[likeness.max(1) < _RELATED]

    def movable(self, colour: np.ndarray) -> np.ndarray:
        height, width = shape = colour.shape[:2]
        rows, columns = (round(_TILES * side / max(shape)) for side in shape)
        frame = Frame(0.0, colour, np.full(shape, np.nan, np.float32), Camera.from_fov(width, height, 1.0), Pose())
        embeddings = self._encoder.encode_frame(frame).pool(tiling((rows, columns), shape))
        own = odds_of(embeddings, self._words, self._encoder).sum(1)
        rivals = _RIVALS * odds_of(embeddings, self._rivals, self._encoder).mean(1)
        return (own / (own + rivals)).reshape(rows, columns)
