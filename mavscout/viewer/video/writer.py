"""Pictures into a video file."""

import os
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from mavscout.core.errors import InputError, unknown
from mavscout.core.files import move_into_place, replacing

RATE = 15
"""Pictures a second."""
_CODECS = {".mp4": "mp4v", ".webm": "VP80"}
_READ_AS = "mp4v", "FMP4", "VP80"
"""The names that OpenCV gives those codecs when it reads them."""
_ANIMATIONS: dict[str, dict[str, Any]] = {".gif": {}, ".webp": {"quality": 55}}
_ANIMATION_WIDTH = 800
_MAX_PICTURES = 240
"""An animation is for a web page, and is held in memory. Past this length, every other picture is dropped."""
_HOLD = 2
"""How long the last picture stays (s)."""


def is_own_video(path: Path, width: int, height: int) -> bool:
    """Whether a file is just what `VideoWriter` makes of pictures of this size: in size, pace and codec."""
    if path.is_symlink():
        return False
    if path.suffix.lower() in _ANIMATIONS:
        with suppress(OSError, Image.DecompressionBombError), Image.open(path) as image:
            image.seek(getattr(image, "n_frames", 1) - 1)
            image.load()
            is_held = image.info.get("duration", 0) >= 1000 * _HOLD
            return is_held and image.size == (_ANIMATION_WIDTH, round(height * _ANIMATION_WIDTH / width))
        return False
    video = cv2.VideoCapture(str(path.absolute()), cv2.CAP_FFMPEG)
    shape = [video.get(key) for key in (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT, cv2.CAP_PROP_FPS)]
    codec = video.get(cv2.CAP_PROP_FOURCC)
    video.release()
    return shape == [width, height, RATE] and codec in [cv2.VideoWriter.fourcc(*name) for name in _READ_AS]


class VideoWriter:
    """Writes a video or an animation, by the path's suffix. The file takes its name only once it is whole."""

    def __init__(self, path: Path, force: bool = False) -> None:
        self._path = path
        self._kind = path.suffix.lower()
        if self._kind not in _CODECS | _ANIMATIONS:
            raise InputError(f"{path}: {unknown('kind of video', self._kind, [*_CODECS, *_ANIMATIONS])}")
        if path.is_dir() or (path.exists() and not force):
            hint = "" if path.is_dir() else ", or add --force to overwrite it"
            raise InputError(f"{path} exists; choose another --video{hint}")
        self._partial = path.with_name(f".{path.stem}.{os.getpid()}.partial{self._kind}")
        self.stride = 1
        """An animation that has been thinned wants only one picture in so many."""
        self._writer: cv2.VideoWriter | None = None
        self._written = 0
        self._pictures: list[Image.Image] = []

    def add(self, picture: np.ndarray) -> None:
        """RGB, all of one size."""
        if self._writer is None and not self._pictures:
            self._open(picture.shape[1], picture.shape[0])
        if self._writer is not None:
            self._writer.write(cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))
            self._written += 1
            return
        if len(self._pictures) == _MAX_PICTURES:
            self._pictures = self._pictures[::2]
            self.stride = 2 * self.stride
        scale = _ANIMATION_WIDTH / picture.shape[1]
        self._pictures.append(
            Image.fromarray(cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA))
        )

    def finish(self, picture: np.ndarray) -> None:
        """End on this picture."""
        for _ in range(_HOLD * RATE if self._kind in _CODECS else 1):
            self.add(picture)
        if self._writer is not None:
            self._writer.release()
            self._check()
            move_into_place(self._partial, self._path)
            return
        first, *rest = self._pictures
        options = {"duration": [1000 // RATE] * len(rest) + [1000 * _HOLD], "loop": 0, **_ANIMATIONS[self._kind]}
        with replacing(self._path) as file:
            first.save(file, self._kind[1:], save_all=True, append_images=rest, **options)
        self._partial.unlink()

    def spare_earlier(self) -> None:
        """If the name is taken, use `NAME-interrupted-N` instead."""
        stem = self._path.stem
        for number in count(1):
            if not os.path.lexists(self._path):
                return
            self._path = self._path.with_stem(f"{stem}-interrupted-{number}")

    def discard(self) -> None:
        """Remove what is not finished."""
        if self._writer is not None:
            self._writer.release()
        if self._partial.exists():
            self._partial.unlink()

    def _check(self) -> None:
        """OpenCV does not say when it cannot write, so the video's packets are counted."""
        video = cv2.VideoCapture(str(self._partial.absolute()), cv2.CAP_FFMPEG, (cv2.CAP_PROP_FORMAT, -1))
        packets = sum(1 for _ in iter(video.grab, False))
        video.release()
        if packets < self._written:
            raise InputError(f"{self._path}: not saved: it could not be written to its end; is the disk full?")

    def _open(self, width: int, height: int) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._partial.touch()  # so that a folder that cannot be written to is known before the flight
        if self._kind in _CODECS:
            codec = cv2.VideoWriter.fourcc(*_CODECS[self._kind])
            self._writer = cv2.VideoWriter(str(self._partial.absolute()), cv2.CAP_FFMPEG, codec, RATE, (width, height))
            if not self._writer.isOpened():
                raise InputError(f"{self._path}: this build of OpenCV cannot write {self._kind}; use .gif or .webp")
