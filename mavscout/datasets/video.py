"""Video files, as they are shown: upright, with square pixels, each frame at its own time."""

from collections import Counter
from collections.abc import Callable, Generator, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from mavscout.core.errors import InputError
from mavscout.datasets.images import DAMAGED, FRAME_RATE

SUFFIXES = r"\.(?:mp4|mov|m4v|3gp|mkv|webm|avi|mts|m2ts|ts|mpe?g|wmv)"
_FORMATS = "mov,matroska,avi,mpegts,mpeg,asf"
"""FFmpeg's readers for those. It has others, for playlists, which would open whatever files or hosts they name."""
_SHORTFALL = 0.5
"""A video that ends this much sooner than its header says is cut off (s)."""

Size = tuple[int, int]
Decode = Callable[[Size], np.ndarray]
"""To RGB of a given width and height. Converting a large frame is slow, so those that are passed over are not."""


class VideoFile:
    """A video that FFmpeg can decode. It begins at its first whole frame, and damaged frames are left out."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.skipped: Counter[str] = Counter()
        """How many frames the latest pass left out, by reason."""
        with self._open() as container:
            stream = container.streams.best("video")
            self._duration = _duration(container, stream)
            self._count = stream.frames or round(self._duration * float(stream.average_rate or FRAME_RATE))

    def __len__(self) -> int:
        """As far as the header tells."""
        return int(self._count)

    def frames(self) -> Generator[tuple[float, Size, Decode]]:
        """Each frame's time from the first (s), its size as shown, and its pixels."""
        self.skipped.clear()
        first = None
        time = end = 0.0
        with self._open() as container:
            stream = container.streams.best("video")
            period = 1 / float(stream.average_rate or FRAME_RATE)
            stretch = float(stream.sample_aspect_ratio or 1)
            shuffled = container.format.name == "avi" and stream.codec_context.has_b_frames  # it stamps decoding order
            for number, frame in self._whole_frames(container, stream):
                stamp = number * period if shuffled or frame.time is None else frame.time
                if first is None:
                    first = stamp
                elif stamp - first < time + 1e-4:  # stamps repeat or restart where files were joined
                    stamp = first + time + period
                time = stamp - first
                end = time + max(float((frame.duration or 0) * stream.time_base), period)
                yield time, *_upright(frame, stretch)
        if first is None:
            raise InputError(f"{self._path} is cut off or damaged: no frame can be decoded")
        missing = self._duration - end - max(first, 0) - self.skipped[DAMAGED] * period
        if missing > _SHORTFALL:
            self.skipped["cut off"] = round(missing / period)

    def _whole_frames(self, container: Any, stream: Any) -> Iterator[tuple[int, Any]]:
        """Each with its number. Frames are predicted from one another, so damage lasts until the next keyframe."""
        is_damaged = False
        for number, frame in enumerate(_decoded(container, stream)):
            is_damaged = frame is None or frame.is_corrupt or (is_damaged and not frame.key_frame)
            if is_damaged:
                self.skipped[DAMAGED] += 1
            else:
                yield number, frame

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


def _decoded(container: Any, stream: Any) -> Iterator[Any]:
    """Frames, with None for one that fails. A stream that was cut between keyframes begins at its next one."""
    import av

    has_begun = False
    try:
        for packet in container.demux(stream):
            try:
                frames = packet.decode()
            except av.FFmpegError:
                frames = [None] if has_begun else []
            has_begun |= bool(frames)
            yield from frames
    except av.FFmpegError:  # the container itself is damaged from here on
        yield None


def _duration(container: Any, stream: Any) -> float:
    """Of the images (s), or 0 if it is not stated. The container's own also counts sound that runs on."""
    if container.format.name == "avi" and stream.frames:  # FFmpeg shortens the duration of one that is cut off
        return float(stream.frames * stream.time_base)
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
