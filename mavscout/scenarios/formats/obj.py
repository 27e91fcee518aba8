"""Wavefront OBJ. Objects, or else groups, give the labels."""

import re
from collections import defaultdict
from itertools import compress, groupby
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import Assets, check_triangles, read_text, with_decimal_points, with_plain_nans
from mavscout.scenarios.formats.mtl import read_materials, uncommented
from mavscout.scenarios.formats.pieces import Drawing, Node, Paint, Piece, painted, split
from mavscout.scenarios.formats.polygons import triangulate
from mavscout.scenarios.scene import GAMMA, Material, Part

_TABLES = ("v", "vt", "vn")


class _Run(NamedTuple):
    """Consecutive faces, and what was in force for them."""

    faces: int
    rows: list[int]
    """Of each of `_TABLES` so far, which negative indices count back from."""
    group: str
    object: str
    material: str


def read_obj(path: Path, assets: Assets) -> Drawing:
    text = "\n" + read_text(path)
    check_triangles(text.count("\nf "), path)
    lines, runs = _statements(with_decimal_points(text, r"\nv\s+-?\d+,\d+\s"))
    if lines["surf"]:
        raise InputError(f"{path} has free-form surfaces (`surf`), which are not supported; export it as polygons")
    if not runs:
        return Drawing([])
    counts = np.array([len(line.split()) for line in lines["f"]])
    check_triangles(int((counts - 2).sum()), path)
    so_far = np.repeat([run.rows for run in runs], [run.faces for run in runs], axis=0)
    at_vertex, at_uv, at_normal = _indices(lines["f"], counts, so_far).T
    vertices, colours = _vertices(lines["v"])
    if (corners := _rows(vertices, at_vertex)) is None:
        raise InputError(f"{path} is damaged: its faces use vertices that it does not have")
    uv = _table([line if " " in line else f"{line} 0" for line in lines["vt"]], 2)
    normals = _table(lines["vn"], 3)
    faces, polygons = triangulate(corners, counts)

    objects, groups = (len({getattr(run, kind) for run in runs}) for kind in ("object", "group"))
    names = [(run.object or run.group if objects > 1 or groups == 1 else run.group, run.material) for run in runs]
    kinds = {name: number for number, name in enumerate(dict.fromkeys(names))}
    face_kinds = np.repeat([kinds[name] for name in names], [run.faces for run in runs])[polygons]
    plain = Material() if colours is None else painted((1, 1, 1))
    paints = _paints([material for _, material in kinds], lines["mtllib"], path.parent, assets)
    pieces, listed = [], list(kinds)
    # Splitting a part whose vertices are the corners' numbers tells which corners each piece has.
    for kind, part in split(Part(np.arange(len(corners)), faces, plain), face_kinds).items():
        (name, material), own = listed[kind], part.vertices
        rows = {
            "normals": _rows(normals, at_normal[own]),
            "uv": _rows(uv, at_uv[own]),
            "colours": _rows(colours, at_vertex[own]),
        }
        bare = Part(corners[own], part.faces, plain, **rows)
        pieces.append(Piece((Node(uncommented(name)),), paints[material].on(bare) if material in paints else bare))
    return Drawing(pieces)


def _paints(used: list[str], libraries: list[str], folder: Path, assets: Assets) -> dict[str, Paint]:
    """Of each name that follows `usemtl`, if it is defined."""
    if (defined := read_materials(libraries, folder, assets)) is None:
        return {}
    paints = {}
    for name in used:
        if paint := defined.get(name) or defined.get(uncommented(name)):
            paints[name] = paint
        elif name not in ("", "(null)", "None"):  # what Blender writes for no material
            assets.warn("plain colours stand in for missing materials", name)
    return paints


def _statements(text: str) -> tuple[dict[str, list[str]], list[_Run]]:
    """What follows each keyword, line by line."""
    lines: dict[str, list[str]] = defaultdict(list, {"g": [""], "o": [""], "usemtl": [""]})
    runs = []
    bare = with_plain_nans(re.sub(r"\n[ \t]*#.*", "", text)).replace("\\\n", " ").replace("\t", " ")
    has_comments = "#" in bare
    for keyword, parted in groupby((line.strip().partition(" ") for line in bare.split("\n")), lambda parts: parts[0]):
        rests = [rest.lstrip() for _, _, rest in parted]
        if has_comments and keyword in (*_TABLES, "f"):  # in a name, # may be a letter
            rests = [rest.partition("#")[0].rstrip() for rest in rests]
        lines[keyword] += rests
        if keyword == "f":
            rows = [len(lines[table]) for table in _TABLES]
            runs.append(_Run(len(rests), rows, lines["g"][-1], lines["o"][-1], lines["usemtl"][-1]))
    return lines, runs


def _indices(faces: list[str], counts: np.ndarray, so_far: np.ndarray) -> np.ndarray:
    """(corners, 3): each corner's row in each of `_TABLES`, or -1."""
    if counts.min() == 0:
        raise ValueError("a face has no corners")
    fields = (np.array([line.count("/") for line in faces]) // counts + 1).repeat(counts)
    joined = " ".join([*faces, ""]).replace("//", "/0/").replace("/ ", "/0 ").replace("/", " ")
    numbers = np.fromstring(joined, np.int32, sep=" ")
    if len(numbers) != fields.sum():
        raise ValueError("a face's corners must all be of one form: 1, 1/2, 1/2/3 or 1//3")
    firsts, indices = np.cumsum(fields) - fields, np.empty((len(fields), 3), np.int32)
    for table in range(3):
        given = np.where(table < fields, numbers[np.minimum(firsts + table, len(numbers) - 1)], 0)
        indices[:, table] = np.where(given < 0, given + so_far[:, table].repeat(counts), given - 1)
    return indices


def _table(lines: list[str], columns: int) -> np.ndarray | None:
    return np.loadtxt(lines, np.float32, usecols=range(columns), ndmin=2) if lines else None


def _vertices(lines: list[str]) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Positions, and the linear colours that scanners put after them."""
    positions = _table(lines, 3)
    if "".join(lines).count(" ") == 2 * len(lines):  # most files, without a look at each line
        return positions, None
    coloured = np.array([len(line.split()) >= 6 for line in lines], bool)
    if not coloured.any():
        return positions, None
    given = np.loadtxt(compress(lines, coloured), np.float32, usecols=(3, 4, 5), ndmin=2)
    colours = np.ones((len(lines), 3), np.float32)
    colours[coloured] = np.clip(given / (255 if given.max() > 2 else 1), 0, 1) ** GAMMA
    return positions, colours


def _rows(table: np.ndarray | None, indices: np.ndarray) -> np.ndarray | None:
    """None unless every corner has a row."""
    return None if table is None or ((indices < 0) | (indices >= len(table))).any() else table[indices]
