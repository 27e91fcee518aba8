"""A recording's images without its poses: paired in time, registered and metric."""

import math
from collections import Counter
from collections.abc import Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.frame import UnposedFrame
from mavscout.datasets.config import SequenceConfig, setting
from mavscout.datasets.depth_range import DepthRange, measure_range
from mavscout.datasets.images import DAMAGED, Image, Loader, SizeError
from mavscout.datasets.poses import SAME_TIME, nearest
from mavscout.datasets.rig import Rig
from mavscout.datasets.source import Source

_LEAST_OFFSET, _MOST_OFFSET = 0.02, 0.1
"""The bounds on the default of `max_offset` (s)."""
_RANGE_SAMPLES = 12


class UnposedSequence:
    """Each depth image with the colour image nearest in time. Iterating decodes them, one ahead of the caller.

    A damaged image shows only when it is decoded. Its frame is then left out: `skipped` grows and the length shrinks.
    """

    def __init__(self, source: Source, config: SequenceConfig, posed: np.ndarray | None = None) -> None:
        """`posed` says which of the depth images have a pose, if the others are to be left out."""
        self._source = source
        self.skipped: dict[str, int] = Counter()
        """How many images are left out, by reason. Those that the stride passes over do not count."""
        self.indices = np.unique(source.depth.times, return_index=True)[1]
        """Of the depth images that are used, in time order."""
        self._count("repeated timestamp", len(source.depth.times) - len(self.indices))
        self._count(DAMAGED, source.depth.unreadable)
        self._partners = np.zeros(len(source.depth.times), int)
        if len(source.colour.times):
            self._pair(source.colour.times, config.max_offset)
        if posed is not None:
            hint = f"poses must span the images' times, and {setting('max_gap')} allows gaps of {config.max_gap:g} s"
            self._keep(posed[self.indices], "no pose", hint)
        self.indices = self.indices[:: config.stride]
        self.rig = Rig(source, config, *self._first_images())
        if not source.calibration.states_range:
            self.rig.limit_range(self._depth_range())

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

    def depths(self, numbers: np.ndarray) -> Generator[tuple[int, np.ndarray]]:
        """Each frame's number with its image as `Rig.metric_depth` gives it, without the damaged ones."""
        with closing(self._source.depth.read(self.indices[numbers])) as loaders:
            for number, load in zip(numbers.tolist(), loaders, strict=True):
                with suppress(InputError):
                    yield number, self.rig.metric_depth(load())

    def _pair(self, colour_times: np.ndarray, max_offset: float | None) -> None:
        depth_times = self._source.depth.times
        stamps, first = np.unique(colour_times, return_index=True)
        if max_offset is None:
            max_offset = _default_offset(depth_times[self.indices], stamps)
        self._partners = first[nearest(stamps, depth_times)]
        offsets = np.abs(colour_times[self._partners] - depth_times)[self.indices]
        hint = f"the closest pair is {offsets.min():.3f} s apart, and {setting('max_offset')} allows {max_offset:.3g} s"
        self._keep(offsets <= max_offset + SAME_TIME, "no colour near in time", hint)
        self._count("no depth near in time", len(stamps) - len(np.unique(self._partners[self.indices])))

    def _keep(self, usable: np.ndarray, reason: str, hint: str) -> None:
        if not usable.any():
            raise InputError(f"{self._source.path} has no usable frame: {len(usable)} with {reason}; {hint}")
        self._count(reason, int((~usable).sum()))
        self.indices = self.indices[usable]

    def _count(self, reason: str, count: int) -> None:
        if count:
            self.skipped[reason] += count

    def _first_images(self) -> tuple[Image, Image | None]:
        """The first pair that can be decoded. If there is none, the first pair's fault is the recording's."""
        fault = None
        with closing(self._loaders()) as loaders:
            for _, depth, colour in loaders:
                try:
                    return depth(), colour() if colour else None
                except InputError as error:
                    fault = fault or str(error)
        raise InputError(fault)

    def _depth_range(self) -> DepthRange:
        """A few images tell, unless the range has to be cut: then it must hold every image's depths."""

        def measure(step: int) -> DepthRange:
            with closing(self.depths(np.arange(0, len(self), step))) as depths:
                return measure_range((depth for _, depth in depths), self.rig.camera.far)

        sampled = measure(math.ceil(len(self) / _RANGE_SAMPLES))
        return measure(1) if sampled.far < self.rig.camera.far else sampled

    def _loaders(self) -> Generator[tuple[int, Loader, Loader | None]]:
        indices = self.indices
        colour = self._source.colour
        colours = colour.read(self._partners[indices]) if len(colour.times) else (None for _ in indices)
        with closing(self._source.depth.read(indices)) as depths, closing(colours):
            yield from zip(indices.tolist(), depths, colours, strict=True)

    def _frames(self) -> Generator[UnposedFrame]:
        imu = self._source.imu
        imu_start = 0
        with closing(self._loaders()) as loaders:
            for index, load_depth, load_colour in loaders:
                try:
                    depth, colour = self.rig.register(load_depth(), load_colour() if load_colour else None)
                except InputError as error:
                    self._count("image of another size" if isinstance(error, SizeError) else DAMAGED, 1)
                    self.indices = self.indices[self.indices != index]
                    continue
                time = float(self._source.depth.times[index])
                imu_end = max(int(np.searchsorted(imu[:, 0], time + SAME_TIME)), 1)  # a first row shows there is an IMU
                yield UnposedFrame(time, colour, depth, self.rig.camera, imu[imu_start:imu_end])
                imu_start = imu_end


def _default_offset(depth_times: np.ndarray, colour_times: np.ndarray) -> float:
    """Most of the faster camera's frame interval (s): unsynchronised cameras pair up, and a dropped image does not."""
    intervals = [float(np.median(np.diff(times))) for times in (depth_times, colour_times) if len(times) > 1]
    return min(max(0.75 * min(intervals, default=np.inf), _LEAST_OFFSET), _MOST_OFFSET)
