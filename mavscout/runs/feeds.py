"""A recording on its way into the mapper, with poses from one source or another."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from mavscout.core.pose import Track
from mavscout.datasets import SequenceConfig, open_sequence
from mavscout.mapping.mapper import Mapper


class Tracks(NamedTuple):
    given: Track
    """The recording's own poses. It may have none."""
    estimate: Track | None = None
    """Of every tracked frame."""
    summary: dict[str, Any] | None = None
    """`poses` in `result.json`."""


class Feed(Protocol):
    name: str
    layout: str
    far: float
    """The greatest depth (m)."""
    skipped: dict[str, int]

    def __len__(self) -> int: ...

    def into(self, mapper: Mapper) -> Iterator[object]:
        """Map the recording, yielding after each of its frames."""

    def finish(self) -> Tracks:
        """Map or correct whatever is outstanding, also after an interruption."""


class GivenPoses:
    def __init__(self, path: Path, config: SequenceConfig) -> None:
        self._recording = recording = open_sequence(path, config)
        self.name, self.layout, self.skipped = recording.name, recording.layout, recording.skipped
        self.far = recording.camera.far
        self._poses: Track = {}

    def __len__(self) -> int:
        return len(self._recording)

    def into(self, mapper: Mapper) -> Iterator[object]:
        for frame in self._recording:
            mapper.integrate(frame)
            self._poses[frame.time] = frame.T_world_camera
            yield frame

    def finish(self) -> Tracks:
        return Tracks(self._poses)
