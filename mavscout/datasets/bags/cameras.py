"""Which of a bag's topics are its depth and colour images, and the lens of each."""

import re
from collections import Counter
from collections.abc import Callable, Generator, Iterable
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from mavscout.core.errors import InputError
from mavscout.datasets.bags import codecs
from mavscout.datasets.bags.bag import Bag, frame_name, stamp
from mavscout.datasets.bags.camera_info import lens_of
from mavscout.datasets.config import SequenceConfig, setting
from mavscout.datasets.images import Image, Loader, Stream
from mavscout.datasets.source import Lens

_TRANSPORTS = ("zstd", "compressedDepth", "compressed")
"""image_transport publishes a copy of an image topic under each of these names. The least lossy come first."""
_INFO_MESSAGES = 100
"""So many of a topic's first `CameraInfo` messages vote on its lens: a driver may begin with a stale one."""


class ImageTopic(NamedTuple):
    name: str
    encoding: str
    frame: str
    size: tuple[int, int] | None
    """Width and height, unless the images are compressed."""

    @property
    def base(self) -> str:
        """The topic of which this is a compressed copy, or else its own name."""
        base, _, transport = self.name.rpartition("/")
        return base if transport in _TRANSPORTS else self.name

    @property
    def rank(self) -> int:
        """Among the copies of one topic, the lowest is read."""
        return -1 if self.base == self.name else _TRANSPORTS.index(self.name.rpartition("/")[2])

    @property
    def kind(self) -> str:
        """`depth`, `colour`, `grey` or `other`. Infrared is 16-bit too, and previews of depth are in colour."""
        says_depth = "depth" in self.base.lower()
        if self.encoding in ("16UC1", "32FC1"):
            return "other" if re.search(r"/(ir|infra\w*|confidence\w*)/", self.name.lower() + "/") else "depth"
        if self.encoding == "png":
            return "depth" if says_depth else "colour"
        if self.encoding == "mono16":
            return "depth" if says_depth else "other"
        return "grey" if self.encoding in ("mono8", "8UC1") else "colour"


def find_cameras(bag: Bag, config: SequenceConfig) -> tuple[ImageTopic, ImageTopic | None]:
    """Depth and colour. Copies of the same images count as one topic."""
    described = (_describe(bag, name) for name in bag.topics("Image", "CompressedImage"))
    found = {topic.name: topic for topic in described if topic is not None}
    originals: dict[str, ImageTopic] = {}
    for topic in sorted(found.values(), key=lambda topic: topic.rank):
        originals.setdefault(topic.base, topic)

    def choose(kind: str, name: str | None) -> ImageTopic | None:
        if name is not None:
            choices = originals | found
            return choices[bag.named(f"{kind}_topic", name, choices)]
        candidates = sorted(topic.name for topic in originals.values() if topic.kind == kind)
        name = bag.only(f"{kind}_topic", f"{kind} topics", candidates)
        return found[name] if name else None

    depth = choose("depth", config.depth_topic)
    if depth is None:
        others = ", ".join(f"{topic.name} ({topic.encoding})" for topic in found.values())
        hint = f"; if it is one of {others}, name it with {setting('depth_topic')}" if others else ""
        raise InputError(f"{bag.path} has no depth topic{hint}")
    return depth, choose("colour", config.colour_topic)


def _describe(bag: Bag, topic: str) -> ImageTopic | None:
    """From its first message with an image. A transport that cannot compress an encoding publishes empty ones."""
    with closing(bag.records(topic)) as records:
        for record in records:
            with suppress(InputError):
                message = record()
                if len(message.data):
                    size = (message.width, message.height) if hasattr(message, "width") else None
                    return ImageTopic(topic, codecs.encoding(message), frame_name(message.header.frame_id), size)
    return None


def image_stream(bag: Bag, topic: str, decode: Callable[[Any, str], np.ndarray]) -> Stream:
    """Timed by the messages' headers, which takes a pass over them."""
    stamps = np.fromiter(map(_stamp_or_nan, bag.records(topic)), float)
    positions = np.flatnonzero(np.isfinite(stamps))
    times = stamps[positions]
    if len(times) > 1 and not np.ptp(times):
        raise InputError(f"{bag.path}: the images of {topic} all have the same time in their headers, {times[0]:g} s")

    def load(record: Callable[[], Any]) -> Image:
        message = record()
        name = f"{bag.path}, {topic} at {stamp(message):.3f} s"
        return Image(decode(message, name), name)

    def read(indices: Iterable[int]) -> Generator[Loader]:
        with Bag(bag.path) as own, closing(own.pick(topic, positions[list(indices)])) as records:
            for record in records:
                yield partial(load, record)

    return Stream(times, read, unreadable=len(stamps) - len(times))


def _stamp_or_nan(record: Callable[[], Any]) -> float:
    try:
        return stamp(record())
    except InputError:
        return np.nan


def find_lens(bag: Bag, images: ImageTopic, key: str, named: str | None) -> Lens | None:
    """From the named `CameraInfo`, or the one in the closest namespace around the images."""
    topics = bag.topics("CameraInfo")
    spaces = {topic: re.sub(r"(info/)?[^/]*$", "", topic) for topic in topics}
    around = {topic: space for topic, space in spaces.items() if images.name.startswith(space)}
    closest = [topic for topic, space in around.items() if space == max(around.values(), key=len)]
    topic = bag.named(key, named, topics) if named else bag.only(key, f"CameraInfo topics for {images.name}", closest)
    if topic is None:
        return None
    rectified = re.search(r"[/_]rect", images.name) is not None
    with closing(bag.messages(topic)) as messages:
        infos = list(islice(messages, _INFO_MESSAGES))
    latest_first = (lens_of(info, rectified, images.size, f"{bag.path}, {topic}") for info in reversed(infos))
    votes = Counter(lens for lens in latest_first if lens is not None)
    return max(votes, key=lambda lens: (lens.size == images.size, votes[lens]), default=None)
