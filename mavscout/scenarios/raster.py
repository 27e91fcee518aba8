"""What each pixel of a camera sees: the same hits as a ray through each, several times sooner.

The tree is walked from near to far, skipping the boxes that are out of view or hidden behind what is already drawn.
A triangle's edges are planes through the eye (Olano and Greer 1997), so one that reaches behind it needs no clipping.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import inline, kernel
from mavscout.core.pose import Pose
from mavscout.scenarios.rays import Hits
from mavscout.scenarios.tree import Tree
from mavscout.scenarios.vectors import Vector, cross, dot

_TILE = 8
_SEAM = 1e-6
"""Triangles overlap by this many pixels, so that none falls between two."""
_TIE = 1 + 1e-6
"""Of two surfaces in one plane, the first that is drawn shows."""
_AT_EYE = 1e-6
"""m."""
Window = tuple[int, int, int, int]
"""First column, end column, first row, end row."""


class _Canvas(NamedTuple):
    inverse_depth: np.ndarray
    """(height, width): 1 / depth."""
    drawn: np.ndarray
    """(height, width): a triangle of the tree, or -1."""
    farthest: np.ndarray
    """For each tile, a lower bound on its inverse depth."""
    stale: np.ndarray
    """The tiles that were drawn on since their bound was found."""


def rasterise(tree: Tree, camera: Camera, T_world_camera: Pose) -> Hits:
    """Row by row. Distances are planar depths."""
    intrinsics = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    projection = intrinsics @ T_world_camera.inverse().matrix[:3]
    shape, tiles = (camera.height, camera.width), (-(-camera.height // _TILE), -(-camera.width // _TILE))
    canvas = _Canvas(np.zeros(shape, np.float32), np.full(shape, -1, np.int32), np.zeros(tiles), np.zeros(tiles, bool))
    _walk(tree, projection, canvas)
    return Hits(*_hits(tree, projection, canvas.drawn))


@kernel
def _walk(tree: Tree, projection: np.ndarray, canvas: _Canvas) -> None:
    triangles, _, boxes, links = tree
    inverse_depth, drawn, farthest, stale = canvas
    stack, top = np.zeros(128, np.int32), min(len(triangles), 1)
    while top:
        top -= 1
        node = stack[top]
        window, least_depth = _box_window(boxes, node, projection, inverse_depth.shape)
        if _is_hidden(inverse_depth, farthest, stale, window, 1 / least_depth):
            continue
        child = links[node, 2]
        if child:
            second_is_nearer = _least_depth(boxes, child + 1, projection) < _least_depth(boxes, child, projection)
            stack[top], stack[top + 1] = child + 1 - second_is_nearer, child + second_is_nearer
            top += 2
        else:
            for triangle in range(links[node, 0], links[node, 1]):
                _draw(inverse_depth, drawn, stale, triangle, _corners(triangles, triangle, projection), window)


@inline
def _project(p: np.ndarray, x: float, y: float, z: float) -> Vector:
    """(column times depth, row times depth, depth)."""
    return (
        p[0, 0] * x + p[0, 1] * y + p[0, 2] * z + p[0, 3],
        p[1, 0] * x + p[1, 1] * y + p[1, 2] * z + p[1, 3],
        p[2, 0] * x + p[2, 1] * y + p[2, 2] * z + p[2, 3],
    )


@inline
def _corners(triangles: np.ndarray, t: int, projection: np.ndarray) -> tuple[Vector, Vector, Vector]:
    return (
        _project(projection, triangles[t, 0, 0], triangles[t, 0, 1], triangles[t, 0, 2]),
        _project(projection, triangles[t, 1, 0], triangles[t, 1, 1], triangles[t, 1, 2]),
        _project(projection, triangles[t, 2, 0], triangles[t, 2, 1], triangles[t, 2, 2]),
    )


@inline
def _least_depth(boxes: np.ndarray, node: int, projection: np.ndarray) -> float:
    depth = projection[2, 3]
    for axis in range(3):
        depth += min(projection[2, axis] * boxes[node, axis], projection[2, axis] * boxes[node, axis + 3])
    return depth


@inline
def _box_window(boxes: np.ndarray, node: int, projection: np.ndarray, shape: tuple[int, int]) -> tuple[Window, float]:
    """The pixels that a box may cover, and its least depth."""
    height, width = shape
    left, right, top, bottom, least, outside = np.inf, -np.inf, np.inf, -np.inf, np.inf, 31
    for corner in range(8):
        i, j, k = 3 * (corner & 1), 1 + 3 * (corner >> 1 & 1), 2 + 3 * (corner >> 2)
        u, v, depth = _project(projection, boxes[node, i], boxes[node, j], boxes[node, k])
        outside &= (
            (u < -depth) | (u > width * depth) << 1 | (v < -depth) << 2 | (v > height * depth) << 3 | (depth <= 0) << 4
        )
        scale = 1 / max(depth, _AT_EYE)
        left, right = min(left, u * scale), max(right, u * scale)
        top, bottom = min(top, v * scale), max(bottom, v * scale)
        least = min(least, depth)
    if outside:
        return (0, 0, 0, 0), 1.0
    if least <= _AT_EYE:
        return (0, width, 0, height), _AT_EYE
    return _between(left, right, 0, width) + _between(top, bottom, 0, height), least


@inline
def _between(low: float, high: float, first: int, end: int) -> tuple[int, int]:
    """The first and the end of the pixels whose centres lie from `low` to `high`, within `first` and `end`."""
    return int(np.ceil(min(max(low - _SEAM, first), end))), int(np.floor(max(min(high + _SEAM + 1, end), first)))


@inline
def _is_hidden(
    inverse_depth: np.ndarray, farthest: np.ndarray, stale: np.ndarray, window: Window, nearest: float
) -> bool:
    left, right, top, bottom = window
    if left >= right or top >= bottom:
        return True
    for j in range(top // _TILE, (bottom - 1) // _TILE + 1):
        for i in range(left // _TILE, (right - 1) // _TILE + 1):
            if farthest[j, i] < nearest and stale[j, i]:
                least = np.float32(np.inf)
                for row in range(j * _TILE, min((j + 1) * _TILE, inverse_depth.shape[0])):
                    for column in range(i * _TILE, min((i + 1) * _TILE, inverse_depth.shape[1])):
                        least = min(least, inverse_depth[np.uint64(row), np.uint64(column)])
                farthest[j, i], stale[j, i] = least, False
            if farthest[j, i] < nearest:
                return False
    return True


@inline
def _edges(corners: tuple[Vector, Vector, Vector]) -> tuple[Vector, Vector, Vector]:
    """For each corner, what gives its weight over the depth when dotted with (column, row, 1)."""
    a, b, c = corners
    p, q, r = cross(b, c), cross(c, a), cross(a, b)
    scale = 1 / dot(a, p)
    return (
        (p[0] * scale, p[1] * scale, p[2] * scale),
        (q[0] * scale, q[1] * scale, q[2] * scale),
        (r[0] * scale, r[1] * scale, r[2] * scale),
    )


@inline
def _draw(
    inverse_depth: np.ndarray,
    drawn: np.ndarray,
    stale: np.ndarray,
    triangle: int,
    corners: tuple[Vector, Vector, Vector],
    window: Window,
) -> None:
    (a, b, c), (left, right, top, bottom) = corners, window
    if min(a[2], b[2], c[2]) > _AT_EYE:
        us, vs = (a[0] / a[2], b[0] / b[2], c[0] / c[2]), (a[1] / a[2], b[1] / b[2], c[1] / c[2])
        (left, right), (top, bottom) = _between(min(us), max(us), left, right), _between(min(vs), max(vs), top, bottom)
    if left >= right or top >= bottom or max(a[2], b[2], c[2]) <= 0 or abs(dot(a, cross(b, c))) < 1e-9:
        return
    p, q, r = _edges(corners)
    slope = p[0] + q[0] + r[0]
    for row in range(top, bottom):
        low, high = -np.inf, np.inf
        for across, down, offset in (p, q, r):  # each edge bounds the row's span on one side
            level = down * row + offset
            if across > 0:
                low = max(low, -level / across)
            elif across < 0:
                high = min(high, -level / across)
            elif level < -_SEAM * abs(down):
                high = -np.inf
        first, end = _between(low, high, left, right)
        if first >= end:
            continue
        base, step = np.float32((p[1] + q[1] + r[1]) * row + p[2] + q[2] + r[2] + slope * first), np.float32(slope)
        for n in range(end - first):  # unsigned indices and no branch, so that it vectorises
            at, value = (np.uint64(row), np.uint64(first + n)), base + step * np.float32(n)
            nearer = value > inverse_depth[at] * np.float32(_TIE)
            inverse_depth[at] = value if nearer else inverse_depth[at]
            drawn[at] = np.int32(triangle) if nearer else drawn[at]
        for tile in range(first // _TILE, (end - 1) // _TILE + 1):
            stale[row // _TILE, tile] = True


@kernel
def _hits(
    tree: Tree, projection: np.ndarray, drawn: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    triangles, faces, _, _ = tree
    height, width = drawn.shape
    face, depth = np.full(drawn.size, -1, np.int32), np.full(drawn.size, np.inf, np.float32)
    u, v = np.zeros(drawn.size, np.float32), np.zeros(drawn.size, np.float32)
    last, p, q, r = -1, (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), (0.0, 0.0, 0.0)
    for row in range(height):
        for column in range(width):
            triangle = drawn[row, column]
            if triangle < 0:
                continue
            if triangle != last:
                last, (p, q, r) = triangle, _edges(_corners(triangles, triangle, projection))
            pixel, i = (float(column), float(row), 1.0), row * width + column
            z = 1 / (dot(p, pixel) + dot(q, pixel) + dot(r, pixel))
            face[i], depth[i], u[i], v[i] = faces[triangle], z, dot(q, pixel) * z, dot(r, pixel) * z
    return face, depth, u, v
