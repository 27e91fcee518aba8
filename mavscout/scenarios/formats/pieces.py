"""What every reader of a mesh file returns, and how its pieces become labelled objects."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mavscout.core.mesh import Box
from mavscout.core.words import label_of
from mavscout.scenarios.formats.assets import check_triangles
from mavscout.scenarios.placement import Up
from mavscout.scenarios.scene import GAMMA, Instance, Material, Part

_LARGEST_OBJECT = 4.0
"""A node that is larger than this (m) groups objects; a smaller one's children are its parts."""
_GROUP_WORDS = frozenset({
    "", "world", "root", "rootnode", "scene", "node", "model", "group", "collection", "empty", "object", "objects",
    "furniture", "fbx", "room", "bathroom", "bedroom", "kitchen", "corridor", "hall", "hallway", "up", "sketchup",
})  # fmt: skip


class Node(NamedTuple):
    name: str
    number: int = 0
    """Tells nodes of one name apart."""


class Piece(NamedTuple):
    lineage: tuple[Node, ...]
    """Its own node, then that one's ancestors."""
    part: Part


class Drawing(NamedTuple):
    """A file's triangles along its own axes, in metres if it declares a unit."""

    pieces: list[Piece]
    up: Up = "z"
    """As the file declares; Z for the formats that declare nothing."""


class Placed(NamedTuple):
    """A piece that is yet to be moved into the file's frame. Copies of a mesh share their part."""

    lineage: tuple[Node, ...]
    part: Part
    T_file_part: np.ndarray


class Paint(NamedTuple):
    """A material, and how its texture lies: uv' = uv * repeats + offset."""

    material: Material
    repeats: Sequence[float] = (1, 1)
    offset: Sequence[float] = (0, 0)

    def on(self, part: Part) -> Part:
        if part.uv is None or (*self.repeats, *self.offset) == (1, 1, 0, 0):  # copies go on sharing their arrays
            return replace(part, material=self.material)
        return replace(part, material=self.material, uv=part.uv * self.repeats + self.offset)


def assemble(placed: Iterable[Placed], path: Path) -> list[Piece]:
    """The triangles are counted before any copy is made."""
    counted, triangles = [], 0
    for each in placed:
        triangles += len(each.part.faces)
        check_triangles(triangles, path)
        counted.append(each)
    return [Piece(lineage, part.transformed(matrix)) for lineage, part, matrix in counted]


def painted(srgb: Sequence[float], texture: np.ndarray | None = None) -> Material:
    """The material of the older formats, whose colours are as a screen shows them and give way to a texture."""
    red, green, blue = np.clip(srgb[:3], 0, 1).astype(float) ** GAMMA if texture is None else (1, 1, 1)
    return Material((red, green, blue), texture)


def group(pieces: list[Piece]) -> tuple[Instance, ...]:
    """Give each piece to its topmost ancestor that is one object, or else to its own node."""
    corners: dict[Node, list[np.ndarray]] = defaultdict(list)
    for lineage, part in pieces:
        box = Box.around(part.vertices)
        for node in lineage:
            corners[node] += box
    objects = {
        node
        for node, points in corners.items()
        if np.ptp(points, axis=0).max() <= _LARGEST_OBJECT and label_of(node.name).split("_")[-1] not in _GROUP_WORDS
    }
    owned = defaultdict(list)
    for lineage, part in pieces:
        owned[next((node for node in reversed(lineage) if node in objects), lineage[0])].append(part)
    return tuple(Instance(label_of(node.name), tuple(owned[node])) for node in sorted(owned))


def split(part: Part, keys: np.ndarray) -> dict[int, Part]:
    """The faces of each key."""
    order = np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    return {int(key): part.select(faces) for key, faces in zip(distinct, np.split(order, firsts[1:]), strict=True)}
