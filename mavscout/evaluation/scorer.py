"""Scoring a flight as it goes: curves from the map as it stands, and the metrics that follow from them."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from mavscout.core.mesh import Mesh
from mavscout.core.pose import Pose, Track
from mavscout.core.words import label_of
from mavscout.evaluation.changes import change_since
from mavscout.evaluation.comparison import Change, Comparison
from mavscout.evaluation.metrics import mean_time_to_map, time_to
from mavscout.evaluation.truth import Subject, Truth
from mavscout.evaluation.volume import Coverage
from mavscout.mapping.volumes.volume import SIDE, Volume

Metrics = dict[str, Any]

_REALIGNED = 0.4
"""A map is scored afresh once its alignment has moved some of it by this share of the threshold."""


class Scorer:
    def __init__(self, truth: Truth, targets: Sequence[str]) -> None:
        self.targets: dict[str, list[Subject]] = {}
        self.unscored: dict[str, str] = {}
        """Why a target cannot be scored."""
        for label in map(label_of, targets):
            subjects = truth.target(label)
            if any(subject.observable.any() for subject in subjects):
                self.targets[label] = subjects
            else:
                why = "none can be seen from where the robot can fly" if subjects else "the scene has no such label"
                self.unscored[label] = why
        self._truth = truth
        self._free_volume = truth.volume
        self._subjects = [truth.whole, *(subject for subjects in self.targets.values() for subject in subjects)]
        self._volume: Volume | None = None
        self._T_world_map: Pose | None = None
        self._rows: dict[float, dict[str, float | None]] = {}
        self._shares: dict[Subject, dict[float, float | None]] = defaultdict(dict)

    @property
    def curves(self) -> list[dict[str, float | None]]:
        """Rows of `time`, the scene's three scores, and each target's as `<label>.<score>`; in the end, volume."""
        return [{"time": time, **row} for time, row in self._rows.items()]

    @property
    def latest(self) -> dict[str, float | None]:
        return next(reversed(self._rows.values()))

    def update(self, time: float, volume: Volume, T_world_map: Pose | None = None) -> None:
        self.capture(time, volume, T_world_map)()

    def capture(self, time: float, volume: Volume, T_world_map: Pose | None = None) -> Callable[[], None]:
        """Take what changed in the map. The jobs returned score it: run them in order, later and in any thread.

        `T_world_map` aligns a map that was made from estimated poses.
        """
        if volume is not self._volume or self._has_shifted(volume, T_world_map):
            self._volume, self._clock, self._comparison = volume, 0, Comparison(self._truth, self._subjects)
            self._T_world_map = T_world_map
        change = change_since(volume, self._clock, self._truth.config.threshold)
        self._clock = volume.clock
        change = change if self._T_world_map is None else change.moved(self._T_world_map)
        return partial(self._record, time, self._comparison, change)

    def finish(self, time: float, duration: float, mesh: Mesh) -> tuple[Metrics, dict[str, Metrics]]:
        """The scene's metrics and each target's. The last mesh is scored afresh, just as `mavscout eval` would."""
        self._record(time, Comparison(self._truth, self._subjects), Change.whole(mesh))
        targets = {
            label: self._metrics(f"{label}.", duration) | self._target_metrics(label, duration)
            for label in self.targets
        }
        return self._metrics("", duration), targets

    def score_path(self, track: Track) -> Coverage:
        """What the camera's true path saw of the free volume, which is added to the curves so far."""
        coverage = self._free_volume.coverage(self._truth.scene, track)
        for time, row in self._rows.items():
            row |= coverage.at(time)
        return coverage

    def _has_shifted(self, volume: Volume, T_world_map: Pose | None) -> bool:
        if T_world_map is None or self._T_world_map is None:
            return False
        points = volume.coords * SIDE * volume.voxel
        shifts = np.linalg.norm(T_world_map.apply(points) - self._T_world_map.apply(points), axis=1)
        return bool(shifts.max(initial=0) > _REALIGNED * self._truth.config.threshold)

    def _record(self, time: float, comparison: Comparison, change: Change) -> None:
        comparison.update(change)
        row = self._rows[time] = comparison.score([self._truth.whole])._asdict()
        for label, subjects in self.targets.items():
            row |= {f"{label}.{name}": value for name, value in comparison.score(subjects)._asdict().items()}
            for subject in subjects:
                self._shares[subject][time] = comparison.score([subject]).completeness_observable

    def _metrics(self, prefix: str, duration: float) -> Metrics:
        times = np.array(list(self._rows))
        shares = np.array([row[f"{prefix}completeness_observable"] or 0 for row in self._rows.values()], float)
        return {
            **{name: self.latest[prefix + name] for name in ("completeness", "completeness_observable", "rmse")},
            "mean_time_to_map": mean_time_to_map(times, shares, duration),
            "time_to_90": time_to(0.9, times, shares),
        }

    def _target_metrics(self, label: str, duration: float) -> Metrics:
        subjects, times = self.targets[label], np.array(list(self._rows))
        observable = [subject for subject in subjects if subject.observable.any()]
        halves = [time_to(0.5, times, np.array(list(self._shares[subject].values()))) for subject in observable]
        return {
            "time_to_half": float(np.mean([duration if half is None else half for half in halves])),
            "instances": len(observable),
        }
