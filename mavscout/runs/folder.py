"""A result's folder. Files are written aside and moved in, `result.json` last: a folder that has one is whole."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from mavscout.core.errors import InputError
from mavscout.core.files import writing
from mavscout.mapping.files import MAP_FILE

RESULT_FORMAT = 1
RESULT_FILE, REPORT_FILE = "result.json", "report.html"
_OWN = (
    RESULT_FILE, REPORT_FILE, "config.yaml", "curves.csv", "trajectory.tum", "mesh.ply", MAP_FILE,
    "estimate.tum", "segments.ply", "occupancy", "queries",
)  # fmt: skip
"""All that a result may consist of. Nothing else in a folder is ever touched."""


class Run(NamedTuple):
    folder: Path
    result: dict[str, Any]
    """As in `result.json`."""


@dataclass
class Draft:
    staging: Path
    """Where to write."""
    folder: Path
    """Where it all lies afterwards."""
    is_interrupted: bool = False
    """If so it replaces nothing, and goes into a folder of its own inside an earlier result."""


@contextmanager
def result_folder(out: Path | str | None, name: str, force: bool, also: tuple[str, ...] = ()) -> Iterator[Draft]:
    """What is written to the draft moves into `out`, or a new folder under `runs/`, if all goes well.

    An earlier result stays whole until then. A folder that was made for a run that fails is removed. `also`
    names what else this result will have, and so may replace.
    """
    made = out is None or not Path(out).exists()
    folder = _new_folder(name) if out is None else Path(out)
    if folder.is_file():
        raise InputError(f"{folder} is a file; --out names a folder")
    folder.mkdir(parents=True, exist_ok=True)
    if not force and (taken := _earlier(folder, also)):
        raise InputError(f"{folder} already holds {taken[0]}; choose another --out, or add --force to overwrite it")
    try:
        with writing(folder), TemporaryDirectory(prefix="unfinished-", dir=folder) as scratch:
            (staging := Path(scratch, "new")).mkdir()
            yield (draft := Draft(staging, folder))
            if (earlier := _earlier(folder, also)) and (draft.is_interrupted or not force):
                draft.folder = staging.replace(_new_folder(name, folder))
                if not force:
                    raise InputError(f"another run has written to {folder} meanwhile; this one is in {draft.folder}")
            else:
                _move_in(staging, folder, earlier)
    finally:
        if made:
            with suppress(OSError):
                folder.rmdir()


def _move_in(staging: Path, folder: Path, earlier: list[str]) -> None:
    """The earlier files move out beside `staging` first. If a move fails or is interrupted, all are undone."""
    new = sorted(staging.iterdir(), key=lambda path: (path.name == RESULT_FILE, path.name == REPORT_FILE))
    moves = [(folder / file, staging.with_name(f"earlier-{file}")) for file in earlier]
    with ExitStack() as undo:
        for source, target in [*moves, *((path, folder / path.name) for path in new)]:
            undo.callback(_move_back, source, target)
            source.rename(target)
        undo.pop_all()


def _move_back(source: Path, target: Path) -> None:
    if not source.exists():
        target.rename(source)


def _earlier(folder: Path, also: tuple[str, ...]) -> list[str]:
    return [file for file in _OWN + also if (folder / file).exists()]


def _new_folder(name: str, parent: Path = Path("runs")) -> Path:
    stem = "-".join(re.findall(r"\w+", name))[:60]
    parent.mkdir(exist_ok=True)
    for number in count(1):
        with suppress(FileExistsError):
            (folder := parent / f"{stem}-{number}").mkdir()
            break
    return folder
