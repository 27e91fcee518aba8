"""Which samples each view would show, as sets of bits: what a whole tour adds is then a union and a count."""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import inline, kernel
from mavscout.mapping.volumes.grid import OCCUPIED, UNKNOWN, Grid
from mavscout.mapping.volumes.rays import march, ray_between, state_on
from mavscout.planner.tours.surface_samples import SurfaceSamples

YAWS = 16
_INSIDE = 0.94
"""The share of the field of view and of the range that is counted on."""
_BLIND = 0.3
"""A line of sight may cross this much more unknown space than the sample's own ray did (m)."""


def visible(grid: Grid, camera: Camera, eyes: np.ndarray, yaws: np.ndarray, samples: SurfaceSamples) -> np.ndarray:
    """(eyes, yaws, words) of 64 samples each. `eyes` are in voxels, and `yaws` is (eyes, yaws)."""
    lens = _INSIDE * np.array(
        [np.tan(camera.horizontal_fov / 2), np.tan(camera.vertical_fov / 2), camera.far / grid.voxel]
    )
    blind = ((samples.depths + _BLIND) / grid.voxel).astype(np.int64)
    return _visible(grid.states, eyes, np.cos(yaws), np.sin(yaws), np.ascontiguousarray(samples.points), blind, lens)


def members(words: np.ndarray, count: int) -> np.ndarray:
    """A set of bits as a mask."""
    return np.unpackbits(words.view(np.uint8), count=count, bitorder="little").astype(bool)


@kernel
def _visible(
    states: np.ndarray,
    eyes: np.ndarray,
    cosines: np.ndarray,
    sines: np.ndarray,
    points: np.ndarray,
    blind: np.ndarray,
    lens: np.ndarray,
) -> np.ndarray:
    across, up, far = lens
    widest = 1 + across**2
    bits = np.zeros((len(eyes), cosines.shape[1], (len(points) + 63) // 64), np.uint64)
    for n in range(len(points)):  # point by point: the voxels around one stay in the cache
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        for eye in range(len(eyes)):
            dx, dy, dz = x - eyes[eye, 0], y - eyes[eye, 1], z - eyes[eye, 2]
            level = dx * dx + dy * dy
            in_reach = level < far * far * widest and dz * dz < level * up * up
            if in_reach and _sees(states, points[n], eyes[eye], blind[n]):
                for yaw in range(cosines.shape[1]):
                    depth = dx * cosines[eye, yaw] + dy * sines[eye, yaw]
                    side = dy * cosines[eye, yaw] - dx * sines[eye, yaw]
                    inside = (depth < far) & (abs(side) < across * depth) & (abs(dz) < up * depth)
                    bits[eye, yaw, n >> 6] |= np.uint64(inside) << np.uint64(n & 63)
    return bits


@inline
def _sees(states: np.ndarray, point: np.ndarray, eye: np.ndarray, blind: int) -> bool:
    """From the point back to the eye, since most lines are blocked near the point. The first step may be occupied."""
    ray, length = ray_between(point, eye)
    last = int(length) - 4
    return march(states, ray, 2, last, OCCUPIED, blind - (state_on(states, ray, 1) == UNKNOWN))[0] > last
