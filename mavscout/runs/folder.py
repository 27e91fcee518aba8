"""A run's folder. `result.json` arrives last, so a folder that has one is whole."""

import csv
import io
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.evaluation.recorder import Outcome
from mavscout.mapping.files import MAP_FILE, save_map
from mavscout.report.page import run_report
from mavscout.scenarios.mesh_files import write_mesh

FILES = ("config.yaml", "curves.csv", "trajectory.tum", "mesh.ply", MAP_FILE, "report.html", "result.json")


@contextmanager
def claim_folder(out: Path | str | None, name: str, force: bool) -> Iterator[Path]:
    """The folder for a run, checked before the flight. If the run fails, a folder made for it is removed."""
    made = out is None or not Path(out).exists()
    folder = _new_folder(name) if out is None else Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    if not force and (taken := [name for name in FILES if (folder / name).exists()]):
        raise InputError(f"{folder} already holds {taken[-1]}; choose another --out, or add --force to overwrite it")
    TemporaryDirectory(dir=folder).cleanup()  # fails now, and not after the flight, if the folder is read-only
    try:
        yield folder
    finally:
        if made:
            with suppress(OSError):
                folder.rmdir()


def _new_folder(name: str) -> Path:
    stem = "-".join(re.findall(r"\w+", name))[:60]
    Path("runs").mkdir(exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            (folder := Path("runs", f"{stem}-{number}")).mkdir()
            return folder
    raise AssertionError


def write_run(folder: Path, config: RunConfig, outcome: Outcome, result: dict[str, Any]) -> None:
    """An earlier result stays whole until every new file has been written."""
    with TemporaryDirectory(prefix=".partial-", dir=folder) as name:
        staging = Path(name)
        (staging / "config.yaml").write_text(config.to_yaml(), "utf-8")
        (staging / "curves.csv").write_text(_csv(outcome.curves), "utf-8")
        np.savetxt(staging / "trajectory.tum", outcome.trajectory, "%.6f", header="time x y z qx qy qz qw")
        write_mesh(staging / "mesh.ply", outcome.mesh)
        save_map(outcome.map, staging / MAP_FILE)
        (staging / "report.html").write_text(run_report(outcome, result), "utf-8")
        (staging / "result.json").write_text(json.dumps(result, indent=2, allow_nan=False) + "\n", "utf-8")
        (folder / "result.json").unlink(missing_ok=True)
        for file in FILES:
            (staging / file).replace(folder / file)


def _csv(rows: list[dict[str, float | None]]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, rows[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: None if value is None else round(value, 6) for name, value in row.items()} for row in rows)
    return text.getvalue()
