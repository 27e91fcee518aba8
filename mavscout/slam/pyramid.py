"""The images that dense alignment reads: inverse depth, and a pyramid of texture."""

from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.frame import UnposedFrame
from mavscout.core.kernel import inline, kernel

_MAX_TEXTURE_PIXELS = 130_000
_MAX_DEPTH_PIXELS = 33_000
_MIN_LEVEL_PIXELS = 1000
_HIGH_PASS = 9
"""Texture is brightness less its mean over a box this wide (pixels), which removes exposure and shading."""
_DEPTH_STEP = 0.08
"""Neighbours whose depths differ by more than this share are on different surfaces."""


class Image(NamedTuple):
    """One channel, with the intrinsics at its resolution."""

    pixels: np.ndarray
    """(height, width) float32."""
    camera: Camera

    @property
    def lens(self) -> np.ndarray:
        return self.camera.lens


class Pyramid(NamedTuple):
    """A frame, downsampled for alignment."""

    inverse_depth: Image
    """1/m, or NaN."""
    textures: list[Image]
    """High-passed grey levels, from fine to coarse, each half the size of the last. Zero if there is no colour."""
    colour: np.ndarray
    """(height, width, 3) RGB, of the finest texture's size."""

    @staticmethod
    def of(frame: UnposedFrame) -> Pyramid:
        with np.errstate(divide="ignore"):
            inverse = Image(1 / np.ascontiguousarray(frame.depth, np.float32), frame.camera)
        while inverse.pixels.size > _MAX_DEPTH_PIXELS:
            inverse = Image(_halve_depth(inverse.pixels), _halve_camera(inverse.camera))
        inverse.pixels[(inverse.pixels <= 0) | np.isinf(inverse.pixels)] = np.nan

        colour = np.zeros((*frame.depth.shape, 3), np.uint8) if frame.colour is None else frame.colour
        camera = frame.camera
        while camera.width * camera.height > _MAX_TEXTURE_PIXELS:
            colour = _halve_image(colour)
            camera = _halve_camera(camera)

        grey = cv2.cvtColor(colour, cv2.COLOR_RGB2GRAY).astype(np.float32)
        textures: list[Image] = []
        while grey.size >= _MIN_LEVEL_PIXELS or not textures:
            textures.append(Image(cv2.GaussianBlur(grey, (5, 5), 0.9) - cv2.blur(grey, (_HIGH_PASS,) * 2), camera))
            grey = _halve_image(grey)
            camera = _halve_camera(camera)
        return Pyramid(inverse, textures, colour)


@inline
def inverse_depth_at(image: np.ndarray, u: float, v: float) -> float:
    """Bilinear, which is exact on a plane. 0 outside the image, across an edge, and where nothing was measured."""
    if not (0 <= u < image.shape[1] - 1 and 0 <= v < image.shape[0] - 1):
        return 0.0
    x, y = int(u), int(v)
    a, b, c, d = image[y, x], image[y, x + 1], image[y + 1, x], image[y + 1, x + 1]
    if not abs(a - d) + abs(b - c) < 2 * _DEPTH_STEP * a:
        return 0.0
    return (a + (u - x) * (b - a)) * (y + 1 - v) + (c + (u - x) * (d - c)) * (v - y)


def _halve_camera(camera: Camera) -> Camera:
    return replace(
        camera,
        width=camera.width // 2,
        height=camera.height // 2,
        fx=camera.fx / 2,
        fy=camera.fy / 2,
        cx=camera.cx / 2 - 0.25,
        cy=camera.cy / 2 - 0.25,
    )


def _halve_image(image: np.ndarray) -> np.ndarray:
    height, width = image.shape[0] // 2, image.shape[1] // 2
    return cv2.resize(image[: 2 * height, : 2 * width], (width, height), interpolation=cv2.INTER_AREA)


@kernel
def _halve_depth(image: np.ndarray) -> np.ndarray:
    """Average the diagonals of each 2x2 block that lie on one surface. Either diagonal is centred on the new pixel."""
    half = np.empty((image.shape[0] // 2, image.shape[1] // 2), np.float32)
    for y in range(half.shape[0]):
        for x in range(half.shape[1]):
            a, b = image[2 * y, 2 * x], image[2 * y, 2 * x + 1]
            c, d = image[2 * y + 1, 2 * x], image[2 * y + 1, 2 * x + 1]
            ad_agree = abs(a - d) < _DEPTH_STEP * a
            bc_agree = abs(b - c) < _DEPTH_STEP * b
            one = a + d if ad_agree else b + c
            other = b + c if bc_agree else a + d
            is_smooth = (ad_agree or bc_agree) and abs(one - other) < _DEPTH_STEP * one
            half[y, x] = (one + other) / 4 if is_smooth else np.nan
    return half
