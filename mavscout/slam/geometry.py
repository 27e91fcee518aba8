"""SE(3), and fitting one set of points to another. A twist is (rotation vector, translation), as in gtsam."""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from mavscout.core.camera import Camera
from mavscout.core.pose import Pose


class Similarity(NamedTuple):
    """A transform in Sim(3): it scales about the origin, and then moves rigidly."""

    pose: Pose
    scale: float = 1.0

    def apply(self, points: np.ndarray) -> np.ndarray:
        return self.pose.apply(self.scale * points)

    def move(self, pose: Pose) -> Pose:
        return Pose(self.pose.rotation @ pose.rotation, self.apply(pose.position))


def skew(vector: np.ndarray) -> np.ndarray:
    """The matrix of the cross product with `vector`."""
    x, y, z = vector
    return np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])


def exp(twist: np.ndarray) -> Pose:
    return Pose(cv2.Rodrigues(np.asarray(twist[:3], float))[0], _left_jacobian(twist[:3]) @ twist[3:])


def log(pose: Pose) -> np.ndarray:
    rotation_vector = Rotation.from_matrix(pose.rotation, assume_valid=True).as_rotvec()
    return np.concatenate([rotation_vector, np.linalg.solve(_left_jacobian(rotation_vector), pose.position)])


def adjoint(pose: Pose) -> np.ndarray:
    """(6, 6): `pose @ exp(twist)` is `exp(adjoint(pose) @ twist) @ pose`."""
    matrix = np.zeros((6, 6))
    matrix[:3, :3] = matrix[3:, 3:] = pose.rotation
    matrix[3:, :3] = skew(pose.position) @ pose.rotation
    return matrix


def back_project(camera: Camera, pixels: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """(n, 3): the points that (n, 2) pixel coordinates see at these planar depths. `Camera.project` undoes it."""
    rays = (pixels - (camera.cx, camera.cy)) / (camera.fx, camera.fy)
    return np.column_stack([rays * depths[:, None], depths])


def solve_pnp(
    camera: Camera, points: np.ndarray, pixels: np.ndarray, max_error: float, min_inliers: float
) -> Pose | None:
    """The pose of a camera that sees (n, 3) points at (n, 2) pixels, by RANSAC. `max_error` is in pixels."""
    if len(points) < min_inliers:
        return None
    K = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    found, rotation, translation, inliers = cv2.solvePnPRansac(
        points, pixels, K, np.zeros(4), iterationsCount=200, reprojectionError=max_error, flags=cv2.SOLVEPNP_AP3P
    )
    if not (found and len(inliers) >= min_inliers and np.isfinite([rotation, translation]).all()):
        return None
    return Pose(cv2.Rodrigues(rotation)[0], translation[:, 0]).inverse()


def nearest_rotation(matrix: np.ndarray) -> np.ndarray:
    """Of a (3, 3) matrix, or of each in a stack."""
    left, _, right = np.linalg.svd(matrix)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return left @ right


def fit(source: np.ndarray, target: np.ndarray, scaled: bool = False) -> Similarity:
    """What takes (n, 3) `source` nearest to `target`, by least squares (Umeyama). It is rigid unless `scaled`."""
    from_centre, to_centre = source.mean(0), target.mean(0)
    covariance = (target - to_centre).T @ (source - from_centre)
    spread = np.sum((source - from_centre) ** 2)
    rotation = nearest_rotation(covariance)
    scale = float(np.sum(rotation * covariance) / spread) if scaled and spread > 0 else 1.0
    return Similarity(Pose(rotation, to_centre - scale * rotation @ from_centre), scale)


def _left_jacobian(rotation_vector: np.ndarray) -> np.ndarray:
    angle = float(np.sqrt(rotation_vector @ rotation_vector))
    cross = skew(rotation_vector)
    if angle < 1e-4:
        return np.eye(3) + cross / 2 + cross @ cross / 6
    return np.eye(3) + (1 - np.cos(angle)) / angle**2 * cross + (angle - np.sin(angle)) / angle**3 * cross @ cross
