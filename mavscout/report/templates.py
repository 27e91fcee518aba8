"""What every page shares: its templates, which escape all text, and pictures that need no file."""

import base64

import cv2
import jinja2
import numpy as np

TEMPLATES = jinja2.Environment(loader=jinja2.PackageLoader("mavscout", "."), autoescape=True)
"""By their paths in the package."""


def address(content: bytes, kind: str) -> str:
    """A data URL for an image file's contents. `kind` is its MIME subtype, such as `png`."""
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"


def jpeg_address(image: np.ndarray) -> str:
    """A data URL for a (height, width, 3) RGB image."""
    return address(cv2.imencode(".jpg", image[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 88))[1].tobytes(), "jpeg")
