"""Fewer triangles for a tile of a large map, by joining the vertices in each cube of cells."""

import numpy as np

from mavscout.core.mesh import Mesh


def coarsen(mesh: Mesh, cells: np.ndarray, side: int, step: int) -> Mesh:
    """Join the vertices in cubes of `step` cells.

    `cells` gives each vertex's, counted from the tile's corner. Cells -1 and `side` - 1 are shared with the next
    tiles, so they join only along the seam, which keeps it closed.
    """
    assert mesh.colours is not None
    if step == 1 or not len(mesh.faces):
        return mesh
    cubes = cells // step
    cubes[:, :2] += cells[:, :2] == side - 1
    cubes -= cubes.min(0)
    _, joined, counts = np.unique(
        np.ravel_multi_index(cubes.T, cubes.max(0) + 1), return_inverse=True, return_counts=True
    )
    vertices, colours = (
        sums(joined, values, len(counts)) / counts[:, None] for values in (mesh.vertices, mesh.colours)
    )
    a, b, c = (faces := joined[mesh.faces]).T
    faces = faces[(a != b) & (b != c) & (c != a)]
    return Mesh(vertices.astype(np.float32), faces.astype(np.int32), colours.astype(np.uint8))


def sums(groups: np.ndarray, vectors: np.ndarray, count: int) -> np.ndarray:
    """(count, 3): the sum of each group's vectors."""
    return np.column_stack([np.bincount(groups, column, count) for column in vectors.T])
