"""PLY meshes: polygons and strips, with sRGB colours on vertices or faces, or with textures. They name nothing."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mavscout.scenarios.formats.assets import Assets, check_triangles
from mavscout.scenarios.formats.pieces import Drawing, Node, Piece, painted, split
from mavscout.scenarios.formats.ply.elements import Element, Lists, read_elements
from mavscout.scenarios.formats.polygons import strip, triangulate
from mavscout.scenarios.scene import GAMMA, Material, Part

_COLOURS = ("red green blue", "diffuse_red diffuse_green diffuse_blue", "r g b")
_UV = ("s t", "u v", "texture_u texture_v", "texture_s texture_t")
_NO_ROWS = Element({}, {})


def read_ply(path: Path, assets: Assets) -> Drawing:
    elements, names = read_elements(path)
    if not (elements.get("face", _NO_ROWS).lists or elements.get("tristrips", _NO_ROWS).lists):
        return Drawing([])
    part, polygons = coloured_mesh(elements)
    check_triangles(len(part.faces), path)
    parts = [part] if len(part.faces) else []
    if parts and names and part.uv is not None:
        numbers = elements.get("face", _NO_ROWS).scalars.get("texnumber")
        by_texture = {0: part} if numbers is None else split(part, numbers[polygons])
        textures = dict(enumerate(assets.texture(name, path.parent) for name in names))
        parts = [_textured(own, textures.get(number)) for number, own in by_texture.items()]
    return Drawing([Piece((Node(""),), part) for part in parts])


def coloured_mesh(elements: dict[str, Element]) -> tuple[Part, np.ndarray]:
    """The triangles, and the row of the `face` table that each comes from."""
    vertex = elements["vertex"]
    face = elements["face"] if elements.get("face", _NO_ROWS).lists else _as_faces(elements["tristrips"])
    positions = np.column_stack([vertex.scalars[axis] for axis in "xyz"])
    corners, counts = face.lists.get("vertex_index") or face.lists["vertex_indices"]
    corners = corners.astype(np.int64)
    if len(corners) and not 0 <= corners.min() <= corners.max() < len(positions):
        raise ValueError("its faces use vertices that it does not have")
    if (counts == 3).all():  # scans are large, and need no positions looked up
        triangles, polygons = np.arange(len(corners)).reshape(-1, 3), np.arange(len(counts))
    else:
        triangles, polygons = triangulate(positions[corners], counts)

    normals, uv, colours = _columns(vertex, "nx ny nz"), _columns(vertex, *_UV), _colours(vertex)
    face_colours = _colours(face) if colours is None else None
    plain = Material() if colours is None and face_colours is None else Material((1, 1, 1))
    if face_colours is None and "texcoord" not in face.lists:
        return Part(positions, corners[triangles], plain, normals, uv, colours), polygons

    # What belongs to a face needs a vertex for each corner.
    normals, uv, colours = (None if rows is None else rows[corners] for rows in (normals, uv, colours))
    if face_colours is not None:
        colours = face_colours.repeat(counts, axis=0)
    if texcoord := face.lists.get("texcoord"):
        uv = np.zeros((len(corners), 2))
        uv[(texcoord.counts > 0).repeat(counts)] = texcoord.values.reshape(-1, 2)
    return Part(positions[corners], triangles, plain, normals, uv, colours), polygons


def _as_faces(tristrips: Element) -> Element:
    """A strip ends with its row, or at -1."""
    lists = tristrips.lists["vertex_indices"]
    indices = np.insert(lists.values.astype(np.int64), np.cumsum(lists.counts), -1)
    triangles = np.concatenate([strip(run[run >= 0]) for run in np.split(indices, np.flatnonzero(indices < 0))])
    return Element({}, {"vertex_indices": Lists(triangles.ravel(), np.full(len(triangles), 3))})


def _columns(element: Element, *spellings: str) -> np.ndarray | None:
    for names in map(str.split, spellings):
        if all(name in element.scalars for name in names):
            return np.column_stack([element.scalars[name] for name in names])
    return None


def _colours(element: Element) -> np.ndarray | None:
    """Linear RGB. Whatever their type, colours run up to 1, to 255 or to 65,535."""
    if (srgb := _columns(element, *_COLOURS)) is None:
        return None
    full = 1 if srgb.dtype.kind == "f" and srgb.max() <= 2 else 255 if srgb.max() < 256 else 65_535
    return np.clip(srgb / full, 0, 1).astype(np.float32) ** GAMMA


def _textured(part: Part, texture: np.ndarray | None) -> Part:
    return part if texture is None else replace(part, material=painted((1, 1, 1), texture), colours=None)
