"""Exact distances from points to a mesh.

The tree is built in one sort, because the scorer needs a new one each time the map changes, and a query stops at a
given limit, because collisions, reachability and completeness only ask about what is near.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.core.mesh import Mesh

_LEAF = 4
Vector = tuple[float, float, float]


class _Tree(NamedTuple):
    triangles: np.ndarray
    """(m, 3, 3), in the order of the leaves."""
    boxes: np.ndarray
    """(nodes, 6): low, high."""
    links: np.ndarray
    """(nodes, 3): first triangle, end triangle, first of two children (0 in a leaf)."""


class Proximity:
    def __init__(self, mesh: Mesh) -> None:
        triangles = mesh.triangles
        codes = _morton_codes(triangles)
        order = np.argsort(codes)
        triangles = np.take(triangles, order, axis=0)
        self._tree = _Tree(triangles, *_build(triangles, codes[order]))

    def distance(self, points: np.ndarray, limit: float = np.inf) -> np.ndarray:
        """From each of (n, 3) points to the nearest triangle, or +inf if none is within `limit`."""
        return _distances(self._tree, np.ascontiguousarray(points, float), float(limit))


@kernel
def _morton_codes(triangles: np.ndarray) -> np.ndarray:
    """Keys that sort near triangles together, from their centres on a 4 mm lattice that wraps at 4 km."""
    codes = np.zeros(len(triangles), np.int64)
    for t in range(len(triangles)):
        for axis in range(3):
            centre = (triangles[t, 0, axis] + triangles[t, 1, axis] + triangles[t, 2, axis]) / 3
            bits = np.int64((centre + 1365.0) * 256) & 0xFFFFF
            bits = (bits | bits << 32) & 0x1F00000000FFFF
            bits = (bits | bits << 16) & 0x1F0000FF0000FF
            bits = (bits | bits << 8) & 0x100F00F00F00F00F
            bits = (bits | bits << 4) & 0x10C30C30C30C30C3
            codes[t] |= ((bits | bits << 2) & 0x1249249249249249) << axis
    return codes


@kernel
def _build(triangles: np.ndarray, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Split each run of sorted triangles where their codes' highest differing bit flips, then fit the boxes."""
    links = np.zeros((2 * len(codes) + 1, 3), np.int32)
    links[0, 1] = len(codes)
    node, count = 0, 1
    while node < count:
        first, end = links[node, 0], links[node, 1]
        if end - first > _LEAF:
            split = (first + end) // 2
            differing = codes[first] ^ codes[end - 1]
            if differing:
                bit = int(np.log2(differing))
                bit -= differing >> bit == 0  # log2 rounded up
                split = first + np.searchsorted(codes[first:end], codes[end - 1] >> bit << bit)
            links[node, 2] = count
            links[count, 0], links[count, 1], links[count + 1, 0], links[count + 1, 1] = first, split, split, end
            count += 2
        node += 1

    boxes = np.empty((count, 6), np.float32)
    for node in range(count - 1, -1, -1):
        child = links[node, 2]
        for axis in range(3):
            low, high = np.inf, -np.inf
            if child:
                low = min(boxes[child, axis], boxes[child + 1, axis])
                high = max(boxes[child, axis + 3], boxes[child + 1, axis + 3])
            else:
                for t in range(links[node, 0], links[node, 1]):
                    for corner in range(3):
                        low, high = min(low, triangles[t, corner, axis]), max(high, triangles[t, corner, axis])
            boxes[node, axis], boxes[node, axis + 3] = low, high
    return boxes, links[:count].copy()


@kernel
def _distances(tree: _Tree, points: np.ndarray, limit: float) -> np.ndarray:
    triangles, boxes, links = tree
    distances = np.full(len(points), np.inf)
    stack, gaps = np.zeros(128, np.int32), np.zeros(128)
    nearest = 0
    for i in range(len(points) if len(triangles) else 0):
        p = (points[i, 0], points[i, 1], points[i, 2])
        # Points mostly come in runs of neighbours, so the last answer is a bound that prunes most of the tree.
        best = min(limit * limit, _to_triangle(triangles, nearest, p))
        stack[0], gaps[0], top = 0, 0.0, 1
        while top:
            top -= 1
            node = stack[top]
            if gaps[top] >= best:
                continue
            child = links[node, 2]
            if child:
                left, right = _to_box(boxes, child, p), _to_box(boxes, child + 1, p)
                stack[top], gaps[top] = child + (left < right), max(left, right)
                stack[top + 1], gaps[top + 1] = child + (left >= right), min(left, right)
                top += 2
            else:
                for t in range(links[node, 0], links[node, 1]):
                    squared = _to_triangle(triangles, t, p)
                    if squared < best:
                        best, nearest = squared, t
        if best < limit * limit:
            distances[i] = np.sqrt(best)
    return distances


@inline
def _to_box(boxes: np.ndarray, node: int, p: Vector) -> float:
    x = max(boxes[node, 0] - p[0], p[0] - boxes[node, 3], 0.0)
    y = max(boxes[node, 1] - p[1], p[1] - boxes[node, 4], 0.0)
    z = max(boxes[node, 2] - p[2], p[2] - boxes[node, 5], 0.0)
    return x * x + y * y + z * z


@inline
def _to_triangle(triangles: np.ndarray, t: int, p: Vector) -> float:
    """Squared distance: to the plane if `p` lies over the triangle, or else to the nearest edge."""
    a = (triangles[t, 0, 0] - p[0], triangles[t, 0, 1] - p[1], triangles[t, 0, 2] - p[2])
    b = (triangles[t, 1, 0] - p[0], triangles[t, 1, 1] - p[1], triangles[t, 1, 2] - p[2])
    c = (triangles[t, 2, 0] - p[0], triangles[t, 2, 1] - p[1], triangles[t, 2, 2] - p[2])
    normal = _cross(_minus(b, a), _minus(c, a))
    if min(_dot(normal, _cross(a, b)), _dot(normal, _cross(b, c)), _dot(normal, _cross(c, a))) > 1e-24:
        return _dot(normal, a) ** 2 / _dot(normal, normal)
    return min(_to_edge(a, b), _to_edge(b, c), _to_edge(c, a))


@inline
def _to_edge(a: Vector, b: Vector) -> float:
    """Squared distance from the origin."""
    edge = _minus(a, b)
    share = min(max(_dot(a, edge) / (_dot(edge, edge) + 1e-30), 0.0), 1.0)
    foot = _minus(a, (share * edge[0], share * edge[1], share * edge[2]))
    return _dot(foot, foot)


@inline
def _minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inline
def _dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inline
def _cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]
