"""Where each open tab looks from."""

from threading import Thread
from time import monotonic, sleep

import numpy as np
from viser import ClientHandle, ViserServer

from mavscout.core.camera import Camera
from mavscout.core.mesh import Box
from mavscout.core.pictures import OBLIQUE, framing

ABOVE = np.array([0, 1e-3, -1])
_FOV = np.radians(35)
_FLIGHT = 0.7
"""How long a move takes (s)."""


class Eyes:
    def __init__(self, server: ViserServer) -> None:
        self._server = server
        self._flights: dict[int, float] = {}
        """When each tab's move began."""
        self._placed: set[int] = set()
        server.initial_camera.fov, server.initial_camera.near = _FOV, 0.05

    def welcome(self, box: Box, direction: np.ndarray = OBLIQUE) -> None:
        """Show a box to the tabs that are new."""
        for number, tab in self._server.get_clients().items():
            if number not in self._placed:
                self._placed.add(number)
                _place(tab, _view_of(tab, box, direction))

    def fly(self, tab: ClientHandle, box: Box, direction: np.ndarray) -> None:
        """Glide to where a box fills the view, seen along `direction`."""
        Thread(target=self._glide, args=(tab, _view_of(tab, box, direction)), daemon=True).start()

    def follow(self, point: np.ndarray) -> None:
        for number, tab in self._server.get_clients().items():
            if number not in self._flights:
                _place(tab, np.array([tab.camera.position - tab.camera.look_at + point, point]))

    def _glide(self, tab: ClientHandle, end: np.ndarray) -> None:
        start, number, share = np.array([tab.camera.position, tab.camera.look_at]), tab.client_id, 0.0
        began = self._flights[number] = monotonic()
        while share < 1 and self._flights.get(number) == began and number in self._server.get_clients():
            share = min((monotonic() - began) / _FLIGHT, 1)
            _place(tab, start + (end - start) * share**2 * (3 - 2 * share))
            sleep(1 / 40)
        if self._flights.get(number) == began:
            del self._flights[number]


def _view_of(tab: ClientHandle, box: Box, direction: np.ndarray) -> np.ndarray:
    """The eye, and the point that it turns about."""
    width, height = max(tab.camera.image_width, 1), max(tab.camera.image_height, 1)
    pose = framing(Camera.from_fov(width, height, 2 * np.arctan(np.tan(_FOV / 2) * width / height)), box, direction)
    forward = pose.rotation[:, 2]
    return np.array([pose.position, pose.position + forward * (forward @ (box.centre - pose.position))])


def _place(tab: ClientHandle, view: np.ndarray) -> None:
    with tab.atomic():
        tab.camera.position, tab.camera.look_at = view
