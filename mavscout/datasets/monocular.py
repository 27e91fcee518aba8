"""The images of one colour camera: a video, a folder of images, or a recording, with whatever else that states."""

import math
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.pose import Pose, Track
from mavscout.datasets import video
from mavscout.datasets.config import INTRINSICS_OPTION, SequenceConfig
from mavscout.datasets.images import COLOUR_SUFFIX, DAMAGED, Stream, decode_photo, file_stream, frame_times
from mavscout.datasets.poses import Poses
from mavscout.datasets.rig import resized
from mavscout.datasets.unposed import UnposedSequence
from mavscout.datasets.video import Decode, Size, VideoFile

_LEAST_SIDE = 64
_MOST_ASPECT = 4


class VideoFrame(NamedTuple):
    """A colour image, with whatever else its source knows."""

    time: float
    colour: np.ndarray
    """(height, width, 3) uint8 RGB."""
    depth: np.ndarray | None = None
    """As in a `Frame`, if it was measured."""
    camera: Camera | None = None
    """If the intrinsics are known."""


class VideoSource:
    """Iterating yields `VideoFrame`s of about `pixels` pixels, in time order."""

    def __init__(
        self,
        path: Path,
        layout: str,
        source: VideoFile | Stream | UnposedSequence,
        config: SequenceConfig,
        pixels: int,
        poses: Poses | None = None,
    ) -> None:
        self.name = path.resolve().name if path.is_dir() else path.stem
        self.layout = layout
        self.skipped: dict[str, int] = Counter() if isinstance(source, Stream) else source.skipped
        """How many images are left out, by reason."""
        self.has_depth = isinstance(source, UnposedSequence)
        self._path = path
        self._source = source
        self._config = config
        self._poses = poses
        self._stride = 1 if self.has_depth else config.stride
        with closing(self._frames()) as frames:
            self.first, size, *_ = next(frames)
        self.size = width, height = size
        """The width and height of the source's own images."""
        scale = min(np.sqrt(pixels / (width * height)), 1)
        self._shrunk_size = round(width * scale), round(height * scale)
        if min(self.size) < _LEAST_SIDE or max(self.size) > _MOST_ASPECT * min(self.size):
            limits = f"{_LEAST_SIDE} pixels a side, and at most {_MOST_ASPECT} times as long as wide"
            raise InputError(f"{path} is {width}x{height}; images must be at least {limits}")
        self.camera = source.rig.camera if isinstance(source, UnposedSequence) else self._given_camera()

    def __len__(self) -> int:
        """At most, but for a video whose header is wrong."""
        count = len(self._source.times if isinstance(self._source, Stream) else self._source)
        return math.ceil(count / self._stride)

    def __iter__(self) -> Iterator[VideoFrame]:
        size = self._shrunk_size
        camera = self.camera and resized(self.camera, size)
        with closing(self._frames()) as frames:
            for time, own, decode, depth in islice(frames, 0, None, self._stride):
                if time - self.first < self._config.start:
                    continue
                if time - self.first >= (self._config.end or np.inf):
                    return
                if own != self.size:
                    sizes = "{}x{} to {}x{}".format(*self.size, *own)
                    raise InputError(f"{self._path} changes from {sizes} at {time:.2f} s; a map needs one camera")
                if depth is not None:
                    depth = cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
                yield VideoFrame(time, decode(size), depth, camera)

    def poses_at(self, times: list[float]) -> Track:
        """The poses that a recording holds for these times, if any, to score against."""
        if self._poses is None:
            return {}
        try:
            matrices = self._config.convention.convert(self._poses(np.array(times)))
        except InputError:
            return {}
        if isinstance(self._source, UnposedSequence):
            matrices = matrices @ self._source.rig.T_depth_camera.matrix
        stamped = zip(times, matrices, strict=True)
        return {time: Pose.from_matrix(matrix) for time, matrix in stamped if np.isfinite(matrix).all()}

    def _given_camera(self) -> Camera | None:
        if self._config.intrinsics is None:
            return None
        fx, fy, cx, cy = self._config.intrinsics
        width, height = self.size
        if not (0.25 < cx / width < 0.75 and 0.25 < cy / height < 0.75):
            raise InputError(f"{self._path} is {width}x{height} as shown, which does not fit {INTRINSICS_OPTION}")
        camera = Camera(width, height, fx, abs(fy), cx, cy)
        resized(camera, self._shrunk_size).check(str(self._path), f"give {INTRINSICS_OPTION} in pixels")
        return camera

    def _frames(self) -> Generator[tuple[float, Size, Decode, np.ndarray | None]]:
        source = self._source
        if isinstance(source, VideoFile):
            yield from ((*frame, None) for frame in source.frames())
        elif isinstance(source, Stream):
            yield from ((*frame, None) for frame in self._images(source))
        else:
            for frame in source:
                assert frame.colour is not None
                yield frame.time, (frame.camera.width, frame.camera.height), partial(_shrunk, frame.colour), frame.depth

    def _images(self, stream: Stream) -> Iterator[tuple[float, Size, Decode]]:
        """Without the damaged ones, unless all are."""
        self.skipped.clear()
        times, order = np.unique(stream.times, return_index=True)
        for time, load in zip(times.tolist(), stream.read(order), strict=True):
            try:
                image = load()
            except InputError:
                self.skipped[DAMAGED] += 1
                if self.skipped[DAMAGED] == len(times):
                    raise
            else:
                yield time, image.size, partial(_shrunk, image.pixels)


def is_video(path: Path) -> bool:
    return path.is_file() and bool(re.fullmatch(video.SUFFIXES, path.suffix, re.I))


def folder_images(folder: Path) -> Stream:
    """In the natural order of their names. Names such as `1305031102.175304.png` are times (s)."""
    shown = [path for path in folder.glob("[!.]*") if path.is_file()]
    files = [path for path in shown if re.fullmatch(rf"{COLOUR_SUFFIX}|\.(?:jfif|webp|bmp|tiff?)", path.suffix, re.I)]
    if unread := {path.stem for path in shown if path.suffix.lower() == ".heic"} - {path.stem for path in files}:
        raise InputError(f"{folder / min(unread)} is a HEIC image; convert those to JPEG")
    files.sort(key=lambda path: (re.sub(r"\d+", lambda digits: digits[0].zfill(24), path.stem.lower()), path.name))
    stamped = all(re.fullmatch(r"\d{1,11}\.\d+", path.stem) for path in files)
    times = [float(path.stem) for path in files] if stamped else frame_times(range(len(files)))
    return file_stream(times, files, decode_photo)


def _shrunk(colour: np.ndarray, size: Size) -> np.ndarray:
    return cv2.resize(colour, size, interpolation=cv2.INTER_AREA)
