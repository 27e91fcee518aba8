"""A result's folder. Files are written aside and moved in, `result.json` last: a folder that has one is whole."""

import os
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from html import escape
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

from mavscout.core.errors import InputError
from mavscout.core.files import flush, make_folder, writing
from mavscout.runs import manifest
from mavscout.runs.manifest import CONFIG_FILE, MANIFEST_FILE, REPORT_FILE, RESULT_FILE

RESULT_FORMAT = 1
ANSWERS = "queries"


class Run(NamedTuple):
    """A finished run or mapped recording. In Jupyter it shows its report."""

    folder: Path
    """Where its files are."""
    result: dict[str, Any]
    """As in `result.json`."""

    def _repr_html_(self) -> str:
        report = escape((self.folder / REPORT_FILE).read_text("utf-8"))
        return f'<iframe sandbox srcdoc="{report}" style="width: 100%; height: 640px; border: 0"></iframe>'


@dataclass
class Draft:
    staging: Path
    """Where to write."""
    folder: Path
    """Where it all lies afterwards."""
    is_interrupted: bool = False
    """If so it replaces nothing, and goes into a folder of its own inside an earlier result."""


@contextmanager
def result_folder(
    out: Path | str | None,
    name: str,
    force: bool,
    *,
    writes: Sequence[str] = manifest.RESULT,
    inputs: Iterable[Path | str] = (),
    config: str | None = None,
) -> Iterator[Draft]:
    """What is written to the draft moves into `out`, or a new folder under `runs/`, if all goes well.

    An earlier result stays whole until then. A folder that was made for a run that fails is removed.

    `writes` are the names that this result may take. `force` replaces a file of such a name only if an earlier
    result wrote it, it is unchanged, and it is not among `inputs`, which are files and folders. An earlier
    `config.yaml` may be an input if it holds `config`, the text that it will be given again.
    """
    made = out is None or not Path(out).exists()
    folder = _new_folder(name) if out is None else Path(out)
    if folder.is_file():
        raise InputError(f"{folder} is a file; --out names a folder")
    make_folder(folder)
    claim = _Claim(folder, writes, force, [Path(path).expanduser().resolve() for path in inputs], config)
    with _locked(folder):
        claim.earlier()
    try:
        with writing(folder), TemporaryDirectory(prefix="unfinished-", dir=folder) as scratch:
            (staging := Path(scratch, "new")).mkdir()
            yield (draft := Draft(staging, folder))
            with _locked(folder):
                _publish(draft, claim, name)
    finally:
        if made:
            with suppress(OSError):
                folder.rmdir()


@dataclass(frozen=True)
class _Claim:
    """What a new result may take in a folder. The fields are `result_folder`'s arguments."""

    folder: Path
    writes: Sequence[str]
    force: bool
    inputs: list[Path]
    config: str | None

    def earlier(self) -> list[str]:
        """The files that must give way. It is an error if one may not."""
        listed = manifest.read_manifest(self.folder)
        names = manifest.find(self.folder, self.writes)
        for name in names:
            if cause := self._objection(name, listed):
                raise InputError(f"{self.folder / name} {cause}; move it, or choose another --out")
        if names and not self.force:
            raise InputError(
                f"{self.folder} already holds {names[0]}; choose another --out, or add --force to overwrite it"
            )
        return names + (self._answers() if RESULT_FILE in names else [])

    def _objection(self, name: str, listed: manifest.Manifest) -> str | None:
        path = self.folder / name
        if not manifest.is_listed(self.folder, name, listed):
            return "is in the way, and is no part of an earlier result, which is all that --force replaces"
        if not self.force or (name == CONFIG_FILE and path.read_text("utf-8", "replace") == self.config):
            return None
        if self._is_input(path):
            return "is an input of this command, which --force never replaces"
        if not manifest.is_unchanged(self.folder, name, listed):
            return "has been changed since it was written, so it is not replaced"
        return None

    def _is_input(self, path: Path) -> bool:
        """A result may lie within the recording that it is made from."""
        folder = self.folder.resolve()
        return any(path.resolve().is_relative_to(each) and not folder.is_relative_to(each) for each in self.inputs)

    def _answers(self) -> list[str]:
        """The files of `mavscout query`, which are of the earlier map. What others put or changed there stays."""
        answers = manifest.find(self.folder, [f"{ANSWERS}/.+"])
        names = [f"{answer}/{name}" for answer in answers for name in manifest.answer_files(self.folder / answer)]
        return [name for name in names if not self._is_input(self.folder / name)]


def _publish(draft: Draft, claim: _Claim, name: str) -> None:
    if (config := draft.staging / CONFIG_FILE).is_file():
        claim = replace(claim, config=config.read_text("utf-8"))  # an operator may have changed it in flight
    if unforeseen := set(manifest.files_in(draft.staging)) - set(manifest.find(draft.staging, claim.writes)):
        claim = replace(claim, writes=[*claim.writes, *sorted(unforeseen)])
    try:
        earlier = claim.earlier()
    except InputError as error:  # the folder has changed meanwhile
        _set_aside(draft, name)
        raise InputError(f"{str(error).partition('; ')[0]}; this result is in {draft.folder}") from None
    if earlier and draft.is_interrupted:
        _set_aside(draft, name)
        return
    gone = set(earlier)
    listed = manifest.read_manifest(draft.folder)
    kept = {file: listed[file] for file in listed if file not in gone and (draft.folder / file).exists()}
    _seal(draft.staging, kept)
    _move_in(draft.staging, draft.folder, earlier + manifest.find(draft.folder, [MANIFEST_FILE]))


def _set_aside(draft: Draft, name: str) -> None:
    _seal(draft.staging, {})
    aside = _new_folder(name, draft.folder)
    _move_in(draft.staging, aside, [])
    draft.folder = aside


def _seal(staging: Path, kept: manifest.Manifest) -> None:
    manifest.write_manifest(staging, kept)
    for file in manifest.files_in(staging):
        flush(staging / file)


def _move_in(staging: Path, folder: Path, earlier: list[str]) -> None:
    """The earlier files move out beside `staging` first. If a move fails or is interrupted, all are undone.

    Each step is on the disk before the next, so that `result.json` is only ever there with all that belongs to it.
    """
    new = sorted(
        manifest.files_in(staging), key=lambda file: (file == RESULT_FILE, file == REPORT_FILE, file != MANIFEST_FILE)
    )
    leaving = [(folder / file, staging.with_name("earlier") / file) for file in earlier]
    coming = [(staging / file, folder / file) for file in new]
    try:
        with ExitStack() as undo:
            for step in (leaving[:1], leaving[1:] + coming[:-1], coming[-1:]):
                for source, target in step:
                    target.parent.mkdir(parents=True, exist_ok=True)
                    undo.callback(_move_back, source, target)
                    source.rename(target)
                for changed in {folder, *_subfolders(folder, earlier + new)}:
                    with suppress(FileNotFoundError):  # not made yet
                        flush(changed)
            undo.pop_all()
    finally:
        for subfolder in _subfolders(folder, earlier + new):
            with suppress(OSError):
                subfolder.rmdir()  # if it is empty now


def _move_back(source: Path, target: Path) -> None:
    if not source.exists():
        target.rename(source)


def _subfolders(folder: Path, files: Iterable[str]) -> list[Path]:
    """Those that hold the files, each before its parent."""
    return sorted({folder / parent for file in files for parent in Path(file).parents[:-1]}, reverse=True)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """One process at a time looks at the folder and changes it, on systems that can lock a folder."""
    with ExitStack() as stack:
        if sys.platform != "win32":
            import fcntl

            descriptor = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, descriptor)
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield


def _new_folder(name: str, parent: Path = Path("runs")) -> Path:
    stem = "-".join(re.findall(r"\w+", name))[:60]
    make_folder(parent)
    for number in count(1):
        with suppress(FileExistsError):
            make_folder(folder := parent / f"{stem}-{number}", exist_ok=False)
            break
    return folder
