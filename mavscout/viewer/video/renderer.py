"""The map from a fixed camera, without a GPU. Each tile keeps its own small picture until it changes."""

from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.mesh import Mesh
from mavscout.core.pictures import BACKGROUND
from mavscout.core.pose import Pose
from mavscout.scenarios.raster import rasterise
from mavscout.scenarios.tree import Tree
from mavscout.viewer.surface.tiles import TileKey

# Ambient occlusion: what lies `_SHADE_DEPTH` (m) behind the mean of a window around it is darker by `_SHADE`.
_SHADE_REACH = 9  # the window's side (pixels)
_SHADE_DEPTH = 0.35
_SHADE = 0.3


class _Sprite(NamedTuple):
    """One tile, rendered alone."""

    window: tuple[slice, slice]
    """Its rows and columns in the whole picture."""
    colours: np.ndarray
    depths: np.ndarray


class TileRenderer:
    """Renders a `TiledMesh` by compositing its tiles' cached pictures by depth."""

    def __init__(self, camera: Camera, T_world_camera: Pose) -> None:
        self.camera = camera
        self.T_world_camera = T_world_camera
        self._sprites: dict[TileKey, _Sprite] = {}

    def picture(self, changes: Iterable[tuple[TileKey, Mesh]]) -> np.ndarray:
        """(height, width, 3) RGB, after these tiles have been replaced."""
        for key, mesh in changes:
            self._sprites.pop(key, None)
            self._render_tile(key, mesh)
        picture = np.full((self.camera.height, self.camera.width, 3), BACKGROUND, np.uint8)
        depth = np.full(picture.shape[:2], np.inf, np.float32)
        for window, colours, depths in self._sprites.values():
            cv2.copyTo(colours, (depths < depth[window]).view(np.uint8), picture[window])
            np.minimum(depth[window], depths, out=depth[window])
        # As in the simulator's camera, dark creases stand in for shadows.
        drawn = np.isfinite(depth)
        size = (_SHADE_REACH, _SHADE_REACH)
        depth[~drawn] = 0
        behind = depth - cv2.blur(depth, size) / (cv2.blur(drawn.astype(np.float32), size) + np.float32(1e-6))
        light = 1 - np.float32(_SHADE) * (behind / np.float32(_SHADE_DEPTH)).clip(0, 1)
        return cv2.multiply(picture, cv2.merge([light] * 3), dtype=cv2.CV_8U)

    def _render_tile(self, key: TileKey, mesh: Mesh) -> None:
        camera = self.camera
        pose = self.T_world_camera
        mesh = mesh.select(np.einsum("nd,nd->n", mesh.area_vectors, pose.position - mesh.triangles[:, 0]) > 0)
        if not len(mesh.faces):
            return
        pixels = camera.project(pose.inverse().apply(mesh.vertices)).clip(0, (camera.width, camera.height))
        left, top = pixels.min(0).astype(int).tolist()
        right, bottom = np.ceil(pixels.max(0)).astype(int).tolist()
        if left == right or top == bottom:
            return
        crop = replace(camera, width=right - left, height=bottom - top, cx=camera.cx - left, cy=camera.cy - top)
        faces, depths, u, v = rasterise(Tree.of(mesh), crop, pose)
        hit = faces >= 0
        colours = np.zeros((len(faces), 3), np.uint8)
        weights = np.column_stack([1 - u - v, u, v])[hit]
        colours[hit] = np.einsum("nc,ncd->nd", weights, np.asarray(mesh.colours)[mesh.faces[faces[hit]]]).clip(0, 255)
        shape = crop.height, crop.width
        self._sprites[key] = _Sprite(np.s_[top:bottom, left:right], colours.reshape(*shape, 3), depths.reshape(shape))
