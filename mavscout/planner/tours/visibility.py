"""Which samples each view would show."""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import inline, kernel
from mavscout.mapping.volumes.grid import OCCUPIED, UNKNOWN, Grid
from mavscout.mapping.volumes.rays import Ray, march, point_on, ray_between, state_on
from mavscout.planner.tours.surface_samples import SurfaceSamples

YAWS = 16
STEP = 2 * np.pi / YAWS
INSIDE = 0.94
"""The share of the field of view and of the range that is counted on."""
_BLIND = 0.3
"""A line of sight may cross this much more unknown space than the sample's own ray did (m)."""


def visible(
    grid: Grid,
    camera: Camera,
    eyes: np.ndarray,
    samples: SurfaceSamples,
    yaws: np.ndarray | None = None,
    blind: float = _BLIND,
) -> np.ndarray:
    """(samples, eyes): a bit for each of an eye's yaws that shows it.

    `eyes` are in voxels. `yaws` is (eyes, yaws); without it, each eye has `YAWS` all round.
    """
    yaws = np.tile(np.arange(YAWS) * STEP, (len(eyes), 1)) if yaws is None else yaws
    lens = INSIDE * np.array(
        [np.tan(camera.horizontal_fov / 2), np.tan(camera.vertical_fov / 2), camera.far / grid.voxel]
    )
    steps = ((samples.depths + blind) / grid.voxel).astype(np.int64)
    return _visible(grid.states, eyes, np.cos(yaws), np.sin(yaws), np.ascontiguousarray(samples.points), steps, lens)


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
    bits = np.zeros((len(points), len(eyes)), np.uint16)
    blockers = np.empty((8, 2))
    for n in range(len(points)):  # point by point: the voxels around one stay in the cache
        x, y, z = points[n, 0], points[n, 1], points[n, 2]
        blockers[:] = np.inf
        for eye in range(len(eyes)):
            dx, dy, dz = x - eyes[eye, 0], y - eyes[eye, 1], z - eyes[eye, 2]
            level = dx * dx + dy * dy
            in_reach = level < far * far * widest and dz * dz < level * up * up
            octant = (dx > 0) + 2 * (dy > 0) + 4 * (abs(dx) > abs(dy))
            line = x, y, z, -dx, -dy, -dz
            if not in_reach or _is_behind(states, line, blockers[octant, 0], blockers[octant, 1]):
                continue
            ray, length = ray_between(points[n], eyes[eye])
            last = int(length) - 4
            # From the point back to the eye, since most lines are blocked near the point. Step 1 may be occupied.
            step, _ = march(states, ray, 2, last, OCCUPIED, blind[n] - (state_on(states, ray, 1) == UNKNOWN))
            if step <= last:
                blockers[octant, 0], blockers[octant, 1], _ = point_on(ray, step + 0.5)
            else:
                for yaw in range(cosines.shape[1]):
                    depth = dx * cosines[eye, yaw] + dy * sines[eye, yaw]
                    side = dy * cosines[eye, yaw] - dx * sines[eye, yaw]
                    inside = (depth < far) & (abs(side) < across * depth) & (abs(dz) < up * depth)
                    bits[n, eye] |= np.uint16(inside) << yaw
    return bits


@inline
def _is_behind(states: np.ndarray, line: Ray, wall_x: float, wall_y: float) -> bool:
    """Whether a line, as a start and an offset, is occupied at this x or y, where the last one that way was blocked.

    One wall hides most eyes in a direction, so these two looks spare most of the marching.
    """
    x, y, _, dx, dy, _ = line
    for share in ((wall_x - x) / dx, (wall_y - y) / dy):
        if 0 < share < 1 and share**2 * (dx * dx + dy * dy) > 4 and state_on(states, line, share) == OCCUPIED:
            return True
    return False
