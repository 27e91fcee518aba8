"""A depth image prepared for integration, and the blocks that it can change."""

from typing import NamedTuple

import numpy as np

from mavscout.core.frame import Frame
from mavscout.core.kernel import inline, kernel
from mavscout.mapping.volumes.volume import SIDE

_GRAZING = 0.25
"""The least slant. A surface seen more obliquely is treated as if it had this one."""
_CELLS_ACROSS = 160
_TILE = 4
"""Cells to a side of a tile, which is 2 x 2 slants."""
_HALF = (SIDE - 1) / 2
"""From the middle of a block to its outer voxels' centres."""
f32 = np.float32
_OFFSETS = np.indices((SIDE,) * 3, f32).reshape(3, -1) + f32(0.5)


class Scan(NamedTuple):
    """Lengths are in voxels, so that kernels need not know their size."""

    depth: np.ndarray
    """The frame's own image, in metres."""
    per_metre: np.float32
    far: np.float32
    lens: tuple[np.float32, np.float32, np.float32, np.float32]
    """fx, fy, and cx, cy from the image's corner."""
    rotation: np.ndarray
    """World from camera."""
    position: np.ndarray
    offsets: np.ndarray
    """(3, 512): from a block's corner to its voxels, in the camera's axes."""
    shift: int
    """A cell is 2**shift pixels on a side."""
    nearest: np.ndarray
    """A cell's least depth (m), or +inf."""
    slants: np.ndarray
    """For every 2 x 2 cells: the distance from the surface there, for each unit of depth before or behind it."""
    farthest: np.ndarray
    """A tile's greatest depth (m), or 0."""


def prepare(frame: Frame, voxel: float) -> Scan:
    camera, pose = frame.camera, frame.T_world_camera
    shift = max(round(np.log2(camera.width / _CELLS_ACROSS)), 0)
    lens = f32(camera.fx), f32(camera.fy), f32(camera.cx + 0.5), f32(camera.cy + 0.5)
    depth = np.ascontiguousarray(frame.depth, f32)
    nearest, farthest = _extremes(depth, 1 << shift)
    slants = _slants(nearest, tuple(value / f32(1 << shift) for value in lens))
    rotation, position = np.ascontiguousarray(pose.rotation, float), pose.position / voxel
    far, offsets = f32(camera.far / voxel), rotation.T.astype(f32) @ _OFFSETS
    return Scan(depth, f32(1 / voxel), far, lens, rotation, position, offsets, shift, nearest, slants, farthest)


@kernel
def _extremes(depth: np.ndarray, cell: int) -> tuple[np.ndarray, np.ndarray]:
    """Whole rows are folded together first, which vectorises. A NaN loses every comparison, so it drops out."""
    height, width = depth.shape
    tile = cell * _TILE
    nearest = np.empty((-(-height // cell), -(-width // cell)), f32)
    farthest = np.zeros((-(-height // tile), -(-width // tile)), f32)
    low, high = np.empty(farthest.shape[1] * tile, f32), np.zeros(farthest.shape[1] * tile, f32)
    for row in range(len(nearest)):
        low[:] = np.inf
        for v in range(row * cell, min((row + 1) * cell, height)):
            line = depth[v]
            for u in range(width):
                low[u] = line[u] if (line[u] < low[u]) & (line[u] > 0) else low[u]
                high[u] = line[u] if line[u] > high[u] else high[u]
        for column in range(nearest.shape[1]):
            least = f32(np.inf)
            for u in range(np.uint64(column * cell), np.uint64((column + 1) * cell)):
                least = low[u] if low[u] < least else least
            nearest[row, column] = least
        if row % _TILE == _TILE - 1 or row == len(nearest) - 1:
            for column in range(farthest.shape[1]):
                most = f32(0)
                for u in range(np.uint64(column * tile), np.uint64((column + 1) * tile)):
                    most = high[u] if high[u] > most else most
                farthest[row // _TILE, column] = most
            high[:] = 0
    return nearest, farthest


@kernel
def _slants(nearest: np.ndarray, lens: tuple[np.float32, ...]) -> np.ndarray:
    """On a plane 1/z = a x + b y + c, a point dz deeper along its ray is dz / (z |(a, b, c)|) behind the plane."""
    fx, fy, cx, cy = lens
    inverse = f32(1) / nearest[::2, ::2]
    rows, columns = inverse.shape
    slants = np.empty((rows, columns), f32)
    for row in range(rows):
        above, below = inverse[row - 1 if row else min(1, rows - 1)], inverse[row + 1 if row + 1 < rows else row - 1]
        line, y = inverse[row], (2 * row + 0.5 - cy) / fy
        for column in range(columns):
            here = line[column]
            left, right = line[abs(column - 1)], line[column + 1 if column + 1 < columns else column - 1]
            a = _gentler(here - left, right - here, column, columns) * fx / 2
            b = _gentler(here - above[column], below[column] - here, row, rows) * fy / 2
            c = here - a * (2 * column + 0.5 - cx) / fx - b * y
            slants[row, column] = max(here / np.sqrt(a * a + b * b + c * c), _GRAZING) if here > 0 else 1.0
    return slants


@inline
def _gentler(before: float, after: float, index: int, count: int) -> float:
    """Of the differences on two sides, the one that does not cross a depth edge."""
    return after if index == 0 or (index + 1 < count and abs(after) < abs(before)) else before


@kernel
def visible_blocks(scan: Scan, band: float) -> np.ndarray:
    """(n, 3): the blocks with a voxel that may be in view, and no farther than `band` behind the surface there."""
    fx, fy, cx, cy = scan.lens
    rotation, position = scan.rotation, scan.position
    farthest = np.zeros_like(scan.farthest)
    for row in range(scan.slants.shape[0]):
        for column in range(scan.slants.shape[1]):
            depth = min(scan.farthest[row >> 1, column >> 1] * scan.per_metre, scan.far)
            depth += band / scan.slants[row, column] if depth else 0.0
            farthest[row >> 1, column >> 1] = max(farthest[row >> 1, column >> 1], depth)
    reach = farthest.max()
    first, end, planes = _frustum(scan, reach)
    half_x, half_y, half_z = np.abs(rotation).sum(0) * _HALF  # of the box around its voxels, in the camera's axes
    tile = _TILE << scan.shift

    found, count = np.empty(((end - first).prod(), 3), np.int64), 0
    for i in range(first[0], end[0]):
        for j in range(first[1], end[1]):
            lowest, highest = float(first[2]), end[2] - 1.0
            for n in range(len(planes)):
                limit = -(planes[n, 0] * i + planes[n, 1] * j + planes[n, 3]) / planes[n, 2]
                lowest, highest = (max(lowest, limit), highest) if planes[n, 2] > 0 else (lowest, min(highest, limit))
            for k in range(int(np.ceil(lowest)), int(np.floor(highest)) + 1) if lowest <= highest else range(0, 0):
                x, y, z = to_camera(rotation, position, (i + 0.5) * SIDE, (j + 0.5) * SIDE, (k + 0.5) * SIDE)
                front, back = max(z - half_z, 1e-3), z + half_z
                left, right = tiles_covered(x, half_x, front, back, fx / tile, cx / tile, farthest.shape[1])
                top, bottom = tiles_covered(y, half_y, front, back, fy / tile, cy / tile, farthest.shape[0])
                if _any_beyond(farthest, left, right, top, bottom, front):
                    found[count, 0], found[count, 1], found[count, 2] = i, j, k
                    count += 1
    return found[:count]


@kernel
def _frustum(scan: Scan, reach: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first and the end of the blocks around it, and its five planes: a block may have a voxel inside if each,
    times (i, j, k, 1), is positive."""
    (fx, fy, cx, cy), (height, width), (right, down, ahead) = scan.lens, scan.depth.shape, scan.rotation.T
    low, high, planes = scan.position.copy(), scan.position.copy(), np.empty((5, 4))
    for axis in range(3):
        for u, v in ((0, 0), (width, 0), (0, height), (width, height)):
            corner = scan.position[axis] + reach * (
                right[axis] * (u - cx) / fx + down[axis] * (v - cy) / fy + ahead[axis]
            )
            low[axis], high[axis] = min(low[axis], corner), max(high[axis], corner)
        x, y, z = right[axis] * fx, down[axis] * fy, ahead[axis]
        planes[:, axis] = x + cx * z, (width - cx) * z - x, y + cy * z, (height - cy) * z - y, -z
    for n in range(5):
        planes[n, 3] = reach if n == 4 else 0.0
        for axis in range(3):
            planes[n, 3] += planes[n, axis] * (SIDE / 2 - scan.position[axis]) + abs(planes[n, axis]) * (_HALF + 0.01)
            planes[n, axis] = planes[n, axis] * SIDE or 1e-12
    return np.floor(low / SIDE).astype(np.int64), np.floor(high / SIDE).astype(np.int64) + 1, planes


@inline
def to_camera(rotation: np.ndarray, position: np.ndarray, x: float, y: float, z: float) -> tuple[float, float, float]:
    x, y, z = x - position[0], y - position[1], z - position[2]
    return (
        rotation[0, 0] * x + rotation[1, 0] * y + rotation[2, 0] * z,
        rotation[0, 1] * x + rotation[1, 1] * y + rotation[2, 1] * z,
        rotation[0, 2] * x + rotation[1, 2] * y + rotation[2, 2] * z,
    )


@inline
def tiles_covered(
    middle: float, half: float, front: float, back: float, f: np.float32, c: np.float32, count: int
) -> tuple[int, int]:
    """The range of tiles that a box covers along one axis of the image."""
    low, high = middle - half, middle + half
    first, last = low / (front if low < 0 else back), high / (front if high > 0 else back)
    return int(min(max(float(f * first + c), 0.0), count)), int(min(max(float(f * last + c + 1), 0.0), count))


@inline
def _any_beyond(farthest: np.ndarray, left: int, right: int, top: int, bottom: int, depth: float) -> bool:
    for row in range(top, bottom):
        for column in range(left, right):
            if farthest[row, column] > depth:
                return True
    return False
