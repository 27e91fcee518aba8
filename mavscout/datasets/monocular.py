"""The images of one colour camera: a video, a folder of images, or a recording, with whatever else that states."""

import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import replace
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
from mavscout.datasets.images import COLOUR_SUFFIX, Stream, decode_photo, file_stream, frame_times
from mavscout.datasets.poses import Poses
from mavscout.datasets.unposed import UnposedSequence
from mavscout.datasets.video import Decode, Size, VideoFile

_LEAST_SIDE, _MOST_ASPECT = 64, 4


class VideoFrame(NamedTuple):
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
        self.name, self.layout = path.resolve().name if path.is_dir() else path.stem, layout
        self.skipped = source.skipped if isinstance(source, UnposedSequence) else {}
        self._path, self._source, self._config = path, source, config
        self.has_depth, self._poses = isinstance(source, UnposedSequence), poses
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
        self.camera = source.rig.camera if isinstance(source, UnposedSequence) else None
        if self.camera is None and config.intrinsics:
            self.camera = Camera(width, height, *config.intrinsics)
            if not (0.25 < self.camera.cx / width < 0.75 and 0.25 < self.camera.cy / height < 0.75):
                raise InputError(f"{path} is {width}x{height} as shown, which does not fit {INTRINSICS_OPTION}")
            resized(self.camera, self._shrunk_size).check(str(path), f"give {INTRINSICS_OPTION} in pixels")

    def __len__(self) -> int:
        """At most, but for a video whose header is wrong."""
        source = self._source
        count = (
            source.count
            if isinstance(source, VideoFile)
            else len(source.times if isinstance(source, Stream) else source)
        )
        return -(-count // self._stride)

    def __iter__(self) -> Iterator[VideoFrame]:
        size = self._shrunk_size
        camera, config = self.camera and resized(self.camera, size), self._config
        with closing(self._frames()) as frames:
            for time, own, decode, depth in islice(frames, 0, None, self._stride):
                if time - self.first < config.start:
                    continue
                if time - self.first >= (config.end or np.inf):
                    return
                if own != self.size:
                    sizes = "{}x{} to {}x{}".format(*self.size, *own)
                    raise InputError(f"{self._path} changes from {sizes} at {time:.2f} s; a map needs one camera")
                if depth is not None:
                    depth = cv2.resize(depth, size, interpolation=cv2.INTER_NEAREST_EXACT)
                yield VideoFrame(time, decode(size), depth, camera)

    def poses_at(self, times: list[float]) -> Track:
        """The poses that a recording holds for these times, if any, to score against."""
        try:
            matrices = self._poses(np.array(times)) if self._poses else ()
        except InputError:
            return {}
        return {
            time: Pose.from_matrix(pose) for time, pose in zip(times, matrices, strict=False) if np.isfinite(pose).all()
        }

    def _frames(self) -> Generator[tuple[float, Size, Decode, np.ndarray | None], None, None]:
        source = self._source
        if isinstance(source, VideoFile):
            yield from ((*frame, None) for frame in source.frames())
        elif isinstance(source, Stream):
            times, order = np.unique(source.times, return_index=True)
            for time, image in zip(times.tolist(), source.read(order), strict=True):
                yield time, image.size, partial(_shrunk, image.pixels), None
        else:
            for frame in source:
                assert frame.colour is not None
                yield frame.time, (frame.camera.width, frame.camera.height), partial(_shrunk, frame.colour), frame.depth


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


def resized(camera: Camera, size: Size) -> Camera:
    across, down = size[0] / camera.width, size[1] / camera.height
    cx, cy = (camera.cx + 0.5) * across - 0.5, (camera.cy + 0.5) * down - 0.5
    return replace(camera, width=size[0], height=size[1], fx=camera.fx * across, fy=camera.fy * down, cx=cx, cy=cy)
