"""The triangles of a COLLADA <geometry>, with a vertex for each corner."""

from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.dae.document import Document, numbers_in
from mavscout.scenarios.formats.polygons import clip_ears, fan, strip, triangulate
from mavscout.scenarios.scene import GAMMA, Material, Part

_SURFACES = ("triangles", "polylist", "polygons", "trifans", "tristrips")


class Primitive(NamedTuple):
    part: Part
    """Without its material and texture coordinates, which each instance chooses."""
    positions: np.ndarray
    """(corners,): each one's row among the mesh's positions."""
    uv_sets: dict[str | None, np.ndarray]
    symbol: str
    """What its material is bound to."""


def read_geometry(geometry: Element, document: Document) -> list[Primitive]:
    if (mesh := geometry.find("mesh")) is None:
        for shape in geometry:
            if shape.tag in ("brep", "convex_mesh"):
                document.assets.warn(f"<{shape.tag}> is not supported, and is left out of", document.path.name)
        return []
    primitives = (_primitive(element, mesh, document) for element in mesh if element.tag in _SURFACES)
    return [primitive for primitive in primitives if primitive]


def positions_of(mesh: Element, document: Document) -> np.ndarray:
    return document.table(document.input(mesh, "vertices", "POSITION"))[:, :3]


def _primitive(element: Element, mesh: Element, document: Document) -> Primitive | None:
    inputs = element.findall("input")
    width = 1 + max((int(given.get("offset", 0)) for given in inputs), default=0)
    holed = [[*polygon.iterfind("p"), *polygon.iterfind("h")] for polygon in element.iterfind("ph")]
    lists = [*element.iterfind("p"), *(ring for rings in holed for ring in rings)]
    runs = [numbers_in(each, int) for each in lists]
    if not any(len(run) for run in runs):
        return None
    if any(len(run) % width for run in runs):
        raise InputError(f"{document.path} is damaged: the indices of a <{element.tag}> do not fit its inputs")
    indices = np.concatenate(runs).reshape(-1, width)

    positions = None
    rows: dict[str, dict[str | None, np.ndarray]] = {"NORMAL": {}, "TEXCOORD": {}, "COLOR": {}}
    for shared in inputs:
        own = indices[:, int(shared.get("offset", 0))]
        per_vertex = shared.get("semantic") == "VERTEX"
        if per_vertex:
            positions = own
        for given in mesh.iterfind("vertices/input") if per_vertex else [shared]:
            if (semantic := given.get("semantic")) in rows and (found := _look_up(given, own, mesh, document)).size:
                rows[semantic].setdefault(given.get("set"), found)
    table = positions_of(mesh, document)
    if positions is None or positions.min() < 0 or positions.max() >= len(table):
        raise InputError(f"{document.path} is damaged: its faces use vertices that it does not have")

    corners = table[positions]
    faces = _faces(element, corners, [len(run) // width for run in runs], [len(rings) for rings in holed])
    normals = next((found[:, :3] for found in rows["NORMAL"].values()), None)
    colours = next((np.clip(found[:, :3], 0, 1) ** GAMMA for found in rows["COLOR"].values()), None)
    uv_sets = {number: found[:, :2] for number, found in rows["TEXCOORD"].items() if found.shape[1] > 1}
    part = Part(corners, faces, Material(), normals, None, colours)
    return Primitive(part, positions, uv_sets, element.get("material", "")) if len(faces) else None


def _look_up(given: Element, indices: np.ndarray, mesh: Element, document: Document) -> np.ndarray:
    """Each corner's row of an input that the shape can do without: nothing, if that is damaged. -1 means none."""
    if document.find("source", given.get("source")) is not None:
        table = document.table(document.source(given, mesh))
        if len(table) > max(indices.max(), 0):
            return np.where(indices[:, None] < 0, 0, table[indices.clip(0)])
    document.assets.warn(f"a damaged {given.get('semantic')} input is left out of", document.path.name)
    return np.zeros(0)


def _faces(element: Element, corners: np.ndarray, lengths: list[int], rings: list[int]) -> np.ndarray:
    """`lengths` counts the corners in each list of indices. The last lists are polygons with holes, of `rings` each."""
    firsts = np.cumsum([0, *lengths])
    match element.tag:
        case "triangles":
            return np.arange(len(corners) - len(corners) % 3).reshape(-1, 3)
        case "trifans" | "tristrips":
            cut = fan if element.tag == "trifans" else strip
            return np.concatenate([cut(run) for run in np.split(np.arange(len(corners)), firsts[1:-1])])
        case "polylist":
            counts = numbers_in(element.find("vcount"), int)
            if counts.sum() != len(corners):
                raise ValueError("the <vcount> of a <polylist> does not fit its indices")
            return triangulate(corners, counts)[0]
    at = len(lengths) - sum(rings)
    faces = [triangulate(corners, np.array(lengths[:at], int))[0]]
    for count in rings:
        faces.append(firsts[at] + clip_ears(corners[firsts[at] : firsts[at + count]], lengths[at : at + count]))
        at += count
    return np.concatenate(faces)
