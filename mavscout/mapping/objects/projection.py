"""How well a frame shows each object, from the points of its surface."""

from typing import NamedTuple

import numpy as np

from mavscout.core.frame import Frame
from mavscout.core.kernel import inline, kernel

_SLACK = 0.08, 0.03
"""A point is on the measured surface within this depth (m), plus this share of its own."""
_OFF = 0.04
"""How far to one side of its surface a point may be (m)."""


class Projections(NamedTuple):
    """A row for each object. The last three are shares of its points."""

    windows: np.ndarray
    """Left, top, right, bottom of what is inside the image (pixels)."""
    inside: np.ndarray
    visible: np.ndarray
    """Inside, and with nothing in front."""
    gone: np.ndarray
    """Inside, and seen through."""

    @property
    def sides(self) -> np.ndarray:
        """Of a square as large as the window (pixels)."""
        return np.sqrt((self.windows[:, 2:] - self.windows[:, :2]).prod(1))


def project(points: np.ndarray, frame: Frame) -> Projections:
    """`points` is (objects, samples, 3), in the world frame."""
    projections = Projections(np.zeros((len(points), 4)), *np.zeros((3, len(points))))
    T_camera_world = frame.T_world_camera.inverse()
    depth = np.ascontiguousarray(frame.depth)
    _project(points, T_camera_world.matrix, frame.camera.lens, frame.camera.far, depth, projections)
    return projections


@inline
def _is_clear(depth: np.ndarray, v: int, u: int, reach: int, z: float) -> bool:
    """Whether the pixels around one all measure more than `z`. A point on a thin thing may be a little off."""
    for row in range(max(v - reach, 0), min(v + reach + 1, depth.shape[0])):
        for column in range(max(u - reach, 0), min(u + reach + 1, depth.shape[1])):
            if not depth[row, column] > z:
                return False
    return True


@kernel
def _project(
    points: np.ndarray, T: np.ndarray, lens: np.ndarray, far: float, depth: np.ndarray, projections: Projections
) -> None:
    fx, fy, cx, cy = lens
    height, width = depth.shape
    share = 1 / points.shape[1]
    for n in range(len(points)):
        left, top, right, bottom = np.inf, np.inf, -np.inf, -np.inf
        for a, b, c in points[n]:
            z = T[2, 0] * a + T[2, 1] * b + T[2, 2] * c + T[2, 3]
            if not 0.05 < z < far:
                continue
            u = (T[0, 0] * a + T[0, 1] * b + T[0, 2] * c + T[0, 3]) / z * fx + cx + 0.5
            v = (T[1, 0] * a + T[1, 1] * b + T[1, 2] * c + T[1, 3]) / z * fy + cy + 0.5
            if not (0 <= u < width and 0 <= v < height):
                continue
            left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
            slack = _SLACK[0] + _SLACK[1] * z
            projections.inside[n] += share
            projections.visible[n] += share * (not depth[int(v), int(u)] < z - 2 * slack)
            projections.gone[n] += share * _is_clear(depth, int(v), int(u), int(_OFF * fx / z) + 2, z + slack)
        if projections.inside[n]:
            projections.windows[n] = left, top, right, bottom
