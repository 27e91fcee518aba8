"""A result's folder. Files are written aside and moved in, `result.json` last: a folder that has one is whole."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from mavscout.core.errors import InputError
from mavscout.mapping.files import MAP_FILE

RESULT_FILE = "result.json"
_OWN = (
    RESULT_FILE, "config.yaml", "curves.csv", "trajectory.tum", "mesh.ply", MAP_FILE, "report.html",
    "estimate.tum", "segments.ply", "occupancy", "queries",
)  # fmt: skip
"""All that a result may consist of. Nothing else in a folder is ever touched."""


@contextmanager
def result_folder(
    out: Path | str | None, name: str, force: bool, also: tuple[str, ...] = ()
) -> Iterator[tuple[Path, Path]]:
    """The folder, `out` or a new one under `runs/`, and a staging folder whose files move into it if all goes well.

    An earlier result stays whole until then. A folder that was made for a run that fails is removed. `also`
    names what else this result will have, and so may replace.
    """
    made = out is None or not Path(out).exists()
    folder = _new_folder(name) if out is None else Path(out)
    folder.mkdir(parents=True, exist_ok=True)
    if not force and (taken := _earlier(folder, also)):
        raise InputError(f"{folder} already holds {taken[0]}; choose another --out, or add --force to overwrite it")
    try:
        with TemporaryDirectory(prefix=".partial-", dir=folder) as scratch:
            (staging := Path(scratch, "new")).mkdir()
            yield folder, staging
            if not force and _earlier(folder, also):  # another run has finished here meanwhile: keep both
                aside = staging.replace(_new_folder(name, folder))
                raise InputError(f"another run has written to {folder} meanwhile; this one is in {aside}")
            for file in _earlier(folder, also):
                (folder / file).rename(Path(scratch, file))
            for path in sorted(staging.iterdir(), key=lambda path: path.name == RESULT_FILE):
                path.rename(folder / path.name)
    finally:
        if made:
            with suppress(OSError):
                folder.rmdir()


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
