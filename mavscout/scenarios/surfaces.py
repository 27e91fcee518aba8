"""A scene's materials and textures, packed into the flat arrays that the shading kernel reads."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.mesh import Mesh
from mavscout.scenarios.scene import Part, Scene


class Surfaces(NamedTuple):
    faces: np.ndarray
    """(faces, 3): rows of `attributes`."""
    area_vectors: np.ndarray
    """(faces, 3): the normals of the faces whose vertices have none."""
    face_materials: np.ndarray
    """(faces,): a row of `materials`."""
    texel_densities: np.ndarray
    """(faces,): texels to the metre."""
    attributes: np.ndarray
    """(vertices, 8): normal, uv, linear colour."""
    materials: np.ndarray
    """(parts, 3): gloss, emissive, the texture's first row of `levels` or -1."""
    levels: np.ndarray
    """(n, 3): first texel, width, height. A texture's rows run from its full size down to one texel."""
    texels: np.ndarray
    """(n, 3) uint8 sRGB."""


def surfaces_of(scene: Scene) -> Surfaces:
    images = [np.zeros((1, 1, 3), np.uint8)]
    first_levels: dict[int, int] = {}
    materials = []
    for part in scene.parts:
        texture = None if part.uv is None else part.material.texture
        if texture is not None and id(texture) not in first_levels:
            first_levels[id(texture)] = len(images)
            images += _reductions(texture)
        materials.append((part.material.gloss, part.material.emissive, first_levels.get(id(texture), -1)))
    sizes = np.array([image.shape[1::-1] for image in images])
    counts = sizes.prod(1)
    return Surfaces(
        scene.mesh.faces,
        scene.mesh.area_vectors,
        np.repeat(np.arange(len(scene.parts), dtype=np.int32), [len(part.faces) for part in scene.parts]),
        np.concatenate([_texel_densities(part) for part in scene.parts], dtype=np.float32),
        np.concatenate([_attributes(part) for part in scene.parts]),
        np.array(materials, np.float32),
        np.column_stack([counts.cumsum() - counts, sizes]),
        np.concatenate([image.reshape(-1, 3) for image in images]),
    )


def _attributes(part: Part) -> np.ndarray:
    values = np.zeros((len(part.vertices), 8), np.float32)
    values[:, :3] = 0 if part.normals is None else part.normals
    values[:, 3:5] = 0 if part.uv is None else part.uv
    values[:, 5:] = np.multiply(part.material.colour, 1 if part.colours is None else part.colours)
    return np.nan_to_num(values, copy=False, posinf=0, neginf=0)


def _texel_densities(part: Part) -> np.ndarray:
    if part.uv is None or part.material.texture is None:
        return np.zeros(len(part.faces))
    texels = np.pad(part.uv * part.material.texture.shape[1::-1], ((0, 0), (0, 1)))
    return np.sqrt(Mesh(texels, part.faces).areas / (Mesh(part.vertices, part.faces).areas + 1e-12))


def _reductions(image: np.ndarray) -> Iterator[np.ndarray]:
    yield image
    while image.shape[:2] != (1, 1):
        size = max(image.shape[1] // 2, 1), max(image.shape[0] // 2, 1)
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
        yield image
