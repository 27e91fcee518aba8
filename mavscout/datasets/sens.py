"""What ScanNet's C++ SensReader exports, as BundleFusion, 3RScan and 12-Scenes ship it.

The files are named as in 7-Scenes, depth may be PGM, and `_info.txt` or `info.txt` holds the calibration.
"""

from pathlib import Path

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.datasets import seven_scenes
from mavscout.datasets.config import SequenceConfig
from mavscout.datasets.poses import rigid
from mavscout.datasets.source import Calibration, Lens, Source
from mavscout.datasets.text import read_lines


def matches(path: Path) -> bool:
    return seven_scenes.matches(path) and _info_file(path) is not None


def read(folder: Path, config: SequenceConfig) -> Source:
    path = _info_file(folder)
    assert path is not None
    info = _Info(path)
    depth_scale = info.numbers("m_depthShift", 1)[0]
    if depth_scale <= 0:
        raise InputError(f"{path}: m_depthShift must be positive; got {depth_scale:g}")
    T_depth_colour = info.extrinsics("Depth").inverse() @ info.extrinsics("Color")
    is_apart = not np.allclose(T_depth_colour.matrix, np.eye(4), atol=1e-6)
    calibration = Calibration(
        depth_lens=info.lens("Depth"),
        depth_scale=depth_scale,
        colour_lens=info.lens("Color"),
        T_depth_colour=T_depth_colour if is_apart else None,
        no_depth=65535,
    )
    return seven_scenes.numbered_frames(folder, calibration)


def _info_file(folder: Path) -> Path | None:
    """In the folder or beside it. Other files have these names too, so it must hold a calibration."""
    paths = (parent / name for parent in (folder, folder.resolve().parent) for name in ("_info.txt", "info.txt"))
    return next((path for path in paths if path.is_file() and b"m_calibration" in path.read_bytes()), None)


class _Info:
    """Lines of `key = value`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._values = {}
        for line in read_lines(path):
            key, _, value = line.text.partition("=")
            self._values[key.strip()] = line._replace(text=value.strip())

    def numbers(self, key: str, count: int) -> list[float]:
        if key not in self._values:
            raise InputError(f"{self._path} has no line `{key} = ...`")
        return self._values[key].numbers(count, f"{count} numbers for {key}" if count > 1 else f"a number for {key}")

    def lens(self, camera: str) -> Lens:
        key = f"m_calibration{camera}Intrinsic"
        return Lens.from_matrix(np.reshape(self.numbers(key, 16), (4, 4)), f"{self._path}, {key}")

    def extrinsics(self, camera: str) -> Pose:
        """The camera's pose in the rig, which is the identity unless it is stated."""
        key = f"m_calibration{camera}Extrinsic"
        if key not in self._values:
            return Pose()
        return Pose.from_matrix(rigid(np.reshape(self.numbers(key, 16), (4, 4)), f"{self._path}, {key}"))
