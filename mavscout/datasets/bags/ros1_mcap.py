"""ROS 1 messages in an MCAP file, as `mcap convert` and Foxglove write them. `rosbags` reads only ROS 2's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from mcap.reader import make_reader
from rosbags.typesys import Stores, get_types_from_msg, get_typestore


class Connection(NamedTuple):
    topic: str
    msgtype: str
    msgcount: int


class Ros1McapReader:
    """The part of `rosbags.highlevel.AnyReader` that `Bag` uses."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._types = get_typestore(Stores.EMPTY)
        self.connections: list[Connection] = []

    def open(self) -> None:
        with self._path.open("rb") as file:
            summary = make_reader(file).get_summary()
        if summary is None or summary.statistics is None:
            raise ValueError("it has no index; run `mcap recover`")
        for channel in summary.channels.values():
            schema = summary.schemas[channel.schema_id]
            msgtype = schema.name.replace("/", "/msg/")
            self._types.register(get_types_from_msg(schema.data.decode(), msgtype))
            count = summary.statistics.channel_message_counts.get(channel.id, 0)
            self.connections.append(Connection(channel.topic, msgtype, count))

    def close(self) -> None:
        """Each pass opens the file for itself."""

    def messages(self, connections: list[Connection]) -> Iterator[tuple[Connection, int, bytes]]:
        by_topic = {connection.topic: connection for connection in connections}
        with self._path.open("rb") as file:
            for _, channel, message in make_reader(file).iter_messages(list(by_topic)):
                yield by_topic[channel.topic], message.log_time, message.data

    def deserialize(self, data: bytes, msgtype: str) -> Any:
        return self._types.deserialize_ros1(data, msgtype)
