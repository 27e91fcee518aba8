"""EuRoC MAV: a grey stereo pair, an IMU and the body's poses, each in a folder under `mav0`, stamped in nanoseconds."""

from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, FiniteFloat, PositiveFloat, PositiveInt, ValidationError

from mavscout.core.config import first_fault
from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.core.settings import parse_yaml
from mavscout.datasets.config import SequenceConfig
from mavscout.datasets.images import decode_colour
from mavscout.datasets.imu import at_camera
from mavscout.datasets.poses import interpolated, is_unit, rigid
from mavscout.datasets.source import Calibration, Lens, Source
from mavscout.datasets.stereo import CameraStream, depth_stream, rectified
from mavscout.datasets.text import read_table, reading
from mavscout.datasets.tum import listed

_NANOSECONDS = 1e9


class _Matrix(BaseModel):
    data: list[FiniteFloat] = Field(min_length=16, max_length=16)


class _Sensor(BaseModel):
    T_BS: _Matrix


class _Camera(_Sensor):
    resolution: tuple[PositiveInt, PositiveInt]
    camera_model: Literal["pinhole"]
    intrinsics: tuple[PositiveFloat, PositiveFloat, FiniteFloat, FiniteFloat]
    distortion_model: Literal["radial-tangential", "radtan"]
    distortion_coefficients: tuple[FiniteFloat, FiniteFloat, FiniteFloat, FiniteFloat]


def matches(path: Path) -> bool:
    return (_root(path) / "cam0" / "data.csv").is_file()


def read(folder: Path, config: SequenceConfig) -> Source:
    root = _root(folder)
    left, T_body_left = _camera(root / "cam0")
    right, T_body_right = _camera(root / "cam1")
    T_right_left = T_body_right.inverse() @ T_body_left
    if not -T_right_left.position[0] > np.abs(T_right_left.position[1:]).max():
        raise InputError(f"{root}: the calibration does not put cam1 to the right of cam0")
    left, right, T_left_camera = rectified(left, right, T_right_left)
    depth = depth_stream(left, right.images, float(np.linalg.norm(T_right_left.position)), root)
    T_body_camera = T_body_left @ T_left_camera
    imu = np.zeros((0, 7))
    if (samples := root / "imu0" / "data.csv").exists():
        rows = read_table(samples, 7, "a time, an angular rate and an acceleration") / np.r_[_NANOSECONDS, [1] * 6]
        imu = at_camera(rows, _calibration(root / "imu0", _Sensor)[1].inverse() @ T_body_camera)

    def poses(times: np.ndarray) -> np.ndarray:
        return interpolated(_ground_truth(root), config.max_gap)(times) @ T_body_camera.matrix

    return Source(folder, depth, left.images, Calibration(left.lens, 1.0, states_range=True), poses, imu=imu)


def _root(path: Path) -> Path:
    return path / "mav0" if (path / "mav0").is_dir() else path


def _camera(folder: Path) -> tuple[CameraStream, Pose]:
    camera, T_body_camera = _calibration(folder, _Camera)
    images = listed(folder / "data.csv", decode_colour, "data", "nanoseconds")
    lens = Lens(*camera.intrinsics, camera.resolution, camera.distortion_coefficients)
    return CameraStream(images, lens), T_body_camera


def _calibration[Sensor: _Sensor](folder: Path, model: type[Sensor]) -> tuple[Sensor, Pose]:
    """And the sensor's pose on the body. Copies made for OpenCV begin with `%YAML:1.0`, which is not YAML."""
    with reading(path := folder / "sensor.yaml"):
        text = path.read_text("utf-8-sig").replace("%YAML:1.0", "")
    try:
        sensor = model.model_validate(parse_yaml(text, str(path)))
    except ValidationError as error:
        raise InputError(f"{path}: {first_fault(error)}") from None
    return sensor, Pose.from_matrix(rigid(np.reshape(sensor.T_BS.data, (4, 4)), f"{path}, T_BS"))


def _ground_truth(root: Path) -> np.ndarray:
    """As TUM rows. Its quaternions begin with w."""
    if not (path := root / "state_groundtruth_estimate0" / "data.csv").exists():
        raise InputError(f"{root} has no poses: {path.parent.name}/{path.name} is missing")
    rows = read_table(path, 17, "a time, a position, a quaternion, a velocity and two biases")
    if not len(rows) or not is_unit(rows[:, 4:8]).all():
        raise InputError(f"{path} has no poses, or a quaternion that does not have length 1")
    return rows[:, [0, 1, 2, 3, 5, 6, 7, 4]] / np.r_[_NANOSECONDS, [1] * 7]
