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
_CAMERA = Camera.from_fov(640, 480, np.radians(40))
_INSET_SIZE = (320, 240)
_CUT = 1.7
"""The height above the floor at which the scene is cut open (m)."""
_STOREY_HEIGHT = 2.6
_MIN_STOREY_STEP = 1.0
"""What is under the drone must rise or fall by more than this (m) to be another floor."""
_DOWN = np.array([(x, y, -1) for x in (-0.7, 0, 0.7) for y in (-0.7, 0, 0.7)])


class EnvRenderer:
    """Gymnasium's `render` for one environment. The storey is drawn once, and the flight over it at each call."""

    def __init__(self, mode: str, scene: Scene, period: float) -> None:
        """`period` is the time between frames (s)."""
        if mode not in RENDER_MODES:
            raise InputError(unknown("render mode", str(mode), RENDER_MODES))
        self._mode = mode
        self._scene = scene
        self._period = period
        self._due = 0.0
        self._path: list[np.ndarray] = []
        self._floor = np.inf
        self._window: Any = None

    def record(self, frame: Frame) -> None:
        """To be called at each frame. In `human` mode, it shows it."""
        self._frame = frame
        if frame.time == 0:
            self._path = []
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
        frame = self._frame
        path = np.array(self._path)
        assert frame.colour is not None
        floor = self._floor_under(path[-1])
        if abs(floor - self._floor) > _MIN_STOREY_STEP:
            self._draw_storey(floor)
        picture = self._background.copy()
        on_storey = np.abs(path[1:, 2] - self._floor - _STOREY_HEIGHT / 2) <= _STOREY_HEIGHT / 2
        drone = frame.T_world_camera.apply(np.concatenate([quadrotor(), frustum(frame.camera, 0.6)]))
        draw_lines(picture, _CAMERA, self._T_world_overview, line(path)[on_storey], PATH, 2)
        draw_lines(picture, _CAMERA, self._T_world_overview, drone, DRONE, 1)
        insets = frame.colour, depth_picture(frame.depth, frame.camera.far)
        side = np.vstack([cv2.resize(inset, _INSET_SIZE, interpolation=cv2.INTER_AREA) for inset in insets])
        return np.hstack([picture, side])

    def _floor_under(self, position: np.ndarray) -> float:
        """Its height, by the third deepest of nine rays, so that neither a table nor a stairwell decides it."""
        drops = np.minimum(self._scene.rays.cast(position, _DOWN).distance, position[2] - self._scene.bounds.low[2])
        return position[2] - np.sort(drops)[-3]

    def _draw_storey(self, floor: float) -> None:
        low, high = self._scene.bounds
        box = Box(np.append(low[:2], floor - _MIN_STOREY_STEP), np.append(high[:2], floor + _CUT))
        self._floor = floor
        self._T_world_overview = framing(_CAMERA, box)
        self._background = np.full((_CAMERA.height, _CAMERA.width, 3), BACKGROUND, np.uint8)
        storey = crop(self._scene, box)
        if storey.instances:
            colour, _, faces = Renderer(storey).render(_CAMERA, self._T_world_overview)
            self._background[faces >= 0] = colour[faces >= 0]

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
