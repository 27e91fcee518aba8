"""Images that show something, as sRGB arrays: signs, labels, screens, paintings and views."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

Colour = tuple[int, int, int]
_WHITE = (255, 255, 255)


@cache
def exit_lettering(ink: Colour, ground: Colour) -> np.ndarray:
    image = _canvas(128, 256, ground)
    strokes = [
        [(72, 28), (36, 28), (36, 100), (72, 100)],
        [(36, 64), (66, 64)],
        [(92, 28), (132, 100)],
        [(132, 28), (92, 100)],
        [(155, 28), (155, 100)],
        [(178, 28), (222, 28)],
        [(200, 28), (200, 100)],
    ]
    cv2.polylines(image, [np.array(stroke, np.int32) for stroke in strokes], False, ink, 12, cv2.LINE_AA)
    return image


@cache
def extinguisher_label() -> np.ndarray:
    image = _canvas(128, 96, (240, 238, 230))
    cv2.putText(image, "FIRE", (12, 32), cv2.FONT_HERSHEY_DUPLEX, 1.0, (190, 20, 20), 2, cv2.LINE_AA)
    for left in (8, 37, 66):
        image[44:68, left : left + 22] = (30, 60, 140)
    for row in range(78, 120, 9):
        image[row : row + 3, 8:88] = 50
    return image


@cache
def keys() -> np.ndarray:
    image = _canvas(41, 121, (18, 18, 20))
    image[(np.arange(41) % 8 > 1)[:, None] & (np.arange(121) % 8 > 1)] = 85
    return image


@cache
def sheen() -> np.ndarray:
    """Slanting streaks of light on a mirror."""
    slant = np.add.outer(np.arange(64), 1.5 * np.arange(48))
    return ((175, 192, 200) + 20 * (np.sin(slant / 9) * np.sin(slant / 23))[..., None]).astype(np.uint8)


def desktop(rng: Generator) -> np.ndarray:
    """A computer's screen, with a window of text."""
    image = _gradient(72, 128, (20, 70, 160), (60, 160, 220))
    top, left = rng.integers(5, 18), rng.integers(14, 45)
    image[top : top + 44, left : left + 72] = 238
    image[top : top + 5, left : left + 72] = (60, 70, 90)
    for row in range(top + 9, top + 42, 4):
        image[row, left + 4 : left + rng.integers(25, 68)] = 90
    image[-5:] = 30
    return image


def landscape(rng: Generator, haze: float = 0.0) -> np.ndarray:
    """Hills under a sky, faded towards white by the share `haze`."""
    image = _gradient(96, 128, (90, 150, 220), (240, int(rng.integers(190, 240)), int(rng.integers(150, 250))))
    for level, colour in ((52, (110, 135, 150)), (66, (80, 125, 80)), (80, (60, 95, 45))):
        ridge = level + cv2.resize(rng.normal(0, 6, (1, 7)), (128, 1), interpolation=cv2.INTER_CUBIC)
        image[np.arange(96)[:, None] > ridge] = colour + rng.integers(-20, 20, 3)
    return (image * (1 - haze) + 255 * haze).astype(np.uint8)


def abstract(rng: Generator) -> np.ndarray:
    image = _canvas(96, 128, (232, 225, 210))
    for _ in range(7):
        centre, colour = rng.integers(15, (113, 81)).tolist(), rng.integers(40, 220, 3).tolist()
        cv2.circle(image, centre, int(rng.integers(8, 28)), colour, -1, cv2.LINE_AA)
    return image


def scribbles(rng: Generator) -> np.ndarray:
    """A whiteboard's notes and chart."""
    image = _canvas(128, 224, _WHITE)
    for row in range(20, 100, 14):
        x = np.arange(14, rng.integers(60, 110), 2)
        line = np.column_stack([x, row + rng.integers(-3, 4, len(x))]).astype(np.int32)
        cv2.polylines(image, [line], False, (30, 50, 140), 1, cv2.LINE_AA)
    chart = np.column_stack([np.arange(132, 210, 15), np.sort(rng.integers(25, 90, 6))[::-1]]).astype(np.int32)
    axes = np.array([(128, 20), (128, 96), (210, 96)], np.int32)
    cv2.polylines(image, [chart, axes], False, (180, 40, 40), 2, cv2.LINE_AA)
    return image


def spines(rng: Generator, count: int) -> np.ndarray:
    """The backs of `count` books, side by side."""
    image = np.tile(np.repeat(rng.integers(25, 120, (count, 1)) + rng.integers(0, 90, (count, 3)), 6, 0), (24, 1, 1))
    image[5:8] += 45
    image[:, ::6] //= 3
    return image.astype(np.uint8)


def rug_pattern(rng: Generator) -> np.ndarray:
    """Diamonds within a border."""
    colours = (rng.integers(60, 170, (3, 1)) + rng.integers(0, 60, (3, 3))).astype(np.uint8)
    row, column = np.mgrid[:96, :128]
    diamonds = (abs(row % 24 - 12) + abs(column % 32 - 16)) // 5
    edge = np.minimum(np.minimum(row, 95 - row), np.minimum(column, 127 - column))
    return colours[np.where(edge < 12, edge // 4, diamonds) % 3]


def _canvas(height: int, width: int, colour: Colour) -> np.ndarray:
    return np.full((height, width, 3), colour, np.uint8)


def _gradient(height: int, width: int, top: Colour, bottom: Colour) -> np.ndarray:
    return np.repeat(np.linspace(top, bottom, height).astype(np.uint8)[:, None], width, axis=1)
