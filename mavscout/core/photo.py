"""Pictures as a map keeps them, and the crops that the model is shown."""

import cv2
import numpy as np

_MOST_WIDTH = 640
_OPTIONS = cv2.IMWRITE_JPEG_QUALITY, 92, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
"""Colour is kept at full resolution: a small thing has few pixels to lose."""
_MARGIN = 1.2
_BORDER = 1 / 60
"""Added around a crop, as a share of the picture's width."""
_MOST_STRETCH = 1.7


def to_jpeg(colour: np.ndarray) -> bytes:
    scale = min(_MOST_WIDTH / colour.shape[1], 1)
    picture = cv2.resize(colour[..., ::-1], None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return cv2.imencode(".jpg", picture, _OPTIONS)[1].tobytes()


def from_jpeg(jpeg: bytes) -> np.ndarray:
    """RGB."""
    return np.asarray(cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_COLOR_RGB))


def crop(picture: np.ndarray, window: np.ndarray) -> np.ndarray:
    """A window with some of its surroundings, stretched toward a square. It is left, top, right, bottom, as shares."""
    size = np.array(picture.shape[1::-1])
    centre = (window[:2] + window[2:]) / 2 * size
    sides = (window[2:] - window[:2]) * size * _MARGIN + _BORDER * size[0]
    left, top = np.maximum(centre - sides / 2, 0).astype(int)
    right, bottom = (centre + sides / 2).astype(int) + 1
    part = picture[top:bottom, left:right]
    shape = np.minimum(max(part.shape[:2]), _MOST_STRETCH * np.array(part.shape[1::-1])).astype(int)
    return cv2.resize(part, shape.tolist(), interpolation=cv2.INTER_CUBIC)
