"""A tree of boxes around a mesh's triangles.

It is built in one sort, because the scorer needs a new one each time the map changes.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import kernel
from mavscout.core.mesh import Mesh

_LEAF = 4


class Tree(NamedTuple):
    triangles: np.ndarray
    """(m, 3, 3), in the order of the leaves."""
    faces: np.ndarray
    """(m,): the index of each in the mesh."""
    boxes: np.ndarray
    """(nodes, 6): low, high."""
    links: np.ndarray
    """(nodes, 3): first triangle, end triangle, first of two children (0 in a leaf)."""

    @staticmethod
    def of(mesh: Mesh) -> Tree:
        codes = _morton_codes(mesh.triangles)
        order = np.argsort(codes)
        triangles = np.take(mesh.triangles, order, axis=0)
        return Tree(triangles, order, *_build(triangles, codes[order]))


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
