"""A row for each flight and target."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mavscout.core.words import label_of
from mavscout.sweep.plan import Flight
from mavscout.sweep.store import EPISODES, FAILED, LOG, Record, config_file

_OF_A_SURFACE = ("completeness", "completeness_observable", "rmse", "mean_time_to_map", "time_to_90")
_OF_A_TARGET = (*_OF_A_SURFACE, "time_to_half", "time_to_find", "false_findings", "true_findings", "instances")
_OF_A_FLIGHT = ("sim_seconds", "path_length", "collisions", "min_clearance")
"""Not `wall_seconds`: the table is the same whenever and wherever it is flown."""
_OF_THE_POSES = ("ate", "rpe", "rotation_error", "lost", "loops")


class Arm(NamedTuple):
    """One of the things that a sweep compares."""

    agent: str
    variant: str
    """The swept keys and their values, in words."""

    def __str__(self) -> str:
        return f"{self.agent} ({self.variant})" if self.variant else self.agent


class Row(NamedTuple):
    subject: str
    """Its query and target, in words."""
    arm: Arm
    duration: float
    scored: bool
    """Whether the scene has its target. A failed row is scored too, as a flight that got nowhere."""
    cells: dict[str, Any]
    """As in `episodes.csv`."""
    curves: dict[str, list[float | None]]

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


def subject_of(query: str | None, target: str | None) -> str:
    return f"{query} (scored as {target})" if query and target else query or target or "whole scene"


def _row(flight: Flight, number: int, record: Record) -> Row:
    config, own, folder = flight.setup.configs[number], record["rows"][number], f"{EPISODES}/{flight.name}"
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
        **{name: own.get("metrics", {}).get(name) for name in _OF_A_TARGET},
        **{name: record.get(name) for name in _OF_A_FLIGHT},
        **{f"scene_{name}": record.get("scene", {}).get(name) for name in _OF_A_SURFACE},
        **{name: record.get("poses", {}).get(name) for name in _OF_THE_POSES},
        "duration": config.duration,
        **variant,
        "note": record.get("error") or (f"not scored: {own['unscored']}" if "unscored" in own else None),
        "config": f"{folder}/{config_file(number)}",
        "log": f"{folder}/{LOG}" if record["status"] == FAILED else None,
    }
    arm = Arm(config.agent, ", ".join(f"{path}={value}" for path, value in variant.items()))
    subject = subject_of(config.query, config.target)
    return Row(subject, arm, config.duration, "unscored" not in own, cells, own.get("curves", {}))
