"""Exact distances from points to a mesh.

A query stops at a given limit, because collisions, reachability and completeness only ask about what is near.
"""

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.core.mesh import Mesh
from mavscout.scenarios.tree import Tree
from mavscout.scenarios.vectors import Vector, cross, dot, minus


class Proximity:
    def __init__(self, mesh: Mesh) -> None:
        self.tree = Tree.of(mesh)

    def distance(self, points: np.ndarray, limit: float = np.inf) -> np.ndarray:
        """From each of (n, 3) points to the nearest triangle, or +inf if none is within `limit`."""
        return _distances(self.tree, np.ascontiguousarray(points, float), float(limit))


@kernel
def _distances(tree: Tree, points: np.ndarray, limit: float) -> np.ndarray:
    triangles, _, boxes, links = tree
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
    normal = cross(minus(b, a), minus(c, a))
    if min(dot(normal, cross(a, b)), dot(normal, cross(b, c)), dot(normal, cross(c, a))) > 1e-24:
        return dot(normal, a) ** 2 / dot(normal, normal)
    return min(_to_edge(a, b), _to_edge(b, c), _to_edge(c, a))


@inline
def _to_edge(a: Vector, b: Vector) -> float:
    """Squared distance from the origin."""
    edge = minus(a, b)
    share = min(max(dot(a, edge) / (dot(edge, edge) + 1e-30), 0.0), 1.0)
    foot = minus(a, (share * edge[0], share * edge[1], share * edge[2]))
    return dot(foot, foot)
