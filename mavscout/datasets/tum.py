"""TUM RGB-D: lists of stamped images and a trajectory. A recorded episode adds its camera and its IMU samples."""

import re
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import PositiveFloat, PositiveInt

from mavscout.core.config import Config
from mavscout.core.errors import InputError
from mavscout.datasets.config import SequenceConfig, setting
from mavscout.datasets.images import NO_IMAGES, Decoder, Stream, decode_colour, decode_depth, file_stream
from mavscout.datasets.poses import interpolated, read_trajectory
from mavscout.datasets.source import Calibration, Lens, Source
from mavscout.datasets.text import read_json, read_lines, read_table

DEPTH_LIST = "depth.txt"
COLOUR_LIST = "rgb.txt"
TRAJECTORY = "groundtruth.txt"
IMU = "imu.txt"
SENSOR = "sensor.json"
LIST_COLUMNS = "timestamp filename"
IMU_COLUMNS = "timestamp wx wy wz ax ay az"
DEPTH_SCALE = 5000.0

_LATEST = 1e11
"""A Unix time in seconds is less, and one in milliseconds or nanoseconds is more."""
_IN_A_SECOND = {"seconds": 1.0, "nanoseconds": 1e9}
_FREIBURG = {
    "1": Lens(517.3, 516.5, 318.6, 255.3, (640, 480)),
    "2": Lens(520.9, 521.0, 325.1, 249.7, (640, 480)),
    "3": Lens(535.4, 539.2, 320.1, 247.6, (640, 480)),
}


class Sensor(Config):
    """The file `SENSOR`: a `Camera`'s fields, and the depth images' units per metre."""

    format: Literal[1] = 1
    width: PositiveInt
    height: PositiveInt
    fx: PositiveFloat
    fy: PositiveFloat
    cx: float
    cy: float
    near: PositiveFloat
    far: PositiveFloat
    depth_scale: PositiveFloat


def matches(path: Path) -> bool:
    return (path / DEPTH_LIST).is_file() or (path / COLOUR_LIST).is_file()


def read(folder: Path, config: SequenceConfig) -> Source:
    depth = listed(folder / DEPTH_LIST, decode_depth)
    has_colour = (folder / COLOUR_LIST).exists() or (folder / "rgb").exists()
    colour = listed(folder / COLOUR_LIST, decode_colour) if has_colour else NO_IMAGES

    def poses(times: np.ndarray) -> np.ndarray:
        rows = read_trajectory(folder / TRAJECTORY, w_first=config.quaternion_order == "wxyz")
        return interpolated(rows, config.max_gap)(times)

    if not (folder / SENSOR).exists():
        return Source(folder, depth, colour, _published(folder), poses)
    imu = np.zeros((0, 7))
    if (folder / IMU).exists():
        imu = read_table(folder / IMU, 7, f"`{IMU_COLUMNS}`", header=IMU_COLUMNS)
    return Source(folder, depth, colour, _recorded(folder, config), poses, imu=imu[imu[:, 0].argsort(kind="stable")])


def listed(path: Path, decode: Decoder, folder: str = "", unit: str = "seconds") -> Stream:
    """The images in a list of times and names. They lie in a `folder` beside it, and some may be missing."""
    lines = list(read_lines(path, LIST_COLUMNS))
    times, files = [], []
    for line in lines:
        stamp, name = line.split()
        if not name.text:
            raise line.fault(f"expected `{LIST_COLUMNS}`; got {line.text!r:.80}")
        times.append(stamp.numbers(1, f"a timestamp in {unit}")[0] / _IN_A_SECOND[unit])
        if abs(times[-1]) > _LATEST:
            raise line.fault(f"the timestamp {stamp.text} is too large to be in {unit}")
        files.append(path.parent / folder / name.text.strip('"').replace("\\", "/"))
    if not files:
        raise InputError(f"{path} lists no images")
    if not any(file.is_file() for file in files):
        raise lines[0].fault(f"expected `{LIST_COLUMNS}`, but there is no file {lines[0].split()[1].text!r:.80}")
    return file_stream(times, files, decode)


def _published(folder: Path) -> Calibration:
    """The benchmark's calibration, if the folder's name or the list's heading says which of its Kinects was used."""
    with (folder / DEPTH_LIST).open(encoding="utf-8-sig") as file:
        heading = " ".join(islice(file, 3))
    kinect = re.search(r"freiburg([123])_", f"{heading} {folder.resolve().name}")
    return Calibration(_FREIBURG[kinect[1]], DEPTH_SCALE) if kinect else Calibration(None, None)


def _recorded(folder: Path, config: SequenceConfig) -> Calibration:
    sensor = read_json(folder / SENSOR, Sensor)
    if config.far is not None and config.far > sensor.far:
        raise InputError(f"{folder} holds no depth beyond {sensor.far:g} m; {setting('far')} must not be greater")
    lens = Lens(sensor.fx, sensor.fy, sensor.cx, sensor.cy, (sensor.width, sensor.height))
    return Calibration(lens, sensor.depth_scale, near=sensor.near, far=sensor.far, states_range=True)
