"""A bag's topics and messages."""

import re
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import cache, partial
from pathlib import Path
from typing import Any, Self

from mavscout.core.errors import InputError, unknown
from mavscout.datasets.config import setting

Record = Callable[[], Any]
"""Deserialises one message. A damaged one raises an `InputError`."""
_ROS1_MCAP = re.compile(rb"\x89MCAP0\r\n\x01.{12}ros1", re.DOTALL)
"""How such a file begins: the magic bytes, then a header record with its two lengths and its profile."""


class Bag:
    """An open bag, as a context manager. It serves one pass at a time in one thread: open another for more."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with self._reading():
            self._reader = _reader(path)
            self._reader.open()
        self._types = {c.topic: c.msgtype.rpartition("/")[2] for c in self._reader.connections if c.msgcount}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._reader.close()

    def topics(self, *types: str) -> list[str]:
        """Those with messages of one of these types, named without their package."""
        return sorted(topic for topic, name in self._types.items() if name in types)

    def named(self, key: str, name: str, topics: Collection[str]) -> str:
        """The one of `topics` that the setting `key` names, with or without its leading slash."""
        for topic in topics:
            if topic.lstrip("/") == name.lstrip("/"):
                return topic
        cause = unknown("topic", name, topics) if topics else "the bag has no topic of that type"
        raise InputError(f"{self.path}: {setting(key, name)}: {cause}")

    def only(self, key: str, what: str, topics: list[str]) -> str | None:
        """The one candidate for the setting `key`, if there is any."""
        if len(topics) > 1:
            raise InputError(f"{self.path} has several {what}: {', '.join(topics)}; choose with {setting(key)}")
        return topics[0] if topics else None

    def records(self, topic: str) -> Generator[Record]:
        """In the order of recording."""
        connections = [connection for connection in self._reader.connections if connection.topic == topic]
        with self._reading():
            for connection, _, data in self._reader.messages(connections):
                yield partial(self._deserialise, data, connection.msgtype)

    def messages(self, topic: str) -> Generator[Any]:
        with closing(self.records(topic)) as records:
            yield from (record() for record in records)

    def first(self, topic: str) -> Any:
        with closing(self.pick(topic, [0])) as records:
            return next(records)()

    def pick(self, topic: str, indices: Iterable[int]) -> Generator[Record]:
        """A topic's records at these indices. Rising indices take one pass; a step back starts another."""
        records = self.records(topic)
        record = None
        position = -1
        try:
            for index in indices:
                if index < position:
                    records.close()
                    records = self.records(topic)
                    position = -1
                while position < index:
                    record = next(records, None)
                    position += 1
                if record is None:
                    raise InputError(f"{self.path} is cut off: {topic} has no message {index + 1}")
                yield record
        finally:
            records.close()

    def _deserialise(self, data: bytes, msgtype: str) -> Any:
        with self._reading():
            return self._reader.deserialize(data, msgtype)

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except ImportError:
            raise InputError('reading bags needs the extra `bags`: pip install ".[bags]"') from None
        except Exception as error:  # damage surfaces as whatever the parser, SQLite or a decompressor raises
            cause = " ".join(str(error).split()) or type(error).__name__
            raise InputError(f"{self.path} is cut off, or is not a bag that can be read: {cause:.200}") from None


def _reader(path: Path) -> Any:
    from rosbags.highlevel import AnyReader

    if path.suffix == ".mcap" and path.is_file():
        with path.open("rb") as file:
            if _ROS1_MCAP.match(file.read(32)):
                from mavscout.datasets.bags.ros1_mcap import Ros1McapReader

                return Ros1McapReader(path)
    return AnyReader([path], default_typestore=None if path.suffix == ".bag" else _standard_types())


@cache
def _standard_types() -> Any:
    """Before ROS 2 Iron, bags carried no message definitions."""
    from rosbags.typesys import Stores, get_typestore

    return get_typestore(Stores.ROS2_HUMBLE)


def stamp(message: Any) -> float:
    return float(message.header.stamp.sec + message.header.stamp.nanosec * 1e-9)


def frame_name(frame_id: str) -> str:
    """tf ignores a leading slash."""
    return frame_id.lstrip("/")


def pose_row(pose: Any) -> list[float]:
    """x, y, z, qx, qy, qz, qw of a `Transform`, a `Pose` or a `PoseWithCovariance`."""
    pose = getattr(pose, "pose", pose)
    p, q = (pose.translation, pose.rotation) if hasattr(pose, "rotation") else (pose.position, pose.orientation)
    return [p.x, p.y, p.z, q.x, q.y, q.z, q.w]
