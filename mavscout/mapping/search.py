from dataclasses import dataclass

import numpy as np

from mavscout.core.mesh import Box
from mavscout.perception.query import Query


@dataclass(frozen=True, eq=False)
class Finding:
    position: np.ndarray
    box: Box
    score: float
    keyframe: int
    window: np.ndarray

    def to_json(self):
        return {"position": self.position.tolist(), "score": self.score}


class Search:
    def __init__(self, map, encoder, text):
        self.map = map
        self.query = Query(text, encoder)

    def similarities(self):
        return self.query.similarity(self.map.segments.means) * (self.map.segments.weights > 0)

    def findings(self):
        return []

    def heat(self, points):
        return self.similarities()[self.map.volume.read("segments", points)]
