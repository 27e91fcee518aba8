"""A scene as one GLB file for the OpenGL renderers of other simulators.

They cull back faces, so each triangle is written twice. They disagree about vertex colours and about the gamma of
colour factors, so all colour goes into textures. The vertices' colours hold light, for Habitat's unlit shader; Gazebo
ignores them and has lamps. The file keeps the world frame, with Z up.
"""

from collections import defaultdict
from pathlib import Path

import numpy as np
import trimesh
from PIL import Image

from mavscout.core.mesh import Mesh
from mavscout.scenarios.scene import GAMMA, Material, Part, Scene

_LEVELS = 64
"""Of each channel, in the palette that colours the parts without a texture."""
_SIDE = 512
"""The palette's texels, which number `_LEVELS` cubed."""
_KEY_LIGHT = np.array([0.65, 0.25, 0.7])


def write_glb(scene: Scene, path: Path) -> None:
    groups: dict[Material | None, list[Part]] = defaultdict(list)
    for part in scene.parts:
        groups[part.material if part.textured else None].append(part)
    meshes = [_two_sided(parts, _texture(material)) for material, parts in groups.items()]
    path.write_bytes(trimesh.exchange.gltf.export_glb(trimesh.Scene(meshes), include_normals=True))


def _two_sided(parts: list[Part], texture: np.ndarray) -> trimesh.Trimesh:
    fronts = [_corners(part) for part in parts]
    backs = [(rows * [1, 1, 1, -1, -1, -1, 1, 1], faces[:, ::-1]) for rows, faces in fronts]
    rows, faces = trimesh.util.append_faces(*zip(*fronts, *backs, strict=True))
    material = trimesh.visual.material.PBRMaterial(
        baseColorTexture=Image.fromarray(texture), metallicFactor=0, roughnessFactor=1
    )
    visual = trimesh.visual.TextureVisuals(uv=rows[:, 6:], material=material)
    light = 0.82 + 0.18 * np.clip(rows[:, 3:6] @ _KEY_LIGHT, -1, 1)
    visual.vertex_attributes["color"] = (255 * np.c_[light, light, light, np.ones(len(rows))]).astype(np.uint8)
    return trimesh.Trimesh(rows[:, :3], faces, vertex_normals=rows[:, 3:6], visual=visual, process=False)


def _corners(part: Part) -> tuple[np.ndarray, np.ndarray]:
    """Rows of position, normal and uv, and the faces over them."""
    rows = np.zeros((len(part.vertices), 8), np.float32)
    rows[:, :3] = part.vertices
    rows[:, 3:6] = 0 if part.normals is None else part.normals
    rows[:, 6:] = part.uv if part.textured else _palette_uv(np.array([part.material.colour]))
    painted = part.colours is not None and not part.textured
    if part.normals is not None and not painted:
        return rows, part.faces
    rows = rows[part.faces]
    if part.normals is None:
        rows[..., 3:6] = trimesh.util.unitize(Mesh(part.vertices, part.faces).area_vectors)[:, None]
    if part.colours is not None and painted:
        rows[..., 6:] = _palette_uv(part.colours[part.faces].mean(1) * part.material.colour)[:, None]
    return rows.reshape(-1, 8), np.arange(part.faces.size).reshape(-1, 3)


def _palette_uv(linear: np.ndarray) -> np.ndarray:
    levels = np.round(np.clip(linear, 0, 1) ** (1 / GAMMA) * (_LEVELS - 1)).astype(int)
    row, column = np.divmod(np.ravel_multi_index(tuple(levels.T), (_LEVELS,) * 3), _SIDE)
    return np.column_stack([column + 0.5, _SIDE - row - 0.5]) / _SIDE


def _texture(material: Material | None) -> np.ndarray:
    if material is None or material.texture is None:
        return (
            (np.indices((_LEVELS,) * 3).reshape(3, -1).T * 255 // (_LEVELS - 1))
            .astype(np.uint8)
            .reshape(_SIDE, _SIDE, 3)
        )
    return (material.texture * (np.clip(material.colour, 0, 1) ** (1 / GAMMA)).astype(np.float32)).astype(np.uint8)
