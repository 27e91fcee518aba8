"""One answer to a query: an object or a room."""

from base64 import b64encode
from dataclasses import dataclass, field
from html import escape
from typing import Any, NamedTuple

import cv2
import numpy as np

from mavscout.core.mesh import Box
from mavscout.core.photo import from_jpeg
from mavscout.core.pose import Pose

_OUTLINE = 225, 40, 70


class CropView(NamedTuple):
    """A picture that shows something."""

    jpeg: bytes
    window: np.ndarray
    """Where it is: left, top, right, bottom, as shares of the picture's sides."""
    T_world_camera: Pose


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
    """The probability that it is what was asked for."""
    view: CropView = field(repr=False)
    """The picture that shows it best."""
    name: str = ""
    """What it was found as: the part of the query that it answers."""
    embedding: np.ndarray | None = field(default=None, repr=False)
    """Of its crops, if the model has seen any."""

    @property
    def picture(self) -> np.ndarray:
        """That picture as RGB, with the finding outlined."""
        image = from_jpeg(self.view.jpeg)
        left, top, right, bottom = (self.view.window * np.tile(image.shape[1::-1], 2)).round().astype(int).tolist()
        return cv2.rectangle(image, (left, top), (right - 1, bottom - 1), _OUTLINE, 2)

    def to_json(self) -> dict[str, Any]:
        """As in `result.json`."""
        box = {"low": self.box.low.round(3).tolist(), "high": self.box.high.round(3).tolist()}
        return {
            "query": self.query,
            "name": self.name,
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
