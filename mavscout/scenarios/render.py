"""Pictures of a scene: textured, lit colour and planar depth."""

from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import inline, kernel
from mavscout.core.pose import Pose
from mavscout.scenarios.raster import rasterise
from mavscout.scenarios.rays import Hits
from mavscout.scenarios.scene import GAMMA, Scene
from mavscout.scenarios.surfaces import Surfaces, surfaces_of

_SKY = (200, 220, 245)
_TO_LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)
_TO_SRGB = np.round(255 * (np.arange(4096) / 4095) ** (1 / GAMMA)).astype(np.uint8)


class View(NamedTuple):
    colour: np.ndarray
    """(height, width, 3) uint8 sRGB."""
    depth: np.ndarray
    """(height, width) float32 planar z, whatever the camera's range; +inf where nothing is."""
    faces: np.ndarray
    """(height, width): the face of the scene's mesh that each pixel sees, or -1."""


class Renderer:
    def __init__(self, scene: Scene) -> None:
        self._tree = scene.proximity.tree
        self._surfaces = surfaces_of(scene)

    def render(self, camera: Camera, T_world_camera: Pose, visitors: Scene | None = None) -> View:
        """`visitors` is a small scene that is drawn into this one. Its faces are numbered after this one's."""
        shape = camera.height, camera.width
        directions = cv2.transform(camera.rays, T_world_camera.rotation).reshape(-1, 3)
        hits = rasterise(self._tree, camera, T_world_camera)
        theirs = None if visitors is None else rasterise(visitors.proximity.tree, camera, T_world_camera)
        depth = (hits.distance if theirs is None else np.minimum(hits.distance, theirs.distance)).reshape(shape)
        creases = _creases(depth, camera).ravel()
        colour = _shade(self._surfaces, hits, directions, creases, 1 / camera.fx)
        if visitors and theirs and (front := theirs.distance < hits.distance).any():
            theirs = Hits(*(column[front] for column in theirs))
            colour[front] = _shade(surfaces_of(visitors), theirs, directions[front], creases[front], 1 / camera.fx)
            hits.face[front] = theirs.face + len(self._surfaces.faces)
        return View(colour.reshape(*shape, 3), depth, hits.face.reshape(shape))


def _creases(depth: np.ndarray, camera: Camera) -> np.ndarray:
    """How much nearer a pixel's surroundings are than it is, as a share: 0 on a plane, positive in corners.

    Inverse depth is linear across a plane, so a blur leaves planes as they are. Darkening the rest stands in for
    ambient occlusion, without which a white toilet has no outline against a white wall.
    """
    inverse = 1 / np.maximum(depth, 0.01)
    size = 2 * round(camera.fx / 40) + 1
    return cv2.blur(inverse, (size, size)) / (inverse + 1e-6) - 1


@kernel
def _shade(surfaces: Surfaces, hits: Hits, directions: np.ndarray, creases: np.ndarray, pixel: float) -> np.ndarray:
    faces, area_vectors, face_materials, texel_densities, attributes, materials, levels, texels = surfaces
    hit_faces, distances, us, vs = hits
    image = np.empty((len(hit_faces), 3), np.uint8)
    at = np.empty(8, np.float32)  # normal, uv, colour
    for i in range(len(hit_faces)):
        face = hit_faces[i]
        if face < 0:
            image[i, 0], image[i, 1], image[i, 2] = _SKY
            continue
        a, b, c, u, v = faces[face, 0], faces[face, 1], faces[face, 2], us[i], vs[i]
        for k in range(8):
            at[k] = attributes[a, k] + u * (attributes[b, k] - attributes[a, k])
            at[k] += v * (attributes[c, k] - attributes[a, k])
        if at[0] == 0 and at[1] == 0 and at[2] == 0:
            at[0], at[1], at[2] = area_vectors[face, 0], area_vectors[face, 1], area_vectors[face, 2]
        dx, dy, dz = directions[i, 0], directions[i, 1], directions[i, 2]
        scale = np.float32(1) / np.sqrt(at[0] * at[0] + at[1] * at[1] + at[2] * at[2] + np.float32(1e-30))
        facing = (at[0] * dx + at[1] * dy + at[2] * dz) * scale / np.sqrt(dx * dx + dy * dy + dz * dz)
        scale, facing = -scale if facing > 0 else scale, abs(facing)

        material = face_materials[face]
        gloss, emissive, texture = materials[material, 0], materials[material, 1], int(materials[material, 2])
        red, green, blue = at[5], at[6], at[7]
        if texture >= 0:
            span = texel_densities[face] * distances[i] * pixel / np.sqrt(max(facing, 0.05))
            r, g, b = _texture(levels, texels, texture, at[3], at[4], span)
            red, green, blue = red * r, green * g, blue * b
        light = 1.0 if emissive else _light(at[0] * scale, at[1] * scale, at[2] * scale, facing, creases[i])
        highlight = 0.25 * gloss * facing**32
        image[i, 0] = _TO_SRGB[int(min(max(red * light + highlight, 0.0), 1.0) * 4095)]
        image[i, 1] = _TO_SRGB[int(min(max(green * light + highlight, 0.0), 1.0) * 4095)]
        image[i, 2] = _TO_SRGB[int(min(max(blue * light + highlight, 0.0), 1.0) * 4095)]
    return image


@inline
def _light(x: float, y: float, z: float, facing: float, crease: float) -> float:
    """Ambient light, a key and a fill light from above, a bounce from below, and a lamp on the camera."""
    key, fill = 0.55 * x + 0.25 * y + 0.8 * z, -0.3 * x - 0.8 * y + 0.5 * z
    light = 0.27 + 0.42 * max(key, 0.0) + 0.2 * max(fill, 0.0) + 0.2 * max(-z, 0.0) + 0.36 * facing
    return light * (1 - min(max(10 * crease, 0.0), 0.35))


@inline
def _texture(
    levels: np.ndarray, texels: np.ndarray, level: int, u: float, v: float, span: float
) -> tuple[float, float, float]:
    """Linear RGB at (u, v), from the reduced copy whose texels match a pixel that spans `span` of the full size's."""
    while span > 1.5 and levels[level, 1] * levels[level, 2] > 1:
        level, span = level + 1, span / 2
    first, width, height = levels[level, 0], levels[level, 1], levels[level, 2]
    x, y = (u - np.floor(u)) * width + 0.5, (np.ceil(v) - v) * height + 0.5
    column, row = int(x), int(y)
    x, y = x - column, y - row
    left, right = column - 1 if column else width - 1, column if column < width else 0
    above, below = first + width * (row - 1 if row else height - 1), first + width * (row if row < height else 0)
    red = green = blue = 0.0
    for texel, weight in (
        (above + left, (1 - x) * (1 - y)),
        (above + right, x * (1 - y)),
        (below + left, (1 - x) * y),
        (below + right, x * y),
    ):
        red += weight * _TO_LINEAR[texels[texel, 0]]
        green += weight * _TO_LINEAR[texels[texel, 1]]
        blue += weight * _TO_LINEAR[texels[texel, 2]]
    return red, green, blue
