"""One flight of a sweep, as a worker flies it."""

import traceback
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any, NamedTuple

import numpy as np

from mavscout.agents import load_agent
from mavscout.config import RunConfig
from mavscout.core.interruption import ErrorGuard, one_line
from mavscout.core.words import label_of
from mavscout.episode import Episode
from mavscout.evaluation.finds import History, score_finds
from mavscout.evaluation.recorder import Outcome
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.truth import Truth
from mavscout.evaluation.volume import Coverage
from mavscout.mapping.files import MAP_FILE
from mavscout.perception.config import PerceptionConfig, load_models
from mavscout.report.tables import to_csv
from mavscout.runs.files import trajectory_files
from mavscout.runs.runner import fly
from mavscout.sweep.scenes import open_env, unpack
from mavscout.sweep.worker import allow

CURVE_POINTS = 121
"""Each curve is resampled at this many times, evenly over the duration."""
_LOADING_TIMEOUT = 900.0
"""Allowed until the first frame, for loading the scene, the model and the agent (s)."""


class FlightResult(NamedTuple):
    """What a worker sends back."""

    record: dict[str, Any]
    """The flight's result, with the metrics and curves of each row under `rows`; or only an `error`."""
    files: dict[str, bytes]
    """For the flight's folder, by name."""


def check_loadable(_: bytes, agents: Sequence[str], perceptions: Sequence[PerceptionConfig]) -> None:
    """Load the agents and models where they will run, to hear of a bad one before any flight."""
    for agent in agents:
        load_agent(agent)
    for perception in perceptions:
        load_models(perception)


def fly_rows(packed: bytes, configs: Sequence[RunConfig], timeout: float) -> FlightResult:
    """Fly the first config, and score the flight for the query and target of each."""
    allow(max(timeout, _LOADING_TIMEOUT))
    bundle = unpack(packed)
    first = configs[0]
    queries = dict.fromkeys(config.query for config in configs)
    extra_queries = [query for query in queries if query and query != first.query]
    targets = [config.scored for config in configs]
    with open_env(bundle, first) as env, TemporaryDirectory() as scratch:
        if bundle.initial_map:
            Path(scratch, MAP_FILE).write_bytes(bundle.initial_map)
            first = first.model_copy(update={"initial_map": scratch})
        truth = Truth(env.scene, None, first.robot.camera.model, first.evaluation)
        truth.samples = bundle.samples
        truth.volume = bundle.volume or truth.volume
        scorer = Scorer(truth, [target for target in targets if target])
        guard = ErrorGuard()
        outcome = fly(Episode(first, env, scorer, extra_queries), lambda _: allow(timeout), Event(), guard)
    if guard.error is not None:
        traceback.print_exception(guard.error)
        return FlightResult({"error": one_line(guard.error)}, _files(outcome))

    rows = [
        _row(outcome, scorer, target, outcome.histories[config.query], first.duration)
        for config, target in zip(configs, targets, strict=True)
    ]
    record = {name: value for name, value in outcome.result.items() if name not in ("targets", "unscored")}
    return FlightResult(record | {"rows": rows}, _files(outcome))


def _row(outcome: Outcome, scorer: Scorer, target: str | None, found: History, duration: float) -> dict[str, Any]:
    """A row without a target is of the whole scene."""
    if target is None:
        prefix = ""
        metrics = outcome.result["scene"]
    else:
        label = label_of(target)
        if label not in scorer.targets:
            return {"unscored": scorer.unscored[label]}
        prefix = f"{label}."
        metrics = outcome.result["targets"][label] | score_finds(found, scorer.targets[label])
    curves = {name: _resampled(outcome, prefix + name, duration) for name in ("completeness", "rmse")}
    return {"metrics": metrics, "curves": curves | {"volume_seen": volume_curve(outcome.coverage, duration)}}


def volume_curve(coverage: Coverage, duration: float) -> list[float]:
    return [round(coverage.share(time), 5) for time in np.linspace(0, duration, CURVE_POINTS)]


def _resampled(outcome: Outcome, column: str, duration: float) -> list[float | None]:
    """The last value holds to the end."""
    times, values = np.array([(point["time"], point[column]) for point in outcome.curves], float).T
    curve = np.interp(np.linspace(0, duration, CURVE_POINTS), times, values).round(5)
    return [None if np.isnan(value) else value for value in curve.tolist()]


def _files(outcome: Outcome) -> dict[str, bytes]:
    return {"curves.csv": to_csv(outcome.curves).encode(), **trajectory_files(outcome.truth, outcome.estimate)}
