"""One answer to a query: an object or a room."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mavscout.core.mesh import Box


@dataclass(frozen=True, eq=False)
class Finding:
    query: str
    position: np.ndarray
    box: Box
    score: float
    keyframe: int
    """The index of the keyframe that shows it best..."""
    window: np.ndarray
    """...and where: left, top, right, bottom, as shares of the image's sides."""

    def to_json(self) -> dict[str, Any]:
        box = {"low": self.box.low.round(3).tolist(), "high": self.box.high.round(3).tolist()}
        return {
            "query": self.query,
            "position": self.position.round(3).tolist(),
            "score": round(self.score, 4),
            "box": box,
        }
