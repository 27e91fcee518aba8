"""A recording on its way into the mapper, with poses from one source or another."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from mavscout.core.pose import Track
from mavscout.datasets import Recording, SequenceConfig, open_sequence
from mavscout.evaluation.trajectories import pose_errors
from mavscout.mapping.localiser import Localiser
from mavscout.mapping.mapper import Mapper
from mavscout.slam.config import SlamConfig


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


class _Recorded:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.name, self.layout, self.skipped = recording.name, recording.layout, recording.skipped
        self.far = recording.camera.far

    def __len__(self) -> int:
        return len(self._recording.unposed)


class GivenPoses(_Recorded):
    def __init__(self, path: Path, config: SequenceConfig) -> None:
        super().__init__(open_sequence(path, config))
        self._poses: Track = {}

    def into(self, mapper: Mapper) -> Iterator[object]:
        for frame in self._recording:
            mapper.integrate(frame)
            self._poses[frame.time] = frame.T_world_camera
            yield frame

    def finish(self) -> Tracks:
        return Tracks(self._poses)


class SlamPoses(_Recorded):
    """The recording's own poses, if it has any, only score the estimate."""

    def __init__(self, path: Path, config: SequenceConfig, slam: SlamConfig) -> None:
        super().__init__(open_sequence(path, config, posed=False))
        self._estimator = slam.open()

    def into(self, mapper: Mapper) -> Iterator[object]:
        self._localiser = Localiser(self._estimator, mapper)
        return map(self._localiser.integrate, self._recording.unposed)

    def finish(self) -> Tracks:
        (estimate, summary), given, why = self._localiser.finish(), self._recording.poses, self._recording.no_poses
        remarks = {"remarks": [f"The estimate was not scored: {why}."]} if why else {}
        return Tracks(given, estimate, summary | pose_errors(estimate, given) | remarks)
