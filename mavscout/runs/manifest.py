"""Which files in a folder are a result's own. A result lists them, each with its SHA-256, in a hidden file."""

import hashlib
import json
import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PurePosixPath

from mavscout.datasets import tum
from mavscout.mapping.files import MAP_FILE

MANIFEST_FILE = ".mavscout-files.json"
RESULT_FILE = "result.json"
REPORT_FILE = "report.html"
CONFIG_FILE = "config.yaml"
TIMELINE_FILE = "timeline.npz"
GRAPH_FILE = "scene_graph.json"

# The names that each kind of output may write. The last part of each is a regular expression.
RESULT = (
    RESULT_FILE, REPORT_FILE, CONFIG_FILE, MAP_FILE, "curves.csv", "trajectory.tum", "estimate.tum", "mesh.ply",
    "segments.ply", TIMELINE_FILE, GRAPH_FILE, r"occupancy/storey-\d+\.(pgm|yaml)",
)  # fmt: skip
SEQUENCE = (
    *(f"sequence/{name}" for name in (tum.SENSOR, tum.TRAJECTORY, tum.IMU, tum.COLOUR_LIST, tum.DEPTH_LIST)),
    *(rf"sequence/{images}/\d+\.\d{{6}}\.png" for images in ("rgb", "depth")),
)
ANSWER = REPORT_FILE, "heat.ply", "short-term.png", "long-term.png", r"finding-\d+\.jpg"

Manifest = dict[str, str | None]
"""Each file's path within the folder, with its digest. That is None for what version 0.1 wrote, which kept no list."""


def digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def files_in(folder: Path) -> list[str]:
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def find(folder: Path, patterns: Iterable[str]) -> list[str]:
    """What has one of these names. A link or a file where a subfolder belongs is named itself, and not followed."""
    names = []
    for pattern in map(PurePosixPath, patterns):
        parents = [parent for parent in pattern.parents[-2::-1] if _is_no_folder(folder / parent)]
        if parents:
            names.append(str(parents[0]))
        elif (folder / pattern.parent).is_dir():
            entries = sorted(path.name for path in (folder / pattern.parent).iterdir())
            names += [str(pattern.with_name(entry)) for entry in entries if re.fullmatch(pattern.name, entry)]
    return list(dict.fromkeys(names))


def _is_no_folder(path: Path) -> bool:
    return path.is_symlink() or (os.path.lexists(path) and not path.is_dir())


def is_listed(folder: Path, name: str, manifest: Manifest) -> bool:
    """No result writes links."""
    return name in manifest and (folder / name).is_file() and not (folder / name).is_symlink()


def is_unchanged(folder: Path, name: str, manifest: Manifest) -> bool:
    return is_listed(folder, name, manifest) and (manifest[name] is None or manifest[name] == digest(folder / name))


def answer_files(folder: Path) -> list[str]:
    """What `mavscout query` wrote there and nobody has changed. Nothing, if it is not an answer's folder."""
    if _is_no_folder(folder) or "heat.ply" not in (manifest := read_manifest(folder)):
        return []
    unchanged = [name for name in find(folder, ANSWER) if is_unchanged(folder, name, manifest)]
    return unchanged + find(folder, [MANIFEST_FILE])


def write_manifest(folder: Path, kept: Manifest) -> None:
    """Of all that is in `folder`, and of files of an earlier result that are `kept` beside it."""
    digests = {name: digest(folder / name) for name in files_in(folder)}
    (folder / MANIFEST_FILE).write_text(json.dumps(kept | digests, indent=0) + "\n", "utf-8")


def read_manifest(folder: Path) -> Manifest:
    """Empty if the folder holds no result."""
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((folder / MANIFEST_FILE).read_bytes()))
    return dict.fromkeys(_unlisted_result(folder) or _unlisted_answer(folder))


def _unlisted_result(folder: Path) -> list[str]:
    """Without a list, `result.json` tells what was written with it."""
    try:
        result = json.loads((folder / RESULT_FILE).read_bytes())
        is_flight = "scene" in result["run"]
        if "mavscout" not in result["run"]:
            return []
    except OSError, ValueError, KeyError, TypeError:
        return []
    poses = result.get("poses")
    written = {
        "curves.csv": is_flight,
        TIMELINE_FILE: False,
        GRAPH_FILE: False,
        "estimate.tum": poses is not None,
        "trajectory.tum": is_flight or poses is None or "ate" in poses,
    }
    return [name for name in find(folder, RESULT) if written.get(name, True)] + _unlisted_sequence(folder)


def _unlisted_sequence(folder: Path) -> list[str]:
    """`--record` writes a sensor file, and lists of its images under a heading of its own."""
    names = [name for name in find(folder, SEQUENCE) if not name.endswith(".png")]
    if f"sequence/{tum.SENSOR}" not in names:
        return []
    for listing in {f"sequence/{tum.COLOUR_LIST}", f"sequence/{tum.DEPTH_LIST}"}.intersection(names):
        heading, _, rows = (folder / listing).read_text("utf-8", "replace").partition("\n")
        if heading != f"# {tum.LIST_COLUMNS}":
            return []
        names += [f"sequence/{name}" for name in rows.split()[1::2]]
    return names


def _unlisted_answer(folder: Path) -> list[str]:
    """An answer's folder has a heat map, and a name that ends in six hexadecimal digits."""
    is_answer = folder.match("*-" + "[0-9a-f]" * 6) and (folder / "heat.ply").is_file()
    return find(folder, ANSWER) if is_answer else []
