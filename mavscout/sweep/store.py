"""A sweep's folder. Each flight has a folder in `episodes/`, which is whole once it holds `flight.json`."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mavscout.core.errors import InputError
from mavscout.core.files import flush, make_folder, write_files, writing

EPISODES, RECORD, LOG = "episodes", "flight.json", "log.txt"
OUTPUTS = ("episodes.csv", "summary.md", "summary.tex", "curves.png", "report.html")
_FIRST_COLUMNS = b"scene,query,target,agent,"
FAILED = "failed"
Record = dict[str, Any]


def config_file(row: int) -> str:
    return f"config-{row + 1}.yaml"


def check_outputs(folder: Path) -> None:
    """Only an earlier sweep's outputs may be replaced. The table is the first of them to be written."""
    table = folder / OUTPUTS[0]
    is_sweeps = (folder / EPISODES).is_dir() and table.is_file() and table.read_bytes().startswith(_FIRST_COLUMNS)
    for name in OUTPUTS:
        if (folder / name).is_symlink() or ((folder / name).exists() and not is_sweeps):
            raise InputError(f"{folder} holds a {name} that is not a sweep's; move it, or choose another --out")


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        check_outputs(folder)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """The system frees the lock however its holder ends."""
        make_folder(self.folder / EPISODES)
        try:
            lock = FileLock(self.folder / EPISODES / ".lock").acquire(timeout=0)
        except Timeout:
            raise InputError(f"another sweep is running in {self.folder}; wait, or choose another --out") from None
        with lock:
            yield

    def read(self, flight: str) -> Record | None:
        """None if it has not been flown, or if a power cut has spoilt its record."""
        with suppress(FileNotFoundError, ValueError):
            return json.loads((self.folder / EPISODES / flight / RECORD).read_bytes())
        return None

    def names(self) -> set[str]:
        """Of the flights that it holds, from any sweep."""
        return {path.parent.name for path in (self.folder / EPISODES).glob(f"*/{RECORD}")}

    def save(self, flight: str, record: Record, files: Mapping[str, bytes], log: str) -> None:
        """The log of an earlier try is kept."""
        make_folder(folder := self.folder / EPISODES / flight)
        if log:
            with writing(folder), (folder / LOG).open("a", encoding="utf-8") as file:
                file.write(log)
            flush(folder / LOG)
        write_files(folder, {**files, RECORD: json.dumps(record, allow_nan=False).encode()})
