"""What is kept of a flight: its path, its findings and its scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any, Literal

import numpy as np

from mavscout.core.frame import Frame
from mavscout.core.mesh import Mesh
from mavscout.evaluation.finds import History
from mavscout.evaluation.metrics import match_findings
from mavscout.evaluation.scorer import Scorer
from mavscout.mapping.findings_log import FindingsLog, Reported
from mavscout.mapping.map import Map
from mavscout.mapping.search import Search

Status = Literal["complete", "timeout", "collision", "stuck", "interrupted"]


@dataclass(frozen=True, eq=False)
class Outcome:
    result: dict[str, Any]
    """The measured part of `result.json`."""
    curves: list[dict[str, float | None]]
    trajectory: np.ndarray
    """A row a frame: time, and the camera's true position and quaternion (x, y, z, w)."""
    map: Map
    mesh: Mesh
    search: Search | None
    findings: list[Reported]
    asides: list[History] = field(default_factory=list)
    """What each of the recorder's `asides` found."""


class Recorder:
    def __init__(
        self, map: Map, search: Search | None, scorer: Scorer, interval: float, asides: Sequence[Search] = ()
    ) -> None:
        """`asides` are further queries, which are put to the map at the same times."""
        self.scorer, self.findings = scorer, FindingsLog()
        self.time = 0.0
        self._map, self._search, self._interval = map, search, interval
        self._asides: list[tuple[Search, History]] = [(aside, {}) for aside in asides]
        self._poses: list[np.ndarray] = []
        self._min_clearance, self._collisions, self._scorings = np.inf, 0, 0
        self._started = perf_counter()

    def record(self, frame: Frame, info: dict[str, Any]) -> None:
        self.frame, self.time, pose = frame, frame.time, frame.T_world_camera
        self._poses.append(np.r_[frame.time, pose.position, pose.quaternion])
        self._min_clearance = min(self._min_clearance, info["clearance"])
        self._collisions += info["collision"]
        if frame.time >= self._scorings * self._interval - 1e-9:
            self._scorings += 1
            self._ask()
            self.scorer.update(frame.time, self._map.volume, self.findings.positions)

    def finish(self, status: Status, duration: float) -> Outcome:
        self._ask()
        mesh, trajectory = self._map.mesh(), np.array(self._poses)
        scene, targets = self.scorer.finish(self.time, duration, mesh, self.findings.positions)
        result = {
            "status": status,
            "sim_seconds": self.time,
            "wall_seconds": perf_counter() - self._started,
            "path_length": float(np.linalg.norm(np.diff(trajectory[:, 1:4], axis=0), axis=1).sum()),
            "collisions": self._collisions,
            "min_clearance": self._min_clearance,
            "scene": scene,
            "targets": targets,
            "unscored": self.scorer.unscored,
            "findings": self._findings(),
        }
        standing, asides = self.findings.standing, [history for _, history in self._asides]
        return Outcome(result, self.scorer.curves, trajectory, self._map, mesh, self._search, standing, asides)

    def _ask(self) -> None:
        if self._search is not None:
            self.findings.update(self.time, self._search.findings())
        for aside, history in self._asides:
            history[self.time] = np.array([finding.position for finding in aside.findings()]).reshape(-1, 3)

    def _findings(self) -> list[dict[str, Any]]:
        subjects = [subject for subjects in self.scorer.targets.values() for subject in subjects]
        verdicts = match_findings(self.findings.positions, subjects)
        return [
            finding.to_json() | {"time": time, "true": bool(true) if subjects else None}
            for (finding, time), true in zip(self.findings.standing, verdicts, strict=True)
        ]
