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
_CONTACT = 0.06
"""Surfaces shade each other within about this distance (m)."""
_NEIGHBOURS = (1.0, 0.0), (0.0, 0.75), (0.35, 0.35), (0.25, -0.25)
"""Where a pixel's shade is sampled, as shares of that distance. Each has its opposite."""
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
        occlusion = _occlusion(depth, camera.fx).ravel()
        colour = _shade(self._surfaces, hits, directions, occlusion, 1 / camera.fx)
        if visitors and theirs and (front := theirs.distance < hits.distance).any():
            theirs = Hits(*(column[front] for column in theirs))
            colour[front] = _shade(surfaces_of(visitors), theirs, directions[front], occlusion[front], 1 / camera.fx)
            hits.face[front] = theirs.face + len(self._surfaces.faces)
        return View(colour.reshape(*shape, 3), depth, hits.face.reshape(shape))


@kernel
def _occlusion(depth: np.ndarray, focal: float) -> np.ndarray:
    """Screen-space ambient occlusion, from 0 on a plane to 1 deep in a corner.

    Inverse depth is linear across a plane, so a pixel is in a corner as far as it lies behind the mean of two opposite
    neighbours. Something far in front of it, which only hides it from the camera, casts no shade.
    """
    height, width = depth.shape
    inverse = np.float32(1) / depth
    occlusion = np.zeros(depth.shape, np.float32)
    for v in range(height):
        for u in range(width):
            z = depth[v, u]
            if z == np.inf:
                continue
            reach = min(_CONTACT * focal / z, focal / 10)
            for dv, du in _NEIGHBOURS:
                down, across = int(dv * reach), int(du * reach)
                if abs(down) <= min(v, height - 1 - v) and abs(across) <= min(u, width - 1 - u):
                    behind = z - 2 / (inverse[v + down, u + across] + inverse[v - down, u - across] + 1e-9)
                    occlusion[v, u] += max(min(behind / _CONTACT, 2 - behind / _CONTACT), 0.0) / len(_NEIGHBOURS)
    return occlusion


@kernel
def _shade(surfaces: Surfaces, hits: Hits, directions: np.ndarray, occlusion: np.ndarray, pixel: float) -> np.ndarray:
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
        light = 1.0 if emissive else _light(at[0] * scale, at[1] * scale, at[2] * scale, facing, occlusion[i])
        highlight = 0.25 * gloss * facing**32
        image[i, 0] = _TO_SRGB[int(min(max(red * light + highlight, 0.0), 1.0) * 4095)]
        image[i, 1] = _TO_SRGB[int(min(max(green * light + highlight, 0.0), 1.0) * 4095)]
        image[i, 2] = _TO_SRGB[int(min(max(blue * light + highlight, 0.0), 1.0) * 4095)]
    return image


@inline
def _light(x: float, y: float, z: float, facing: float, occlusion: float) -> float:
    """Ambient light, a key and a fill light from above, a bounce from below, and a lamp on the camera."""
    key, fill = 0.55 * x + 0.25 * y + 0.8 * z, -0.3 * x - 0.8 * y + 0.5 * z
    light = 0.27 + 0.42 * max(key, 0.0) + 0.2 * max(fill, 0.0) + 0.2 * max(-z, 0.0) + 0.36 * facing
    return light * (1 - 0.6 * occlusion)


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
