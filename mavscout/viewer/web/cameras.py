"""The viewport's camera, of which each open tab has its own."""

from collections.abc import Callable
from threading import Thread
from time import monotonic, sleep

import numpy as np
from scipy.spatial.transform import Rotation
from viser import ClientHandle, ViserServer

from mavscout.core.camera import Camera
from mavscout.core.mesh import Box
from mavscout.core.pictures import OBLIQUE, framing
from mavscout.core.pose import Pose

ABOVE = np.array([0, 1e-3, -1])
_FOV = np.radians(35)
_UPRIGHT = 0.5
"""Z is taken to be up if the cosine between it and the top of the camera's picture is above this."""
_MOVE_TIME = 0.7
"""How long a move takes (s)."""


class ViewportCameras:
    """Places and moves the tabs' cameras. A placement is (2, 3): the eye, and the point that it orbits."""

    def __init__(self, server: ViserServer) -> None:
        self._server = server
        self._moves: dict[int, float] = {}
        """When each tab's move began."""
        self._ends: dict[int, np.ndarray] = {}
        """Where it leads."""
        self._framed: dict[int, tuple[tuple[int, int], np.ndarray]] = {}
        self._axes = np.eye(3)
        """Right, ahead and up."""
        server.initial_camera.fov = _FOV
        server.initial_camera.near = 0.05

    def align_with_recording(self, R_world_camera: np.ndarray) -> bool:
        """Look at a recording from where it was filmed, since its surfaces have no backs. Returns whether Z is up."""
        up = -R_world_camera[:, 1] / (np.linalg.norm(R_world_camera[:, 1]) + 1e-9)
        is_upright = up[2] > _UPRIGHT or not up.any()
        if not is_upright:
            self._axes = Rotation.align_vectors(up, [0, 0, 1])[0].as_matrix()
            self._server.scene.set_up_direction(up)
        self._axes = self._turned_to(R_world_camera[:, 2])
        return bool(is_upright)

    def frame_new_tabs(self, box: Callable[[], Box]) -> None:
        """Show a box to the tabs that are new, and fit it again if one changes its size before it has been moved."""
        for number, tab in self._server.get_clients().items():
            size = tab.camera.image_width, tab.camera.image_height
            size_then, eye_then = self._framed.get(number, (None, tab.camera.position))
            if size != size_then and np.allclose(tab.camera.position, eye_then, atol=1e-3):
                tab.camera.up_direction = self._axes[:, 2]
                view = _view_of(tab, box(), OBLIQUE, self._axes)
                _place(tab, view)
                self._framed[number] = size, view[0]

    def fly(self, number: int | None, box: Box, direction: np.ndarray, ahead: np.ndarray | None = None) -> None:
        """Move a tab's camera smoothly to where a box fills the view, seen along a (3,) `direction`.

        In that direction z is up, and y is the heading of the (3,) vector `ahead`, if one is given.
        """
        if number is not None and (tab := self._server.get_clients().get(number)):
            end = _view_of(tab, box, direction, self._axes if ahead is None else self._turned_to(ahead))
            self._ends[number] = end
            self._moves[number] = monotonic()
            Thread(target=self._animate, args=(tab, end, self._moves[number]), daemon=True).start()

    def pull_back(self, is_gone: Callable[[np.ndarray], bool], box: Box) -> None:
        """Show a box, from the same side, to each tab that looks at a (3,) point where nothing is shown any more."""
        for number, tab in self._server.get_clients().items():
            eye, point = self._ends[number] if number in self._moves else (tab.camera.position, tab.camera.look_at)
            if number in self._framed and is_gone(point):
                self.fly(number, box, (point - eye) @ self._axes)

    def follow(self, point: np.ndarray) -> None:
        """Shift each camera that is not moving already, so that it orbits this point."""
        for number, tab in self._server.get_clients().items():
            if number not in self._moves:
                _place(tab, np.array([tab.camera.position - tab.camera.look_at + point, point]))

    def _turned_to(self, ahead: np.ndarray) -> np.ndarray:
        x, y, _ = ahead @ self._axes
        return self._axes @ Pose.from_yaw((0, 0, 0), np.arctan2(-x, y)).rotation

    def _animate(self, tab: ClientHandle, end: np.ndarray, began: float) -> None:
        start = np.array([tab.camera.position, tab.camera.look_at])
        number = tab.client_id
        share = 0.0
        while share < 1 and self._moves.get(number) == began and number in self._server.get_clients():
            share = min((monotonic() - began) / _MOVE_TIME, 1)
            _place(tab, start + (end - start) * share**2 * (3 - 2 * share))
            sleep(1 / 40)
        if self._moves.get(number) == began:
            del self._moves[number]


def _view_of(tab: ClientHandle, box: Box, direction: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """The placement at which a box fills a tab's view."""
    width, height = max(tab.camera.image_width, 1), max(tab.camera.image_height, 1)
    pose = framing(
        Camera.from_fov(width, height, 2 * np.arctan(np.tan(_FOV / 2) * width / height)),
        box,
        axes @ direction,
        axes[:, 2],
    )
    forward = pose.rotation[:, 2]
    return np.array([pose.position, pose.position + forward * (forward @ (box.centre - pose.position))])


def _place(tab: ClientHandle, view: np.ndarray) -> None:
    with tab.atomic():
        tab.camera.position, tab.camera.look_at = view
