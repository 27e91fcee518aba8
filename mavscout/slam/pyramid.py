"""A shot as alignment reads it: small images of inverse depth and of texture."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.frame import UnposedFrame
from mavscout.core.kernel import inline, kernel

_MOST_TEXTURE_PIXELS, _MOST_DEPTH_PIXELS, _LEAST_PIXELS = 130_000, 33_000, 1000
_SURROUND = 9
"""Texture is brightness less its mean over this many pixels, so that exposure and shading leave it alone."""
_STEP = 0.08
"""Neighbours whose depths differ by more than this share are on different surfaces."""


class Image(NamedTuple):
    pixels: np.ndarray
    """float32."""
    camera: Camera

    @property
    def lens(self) -> np.ndarray:
        return self.camera.lens


class Pyramid(NamedTuple):
    inverse_depth: Image
    """1/m, or NaN."""
    textures: list[Image]
    """From fine to coarse, each half the size of the last. They are blank if there is no colour."""
    colour: np.ndarray
    """RGB, of the finest texture's size."""

    @staticmethod
    def of(shot: UnposedFrame) -> "Pyramid":
        with np.errstate(divide="ignore"):
            depth = Image(1 / np.ascontiguousarray(shot.depth, np.float32), shot.camera)
        while depth.pixels.size > _MOST_DEPTH_PIXELS:
            depth = Image(_halve_depth(depth.pixels), _halved(depth.camera))
        depth.pixels[(depth.pixels <= 0) | np.isinf(depth.pixels)] = np.nan
        colour = np.zeros((*shot.depth.shape, 3), np.uint8) if shot.colour is None else shot.colour
        camera = shot.camera
        while camera.width * camera.height > _MOST_TEXTURE_PIXELS:
            colour, camera = _halve(colour), _halved(camera)
        grey, textures = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY).astype(np.float32), list[Image]()
        while grey.size >= _LEAST_PIXELS or not textures:
            textures.append(Image(cv2.GaussianBlur(grey, (5, 5), 0.9) - cv2.blur(grey, (_SURROUND,) * 2), camera))
            grey, camera = _halve(grey), _halved(camera)
        return Pyramid(depth, textures, colour)


@inline
def inverse_depth_at(image: np.ndarray, u: float, v: float) -> float:
    """Bilinear, which is exact on a plane. 0 outside the image, across an edge, and where nothing was measured."""
    if not (0 <= u < image.shape[1] - 1 and 0 <= v < image.shape[0] - 1):
        return 0.0
    x, y = int(u), int(v)
    a, b, c, d = image[y, x], image[y, x + 1], image[y + 1, x], image[y + 1, x + 1]
    if not abs(a - d) + abs(b - c) < 2 * _STEP * a:
        return 0.0
    return (a + (u - x) * (b - a)) * (y + 1 - v) + (c + (u - x) * (d - c)) * (v - y)


def _halved(camera: Camera) -> Camera:
    width, height, fx, fy = camera.width // 2, camera.height // 2, camera.fx / 2, camera.fy / 2
    return replace(camera, width=width, height=height, fx=fx, fy=fy, cx=camera.cx / 2 - 0.25, cy=camera.cy / 2 - 0.25)


def _halve(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


@kernel
def _halve_depth(image: np.ndarray) -> np.ndarray:
    """The mean of each diagonal pair that lies on one surface: either pair is centred where the new pixel is."""
    half = np.empty((image.shape[0] // 2, image.shape[1] // 2), np.float32)
    for y in range(half.shape[0]):
        for x in range(half.shape[1]):
            a, b = image[2 * y, 2 * x], image[2 * y, 2 * x + 1]
            c, d = image[2 * y + 1, 2 * x], image[2 * y + 1, 2 * x + 1]
            falling, rising = abs(a - d) < _STEP * a, abs(b - c) < _STEP * b
            one, other = a + d if falling else b + c, b + c if rising else a + d
            half[y, x] = (one + other) / 4 if (falling or rising) and abs(one - other) < _STEP * one else np.nan
    return half
