"""Which parts of a picture show a thing that may move, by its name."""

from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose
from mavscout.perception.encoder import Encoder, tiling
from mavscout.perception.nouns import nouns
from mavscout.perception.vocabulary import RIVALS, embed_nouns, odds_of

_TILES = 20
"""Along the picture's longer side."""


class NamedMovers:
    def __init__(self, words: Sequence[str], encoder: Encoder) -> None:
        self._encoder = encoder
        self._words = encoder.encode_texts(words)
        self._rivals = embed_nouns(encoder)[[noun not in words for noun in nouns()]]

    def movable(self, colour: np.ndarray) -> np.ndarray:
        height, width = shape = colour.shape[:2]
        rows, columns = (round(_TILES * side / max(shape)) for side in shape)
        frame = Frame(0.0, colour, np.full(shape, np.nan, np.float32), Camera.from_fov(width, height, 1.0), Pose())
        embeddings = self._encoder.encode_frame(frame).pool(tiling((rows, columns), shape))
        own = odds_of(embeddings, self._words, self._encoder).sum(1)
        rivals = RIVALS * odds_of(embeddings, self._rivals, self._encoder).mean(1)
        return (own / (own + rivals)).reshape(rows, columns)
