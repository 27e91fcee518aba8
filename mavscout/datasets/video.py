"""Video files, as they are shown: upright, with square pixels, each frame at its own time."""

from collections.abc import Callable, Generator
from pathlib import Path
from typing import Any

import numpy as np

from mavscout.core.errors import InputError
from mavscout.datasets.config import setting
from mavscout.datasets.images import FRAME_RATE

SUFFIXES = r"\.(?:mp4|mov|m4v|3gp|mkv|webm|avi|mts|m2ts|ts|mpe?g|wmv)"
_FORMATS = "mov,matroska,avi,mpegts,mpeg,asf"
"""FFmpeg's readers for those. It has others, for playlists, which would open whatever files or hosts they name."""
_SHORTFALL = 0.5
"""A video that ends this much sooner than its header says is cut off (s)."""

Size = tuple[int, int]
Decode = Callable[[Size], np.ndarray]
"""To RGB of a given width and height. Converting a large frame is dear, so those that are passed over are not."""


class VideoFile:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._open() as container:
            stream = container.streams.best("video")
            self._duration = _duration(container, stream)
            self.count = stream.frames or round(self._duration * float(stream.average_rate or FRAME_RATE))
            """Of frames, as far as the header tells."""

    def frames(self) -> Generator[tuple[float, Size, Decode], None, None]:
        """Each frame's time from the first (s), its size as shown, and its pixels."""
        import av

        first, time, end = None, 0.0, 0.0
        with self._open() as container:
            stream = container.streams.best("video")
            stream.codec_context.options = {"err_detect": "explode"}  # by default, damage is painted over
            period, stretch = 1 / float(stream.average_rate or FRAME_RATE), float(stream.sample_aspect_ratio or 1)
            shuffled = container.format.name == "avi" and stream.codec_context.has_b_frames  # it stamps decoding order
            try:
                for number, frame in enumerate(container.decode(stream)):
                    if frame.is_corrupt:
                        raise self._damaged(time, "a frame cannot be decoded")
                    stamp = number * period if shuffled or frame.time is None else frame.time
                    first = stamp if first is None else first
                    if number and stamp - first < time + 1e-4:  # stamps repeat or restart where files were joined
                        stamp = first + time + period
                    time = stamp - first
                    end = time + max(float((frame.duration or 0) * stream.time_base), period)
                    yield time, *_upright(frame, stretch)
            except av.FFmpegError as error:
                raise self._damaged(time, str(error.strerror)) from None
        if first is None or end + max(first, 0) < self._duration - _SHORTFALL:
            raise self._damaged(time, f"it should last {self._duration:.1f} s")

    def _open(self) -> Any:
        try:
            import av
        except ImportError:
            raise InputError('videos need PyAV; in mavscout\'s folder, run: pip install ".[video]"') from None
        try:
            name = str(self._path.resolve())
            container = av.open(name, options={"format_whitelist": _FORMATS})
        except av.FFmpegError as error:
            raise InputError(f"{self._path} is cut off, damaged or not a video: {error.strerror}") from None
        if (stream := container.streams.best("video")) is None or stream.codec_context is None:
            container.close()
            raise InputError(f"{self._path} holds no video that FFmpeg can decode")
        return container

    def _damaged(self, time: float, cause: str) -> InputError:
        mend = f"; {setting('end', f'{np.floor(time * 10) / 10:g}')} maps the part before" if time >= 1 else ""
        return InputError(f"{self._path} is cut off or damaged after {time:.1f} s: {cause}{mend}")


def _duration(container: Any, stream: Any) -> float:
    """Of the images (s), or 0 if it is not stated. The container's own also counts sound that runs on."""
    if stream.duration:
        return float(stream.duration * stream.time_base)
    return (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0.0


def _upright(frame: Any, stretch: float) -> tuple[Size, Decode]:
    turns = round(frame.rotation / 90) % 4  # anticlockwise
    order = -1 if turns % 2 else 1

    def decode(size: Size) -> np.ndarray:
        width, height = size[::order]
        pixels = frame.to_ndarray(width=width, height=height, format="rgb24", interpolation="AREA")
        return np.ascontiguousarray(np.rot90(pixels, turns))

    width, height = (round(frame.width * stretch), frame.height)[::order]
    return (width, height), decode
