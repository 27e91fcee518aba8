"""Which parts of a picture show a thing that may move, by its name."""

from collections.abc import Sequence

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.frame import Frame
from mavscout.core.pose import Pose
from mavscout.perception.encoder import Encoder, tiling
from mavscout.perception.vocabulary import THINGS, word_odds

_TILES = 20
"""Along the picture's longer side."""


class NamedMovers:
    def __init__(self, words: Sequence[str], encoder: Encoder) -> None:
        self._encoder, self._words = encoder, encoder.encode_texts(words)
        self._rivals = [index for index, thing in enumerate(THINGS) if thing not in words]

    def movable(self, colour: np.ndarray) -> np.ndarray:
        height, width = shape = colour.shape[:2]
        rows, columns = (round(_TILES * side / max(shape)) for side in shape)
        frame = Frame(0.0, colour, np.full(shape, np.nan, np.float32), Camera.from_fov(width, height, 1.0), Pose())
        embeddings = self._encoder.encode_frame(frame).pool(tiling((rows, columns), shape))
        own = np.exp(self._encoder.sharpness * (embeddings @ self._words.T).astype(float)).sum(1)
        return (own / (own + word_odds(embeddings, self._encoder)[:, self._rivals].sum(1))).reshape(rows, columns)
