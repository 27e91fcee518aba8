"""The formats that trimesh reads: glTF with its node tree, and PLY and STL."""

import io
import json
import re
import struct
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from PIL import Image
from trimesh.visual.material import PBRMaterial

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import Assets, check_file, check_triangles, texels
from mavscout.scenarios.formats.pieces import Drawing, Node, Piece
from mavscout.scenarios.formats.ply import with_triangles
from mavscout.scenarios.scene import GAMMA, Material, Part

_UNSUPPORTED = {"EXT_meshopt_compression", "KHR_meshopt_compression", "EXT_mesh_gpu_instancing"}


def read_gltf(path: Path, assets: Assets) -> Drawing:
    header = _header(path)
    if unsupported := _UNSUPPORTED.intersection(header.get("extensionsRequired", ())):
        raise InputError(f"{path} needs {unsupported.pop()}, which is not supported; export it without, or with Draco")
    buffers = {buffer.get("uri") for buffer in header.get("buffers", ())}
    loaded = trimesh.load_scene(path, resolver=_Resolver(path, assets, buffers), process=False)
    meshes = {name: mesh for name, mesh in loaded.geometry.items() if _has_faces(mesh)}
    placed = [(node, *loaded.graph[node]) for node in loaded.graph.nodes_geometry if loaded.graph[node][1] in meshes]
    check_triangles(sum(len(meshes[name].faces) for *_, name in placed), path)

    materials = _Materials()
    parts = {name: _part(mesh, materials) for name, mesh in meshes.items()}
    if sum(material.texture is not None for material in materials.made.values()) < _textures_wanted(header):
        assets.warn("plain colours stand in for textures that cannot be read (as Basis and KTX2 cannot) in", path.name)
    parents, pieces = loaded.graph.transforms.parents, []
    for node, transform, name in placed:
        # trimesh hangs each primitive of a node's mesh under that node.
        lineage = [parents[node] if meshes[name].metadata.get("from_gltf_primitive") else node]
        while lineage[-1] in parents:
            lineage.append(parents[lineage[-1]])
        pieces.append(Piece(tuple(Node(str(each)) for each in lineage), parts[name].transformed(transform)))
    return Drawing(pieces, "y")


def read_single_mesh(path: Path, assets: Assets) -> Drawing:
    """PLY and STL name nothing, and their colours are sRGB."""
    check_triangles(_faces_declared(path), path)
    file, kind = io.BytesIO(with_triangles(path.read_bytes())), path.suffix[1:].lower()
    loaded = trimesh.load_scene(file, kind, resolver=_Resolver(path, assets, set()), process=False)
    meshes = list(filter(_has_faces, loaded.geometry.values()))
    check_triangles(sum(len(mesh.faces) for mesh in meshes), path)
    parts = [_part(mesh, _Materials()) for mesh in meshes]
    parts = [part if part.colours is None else replace(part, colours=part.colours**GAMMA) for part in parts]
    return Drawing([Piece((Node(""),), part) for part in parts])


def _faces_declared(path: Path) -> int:
    """From the header of a PLY or a binary STL file, so that one past the limit is refused unread."""
    with path.open("rb") as file:
        start = file.read(4096)
    count = int.from_bytes(start[80:84], "little")
    if path.stat().st_size == 84 + 50 * count:
        return count
    if path.suffix.lower() == ".stl" and b"\0" in start[80:84]:
        raise InputError(f"{path} is cut short or damaged: its size does not fit its {count:,} triangles")
    found = re.search(rb"element face (\d+)", start)
    return int(found[1]) if found else 0


def _header(path: Path) -> dict[str, Any]:
    with path.open("rb") as file:
        if path.suffix.lower() == ".gltf":
            return json.loads(file.read())
        magic, _, total, length, _ = struct.unpack("<4s4I", file.read(20).ljust(20))
        if magic != b"glTF":
            raise InputError(f"{path} is not a GLB file, whatever its name")
        if total > path.stat().st_size:
            raise InputError(f"{path} is cut short: it has {path.stat().st_size:,} of its {total:,} bytes")
        return json.loads(file.read(length))


def _textures_wanted(header: dict[str, Any]) -> int:
    used = {primitive.get("material") for mesh in header.get("meshes", ()) for primitive in mesh["primitives"]}
    return sum("baseColorTexture" in header["materials"][i].get("pbrMetallicRoughness", ()) for i in used - {None})


def _has_faces(geometry: Any) -> bool:
    return isinstance(geometry, trimesh.Trimesh) and len(geometry.faces) > 0


class _Resolver(trimesh.resolvers.FilePathResolver):
    """A missing buffer is an error, and a missing image a warning."""

    def __init__(self, path: Path, assets: Assets, buffers: set[str]) -> None:
        super().__init__(str(path))
        self._path, self._assets, self._buffers = path, assets, buffers

    def get(self, name: str) -> bytes:
        if found := self._assets.find(name, self._path.parent):
            check_file(found)
            return found.read_bytes()
        if name in self._buffers:
            raise InputError(f"{self._path} needs {name}, which is not beside it")
        self._assets.warn("plain colours stand in for missing textures", name)
        Image.new("RGB", (1, 1), "silver").save(plain := io.BytesIO(), "png")
        return plain.getvalue()


class _Materials:
    """Converts each material, and decodes each image, once."""

    def __init__(self) -> None:
        self.made: dict[int, Material] = {}
        self._images: dict[int, np.ndarray | None] = {}

    def of(self, source: Any) -> Material:
        if id(source) not in self.made:
            pbr = source if isinstance(source, PBRMaterial) else PBRMaterial(baseColorTexture=source.image)
            red, green, blue = (1, 1, 1) if pbr.baseColorFactor is None else pbr.baseColorFactor[:3] / 255
            gloss = 0 if pbr.roughnessFactor is None else 1 - pbr.roughnessFactor
            self.made[id(source)] = Material((red, green, blue), self._decoded(pbr.baseColorTexture), gloss)
        return self.made[id(source)]

    def _decoded(self, image: Any) -> np.ndarray | None:
        if image is not None and id(image) not in self._images:
            try:
                self._images[id(image)] = texels(image)
            except (OSError, ValueError):
                self._images[id(image)] = None
        return self._images.get(id(image))


def _part(mesh: trimesh.Trimesh, materials: _Materials) -> Part:
    vertices, faces, visual = np.asarray(mesh.vertices), np.asarray(mesh.faces), mesh.visual
    normals = mesh._cache["vertex_normals"]  # the file's own: computed ones would round off every corner
    material, uv, colours = Material(), None, None
    if isinstance(visual, trimesh.visual.TextureVisuals):
        material, uv, colours = materials.of(visual.material), visual.uv, visual.vertex_attributes.get("color")
    elif isinstance(visual, trimesh.visual.ColorVisuals) and visual.kind is not None:
        material, colours = Material((1, 1, 1)), visual.vertex_colors
    if colours is not None:
        colours = trimesh.visual.color.to_float(colours)[:, :3].astype(np.float32)
    return Part(vertices, faces, material, normals, uv, colours)
