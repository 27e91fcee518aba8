"""Poses as functions of time. Each is a 4x4 matrix, full of NaN where the pose is not known."""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.datasets.config import setting
from mavscout.datasets.images import frame_times, numbered_files
from mavscout.datasets.text import ColumnOrderError, Line, read_lines, read_matrix

Poses = Callable[[np.ndarray], np.ndarray]
"""From (n,) times to (n, 4, 4) poses."""

SAME_TIME = 1e-6
"""Timestamps this close are the same instant (s): float64 holds a Unix time to a quarter of it."""
TUM_COLUMNS = "timestamp tx ty tz qx qy qz qw"
_W_FIRST_COLUMNS = "timestamp tx ty tz qw qx qy qz"
_SLACK = 0.02
"""How far rounding and drift may take a stored rotation from a true one."""


def nearest(stamps: np.ndarray, times: np.ndarray) -> np.ndarray:
    """For each time, the index of the nearest of the sorted `stamps`."""
    return np.searchsorted((stamps[1:] + stamps[:-1]) / 2, times)


def matrices(positions: np.ndarray, rotations: Rotation) -> np.ndarray:
    poses = np.tile(np.eye(4), (len(positions), 1, 1))
    poses[:, :3, :3] = rotations.as_matrix()
    poses[:, :3, 3] = positions
    return poses


def from_rows(rows: np.ndarray) -> np.ndarray:
    """(n, 4, 4) from rows of x, y, z, qx, qy, qz, qw."""
    return matrices(rows[:, :3], Rotation.from_quat(rows[:, 3:]))


def is_unit(quaternions: np.ndarray) -> np.ndarray:
    return np.abs(np.linalg.norm(quaternions, axis=-1) - 1) < _SLACK


def interpolated(rows: np.ndarray, max_gap: float) -> Poses:
    """Straight lines and even turns between rows of `TUM_COLUMNS`: never past the ends, nor across `max_gap`."""
    stamps, first = np.unique(rows[:, 0], return_index=True)
    positions = rows[first, 1:4]
    rotations = Rotation.from_quat(rows[first, 4:])

    def at(times: np.ndarray) -> np.ndarray:
        before = np.maximum(np.searchsorted(stamps, times + SAME_TIME) - 1, 0)
        after = np.minimum(before + 1, len(stamps) - 1)
        since = times - stamps[before]
        gap = stamps[after] - stamps[before]
        share = np.clip(since / np.maximum(gap, SAME_TIME), 0, 1)[:, None]
        turn = Rotation.from_rotvec(share * (rotations[before].inv() * rotations[after]).as_rotvec())
        poses = matrices((1 - share) * positions[before] + share * positions[after], rotations[before] * turn)
        bridged = (since > 0) & (since < gap) & (gap <= max_gap + SAME_TIME)
        poses[~bridged & (np.abs(since) > SAME_TIME)] = np.nan
        return poses

    return at


def per_frame(stamps: np.ndarray, poses: np.ndarray) -> Poses:
    """Poses that hold at their own sorted `stamps` only."""

    def at(times: np.ndarray) -> np.ndarray:
        index = nearest(stamps, times)
        return np.where((np.abs(stamps[index] - times) <= SAME_TIME)[:, None, None], poses[index], np.nan)

    return at


def read_trajectory(path: Path, w_first: bool = False, remedy: str = "") -> np.ndarray:
    """Rows of `TUM_COLUMNS` as they are written, without those that a tracker writes when it is lost: NaN or zeros.

    A heading that puts qw first is an error unless `w_first`. `remedy` replaces the option that the error names.
    """
    headers = (TUM_COLUMNS, _W_FIRST_COLUMNS) if w_first else (TUM_COLUMNS,)

    def rows() -> Iterable[list[float]]:
        for line in _pose_lines(path, *headers):
            row = line.numbers(8, f"`{TUM_COLUMNS}`", finite=False)
            if np.isfinite(row).all() and any(row[1:]):
                if not is_unit(np.array(row[4:])):
                    raise line.fault(f"the quaternion {row[4:]} does not have length 1")
                yield row

    try:
        return _some(np.fromiter(rows(), np.dtype((float, (8,)))), path)
    except ColumnOrderError as error:
        remedy = remedy or f"for qw before qx, give {setting('quaternion_order', 'wxyz')}"
        raise InputError(f"{error}; {remedy}") from None


def pose_files(folder: Path, pattern: str) -> Poses:
    """From numbered files that each hold one 4x4 matrix."""

    def at(times: np.ndarray) -> np.ndarray:
        files = numbered_files(folder, pattern)
        poses = np.array([rigid(read_matrix(path, 4, finite=False), str(path)) for path in files.values()])
        return per_frame(frame_times(files), _some(poses, folder))(times)

    return at


def read_pose_lines(path: Path, rows: int) -> np.ndarray:
    """(n, 4, 4) from a file with the first `rows` rows of frame i's matrix on its i-th line."""
    poses = []
    for line in _pose_lines(path):
        pose = np.eye(4)
        pose[:rows] = np.reshape(line.numbers(4 * rows, f"a {rows}x4 matrix, row by row", finite=False), (rows, 4))
        poses.append(rigid(pose, f"{path}, line {line.number}"))
    return _some(np.array(poses), path)


def _pose_lines(path: Path, *headers: str) -> Iterable[Line]:
    if not path.exists():
        raise InputError(f"{path.parent} has no poses: {path.name} is missing")
    return read_lines(path, *headers)


def _some(poses: np.ndarray, path: Path) -> np.ndarray:
    if not len(poses):
        raise InputError(f"{path} has no poses")
    return poses


def rigid(pose: np.ndarray, where: str) -> np.ndarray:
    """The pose with the nearest true rotation, or NaN if it is marked as lost."""
    if not np.isfinite(pose).all() or not pose[:3].any():
        return np.full((4, 4), np.nan)
    left, scales, right = np.linalg.svd(pose[:3, :3])
    if np.abs([*scales - 1, *pose[3] - (0, 0, 0, 1)]).max() > _SLACK or np.linalg.det(pose[:3, :3]) < 0:
        raise InputError(f"{where}: the matrix is not a rotation and a translation, written row by row")
    return Pose(left @ right, pose[:3, 3]).matrix
