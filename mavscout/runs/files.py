"""The files of a run. See docs/files.md."""

import io
import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from mavscout.core.config import Config
from mavscout.core.interruption import ErrorGuard
from mavscout.core.mesh import Mesh
from mavscout.core.pose import Track, rows_of
from mavscout.evaluation.recorder import Outcome
from mavscout.mapping.files import MAP_FILE, save_map
from mavscout.mapping.files.exports import write_occupancy, write_segment_cloud
from mavscout.mapping.map import Map
from mavscout.perception.config import load_encoder
from mavscout.query.graph.scene_graph import scene_graph
from mavscout.report.page import error_report, run_report
from mavscout.report.tables import to_csv
from mavscout.runs.manifest import CONFIG_FILE, GRAPH_FILE, REPORT_FILE, RESULT_FILE, TIMELINE_FILE
from mavscout.runs.timeline import Timeline, write_timeline
from mavscout.scenarios.mesh_files import write_mesh


def write_run(
    folder: Path, config: Config, outcome: Outcome, timeline: Timeline, result: dict[str, Any], guard: ErrorGuard
) -> None:
    (folder / "curves.csv").write_bytes(to_csv(outcome.curves).encode())
    write_trajectories(folder, outcome.truth, outcome.estimate)
    write_timeline(folder / TIMELINE_FILE, timeline)
    write_map(folder, outcome.map, outcome.mesh)
    write_scene_graph(folder, outcome.map, result, guard)
    write_result(folder, config, partial(run_report, outcome), result, guard)


def trajectory_files(truth: Track, estimate: Track) -> dict[str, bytes]:
    """By their names. One without poses is left out."""
    files = {}
    for name, track in (("trajectory.tum", truth), ("estimate.tum", estimate)):
        if track:
            np.savetxt(text := io.BytesIO(), rows_of(track), "%.6f", header="time x y z qx qy qz qw")
            files[name] = text.getvalue()
    return files


def write_trajectories(folder: Path, truth: Track, estimate: Track) -> None:
    for name, content in trajectory_files(truth, estimate).items():
        (folder / name).write_bytes(content)


def write_map(folder: Path, map: Map, mesh: Mesh) -> None:
    save_map(map, folder / MAP_FILE)
    write_mesh(folder / "mesh.ply", mesh)
    write_segment_cloud(folder / "segments.ply", map, mesh)
    write_occupancy(folder / "occupancy", map.volume, mesh)


def write_scene_graph(folder: Path, map: Map, result: dict[str, Any], guard: ErrorGuard) -> None:
    """Work that was interrupted is saved at once, and without the model."""
    if map.encoder is None or result["status"] == "interrupted":
        return
    graph = None
    with guard:
        graph = scene_graph(map, load_encoder(map.perception))
    if graph is None:
        guard.annotate(result)
    else:
        (folder / GRAPH_FILE).write_text(json.dumps(graph, indent=2) + "\n", "utf-8")


def write_result(
    folder: Path, config: Config, draw: Callable[[dict[str, Any]], str], result: dict[str, Any], guard: ErrorGuard
) -> None:
    """If the report cannot be drawn, as when it needs a model that has failed, `result` and a plain page say so."""
    report = None
    with guard:
        report = draw(result)
    if report is None:
        guard.annotate(result)
        report = error_report(result)
    (folder / CONFIG_FILE).write_text(config.to_yaml(), "utf-8")
    (folder / REPORT_FILE).write_text(report, "utf-8")
    (folder / RESULT_FILE).write_text(json.dumps(result, indent=2, allow_nan=False) + "\n", "utf-8")
