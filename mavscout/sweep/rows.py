"""A row for each flight and target."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mavscout.core.words import label_of
from mavscout.sweep.plan import Flight
from mavscout.sweep.store import EPISODES, FAILED, LOG, Record, config_file

_SURFACE_METRICS = ("completeness", "completeness_observable", "rmse", "mean_time_to_map", "time_to_90")
_TARGET_METRICS = (*_SURFACE_METRICS, "time_to_half", "time_to_find", "false_findings", "true_findings", "instances")
_VOLUME_METRICS = ("volume_seen", "cubic_metres_seen", "time_to_98")
_FLIGHT_METRICS = ("sim_seconds", "path_length", "collisions", "min_clearance")
"""Not `wall_seconds`: the table is the same whenever and wherever it is flown."""
_POSE_METRICS = ("ate", "rpe", "rotation_error", "lost", "loops")


class Arm(NamedTuple):
    """One arm of the experiment: an agent under one choice of the swept values."""

    agent: str
    variant: str
    """The swept keys and their values, in words."""

    def __str__(self) -> str:
        return f"{self.agent} ({self.variant})" if self.variant else self.agent


class Row(NamedTuple):
    """One flight, scored for one query and target."""

    subject: str
    """Its query and target, in words."""
    arm: Arm
    duration: float
    """The time that the flight was allowed (s)."""
    scored: bool
    """Whether the scene has its target. A failed row is scored too, as a flight that got nowhere."""
    cells: dict[str, Any]
    """As in `episodes.csv`."""
    curves: dict[str, list[float | None]]
    """`completeness` (0 to 1) and `rmse` (m), at times spread evenly over the duration. None where unknown."""
    until: str = "explored"
    """When its mission was to stop."""
    ending: str | None = None
    """As in `result.json`."""
    unmeasured: tuple[str, ...] = ()
    """The metrics whose empty cells do not mean "never": a path has no map, and a flight of version 0.1 no volume."""

    @property
    def failed(self) -> bool:
        return bool(self.cells["status"] == FAILED)


def rows_of(flights: Sequence[Flight], records: Mapping[str, Record]) -> list[Row]:
    return [
        _row(flight, number, records[flight.name])
        for flight in flights
        if flight.name in records
        for number in range(len(flight.setup.configs))
    ]


def path_row(name: str, flight: Flight, record: Record, file: str) -> Row:
    """Another planner's path, under the same scene, seed and swept values as this flight."""
    row = _row(flight, 0, record)
    cells = row.cells | {"agent": name, "note": f"the path in {file}", "config": None}
    return row._replace(arm=row.arm._replace(agent=name), cells=cells, unmeasured=_TARGET_METRICS)


def subject_of(query: str | None, target: str | None) -> str:
    return f"{query} (scored as {target})" if query and target else query or target or "whole scene"


def _row(flight: Flight, number: int, record: Record) -> Row:
    config = flight.setup.configs[number]
    scores = record["rows"][number]
    folder = f"{EPISODES}/{flight.name}"
    variant = {
        path: value if isinstance(value, str) or type(value) in (int, float) else json.dumps(value)
        for path, value in flight.setup.variant.items()
    }
    cells = {
        "scene": flight.setup.scene,
        "query": config.query,
        "target": label_of(config.scored or ""),
        "agent": config.agent,
        "seed": flight.seed,
        "status": record["status"],
        **{name: scores.get("metrics", {}).get(name) for name in _TARGET_METRICS},
        **{name: record.get(name) for name in _FLIGHT_METRICS},
        **{f"scene_{name}": record.get("scene", {}).get(name) for name in _SURFACE_METRICS},
        **{name: record.get("poses", {}).get(name) for name in _POSE_METRICS},
        **{name: record.get("scene", {}).get(name) for name in _VOLUME_METRICS},
        "time_to_finish": record["sim_seconds"] if record["status"] == "complete" else None,
        "duration": config.duration,
        **variant,
        "note": record.get("error") or (f"not scored: {scores['unscored']}" if "unscored" in scores else None),
        "config": f"{folder}/{config_file(number)}",
        "log": f"{folder}/{LOG}" if record["status"] == FAILED else None,
    }
    arm = Arm(config.agent, ", ".join(f"{path}={value}" for path, value in variant.items()))
    subject = subject_of(config.query, config.target)
    is_scored = "unscored" not in scores
    curves = scores.get("curves", {})
    unmeasured = _VOLUME_METRICS if "scene" in record and "volume_seen" not in record["scene"] else ()
    until = config.mission.until
    return Row(subject, arm, config.duration, is_scored, cells, curves, until, record.get("ending"), unmeasured)
