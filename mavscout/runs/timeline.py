"""What a flight's final map cannot tell: what was asked, planned and found at each time. See docs/files.md."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from mavscout.agents import Agent, Intending, Intent
from mavscout.autonomy import Stack
from mavscout.core.archive import read_archive, write_archive
from mavscout.core.errors import InputError
from mavscout.core.mesh import Box
from mavscout.core.pose import Pose, Track
from mavscout.evaluation.recorder import Outcome
from mavscout.query.finding import CropView, Finding
from mavscout.report.outline import box_of

_FORMAT = 1
_ROUNDING = 1e-5
"""A saved trajectory's times are off by less than this (s)."""


@dataclass(frozen=True)
class Timeline:
    """Each entry is keyed by the time (s) from which it holds, in order. Places are in the final map's frame."""

    queries: dict[float, tuple[str, ...]] = field(default_factory=dict)
    plans: dict[float, Intent | None] = field(default_factory=dict)
    findings: dict[str, dict[float, list[Finding]]] = field(default_factory=dict)
    """By query."""


def as_of[Value](time: float, entries: Mapping[float, Value], default: Value) -> Value:
    """The entry that holds at that time."""
    return next((entries[since] for since in reversed(list(entries)) if since <= time + _ROUNDING), default)


def queries_of(stack: Stack) -> tuple[str, ...]:
    """Those that stand now."""
    return tuple(dict.fromkeys(search.text for search in stack.mission.searches))


def intent_of(agent: Agent) -> Intent | None:
    """A copy, in arrays of the right shapes. A malformed one raises an error."""
    if not (isinstance(agent, Intending) and isinstance(intent := agent.intent, Intent)):
        return None
    return _shaped(*intent)


class TimelineRecorder:
    def __init__(self) -> None:
        self._queries: dict[float, tuple[str, ...]] = {}
        self._plans: dict[float, Intent | None] = {}
        self._poses: Track = {}
        """The camera's, as it was believed to be when each plan was made."""

    def record(self, stack: Stack) -> None:
        """To be called at each frame."""
        time = stack.frame.time
        if (queries := queries_of(stack)) != next(reversed(self._queries.values()), None):
            self._queries[time] = queries
        plan = None
        with suppress(Exception):  # an agent's malformed `intent` must not cost its flight
            plan = intent_of(stack.agent)
        if _digest(plan) != _digest(next(reversed(self._plans.values()), None)):
            self._plans[time] = plan
            self._poses[time] = stack.frame.T_world_camera

    def finish(self, outcome: Outcome) -> Timeline:
        """Where poses were estimated, each plan moves with the later corrections of the pose that it was made at."""
        plans = {}
        for time, plan in self._plans.items():
            believed = self._poses[time]
            plans[time] = plan and _moved(plan, outcome.estimate.get(time, believed) @ believed.inverse())
        findings = {
            query: {
                time: list(map(_placed, found, outcome.histories[query][time], strict=True))
                for time, found in outcome.answers.get(query, {}).items()
            }
            for query in outcome.result["queries"]
        }
        return Timeline(self._queries, plans, findings)


def write_timeline(path: Path, timeline: Timeline) -> None:
    photos: dict[bytes, int] = {}

    def entry(finding: Finding) -> dict[str, Any]:
        jpeg, window, pose = finding.view
        photo = photos.setdefault(jpeg, len(photos))
        return finding.to_json() | {"photo": photo, "window": _rounded(window), "pose": _rounded(pose.matrix)}

    header = {
        "format": _FORMAT,
        "queries": timeline.queries,
        "plans": {
            time: plan and [*map(_rounded, plan[:3]), plan.utilities.tolist()] for time, plan in timeline.plans.items()
        },
        "findings": {
            query: {time: list(map(entry, found)) for time, found in answers.items()}
            for query, answers in timeline.findings.items()
        },
    }
    files = {"header": json.dumps(header).encode()} | {f"photos/{number}": jpeg for jpeg, number in photos.items()}
    with path.open("wb") as file:
        write_archive(file, {name: np.frombuffer(content, np.uint8) for name, content in files.items()})


def read_timeline(path: Path) -> Timeline:
    def finding(entry: dict[str, Any]) -> Finding:
        pose = Pose.from_matrix(np.array(entry["pose"]))
        view = CropView(files[f"photos/{entry['photo']}"], np.array(entry["window"]), pose)
        return Finding(entry["query"], np.array(entry["position"]), box_of(entry), entry["score"], view, entry["name"])

    try:
        with path.open("rb") as file:
            files = {name: array.tobytes() for name, array in read_archive(file).items()}
        header = json.loads(files["header"])
        if header["format"] != _FORMAT:
            raise ValueError(f"its format is {header['format']}, and this version reads {_FORMAT}")
        return Timeline(
            {float(time): tuple(queries) for time, queries in header["queries"].items()},
            {float(time): plan and _shaped(*plan) for time, plan in header["plans"].items()},
            {
                query: {float(time): list(map(finding, found)) for time, found in answers.items()}
                for query, answers in header["findings"].items()
            },
        )
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} cannot be read: {error}; move it away to replay without it") from None


def _shaped(*parts: Any) -> Intent:
    path, candidates, yaws, utilities = (np.array(part, float) for part in parts)
    candidates = candidates.reshape(-1, 3)
    return Intent(path.reshape(-1, 3), candidates, yaws.reshape(len(candidates)), utilities.reshape(len(candidates)))


def _digest(plan: Intent | None) -> list[bytes]:
    return [part.tobytes() for part in plan or ()]


def _moved(plan: Intent, T_new_old: Pose) -> Intent:
    path = T_new_old.apply(plan.path)
    return Intent(path, T_new_old.apply(plan.candidates), plan.yaws + T_new_old.yaw, plan.utilities)


def _placed(finding: Finding, position: np.ndarray) -> Finding:
    shift = position - finding.position
    return replace(finding, position=position, box=Box(finding.box.low + shift, finding.box.high + shift))


def _rounded(array: np.ndarray) -> list[Any]:
    return list(np.asarray(array, float).round(3).tolist())
