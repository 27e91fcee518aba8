"""Pictures of a map's mesh with the ceiling cut away, and the flight drawn over them."""

from typing import NamedTuple

import cv2
import numpy as np
from matplotlib import colormaps

from mavscout.core.camera import Camera
from mavscout.core.mesh import Box, Mesh
from mavscout.core.pose import Pose
from mavscout.mapping.storeys import floor_heights
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import Instance, Material, Part, Scene

_WIDTH, _MOST_HEIGHT = 900, 720
_CUT = 1.9
"""Above the floor (m)."""
_INK, _PATH, _MARK, _WHITE = (40, 44, 52), (20, 105, 230), (225, 40, 70), (255, 255, 255)


class Storey(NamedTuple):
    floor: float
    low: float
    high: float
    """What lies between these heights belongs to it."""


class Overlay(NamedTuple):
    path: np.ndarray
    """(n, 3), from the start."""
    marks: np.ndarray
    """(n, 3): the findings, which are numbered from 1."""


def storeys_of(mesh: Mesh) -> list[Storey]:
    floors = floor_heights(mesh)
    edges = [-np.inf, *(floors[1:] - 0.15), np.inf]
    return [Storey(*values) for values in zip(floors, edges, edges[1:], strict=False)]


def heat_colours(mesh: Mesh, heat: np.ndarray) -> np.ndarray:
    """The mesh's own colours in pale grey, turning to red where `heat`, a value from 0 to 1 a vertex, is high."""
    assert mesh.colours is not None
    grey = 140 + 0.42 * mesh.colours.mean(1, keepdims=True)
    share = np.clip(3 * heat - 0.15, 0, 1)[:, None]
    return ((1 - share) * grey + share * 255 * colormaps["YlOrRd"](0.15 + 0.7 * heat)[:, :3]).astype(np.uint8)


def picture(mesh: Mesh, storey: Storey, overlay: Overlay, oblique: bool) -> np.ndarray | None:
    """An RGB picture from straight above, or in perspective like a doll's house; None if the storey is empty."""
    heights = mesh.triangles[:, :, 2].max(1)
    mesh = mesh.select((heights > storey.low) & (heights < storey.floor + _CUT))
    if not len(mesh.faces):
        return None
    corners = mesh.triangles[:, 0]
    camera, T_world_camera = _framing(corners, oblique)
    facing = np.einsum("nd,nd->n", mesh.area_vectors, T_world_camera.position - corners) > 0
    image = _render(mesh.select(facing) if oblique and facing.any() else mesh, camera, T_world_camera)

    def pixels(points: np.ndarray) -> np.ndarray:
        return camera.project(T_world_camera.inverse().apply(points)).round().astype(np.int32)

    if not oblique:  # walls are edge on from above, so their tops are inked
        for corner in pixels(corners[corners[:, 2] > storey.floor + _CUT - 0.1]).tolist():
            cv2.circle(image, corner, 2, _INK, -1, cv2.LINE_AA)
    on_path, on_marks = ((points[:, 2] > storey.low) & (points[:, 2] <= storey.high) for points in overlay)
    _draw_path(image, pixels(overlay.path), on_path)
    for number, (u, v) in zip(np.flatnonzero(on_marks) + 1, pixels(overlay.marks[on_marks]).tolist(), strict=True):
        cv2.circle(image, (u, v), 15, _WHITE, -1, cv2.LINE_AA)
        cv2.circle(image, (u, v), 13, _MARK, -1, cv2.LINE_AA)
        (width, height), _ = cv2.getTextSize(str(number), cv2.FONT_HERSHEY_SIMPLEX, 0.55, 2)
        cv2.putText(
            image,
            str(number),
            (u - width // 2, v + height // 2),
            cv2.FONT_HERSHEY_SIMPLEX,
            0.55,
            _WHITE,
            2,
            cv2.LINE_AA,
        )
    return image


def _framing(points: np.ndarray, oblique: bool) -> tuple[Camera, Pose]:
    """A camera that just holds the points."""
    box = Box.around(points)
    forward = np.array([0.3, 0.55, -0.78]) if oblique else np.array([0, 1e-6, -1])
    forward /= np.linalg.norm(forward)
    right = np.cross(forward, [0, 0, 1])
    right /= np.linalg.norm(right)
    distance = (1.4 if oblique else 30) * (np.linalg.norm(box.size) + 1)
    pose = Pose(np.column_stack([right, np.cross(forward, right), forward]), box.centre - distance * forward)
    seen = pose.inverse().apply(points[:: max(len(points) // 20_000, 1)])
    span = Box.around(seen[:, :2] / seen[:, 2:]).grown(0.25 / distance)
    focal = min(_WIDTH / span.size[0], _MOST_HEIGHT / span.size[1])
    height = int(focal * span.size[1]) + 1
    return Camera(_WIDTH, height, focal, focal, _WIDTH / 2 - focal * span.centre[0], -focal * span.low[1]), pose


def _render(mesh: Mesh, camera: Camera, T_world_camera: Pose) -> np.ndarray:
    assert mesh.colours is not None
    vectors = mesh.area_vectors.repeat(3, axis=0)
    normals = np.column_stack([np.bincount(mesh.faces.ravel(), axis, len(mesh.vertices)) for axis in vectors.T])
    part = Part(mesh.vertices, mesh.faces, Material((1, 1, 1)), normals * 1e3, colours=(mesh.colours / 255) ** 2.2)
    view = Renderer(Scene("map", (Instance("map", (part,)),))).render(camera, T_world_camera)
    view.colour[view.faces < 0] = _WHITE
    return view.colour


def _draw_path(image: np.ndarray, pixels: np.ndarray, shown: np.ndarray) -> None:
    cuts = np.flatnonzero(np.diff(shown)) + 1
    runs = [run for run, on in zip(np.split(pixels, cuts), np.split(shown, cuts), strict=True) if on.any()]
    cv2.polylines(image, runs, False, _PATH, 2, cv2.LINE_AA)
    if shown[:1].any():
        cv2.circle(image, pixels[0].tolist(), 9, _WHITE, -1, cv2.LINE_AA)
        cv2.circle(image, pixels[0].tolist(), 7, _PATH, -1, cv2.LINE_AA)
