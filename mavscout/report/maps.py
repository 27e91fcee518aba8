"""Pictures of a map's mesh with the ceiling cut away, and the flight drawn over them."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
from matplotlib import colormaps

from mavscout.core.camera import Camera
from mavscout.core.mesh import Box, Mesh
from mavscout.core.pose import Pose
from mavscout.report.storeys import CUT, Storey
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import GAMMA, Instance, Material, Part, Scene

_WIDTH = 900
_MAX_HEIGHT = 720
_LINEAR = ((np.arange(256) / 255) ** GAMMA).astype(np.float32)
_INK = (40, 44, 52)
_PATH = (20, 105, 230)
_MARK = (225, 40, 70)
_WHITE = (255, 255, 255)


class Overlay(NamedTuple):
    """What is drawn over a picture of the map, in the world frame."""

    path: np.ndarray
    """(n, 3), from the start."""
    marks: np.ndarray
    """(n, 3): the findings, which are numbered from 1."""


class MapPicture(NamedTuple):
    image: np.ndarray
    """RGB."""
    pixels: Callable[[np.ndarray], np.ndarray]
    """Where (n, 3) points of the world are in it, as (n, 2) columns and rows."""


def heat_colours(mesh: Mesh, heat: np.ndarray) -> np.ndarray:
    """The mesh's own colours in pale grey, turning to red where `heat`, a value from 0 to 1 a vertex, is high."""
    assert mesh.colours is not None
    return _heated(140 + 0.42 * mesh.colours.mean(1, keepdims=True), heat)


def heat_gradient() -> str:
    """The key to those colours from 0 to 1, in CSS."""
    stops = ", ".join("#" + colour.tobytes().hex() for colour in _heated(np.array(210), np.linspace(0, 1, 11)))
    return f"linear-gradient(90deg, {stops})"


def _heated(grey: np.ndarray, heat: np.ndarray) -> np.ndarray:
    share = np.clip(3 * heat - 0.15, 0, 1)[:, None]
    return ((1 - share) * grey + share * 255 * colormaps["YlOrRd"](0.15 + 0.7 * heat)[:, :3]).astype(np.uint8)


def picture(mesh: Mesh, storey: Storey, colours: np.ndarray, overlay: Overlay, oblique: bool) -> MapPicture | None:
    """From straight above, or in perspective like a doll's house; None if the storey is empty.

    The vertices' (n, 3) `colours` are given separately, so that all pictures of one mesh share its cached normals.
    """
    heights = np.maximum.reduce(mesh.vertices[:, 2][mesh.faces.T])
    shown = np.flatnonzero((heights > storey.low) & (heights < storey.floor + CUT))
    if not len(shown):
        return None
    corners = mesh.vertices.take(mesh.faces[shown, 0], axis=0)
    camera, T_world_camera = _framing(corners, oblique)
    if oblique:
        facing = np.einsum("nd,nd->n", mesh.area_vectors.take(shown, axis=0), T_world_camera.position - corners) > 0
        shown = shown[facing] if facing.any() else shown
    faces = mesh.faces.take(shown, axis=0)
    part = Part(mesh.vertices, faces, Material((1, 1, 1)), mesh.normals, colours=_LINEAR[colours])
    image, _, seen_faces = Renderer(Scene("map", (Instance("map", (part,)),))).render(camera, T_world_camera)
    image[seen_faces < 0] = _WHITE

    def pixels(points: np.ndarray) -> np.ndarray:
        return camera.project(T_world_camera.inverse().apply(points)).round().astype(np.int32)

    if not oblique:  # walls are edge on from above, so their tops are drawn as dots
        for corner in pixels(corners[corners[:, 2] > storey.floor + CUT - 0.1]).tolist():
            cv2.circle(image, corner, 2, _INK, -1, cv2.LINE_AA)
    on_path, on_marks = ((points[:, 2] > storey.low) & (points[:, 2] <= storey.high) for points in overlay)
    _draw_path(image, pixels(overlay.path), on_path)
    for index in np.flatnonzero(on_marks)[::-1]:  # the best on top
        _draw_mark(image, str(index + 1), *pixels(overlay.marks[[index]])[0].tolist())
    return MapPicture(image, pixels)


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
    focal = min(_WIDTH / span.size[0], _MAX_HEIGHT / span.size[1])
    height = int(focal * span.size[1]) + 1
    return Camera(_WIDTH, height, focal, focal, _WIDTH / 2 - focal * span.centre[0], -focal * span.low[1]), pose


def _draw_mark(image: np.ndarray, text: str, u: int, v: int) -> None:
    cv2.circle(image, (u, v), 15, _WHITE, -1, cv2.LINE_AA)
    cv2.circle(image, (u, v), 13, _MARK, -1, cv2.LINE_AA)
    (width, height), _ = cv2.getTextSize(text, cv2.FONT_HERSHEY_SIMPLEX, 0.55, 2)
    cv2.putText(image, text, (u - width // 2, v + height // 2), cv2.FONT_HERSHEY_SIMPLEX, 0.55, _WHITE, 2, cv2.LINE_AA)


def _draw_path(image: np.ndarray, pixels: np.ndarray, shown: np.ndarray) -> None:
    cuts = np.flatnonzero(np.diff(shown)) + 1
    runs = [run for run, on in zip(np.split(pixels, cuts), np.split(shown, cuts), strict=True) if on.any()]
    cv2.polylines(image, runs, False, _PATH, 2, cv2.LINE_AA)
    if shown[:1].any():
        cv2.circle(image, pixels[0].tolist(), 9, _WHITE, -1, cv2.LINE_AA)
        cv2.circle(image, pixels[0].tolist(), 7, _PATH, -1, cv2.LINE_AA)
