"""What is kept of a flight: its path, its findings and its scores."""

from collections import defaultdict, deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Literal

import numpy as np

from mavscout.autonomy import Stack
from mavscout.core.frame import Frame
from mavscout.core.interruption import UNGUARDED, Guard
from mavscout.core.mesh import Mesh
from mavscout.core.pose import Pose, Track, rows_of
from mavscout.core.words import label_of
from mavscout.evaluation.finds import History, score_finds
from mavscout.evaluation.metrics import match_findings
from mavscout.evaluation.motion import path_length
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.trajectories import align_map, pose_errors
from mavscout.evaluation.truth import Subject
from mavscout.evaluation.volume import Coverage
from mavscout.mapping.map import Map
from mavscout.query.finding import Finding
from mavscout.query.findings_log import FindingsLog, Reported
from mavscout.query.search import Search

Status = Literal["complete", "timeout", "collision", "stuck", "blocked", "interrupted"]
_ASKED_LATE = "it was asked for in flight; a rerun of the saved config scores it"
_BACKLOG = 5
"""How many scorings the flight may get ahead of."""
Inquiries = dict[str, Callable[[], list[Finding]]]


@dataclass(frozen=True, eq=False)
class Outcome:
    result: dict[str, Any]
    """The measured part of `result.json`."""
    curves: list[dict[str, float | None]]
    coverage: Coverage
    truth: Track
    """The camera's true pose at each frame."""
    estimate: Track
    """Its estimated pose at each tracked frame, if poses were estimated."""
    map: Map
    mesh: Mesh
    searches: list[Search]
    """All that the mission asked for."""
    findings: list[Reported]
    histories: dict[str | None, History]
    """What each query found over time, the recorder's `extra_queries` included. None is "no query"."""
    answers: dict[str, dict[float, list[Finding]]]
    """The findings whose positions those are, each as the map then had it."""

    @property
    def trajectory(self) -> np.ndarray:
        """`truth` as a row a frame: time, position and quaternion (x, y, z, w)."""
        return rows_of(self.truth)


class Recorder:
    """It reads the map at set times, and works out the scores and findings in a thread. No agent hears of them."""

    def __init__(self, stack: Stack, scorer: Scorer, interval: float, extra_queries: Sequence[str] = ()) -> None:
        """`extra_queries` are put to the map at the same times as the mission's, and are no part of the result."""
        self.scorer = scorer
        self.time = 0.0
        self._stack = stack
        self._map = stack.map
        self._asked = stack.mission.asked
        self._extra = {text: stack.search(text) for text in extra_queries} if stack.encoder else {}
        self._interval = interval
        self._logs: dict[str, FindingsLog] = defaultdict(FindingsLog)
        self._histories: dict[str | None, History] = defaultdict(lambda: {0.0: np.zeros((0, 3))})
        self._answers: dict[str, dict[float, list[Finding]]] = defaultdict(dict)
        self._poses: Track = {}
        self._min_clearance = np.inf
        self._collisions = 0
        self._scorings = 0
        self._started = perf_counter()
        self._thread = ThreadPoolExecutor(1)
        self._jobs: deque[Future[None]] = deque()
        self._revisions: dict[str, tuple[int, int]] = {}
        """Of the map, when each query was last put to it."""
        self.progress = 0.0, 0
        """The share of the scene that is mapped and the number of findings, as far as the thread has got."""

    @property
    def curves(self) -> list[dict[str, float | None]]:
        self._catch_up()
        return self.scorer.curves

    @property
    def findings(self) -> list[Reported]:
        """Those that stand now: query by query, best first."""
        self._catch_up()
        return self._standing()

    def record(self, frame: Frame, info: dict[str, Any]) -> None:
        """`frame` has the true pose."""
        self.time = frame.time
        self._poses[frame.time] = frame.T_world_camera
        self._min_clearance = min(self._min_clearance, info["clearance"])
        self._collisions += info["collision"]
        if frame.time >= self._scorings * self._interval - 1e-9:
            self._scorings += 1
            localiser = self._stack.localiser
            T_world_map = align_map(localiser.trajectory(), self._poses) if localiser else None
            self._catch_up(_BACKLOG)
            score = self.scorer.capture(frame.time, self._map.volume, T_world_map)
            self._jobs.append(self._thread.submit(self._work, frame.time, score, self._inquire(), T_world_map))

    def finish(
        self, status: Status, duration: float, labels: Mapping[str | None, str], guard: Guard = UNGUARDED
    ) -> Outcome:
        """`labels` names the target of each query. A map by estimated poses is moved into the true world's frame.

        Each step that needs the model or the estimator, which may have failed in flight, is taken within `guard`.
        """
        with guard:
            self._stack.finish()
        while self._jobs:
            with guard:
                self._catch_up()
        self._thread.shutdown()
        estimate = Track()
        poses = {}
        if self._stack.localiser is not None:
            with guard:
                estimate = self._stack.localiser.trajectory()  # which stands if the estimator cannot finish
                estimate, summary = self._stack.localiser.finish(lambda track: align_map(track, self._poses))
                poses = {"poses": summary | pose_errors(estimate, self._poses)}
        self._revisions.clear()
        with guard:
            self._log(self.time, self._inquire(), Pose())
        mesh = self._map.mesh()
        scene, targets = self.scorer.finish(self.time, duration, mesh)
        coverage = self.scorer.score_path(self._poses)
        subjects = {query: self.scorer.targets.get(label_of(label), []) for query, label in labels.items()}
        for query in filter(subjects.get, labels):
            targets[label_of(labels[query])] |= score_finds(self._histories[query], subjects[query])
        late = {label_of(query): _ASKED_LATE for query in self._asked if query not in labels}
        result = {
            "status": status,
            "ending": self._stack.ending,
            "openings": self._openings(estimate),
            "sim_seconds": self.time,
            "wall_seconds": perf_counter() - self._started,
            "path_length": path_length(self._poses),
            "collisions": self._collisions,
            "min_clearance": self._min_clearance,
            **poses,
            "scene": scene | coverage.metrics(),
            "targets": targets,
            "unscored": {label: why for label, why in late.items() if label not in targets} | self.scorer.unscored,
            "queries": list(self._asked),
            "findings": [entry for query in self._asked for entry in self._entries(query, subjects.get(query, []))],
        }
        searches = list(self._asked.values())
        return Outcome(
            result,
            self.scorer.curves,
            coverage,
            self._poses,
            estimate,
            self._map,
            mesh,
            searches,
            self.findings,
            self._histories,
            self._answers,
        )

    def _openings(self, estimate: Track) -> list[dict[str, Any]]:
        """In the true world's frame: they move with the robot's last pose."""
        if not self._stack.openings:
            return []
        frame = self._stack.frame
        T_world_map = estimate.get(frame.time, frame.T_world_camera) @ frame.T_world_camera.inverse()
        return [
            {"position": T_world_map.apply(opening.position).round(2).tolist(), "volume": round(opening.volume, 1)}
            for opening in self._stack.openings
        ]

    def _catch_up(self, backlog: int = 0) -> None:
        while len(self._jobs) > backlog:
            self._jobs.popleft().result()

    def _inquire(self) -> Inquiries:
        """Findings stand until the map takes in a keyframe or moves."""
        revision = self._map.revision.findings
        searches = self._extra | self._asked
        due = {query: search.inquire() for query, search in searches.items() if self._revisions.get(query) != revision}
        self._revisions = dict.fromkeys(searches, revision)
        return due

    def _work(self, time: float, score: Callable[[], None], inquiries: Inquiries, T_world_map: Pose | None) -> None:
        score()
        self._log(time, inquiries, T_world_map or Pose())
        self.progress = self.scorer.latest["completeness_observable"] or 0.0, len(self._standing())

    def _log(self, time: float, inquiries: Inquiries, T_world_map: Pose) -> None:
        for query, findings in inquiries.items():
            self._answers[query][time] = findings()
            self._logs[query].update(time, self._answers[query][time])
            self._histories[query][time] = T_world_map.apply(self._logs[query].positions)

    def _standing(self) -> list[Reported]:
        return [reported for query in list(self._asked) for reported in self._logs[query].standing]

    def _entries(self, query: str, subjects: Sequence[Subject]) -> list[dict[str, Any]]:
        log = self._logs[query]
        return [
            finding.to_json() | {"time": time, "true": bool(true) if subjects else None}
            for (finding, time), true in zip(log.standing, match_findings(log.positions, subjects), strict=True)
        ]
