"""Mesh decimation by vertex clustering on a grid of cubes, with larger cubes where the surface is flat and plain."""

import numpy as np

from mavscout.core.mesh import Mesh

_LARGE_CUBE = 4
"""A plain cube has this many times the side of the others."""
_MIN_FLATNESS = 0.98
"""In a plain cube, the mean of the unit normals is longer than this."""
_MAX_COLOUR_SIGMA = 9.0
"""And no colour channel has a larger standard deviation than this."""


def decimate(mesh: Mesh, cells: np.ndarray, side: int, step: int) -> tuple[Mesh, np.ndarray]:
    """A mesh with a vertex for each cube of `step` cells, or fewer, and its vertices' normals.

    `cells` gives each vertex's, counted from the tile's corner. Cells -1 and `side` - 1 are shared with the next
    tiles, so they join only along the seam, which keeps it closed.
    """
    assert mesh.colours is not None
    if not len(mesh.faces):
        return mesh, mesh.vertices
    normals = mesh.normals
    colours = mesh.colours.astype(float)

    # The two sides of a wall may share a large cube, so the way that they face is part of its key.
    large = _numbered(6 * _cubes(cells, side, _LARGE_CUBE * step) + np.hstack([normals, -normals]).argmax(1))
    is_plain = (
        (np.bincount(large) >= (_LARGE_CUBE * step) ** 2)  # it has no hole, and is not on a seam
        & (np.linalg.norm(_means(large, normals), axis=1) > _MIN_FLATNESS)
        & ((_means(large, colours**2) - _means(large, colours) ** 2).max(1) < _MAX_COLOUR_SIGMA**2)
    )
    joined = _numbered(np.where(is_plain[large], -1 - large, _cubes(cells, side, step)))

    faces = joined[mesh.faces]
    a, b, c = faces.T
    faces = faces[(a != b) & (b != c) & (c != a)].astype(np.int32)
    vertices, normals = (_means(joined, values).astype(np.float32) for values in (mesh.vertices, normals))
    return Mesh(vertices, faces, _means(joined, colours).astype(np.uint8)), normals


def _cubes(cells: np.ndarray, side: int, size: int) -> np.ndarray:
    """A key for the cube of each cell."""
    cubes = cells // size
    cubes[:, :2] += cells[:, :2] == side - 1
    cubes -= cubes.min(0)
    return np.asarray(np.ravel_multi_index(cubes.T, cubes.max(0) + 1))


def _numbered(keys: np.ndarray) -> np.ndarray:
    return np.unique(keys, return_inverse=True)[1]


def _means(groups: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return np.column_stack([np.bincount(groups, column) for column in vectors.T]) / np.bincount(groups)[:, None]
