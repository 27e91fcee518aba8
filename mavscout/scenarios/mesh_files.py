"""Mesh files: glTF scenes as labelled instances, and reconstructions as bare triangles."""

from collections import defaultdict
from pathlib import Path

import numpy as np
import trimesh

from mavscout.core.errors import InputError
from mavscout.core.mesh import Box, Mesh
from mavscout.core.words import label_of
from mavscout.scenarios.scene import Instance, Material, Part, Scene

MAX_FILE_BYTES = 2 * 1024**3
_GLTF = (".glb", ".gltf")
_Y_UP_TO_Z_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
_LARGEST_OBJECT = 4.0
"""A node that is larger than this (m) groups objects; a smaller one's children are its parts."""
_GROUP_WORDS = frozenset({
    "", "world", "root", "rootnode", "scene", "node", "model", "group", "collection", "empty", "object", "objects",
    "furniture", "fbx", "room", "bathroom", "bedroom", "kitchen", "corridor", "hall", "hallway",
})  # fmt: skip


def read_instances(path: Path) -> tuple[Instance, ...]:
    """A file's objects in the world frame. glTF is Y up; the formats that declare nothing are taken as Z up."""
    loaded = _load(path)
    T_world_file = _Y_UP_TO_Z_UP if path.suffix.lower() in _GLTF else np.eye(4)
    materials: dict[int, Material] = {}
    parts: dict[str, Part] = {}
    for node in loaded.graph.nodes_geometry:
        transform, name = loaded.graph[node]
        geometry = loaded.geometry[name]
        if isinstance(geometry, trimesh.Trimesh) and len(geometry.faces):
            parts[node] = _part(geometry, T_world_file @ transform, materials)
    if not parts:
        raise InputError(f"{path} holds no triangles")
    if not all(np.isfinite(part.vertices).all() for part in parts.values()):
        raise InputError(f"{path} has vertices that are not finite numbers")
    if any(part.faces.min() < 0 or part.faces.max() >= len(part.vertices) for part in parts.values()):
        raise InputError(f"{path} is damaged: its faces use vertices that it does not have")
    return _group(parts, loaded)


def read_mesh(path: Path) -> Mesh:
    return Scene(path.name, read_instances(path)).mesh


def write_mesh(path: Path, mesh: Mesh) -> None:
    trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=mesh.colours, process=False).export(path)


def _load(path: Path) -> trimesh.Scene:
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    if not path.stat().st_size:
        raise InputError(f"{path} is empty")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 30} GiB")
    try:
        return trimesh.load_scene(path, process=False)
    except Exception as error:  # trimesh raises whatever its parser met
        raise InputError(f"{path} cannot be read as a mesh: {error}") from error


def _part(geometry: trimesh.Trimesh, transform: np.ndarray, materials: dict[int, Material]) -> Part:
    linear = transform[:3, :3]
    normals = geometry._cache["vertex_normals"]  # the file's own: computed ones would round off every corner
    if normals is not None:
        normals = trimesh.util.unitize(normals @ np.linalg.pinv(linear))
    material, uv, colours = Material(), None, None
    visual = geometry.visual
    if isinstance(visual, trimesh.visual.TextureVisuals):
        if id(visual.material) not in materials:
            materials[id(visual.material)] = _material(visual.material)
        material, uv, colours = materials[id(visual.material)], visual.uv, visual.vertex_attributes.get("color")
    elif isinstance(visual, trimesh.visual.ColorVisuals) and visual.kind == "vertex":
        material, colours = Material((1, 1, 1)), visual.vertex_colors
    if colours is not None:
        colours = trimesh.visual.color.to_float(colours)[:, :3]
    vertices = np.asarray(geometry.vertices) @ linear.T + transform[:3, 3]
    return Part(vertices, np.asarray(geometry.faces), material, normals, uv, colours)


def _material(source: trimesh.visual.material.Material) -> Material:
    pbr = source.to_pbr() if isinstance(source, trimesh.visual.material.SimpleMaterial) else source
    assert isinstance(pbr, trimesh.visual.material.PBRMaterial)
    red, green, blue = (1, 1, 1) if pbr.baseColorFactor is None else pbr.baseColorFactor[:3] / 255
    texture = None if pbr.baseColorTexture is None else np.asarray(pbr.baseColorTexture.convert("RGB"))
    return Material((red, green, blue), texture, 1 - (1 if pbr.roughnessFactor is None else pbr.roughnessFactor))


def _group(parts: dict[str, Part], loaded: trimesh.Scene) -> tuple[Instance, ...]:
    """Give each part to its topmost ancestor that is one object, or else to its own node."""
    parents = loaded.graph.transforms.parents
    lineages: dict[str, list[str]] = {}
    corners = defaultdict(list)
    for node, part in parts.items():
        # trimesh hangs each primitive of a node's mesh under that node.
        primitive = loaded.geometry[loaded.graph[node][1]].metadata.get("from_gltf_primitive")
        lineage = lineages[node] = [parents[node] if primitive else node]
        while lineage[-1] in parents:
            lineage.append(parents[lineage[-1]])
        box = Box.around(part.vertices)
        for ancestor in lineage:
            corners[ancestor] += box
    objects = {
        node
        for node, points in corners.items()
        if np.ptp(points, axis=0).max() <= _LARGEST_OBJECT and label_of(str(node)).split("_")[-1] not in _GROUP_WORDS
    }
    owned = defaultdict(list)
    for node, lineage in lineages.items():
        owned[next((ancestor for ancestor in reversed(lineage) if ancestor in objects), lineage[0])].append(parts[node])
    return tuple(Instance(label_of(str(node)), tuple(owned[node])) for node in sorted(owned, key=str))
