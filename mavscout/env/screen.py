"""The environments' render modes: the drone's storey of the true scene, beside what its camera sees."""

import warnings
from time import monotonic, sleep
from typing import Any

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError, unknown
from mavscout.core.frame import Frame
from mavscout.core.mesh import Box
from mavscout.core.pictures import BACKGROUND, DRONE, PATH, depth_picture, draw_lines, framing, frustum, line, quadrotor
from mavscout.scenarios.cropping import crop
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import Scene

RENDER_MODES = ["rgb_array", "human"]
_CAMERA, _INSET = Camera.from_fov(640, 480, np.radians(40)), (320, 240)
_CUT, _HEADROOM = 1.7, 2.6
"""Above the floor (m): where the scene is cut, and where the storey ends."""
_FURNITURE = 1.0
"""What is under the drone must rise or fall by more than this (m) to be another floor."""
_DOWN = np.array([(x, y, -1) for x in (-0.7, 0, 0.7) for y in (-0.7, 0, 0.7)])


class Screen:
    def __init__(self, mode: str, scene: Scene, period: float) -> None:
        """`period` is the time between frames (s)."""
        if mode not in RENDER_MODES:
            raise InputError(unknown("render mode", str(mode), RENDER_MODES))
        self._mode, self._scene, self._period, self._due = mode, scene, period, 0.0
        self._path: list[np.ndarray] = []
        self._floor = np.inf
        self._window: Any = None

    def note(self, frame: Frame) -> None:
        """To be called at each frame. In `human` mode, it shows it."""
        self._frame, self._path = frame, self._path if frame.time else []
        self._path.append(frame.T_world_camera.position)
        if self._mode == "human":
            self._show(self._picture())

    def render(self) -> np.ndarray | None:
        """(480, 960, 3) RGB in `rgb_array` mode."""
        return self._picture() if self._mode == "rgb_array" and self._path else None

    def close(self) -> None:
        if self._window is not None:
            from matplotlib import pyplot

            pyplot.close(self._window.figure)

    def _picture(self) -> np.ndarray:
        frame, path = self._frame, np.array(self._path)
        assert frame.colour is not None
        drops = np.minimum(self._scene.rays.cast(path[-1], _DOWN).distance, path[-1, 2] - self._scene.bounds.low[2])
        if abs((floor := path[-1, 2] - np.sort(drops)[-3]) - self._floor) > _FURNITURE:
            self._draw_storey(floor)
        picture, on_storey = self._storey.copy(), np.abs(path[1:, 2] - self._floor - _HEADROOM / 2) <= _HEADROOM / 2
        drone = frame.T_world_camera.apply(np.concatenate([quadrotor(), frustum(frame.camera, 0.6)]))
        draw_lines(picture, _CAMERA, self._eye, line(path)[on_storey], PATH, 2)
        draw_lines(picture, _CAMERA, self._eye, drone, DRONE, 1)
        insets = frame.colour, depth_picture(frame.depth, frame.camera.far)
        return np.hstack(
            [picture, np.vstack([cv2.resize(inset, _INSET, interpolation=cv2.INTER_AREA) for inset in insets])]
        )

    def _draw_storey(self, floor: float) -> None:
        low, high = self._scene.bounds
        box = Box(np.append(low[:2], floor - _FURNITURE), np.append(high[:2], floor + _CUT))
        self._floor, self._eye = floor, framing(_CAMERA, box)
        self._storey = np.full((_CAMERA.height, _CAMERA.width, 3), BACKGROUND, np.uint8)
        if (storey := crop(self._scene, box)).instances:
            colour, _, faces = Renderer(storey).render(_CAMERA, self._eye)
            self._storey[faces >= 0] = colour[faces >= 0]

    def _show(self, picture: np.ndarray) -> None:
        from matplotlib import pyplot

        if self._window is None:
            figure = pyplot.figure(figsize=(picture.shape[1] / 100, picture.shape[0] / 100), dpi=100)
            axes = figure.add_axes((0, 0, 1, 1), frameon=False, xticks=[], yticks=[])
            self._window = axes.imshow(picture)
            if figure.canvas.required_interactive_framework is None:
                warnings.warn("no window can be opened: there is no display, or no Tk or Qt", stacklevel=2)
            else:
                figure.show()
        if pyplot.fignum_exists(self._window.figure.number):  # or the user has closed it
            self._window.set_data(picture)
            self._window.figure.canvas.draw_idle()
            self._window.figure.canvas.flush_events()
        if self._window.figure.canvas.required_interactive_framework is not None:  # no faster than real time
            sleep(max(self._due - monotonic(), 0))
            self._due = monotonic() + self._period
