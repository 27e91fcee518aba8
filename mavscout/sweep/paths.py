"""Rows for the camera paths of planners that were flown elsewhere."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.evaluation.loading import load_truth
from mavscout.evaluation.paths import read_path, score_path
from mavscout.evaluation.truth import Truth
from mavscout.scenarios.load import is_generated
from mavscout.scenarios.scene import Start
from mavscout.sweep.flight import volume_curve
from mavscout.sweep.plan import Flight, Setup, locate
from mavscout.sweep.rows import Row, path_row
from mavscout.sweep.spec import Sweep
from mavscout.sweep.store import Record

_OVER_LIMIT = 1.1
"""A path whose 95th percentile is this many times a limit of the robot's has not kept to it."""
_SAME_START = 1.5
"""m."""


class ScoredPaths(NamedTuple):
    rows: list[Row]
    remarks: list[str]
    """Where a path was not flown on the agents' terms."""


def score_paths(sweep: Sweep, flights: Sequence[Flight]) -> ScoredPaths:
    """Each planner gets a row beside each of the first agent's."""
    truths = cache(lambda setup: load_truth(setup.configs[0], setup.configs[0].evaluation))

    @cache
    def scored(file: Path, setup: Setup) -> tuple[Record, list[str]]:
        return _score(file, truths(setup), setup.configs[0])

    rows = []
    remarks = []
    for name, pattern in sweep.paths.items():
        for flight in (flight for flight in flights if flight.setup.configs[0].agent == sweep.agents[0]):
            file = _file_of(pattern, flight, sweep.folder)
            record, warnings = scored(file, flight.setup)
            rows.append(path_row(name, flight, record, str(file)))
            remarks += [f"{name}, {file.name}: {warning}." for warning in warnings]
        if "{seed}" not in pattern and len(sweep.seeds) > 1:
            remarks.append(f"{name} has one path a scene, which is paired with every seed.")
    return ScoredPaths(rows, list(dict.fromkeys(remarks)))


def _file_of(pattern: str, flight: Flight, folder: Path) -> Path:
    scene = flight.setup.scene
    stem = scene.replace(":", "-") if is_generated(scene) else Path(scene).stem
    file = Path(locate(pattern.replace("{scene}", stem).replace("{seed}", str(flight.seed)), folder)).expanduser()
    if not file.is_file():
        raise InputError(f"paths: there is no {file}, for {scene} and seed {flight.seed}")
    return file


def _score(file: Path, truth: Truth, config: RunConfig) -> tuple[Record, list[str]]:
    """Like an agent, it is stopped at the duration."""
    robot = config.robot
    whole, warnings = read_path(file, truth, robot)
    track = {time: pose for time, pose in whole.items() if time <= config.duration}
    metrics, coverage = score_path(track, truth, robot)
    for name, limit, unit in (
        ("speed", robot.max_speed, "m/s"),
        ("acceleration", robot.max_acceleration, "m/s\u00b2"),
        ("yaw_rate", robot.max_yaw_rate, "rad/s"),
    ):
        if (flown := metrics[f"{name}_p95"]) > _OVER_LIMIT * limit:
            words = name.replace("_", " ")
            warnings.append(f"its {words} has a 95th percentile of {flown:.2f} {unit}, over the limit of {limit:g}")
    if metrics["min_clearance"] <= 0:
        warnings.append(f"a robot of radius {robot.radius:g} m would have hit something")
    start = config.start if isinstance(config.start, Start) else truth.scene.start
    if start and (gap := np.linalg.norm(track[0].position - start.position)) > _SAME_START:
        warnings.append(f"it begins {gap:.1f} m from the start")
    record = {
        "status": "complete" if len(track) == len(whole) else "timeout",
        "sim_seconds": max(track),
        "path_length": metrics["path_length"],
        "min_clearance": metrics["min_clearance"],
        "scene": coverage.metrics(),
        "rows": [{"curves": {"volume_seen": volume_curve(coverage, config.duration)}}],
    }
    return record, warnings
