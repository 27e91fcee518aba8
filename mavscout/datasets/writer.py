"""Frames as a sequence in TUM layout that opens again without options."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import asdict
from pathlib import Path
from typing import Self, TextIO

import cv2
import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.frame import Frame
from mavscout.datasets import tum
from mavscout.datasets.poses import SAME_TIME, TUM_COLUMNS

_BEYOND = np.iinfo(np.uint16).max
"""The value for "nothing within range". The scale puts it beyond the range, where any reader of the layout sees it."""


class SequenceWriter:
    """Writes into a new or empty folder. What is written so far can be read at any time, so a crash loses nothing."""

    def __init__(self, folder: Path | str) -> None:
        self.folder = Path(folder)
        self._lists: dict[str, TextIO] = {}
        self._open = ExitStack()
        self._previous: Frame | None = None

    def __enter__(self) -> Self:
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot record into {self.folder}: {error.strerror}") from None
        if any(self.folder.iterdir()):
            raise InputError(f"cannot record into {self.folder}: it is not empty")
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def write(self, frame: Frame) -> None:
        time = float(frame.time)
        pose = frame.T_world_camera
        scale = _depth_scale(frame.camera)
        if self._previous is None:
            sensor = tum.Sensor(**asdict(frame.camera), depth_scale=scale)
            (self.folder / tum.SENSOR).write_text(sensor.model_dump_json(indent=2) + "\n", "utf-8")
        elif frame.camera != self._previous.camera or time <= self._previous.time + SAME_TIME:
            raise ValueError("the frames of a sequence must share one camera and come in time order")
        self._previous = frame
        self._append(tum.TRAJECTORY, TUM_COLUMNS, [[time, *pose.position.tolist(), *pose.quaternion.tolist()]])
        self._append(tum.IMU, tum.IMU_COLUMNS, frame.imu.tolist())
        if frame.colour is not None:
            self._add_image(tum.COLOUR_LIST, time, cv2.cvtColor(frame.colour, cv2.COLOR_RGB2BGR))
        self._add_image(tum.DEPTH_LIST, time, _quantised(frame.depth, scale, frame.camera.far))

    def _add_image(self, listing: str, time: float, pixels: np.ndarray) -> None:
        name = f"{Path(listing).stem}/{time:.6f}.png"
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(cv2.imencode(".png", pixels)[1].tobytes())
        self._append(listing, tum.LIST_COLUMNS, [[time, name]])

    def _append(self, name: str, columns: str, rows: Iterable[Iterable[object]]) -> None:
        if name not in self._lists:
            self._lists[name] = self._open.enter_context((self.folder / name).open("w", encoding="utf-8"))
            self._lists[name].write(f"# {columns}\n")
        self._lists[name].writelines(" ".join(map(str, row)) + "\n" for row in rows)
        self._lists[name].flush()


def _depth_scale(camera: Camera) -> float:
    """TUM's own, unless 16 bits cannot hold the range at that scale."""
    return min(tum.DEPTH_SCALE, (_BEYOND - 1) // camera.far)


def _quantised(depth: np.ndarray, scale: float, far: float) -> np.ndarray:
    units = np.clip(np.rint(depth * scale), 1, int(far * scale))
    return np.select([depth > far, depth > 0], [_BEYOND, units], 0).astype(np.uint16)
