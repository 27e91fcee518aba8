"""One answer to a query: an object or a room."""

from base64 import b64encode
from dataclasses import dataclass, field
from html import escape
from typing import Any

import cv2
import numpy as np

from mavscout.core.mesh import Box
from mavscout.mapping.segments.keyframe import Keyframe

_OUTLINE = 225, 40, 70


@dataclass(frozen=True, eq=False)
class Finding:
    """An object or a room that answers a query. In Jupyter it shows its picture."""

    query: str
    """The words that it answers."""
    position: np.ndarray
    """In the world frame (m)."""
    box: Box
    """Its extent, along the world's axes."""
    score: float
    """From 0 to 1."""
    keyframe: Keyframe = field(repr=False)
    """The one that shows it best."""
    window: np.ndarray = field(repr=False)
    """Where it is in that keyframe: left, top, right, bottom, as shares of the image's sides."""

    @property
    def picture(self) -> np.ndarray:
        """That keyframe's RGB image, with the finding outlined."""
        image = self.keyframe.image
        left, top, right, bottom = (self.window * np.tile(image.shape[1::-1], 2)).round().astype(int).tolist()
        return cv2.rectangle(image, (left, top), (right - 1, bottom - 1), _OUTLINE, 2)

    def to_json(self) -> dict[str, Any]:
        """As in `result.json`."""
        box = {"low": self.box.low.round(3).tolist(), "high": self.box.high.round(3).tolist()}
        return {
            "query": self.query,
            "position": self.position.round(3).tolist(),
            "score": round(self.score, 4),
            "box": box,
        }

    def _repr_html_(self) -> str:
        jpeg = b64encode(cv2.imencode(".jpg", self.picture[..., ::-1])[1].tobytes()).decode()
        x, y, z = self.position
        return (
            f'<figure style="display: inline-block; margin: 4px"><img src="data:image/jpeg;base64,{jpeg}" width="240">'
            f"<figcaption>{escape(self.query)}: {self.score:.2f} at ({x:.1f}, {y:.1f}, {z:.1f})</figcaption></figure>"
        )


class Findings(list[Finding]):
    """A list, best first, that shows its pictures in Jupyter."""

    def _repr_html_(self) -> str:
        return "".join(finding._repr_html_() for finding in self) or "<p>Nothing was found.</p>"
