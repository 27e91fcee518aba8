"""Which of a bag's topics are its depth and colour images, and the lens of each."""

import re
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from mavscout.core.errors import InputError
from mavscout.datasets.bags import codecs
from mavscout.datasets.bags.bag import Bag, frame_name, stamp
from mavscout.datasets.config import SequenceConfig, setting
from mavscout.datasets.images import Image, Stream
from mavscout.datasets.source import Lens

_OPENCV_MODELS = ("plumb_bob", "rational_polynomial", "Brown Conrady")


class ImageTopic(NamedTuple):
    name: str
    encoding: str
    frame: str

    @property
    def kind(self) -> str:
        """`depth`, `colour`, `grey` or `other`. Infrared is 16-bit too, and images of depth are in colour."""
        says_depth = "depth" in self.name.lower()
        if self.encoding in ("16UC1", "32FC1"):
            return "other" if re.search(r"/(ir|infra\w*|confidence\w*)/", self.name.lower() + "/") else "depth"
        if self.encoding in ("mono16", "png"):
            return "depth" if says_depth else "colour" if self.encoding == "png" else "other"
        return "grey" if self.encoding in ("mono8", "8UC1") else "colour"


def find_cameras(bag: Bag, config: SequenceConfig) -> tuple[ImageTopic, ImageTopic | None]:
    """Depth and colour. Where the bag has the same images raw and compressed, the raw ones count."""
    names = bag.topics("Image", "CompressedImage")

    def describe(name: str) -> ImageTopic:
        message = bag.first(name)
        return ImageTopic(name, codecs.encoding(message), frame_name(message.header.frame_id))

    found = {name: describe(name) for name in names}
    originals = [topic for topic in found.values() if topic.name.rpartition("/compressed")[0] not in names]

    def choose(kind: str, name: str | None) -> ImageTopic | None:
        if name is not None:
            return found[bag.named(f"{kind}_topic", name, names)]
        name = bag.only(f"{kind}_topic", f"{kind} topics", [topic.name for topic in originals if topic.kind == kind])
        return found[name] if name else None

    depth = choose("depth", config.depth_topic)
    if depth is None:
        others = ", ".join(f"{topic.name} ({topic.encoding})" for topic in found.values())
        hint = f"; if it is one of {others}, name it with {setting('depth_topic')}" if others else ""
        raise InputError(f"{bag.path} has no depth topic{hint}")
    return depth, choose("colour", config.colour_topic)


def image_stream(bag: Bag, topic: str, decode: Callable[[Any, str], np.ndarray]) -> Stream:
    """Timed by the messages' headers, which takes a pass over them."""
    times = np.fromiter(map(stamp, bag.messages(topic)), float)
    if len(times) > 1 and not np.ptp(times):
        raise InputError(f"{bag.path}: the images of {topic} all have the same time in their headers, {times[0]:g} s")

    def read(indices: Iterable[int]) -> Generator[Image, None, None]:
        with Bag(bag.path) as own, closing(own.pick(topic, indices)) as messages:
            for message in messages:
                name = f"{bag.path}, {topic} at {stamp(message):.3f} s"
                yield Image(decode(message, name), name)

    return Stream(times, read)


def find_lens(bag: Bag, images: ImageTopic, key: str, named: str | None) -> Lens | None:
    """From the named `CameraInfo`, or the one in the closest namespace around the images."""
    topics = bag.topics("CameraInfo")
    spaces = {topic: re.sub(r"(info/)?[^/]*$", "", topic) for topic in topics}
    around = {topic: space for topic, space in spaces.items() if images.name.startswith(space)}
    closest = [topic for topic, space in around.items() if space == max(around.values(), key=len)]
    topic = bag.named(key, named, topics) if named else bag.only(key, f"CameraInfo topics for {images.name}", closest)
    rectified = re.search(r"[/_]rect", images.name) is not None
    return None if topic is None else _lens(bag.first(topic), rectified, f"{bag.path}, {topic}")


def _lens(info: Any, rectified: bool, where: str) -> Lens | None:
    """None for a camera that was never calibrated, whose matrices are zero."""
    d, k, p = (info.D, info.K, info.P) if hasattr(info, "K") else (info.d, info.k, info.p)
    if not k[0]:
        return None
    if rectified and p[0]:
        return Lens.from_matrix(p.reshape(3, 4), where)._replace(size=(info.width, info.height))
    distortion = () if rectified or not d.any() else tuple(d.tolist())
    if distortion and (info.distortion_model not in _OPENCV_MODELS or len(distortion) not in (4, 5, 8, 12, 14)):
        model = f"{info.distortion_model!r} with {len(distortion)} coefficients"
        raise InputError(f"{where}: the distortion model {model} cannot be undone; use rectified images")
    return Lens.from_matrix(k.reshape(3, 3), where)._replace(size=(info.width, info.height), distortion=distortion)
