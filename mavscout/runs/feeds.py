"""A recording on its way into the stack, with poses from one source or another."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple, Protocol

from mavscout.autonomy import Stack
from mavscout.core.pose import Track
from mavscout.datasets import Recording, SequenceConfig, open_sequence
from mavscout.evaluation.trajectories import pose_errors
from mavscout.slam.config import SlamConfig
from mavscout.slam.estimator import PoseEstimator


class Tracks(NamedTuple):
    given: Track
    """The recording's own poses. It may have none."""
    estimate: Track | None = None
    """Of every tracked frame."""
    summary: dict[str, Any] | None = None
    """`poses` in `result.json`."""
    origin: tuple[float, ...] = ()
    """The map's origin in the recording's world (m)."""


class Feed(Protocol):
    name: str
    layout: str
    far: float
    """The greatest depth (m)."""
    skipped: dict[str, int]
    localises_with: PoseEstimator | None
    """The stack's estimator, if the frames come without poses."""

    def __len__(self) -> int: ...

    def into(self, stack: Stack) -> Iterator[object]:
        """Map the recording, yielding after each of its frames."""

    def finish(self) -> Tracks:
        """Map or correct whatever is outstanding, also after an interruption."""


class _Recorded:
    def __init__(self, recording: Recording) -> None:
        self._recording = recording
        self.name = recording.name
        self.layout = recording.layout
        self.skipped = recording.skipped
        self.far = recording.camera.far

    def __len__(self) -> int:
        return len(self._recording.unposed)


class GivenPoses(_Recorded):
    localises_with: PoseEstimator | None = None

    def __init__(self, path: Path, config: SequenceConfig) -> None:
        super().__init__(open_sequence(path, config))
        self._poses: Track = {}

    def into(self, stack: Stack) -> Iterator[object]:
        for frame in self._recording:
            stack.observe(frame)
            self._poses[frame.time] = frame.T_world_camera
            yield frame

    def finish(self) -> Tracks:
        return Tracks(self._poses, origin=tuple(self._recording.origin.tolist()))


class SlamPoses(_Recorded):
    """The recording's own poses, if it has any, only score the estimate."""

    def __init__(self, path: Path, config: SequenceConfig, slam: SlamConfig) -> None:
        super().__init__(open_sequence(path, config, posed=False))
        self.localises_with: PoseEstimator | None = slam.open()

    def into(self, stack: Stack) -> Iterator[object]:
        assert stack.localiser is not None
        self._localiser = stack.localiser
        return map(stack.observe, self._recording.unposed)

    def finish(self) -> Tracks:
        estimate, summary = self._localiser.finish()
        given = self._recording.poses
        why = self._recording.no_poses
        remarks = {"remarks": [f"The estimate was not scored: {why}."]} if why else {}
        return Tracks(given, estimate, summary | pose_errors(estimate, given) | remarks)
