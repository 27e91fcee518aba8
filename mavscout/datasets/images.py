"""Series of images, decoded one at a time."""

import re
from collections.abc import Callable, Generator, Iterable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.errors import InputError
from mavscout.datasets.text import reading

Decoder = Callable[[bytes, str], np.ndarray]
"""From a file's bytes, and its name for errors."""

COLOUR_SUFFIX = r"\.(?:jpe?g|png)"
FRAME_RATE = 30.0
"""Of the layouts that number their frames and store no times (Hz)."""
DAMAGED = "damaged image"
"""The reason that is counted for an image that is missing or cannot be decoded."""


class SizeError(InputError):
    """An image whose size is not that of its camera."""


class Image(NamedTuple):
    pixels: np.ndarray
    """(height, width, 3) uint8 RGB, or (height, width) depth in the recording's own units."""
    name: str

    @property
    def size(self) -> tuple[int, int]:
        """Width and height."""
        return self.pixels.shape[1], self.pixels.shape[0]


Loader = Callable[[], Image]
"""Decodes one image. A damaged one raises an `InputError`, and the images after it can still be read."""


class Stream(NamedTuple):
    """One camera's images."""

    times: np.ndarray
    """In any order (s)."""
    read: Callable[[Iterable[int]], Generator[Loader]]
    """The images at these indices into `times`."""
    unreadable: int = 0
    """How many more there are, too damaged to give their time."""


def decode_colour(data: bytes, name: str) -> np.ndarray:
    return _decode(data, name, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_IGNORE_ORIENTATION)


def decode_photo(data: bytes, name: str) -> np.ndarray:
    """Turned as its EXIF data says, which a calibrated recording's images must not be."""
    return _decode(data, name, cv2.IMREAD_COLOR_RGB)


def decode_depth(data: bytes, name: str) -> np.ndarray:
    return as_depth(_decode(data, name, cv2.IMREAD_UNCHANGED), name)


def as_depth(pixels: np.ndarray, name: str) -> np.ndarray:
    if pixels.ndim != 2 or pixels.itemsize == 1 or pixels.dtype.kind not in "uif":
        found = f"{pixels.dtype} of shape {pixels.shape}"
        raise InputError(f"{name}: depth must be one channel of 16-bit or float numbers; got {found}")
    return pixels


def _decode(data: bytes, name: str, flags: int) -> np.ndarray:
    cut_off = not data or (data.startswith(b"\x89PNG") and data.rfind(b"IEND") < 0)  # libpng would print a line too
    try:
        pixels = None if cut_off else cv2.imdecode(np.frombuffer(data, np.uint8), flags)
    except cv2.error:
        raise InputError(f"{name} is too large to decode") from None
    if pixels is None:
        raise InputError(f"{name} is cut off, damaged or not an image")
    return pixels


def file_stream(times: Iterable[float], paths: Iterable[Path], decode: Decoder) -> Stream:
    files = list(paths)

    def load(path: Path) -> Image:
        with reading(path):
            data = path.read_bytes()
        return Image(decode(data, str(path)), str(path))

    def read(indices: Iterable[int]) -> Generator[Loader]:
        return (partial(load, files[index]) for index in indices)

    return Stream(np.fromiter(times, float), read)


def numbered_files(folder: Path, pattern: str) -> dict[int, Path]:
    """The files whose names match `pattern`, in order of the number that its first group holds."""
    files: dict[int, Path] = {}
    for path in sorted(folder.iterdir()) if folder.is_dir() else ():
        match = re.fullmatch(pattern, path.name, re.IGNORECASE)
        if match and (other := files.setdefault(int(match[1]), path)) != path:
            raise InputError(f"{other} and {path.name} are the same frame; remove one")
    return dict(sorted(files.items()))


def frame_times(numbers: Iterable[int]) -> np.ndarray:
    return np.fromiter(numbers, float) / FRAME_RATE


def numbered_stream(folder: Path, pattern: str, decode: Decoder) -> Stream:
    files = numbered_files(folder, pattern)
    return file_stream(frame_times(files), files.values(), decode)


NO_IMAGES = file_stream((), (), decode_colour)
