"""Rigid transforms. `T_a_b` maps points from frame b to frame a."""

from dataclasses import dataclass, field

import numpy as np
from scipy.spatial.transform import Rotation


@dataclass(frozen=True, eq=False)
class Pose:
    """A (3, 3) rotation and a position (m). `T_a_b @ T_b_c` is `T_a_c`."""

    rotation: np.ndarray = field(default_factory=lambda: np.eye(3))
    position: np.ndarray = field(default_factory=lambda: np.zeros(3))

    @staticmethod
    def from_yaw(position: np.ndarray | tuple[float, ...], yaw: float) -> Pose:
        """A level pose, turned by `yaw` about Z."""
        c, s = np.cos(yaw), np.sin(yaw)
        return Pose(np.array([[c, -s, 0], [s, c, 0], [0, 0, 1.0]]), np.array(position, float))

    @staticmethod
    def from_matrix(matrix: np.ndarray) -> Pose:
        return Pose(np.array(matrix[:3, :3], float), np.array(matrix[:3, 3], float))

    @property
    def matrix(self) -> np.ndarray:
        matrix = np.eye(4)
        matrix[:3, :3], matrix[:3, 3] = self.rotation, self.position
        return matrix

    @property
    def quaternion(self) -> np.ndarray:
        """x, y, z, w."""
        return Rotation.from_matrix(self.rotation).as_quat()

    @property
    def yaw(self) -> float:
        """The heading of this frame's x axis."""
        return float(np.arctan2(self.rotation[1, 0], self.rotation[0, 0]))

    def inverse(self) -> Pose:
        return Pose(self.rotation.T.copy(), -self.rotation.T @ self.position)

    def apply(self, points: np.ndarray) -> np.ndarray:
        return points @ self.rotation.T + self.position

    def __matmul__(self, other: Pose) -> Pose:
        return Pose(self.rotation @ other.rotation, self.apply(other.position))

    def separation(self, other: Pose) -> tuple[float, float]:
        """The distance (m) and the angle (rad) between two poses."""
        cosine = (np.sum(self.rotation * other.rotation) - 1) / 2
        return float(np.linalg.norm(self.position - other.position)), float(np.arccos(np.clip(cosine, -1, 1)))


Track = dict[float, Pose]
"""A camera's poses by time, in time order."""

T_BODY_CAMERA = Pose(np.array([[0.0, 0, 1], [-1, 0, 0], [0, -1, 0]]))
"""Optical axes (x right, y down, z forward) in body axes (x forward, y left, z up). A robot's mount is its own."""


def rows_of(track: Track) -> np.ndarray:
    """(n, 8): time, position and quaternion, as in a TUM trajectory."""
    return np.array([np.r_[time, pose.position, pose.quaternion] for time, pose in track.items()]).reshape(-1, 8)


def wrap[Angle: (float, np.ndarray)](angle: Angle) -> Angle:
    """The same angle within [-pi, pi)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi
