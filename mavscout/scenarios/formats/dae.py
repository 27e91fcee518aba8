"""COLLADA, with its unit, its up axis and its node tree."""

import io
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any

import collada
import numpy as np

from mavscout.scenarios.formats.assets import Assets, check_triangles, read_text, with_decimal_points
from mavscout.scenarios.formats.pieces import Drawing, Node, Piece, painted
from mavscout.scenarios.formats.polygons import triangulate
from mavscout.scenarios.placement import Up
from mavscout.scenarios.scene import GAMMA, Material, Part

_UP: dict[str, Up] = {"X_UP": "x", "Y_UP": "y", "Z_UP": "z"}
_MAX_NODES = 200_000
_BINDING = re.compile(r"(?s)<instance_material\s[^>]*?target=[\"']#([^\"']*)[^>]*?(?:/>|>.*?</instance_material>)")


def read_dae(path: Path, assets: Assets) -> Drawing:
    text = with_decimal_points(read_text(path), r"<float_array[^>]*>\s*[-\d\s]*\d,\d+\s")
    text = re.sub(r"^\s*<\?xml[^>]*>", "", text)  # the encoding that it declares is no longer its encoding
    # pycollada would drop a whole shape for one material that is bound to it but not defined.
    known = set(re.findall(r"<material\s[^>]*?\bid=[\"']([^\"']*)", text))
    text = _BINDING.sub(lambda binding: binding[0] if binding[1] in known else "", text)
    lenient = [collada.common.DaeUnsupportedError, collada.common.DaeBrokenRefError]
    document = collada.Collada(io.BytesIO(text.encode()), ignore=lenient)
    if document.scene is None:
        raise ValueError(document.errors[0] if document.errors else "it has no <scene>")
    if document.errors:
        assets.warn("some elements were broken or not supported in", path.name)
    numbers, part_of = count(), cache(_part)
    material_of = cache(lambda effect: _material(effect, path.parent, assets))

    def walk(node: Any, lineage: tuple[Node, ...], matrix: np.ndarray) -> Iterator[tuple[Piece, np.ndarray]]:
        if (number := next(numbers)) > _MAX_NODES:
            raise ValueError(f"it has more nodes than the limit of {_MAX_NODES:,}")
        if isinstance(node, collada.scene.Node):
            own = Node(node.xmlnode.get("name") or node.id or "", number)
            for child in node.children:
                yield from walk(child, (own, *lineage), matrix @ node.matrix)
        elif isinstance(node, collada.scene.GeometryNode):
            effects = {binding.symbol: binding.target.effect for binding in node.materials}
            for primitive in node.geometry.primitives:
                if part := part_of(primitive):
                    effect = effects.get(primitive.material)
                    yield Piece(lineage, replace(part, material=material_of(effect)) if effect else part), matrix

    unit = np.diag([document.assetInfo.unitmeter or 1.0] * 3 + [1.0])
    placed = [found for node in document.scene.nodes for found in walk(node, (), unit)]
    check_triangles(sum(len(piece.part.faces) for piece, _ in placed), path)
    pieces = [Piece(lineage, part.transformed(matrix)) for (lineage, part), matrix in placed]
    return Drawing(pieces, _UP[document.assetInfo.upaxis])


def _part(primitive: Any) -> Part | None:
    if isinstance(primitive, collada.lineset.LineSet) or primitive.vertex is None or not len(primitive):
        return None
    corners = primitive.vertex[primitive.vertex_index.ravel()]
    faces, _ = triangulate(corners, getattr(primitive, "vcounts", np.full(len(corners) // 3, 3)))
    normals = None if primitive.normal is None else primitive.normal[primitive.normal_index.ravel()]
    uv = primitive.texcoordset[0][primitive.texcoord_indexset[0].ravel(), :2] if primitive.texcoordset else None
    colours = None
    for offset, *_, source in primitive.sources.get("COLOR", ())[:1]:
        colours = np.clip(source.data[primitive.index[..., offset].ravel(), :3], 0, 1) ** GAMMA
    return Part(corners, faces, Material(), normals, uv, colours) if len(faces) else None


def _material(effect: Any, folder: Path, assets: Assets) -> Material:
    if isinstance(effect.diffuse, collada.material.Map):
        return painted((0.7, 0.7, 0.7), assets.texture(effect.diffuse.sampler.surface.image.path or "", folder))
    return Material() if effect.diffuse is None else painted(effect.diffuse)
