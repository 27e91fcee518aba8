"""What every picture of a flight shares: its colours, where to look from, and the lines that are drawn over it."""

from collections.abc import Sequence

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.mesh import Box
from mavscout.core.pose import Pose

BACKGROUND, PATH, PLAN, DRONE, FOUND = (20, 21, 23), (30, 130, 255), (40, 220, 130), (255, 190, 30), (240, 50, 85)
OBLIQUE = np.array([0.1, 0.5, -0.86])
"""The direction in which one looks into a doll's house."""
_Z = np.array([0.0, 0, 1])
_FILL = 0.94
"""The share of a picture's side that a framed box takes."""
_ARM, _ROTOR = 0.13, 0.1
"""The drone is drawn about twice its size (m), or it would be lost in a building."""


def depth_picture(depth: np.ndarray, far: float) -> np.ndarray:
    """RGB: purple for near and yellow for `far`. What was not measured, or is out of range, is dark."""
    measured = np.isfinite(depth)
    shades = 255 * np.where(measured, depth / far, 0).clip(0, 1)
    picture = cv2.applyColorMap(shades.astype(np.uint8), cv2.COLORMAP_VIRIDIS)[..., ::-1].copy()
    picture[~measured] = BACKGROUND
    return picture


def framing(camera: Camera, box: Box, direction: np.ndarray = OBLIQUE, up: np.ndarray = _Z) -> Pose:
    """The nearest pose of a level camera that looks along `direction` and has all of a box in view."""
    reach = _FILL * np.tan(np.array([camera.horizontal_fov, camera.vertical_fov]) / 2)
    forward = direction / np.linalg.norm(direction)
    right = np.cross(forward, up)
    right /= np.linalg.norm(right)
    rotation = np.column_stack([right, np.cross(forward, right), forward])
    corners = np.where(np.indices((2, 2, 2)).reshape(3, -1).T, box.high, box.low) @ rotation
    # On each axis, two sides of the frustum touch the box, and the eye is where they meet.
    slack = corners[:, 2:] * reach
    low, high = (corners[:, :2] + slack).min(0), (corners[:, :2] - slack).max(0)
    return Pose(rotation, rotation @ np.append((low + high) / 2, ((low - high) / 2 / reach).min()))


def draw_lines(
    picture: np.ndarray, camera: Camera, T_world_camera: Pose, pairs: np.ndarray, colour: Sequence[int], width: int
) -> None:
    """Draw (n, 2, 3) pairs of world points over a camera's picture."""
    seen = T_world_camera.inverse().apply(pairs)
    pixels = camera.project(seen[(seen[..., 2] > camera.near).all(1)].reshape(-1, 3)).clip(-1e5, 1e5)
    cv2.polylines(picture, list((16 * pixels).astype(np.int32).reshape(-1, 2, 2)), False, colour, width, cv2.LINE_AA, 4)


def line(points: np.ndarray) -> np.ndarray:
    """(n - 1, 2, 3) pairs, through (n, 3) points."""
    return np.stack([points[:-1], points[1:]], 1).reshape(-1, 2, 3)


def frustum(camera: Camera, depth: float) -> np.ndarray:
    """Pairs, in the camera's frame."""
    corners = depth * camera.rays[[0, 0, -1, -1, 0], [0, -1, -1, 0, 0]]
    return np.concatenate([line(corners), np.stack([0 * corners[:4], corners[:4]], 1)])


def quadrotor() -> np.ndarray:
    """Pairs, in the camera's frame."""
    turn = np.linspace(0, 2 * np.pi, 17)
    ring = _ROTOR * np.column_stack([np.cos(turn), 0 * turn, np.sin(turn)])
    hubs = _ARM * np.array([(1, 0, 1), (-1, 0, -1), (1, 0, -1), (-1, 0, 1)])
    return np.concatenate([hubs.reshape(2, 2, 3), *(line(hub + ring) for hub in hubs)])
