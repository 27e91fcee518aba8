"""Asking a saved map, and keeping the answer's pictures."""

import copy
import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from mavscout.core.errors import InputError, unknown
from mavscout.core.settings import nested
from mavscout.mapping.files import MAP_FILE, load_map
from mavscout.mapping.map import Map
from mavscout.perception.config import PerceptionConfig, load_encoder
from mavscout.query.finding import Finding
from mavscout.query.graph.scene_graph import scene_graph
from mavscout.query.search import Search
from mavscout.report.maps import heat_colours
from mavscout.report.memory import memory_picture
from mavscout.report.page import query_report
from mavscout.runs.folder import result_folder
from mavscout.runs.manifest import ANSWER, REPORT_FILE
from mavscout.scenarios.mesh_files import write_mesh

_FREE_KEYS = "threshold", "second_look", "similarity"
"""The keys of `perception` that a question may change. The map was made with the others."""


def open_search(folder: Path | str, what: str | np.ndarray, settings: Mapping[str, Any] | None = None) -> Search:
    """A search of a saved map, by the encoder that made it, for words or an RGB picture.

    `settings` takes what `--set` does, as in `{"perception.threshold": 0.2}`. The map stays loaded for the next call.
    """
    return Search(_with_language(folder, settings), what)


def open_scene_graph(folder: Path | str, settings: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """What is where in a saved map, as JSON: its `storeys`, `rooms`, `doors`, `objects` and `relations`."""
    map = _with_language(folder, settings)
    return scene_graph(map, load_encoder(map.perception))


def _with_language(folder: Path | str, settings: Mapping[str, Any] | None) -> Map:
    map = open_map(folder, settings)
    if map.encoder is None:
        raise InputError(f"{folder} holds geometry alone, made with perception.mode none; it cannot answer a query")
    return map


def open_map(folder: Path | str, settings: Mapping[str, Any] | None = None) -> Map:
    """A saved map, with the `settings` that a question may change."""
    settings = nested(settings or {})
    for key in [key for key in settings if key != "perception"]:
        raise InputError(unknown("key", key, ["perception"]))
    changes = settings.get("perception", {})
    if not isinstance(changes, dict) or not set(changes) <= set(_FREE_KEYS):
        raise InputError(
            f"of `perception`, a query can only set {', '.join(_FREE_KEYS)}; the map was made with the rest"
        )
    file = Path(folder, MAP_FILE) if Path(folder).is_dir() else Path(folder)
    map = copy.copy(_loaded(file, _version(file)))
    map.perception = PerceptionConfig.parse(map.perception.model_dump() | changes)
    return map


@lru_cache(maxsize=1)
def _loaded(file: Path, version: object) -> Map:
    return load_map(file)


def _version(file: Path) -> tuple[int, ...] | None:
    """What changes when a file is replaced."""
    if not file.is_file():
        return None
    status = file.stat()
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def read_picture(path: Path) -> np.ndarray:
    """RGB, upright."""
    try:
        with Image.open(path) as image:
            image.thumbnail((1024, 1024))
            return np.asarray(ImageOps.exif_transpose(image).convert("RGB"))
    except (OSError, Image.DecompressionBombError) as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None


def write_answer(
    parent: Path, search: Search, findings: list[Finding], guesses: Sequence[Finding] = ()
) -> tuple[Path, list[dict[str, Any]]]:
    """A folder for this question under `parent`, and the findings as JSON with the path of each one's picture."""
    words = "-".join(re.findall(r"\w+", search.text))[:40]
    asked = b"".join([search.text.encode(), *(concept.texts.tobytes() for concept in search.concepts)])
    asked += repr([finding.to_json() for finding in findings]).encode()
    folder = parent / f"{words}-{hashlib.sha256(asked).hexdigest()[:6]}"
    pictures = [f"finding-{number}.jpg" for number in range(1, len(findings) + 1)]
    with result_folder(folder, words, force=True, writes=ANSWER) as draft:
        for name, finding in zip(pictures, findings, strict=True):
            Image.fromarray(finding.picture).save(draft.staging / name, quality=92)
        _write_heat(draft.staging, search, findings, guesses)
    pairs = zip(findings, pictures, strict=True)
    return folder, [finding.to_json() | {"picture": str(folder / name)} for finding, name in pairs]


def _write_heat(folder: Path, search: Search, findings: list[Finding], guesses: Sequence[Finding]) -> None:
    """The mesh and the memories, coloured by similarity, and the report that shows them."""
    map, mesh = search.map, search.map.mesh()
    heat = search.heat(mesh.vertices)
    write_mesh(folder / "heat.ply", replace(mesh, colours=heat_colours(mesh, heat)))
    memories = {}
    if map.memory is not None:
        for name, cells in (("short-term", map.memory.short_term), ("long-term", map.memory.long_term)):
            memories[name] = memory_picture(
                map.memory.short_term.points, cells, search.cell_heat(cells), map.config.memory.cell
            )
            Image.fromarray(memories[name]).save(folder / f"{name}.png")
    (folder / REPORT_FILE).write_text(query_report(search, findings, guesses, mesh, heat, memories), "utf-8")
