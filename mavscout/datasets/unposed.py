"""A recording's images without its poses: paired in time, registered and metric."""

from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.frame import UnposedFrame
from mavscout.datasets.config import SequenceConfig, setting
from mavscout.datasets.images import Image
from mavscout.datasets.poses import SAME_TIME, nearest
from mavscout.datasets.rig import Rig
from mavscout.datasets.source import Source


class UnposedSequence:
    """Each depth image with the colour image nearest in time. Iterating decodes them, one ahead of the caller."""

    def __init__(self, source: Source, config: SequenceConfig, posed: np.ndarray | None = None) -> None:
        """`posed` says which of the depth images have a pose, if the others are to be left out."""
        self._source = source
        self.skipped: dict[str, int] = {}
        """How many images are left out, by reason. Those that the stride passes over do not count."""
        self.indices = np.unique(source.depth.times, return_index=True)[1]
        """Of the depth images that are used, in time order."""
        self._skip("repeated timestamp", len(source.depth.times) - len(self.indices))
        self._partners = np.zeros(len(source.depth.times), int)
        if len(source.colour.times):
            self._pair(source.colour.times, config.max_offset)
        if posed is not None:
            hint = f"poses must span the images' times, and {setting('max_gap')} allows gaps of {config.max_gap:g} s"
            self._keep(posed[self.indices], "no pose", hint)
        self.indices = self.indices[:: config.stride]
        with closing(self._images()) as images:
            self.rig = Rig(source, config, *next(images))

    def __len__(self) -> int:
        return len(self.indices)

    def __iter__(self) -> Iterator[UnposedFrame]:
        frames = self._frames()
        with ThreadPoolExecutor(1, "decode") as thread:
            try:
                ahead = thread.submit(next, frames, None)
                while (frame := ahead.result()) is not None:
                    ahead = thread.submit(next, frames, None)
                    yield frame
            finally:
                # In that thread, since SQLite lets no other close a ROS 2 bag. None can be used during shutdown.
                with suppress(RuntimeError):
                    thread.submit(frames.close)

    def _pair(self, colour_times: np.ndarray, max_offset: float) -> None:
        stamps, first = np.unique(colour_times, return_index=True)
        self._partners = first[nearest(stamps, self._source.depth.times)]
        offsets = np.abs(colour_times[self._partners] - self._source.depth.times)[self.indices]
        hint = f"the closest pair is {offsets.min():.3f} s apart, and {setting('max_offset')} allows {max_offset:g} s"
        self._keep(offsets <= max_offset + SAME_TIME, "no colour near in time", hint)
        self._skip("no depth near in time", len(stamps) - len(np.unique(self._partners[self.indices])))

    def _keep(self, usable: np.ndarray, reason: str, hint: str) -> None:
        if not usable.any():
            raise InputError(f"{self._source.path} has no usable frame: {len(usable)} with {reason}; {hint}")
        self._skip(reason, int((~usable).sum()))
        self.indices = self.indices[usable]

    def _skip(self, reason: str, count: int) -> None:
        if count:
            self.skipped[reason] = count

    def _images(self) -> Generator[tuple[Image, Image | None], None, None]:
        colour = self._source.colour
        colours = colour.read(self._partners[self.indices]) if len(colour.times) else (None for _ in self.indices)
        with closing(self._source.depth.read(self.indices)) as depths, closing(colours):
            yield from zip(depths, colours, strict=True)

    def _frames(self) -> Generator[UnposedFrame, None, None]:
        times, imu = self._source.depth.times[self.indices], self._source.imu
        ends = np.searchsorted(imu[:, 0], times + SAME_TIME).clip(1)  # the first frame tells that there is an IMU
        with closing(self._images()) as images:
            for time, start, end, pair in zip(times, [0, *ends[:-1]], ends, images, strict=True):
                depth, colour = self.rig.register(*pair)
                yield UnposedFrame(float(time), colour, depth, self.rig.camera, imu[start:end])
