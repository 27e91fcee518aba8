"""A KITTI odometry or SemanticKITTI sequence: a stereo pair, or depth images made for the left colour camera.

The poses are those of the left grey camera, camera 0, in its own first frame: y points down.
"""

import io
from pathlib import Path

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.datasets.config import SequenceConfig, setting
from mavscout.datasets.images import (
    COLOUR_SUFFIX,
    Decoder,
    Stream,
    as_depth,
    decode_colour,
    decode_depth,
    file_stream,
    numbered_files,
)
from mavscout.datasets.poses import per_frame, read_pose_lines
from mavscout.datasets.source import Calibration, Lens, Source
from mavscout.datasets.stereo import CameraStream, depth_stream
from mavscout.datasets.text import read_lines, read_table


def matches(path: Path) -> bool:
    return (path / "calib.txt").is_file() and ((path / "times.txt").is_file() or (path / "image_2").is_dir())


def read(folder: Path, config: SequenceConfig) -> Source:
    stamps = read_table(folder / "times.txt", 1, "a time in seconds")[:, 0]
    if (late := np.flatnonzero(np.diff(stamps) <= 0)).size:
        raise InputError(f"{folder / 'times.txt'}: the time of frame {late[0] + 1} is not after the one before it")
    is_stereo = config.depth_folder == "depth" and not (folder / "depth").exists()
    number = 0 if is_stereo and not (folder / "image_3").is_dir() and (folder / "image_1").is_dir() else 2
    lens, T_grey_camera = _camera(folder / "calib.txt", number)

    def stream(name: str, suffix: str, decode: Decoder) -> Stream:
        files = numbered_files(folder / name, rf"(\d+){suffix}")
        if files and max(files) >= len(stamps):
            raise InputError(f"{folder / 'times.txt'} has {len(stamps)} times, and none for {files[max(files)]}")
        return file_stream(stamps[list(files)], files.values(), decode)

    def poses(times: np.ndarray) -> np.ndarray:
        path = _poses_file(folder)
        lines = read_pose_lines(path, rows=3)
        if len(lines) != len(stamps):
            raise InputError(f"{path} has {len(lines)} poses, but times.txt has {len(stamps)} times")
        return per_frame(stamps, lines @ T_grey_camera.matrix)(times)

    colour = stream(f"image_{number}", COLOUR_SUFFIX, decode_colour)
    if is_stereo and len((right := stream(f"image_{number + 1}", COLOUR_SUFFIX, decode_colour)).times):
        baseline = (_camera(folder / "calib.txt", number + 1)[1].position - T_grey_camera.position)[0]
        depth = depth_stream(CameraStream(colour, lens), right, baseline, folder)
        return Source(folder, depth, colour, Calibration(lens, 1.0, far=20.0, states_range=True), poses, up="-y")
    depth = stream(config.depth_folder, r"\.(?:png|tiff?|npy)", _decode_depth)
    if not len(depth.times):
        remedy = f"name theirs with {setting('depth_folder')}, or add image_3 for stereo"
        raise InputError(f"{folder / config.depth_folder} has no depth images for image_2; {remedy}")
    return Source(folder, depth, colour, Calibration(lens, None, far=10.0), poses, up="-y")


def _poses_file(folder: Path) -> Path:
    """SemanticKITTI's own, or else the odometry benchmark's, which lies beside `sequences/`."""
    own = folder / "poses.txt"
    benchmark = folder.resolve().parent.parent / "poses" / f"{folder.resolve().name}.txt"
    return benchmark if benchmark.exists() and not own.exists() else own


def _camera(path: Path, number: int) -> tuple[Lens, Pose]:
    """Its lens, and its pose in camera 0: P = K [I | t], where t takes a point from camera 0 to this one."""
    for key, rest in (line.split() for line in read_lines(path)):
        if key.text.strip('":') == f"P{number}":
            projection = np.reshape(rest.numbers(12, "a 3x4 matrix, row by row"), (3, 4))
            lens = Lens.from_matrix(projection, f"{path}, line {key.number}")
            return lens, Pose(position=-np.linalg.solve(projection[:, :3], projection[:, 3]))
    raise InputError(f"{path} has no line `P{number}: ...`, the projection of image_{number}")


def _decode_depth(data: bytes, name: str) -> np.ndarray:
    if not name.lower().endswith(".npy"):
        return decode_depth(data, name)
    try:
        array = np.lib.format.read_array(io.BytesIO(data))
    except ValueError:
        raise InputError(f"{name} is cut off, or is not an array of numbers") from None
    return as_depth(array.squeeze(), name)
