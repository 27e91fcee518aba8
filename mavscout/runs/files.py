"""The files of a run. See docs/files.md."""

import csv
import json
from pathlib import Path
from typing import Any

import numpy as np

from mavscout.config import RunConfig
from mavscout.evaluation.recorder import Outcome
from mavscout.mapping.files import MAP_FILE, save_map
from mavscout.report.page import run_report
from mavscout.runs.folder import RESULT_FILE
from mavscout.scenarios.mesh_files import write_mesh


def write_run(folder: Path, config: RunConfig, outcome: Outcome, result: dict[str, Any]) -> None:
    (folder / "config.yaml").write_text(config.to_yaml(), "utf-8")
    _write_curves(folder / "curves.csv", outcome.curves)
    np.savetxt(folder / "trajectory.tum", outcome.trajectory, "%.6f", header="time x y z qx qy qz qw")
    write_mesh(folder / "mesh.ply", outcome.mesh)
    save_map(outcome.map, folder / MAP_FILE)
    (folder / "report.html").write_text(run_report(outcome, result), "utf-8")
    (folder / RESULT_FILE).write_text(json.dumps(result, indent=2, allow_nan=False) + "\n", "utf-8")


def _write_curves(path: Path, rows: list[dict[str, float | None]]) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], lineterminator="\n")
        writer.writeheader()
        writer.writerows({name: value and round(value, 6) for name, value in row.items()} for row in rows)
