"""The pinhole camera. A pixel's centre has whole coordinates."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mavscout.core.errors import InputError

MAX_SIDE = 4096
"""Of a depth image (pixels)."""
MIN_FOV, MAX_FOV = 0.02, 2.6
"""rad. A frame's work grows without bound as the view nears a half turn."""


@dataclass(frozen=True)
class Camera:
    """Pinhole intrinsics in pixels, and the range of its depth."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    near: float = 0.1
    """The least planar depth that it measures (m)."""
    far: float = 5.0
    """The greatest (m)."""

    @staticmethod
    def from_fov(width: int, height: int, horizontal_fov: float, near: float = 0.1, far: float = 5.0) -> Camera:
        focal = float(width / 2 / np.tan(horizontal_fov / 2))
        return Camera(width, height, focal, focal, (width - 1) / 2, (height - 1) / 2, near, far)

    @property
    def lens(self) -> np.ndarray:
        """fx, fy, cx and cy, as kernels take them."""
        return np.array([self.fx, self.fy, self.cx, self.cy], float)

    @property
    def horizontal_fov(self) -> float:
        return float(2 * np.arctan(self.width / 2 / self.fx))

    @property
    def vertical_fov(self) -> float:
        return float(2 * np.arctan(self.height / 2 / self.fy))

    @cached_property
    def rays(self) -> np.ndarray:
        """(height, width, 3): the point that each pixel sees at depth 1."""
        u, v = np.meshgrid(np.arange(self.width), np.arange(self.height))
        return np.stack([(u - self.cx) / self.fx, (v - self.cy) / self.fy, np.ones(u.shape)], -1).astype(np.float32)

    def check(self, name: str, remedy: str) -> None:
        """Refuse a camera that no map could keep up with."""
        if max(self.width, self.height) > MAX_SIDE:
            raise InputError(f"{name} is {self.width}x{self.height}, past the limit of {MAX_SIDE} pixels a side")
        for fov in self.horizontal_fov, self.vertical_fov:
            if not MIN_FOV <= fov <= MAX_FOV + 1e-9:
                limits = f"{np.degrees(MIN_FOV):.0f} to {np.degrees(MAX_FOV):.0f}"
                raise InputError(
                    f"{name} spans {np.degrees(fov):.0f} degrees, outside the limits of {limits}; {remedy}"
                )

    def strided(self, step: int) -> Camera:
        """The camera of `image[::step, ::step]`."""
        width, height = -(-self.width // step), -(-self.height // step)
        fx, fy, cx, cy = (value / step for value in (self.fx, self.fy, self.cx, self.cy))
        return Camera(width, height, fx, fy, cx, cy, self.near, self.far)

    def project(self, points_camera: np.ndarray) -> np.ndarray:
        """(n, 2): pixel coordinates."""
        return points_camera[:, :2] / points_camera[:, 2:] * (self.fx, self.fy) + (self.cx, self.cy)

    def sees(self, points_camera: np.ndarray) -> np.ndarray:
        """Which points lie inside the frustum."""
        x, y, z = points_camera.T
        u, v = x * self.fx + (self.cx + 0.5) * z, y * self.fy + (self.cy + 0.5) * z
        return (z >= self.near) & (z <= self.far) & (u >= 0) & (u < self.width * z) & (v >= 0) & (v < self.height * z)
