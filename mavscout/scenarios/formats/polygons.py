"""Polygons, strips and fans to triangles. A concave polygon is not fanned, since that would cover a wall's doorway."""

import mapbox_earcut
import numpy as np


def triangulate(corners: np.ndarray, counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """`corners` (n, 3) lists polygon after polygon. Returns triangles over them, and the polygon of each."""
    firsts = np.cumsum(counts) - counts
    triangles, owners = [np.zeros((0, 3), int)], [np.zeros(0, int)]
    for count in np.unique(counts[counts >= 3]):
        polygons = np.flatnonzero(counts == count)
        rings = firsts[polygons, None] + np.arange(count)
        fans = np.stack([rings[:, :1].repeat(count - 2, 1), rings[:, 1:-1], rings[:, 2:]], -1)
        fits = np.ones(len(rings), bool)
        if count > 3:  # a fan fits if none of its blades folds back over the others
            blades = np.cross(*(corners[fans[..., side]] - corners[fans[..., 0]] for side in (1, 2)))
            fits = (np.einsum("pbd,pd->pb", blades, blades.sum(1)) >= 0).all(1)
            for index in np.flatnonzero(~fits):
                ears = clip_ears(corners[rings[index]], [count])
                triangles.append(rings[index][ears])
                owners.append(np.full(len(ears), polygons[index]))
        triangles.append(fans[fits].reshape(-1, 3))
        owners.append(polygons[fits].repeat(count - 2))
    return np.concatenate(triangles), np.concatenate(owners)


def clip_ears(corners: np.ndarray, counts: list[int]) -> np.ndarray:
    """Triangles over (n, 3) corners: those of one polygon's outline, then those of each hole in it."""
    outline = corners[: counts[0]].astype(float) - corners[0]
    normal = np.cross(outline[:-1], outline[1:]).sum(0)
    flat = np.delete(corners, np.abs(normal).argmax(), axis=1).astype(float, order="C")
    return mapbox_earcut.triangulate_float64(flat, np.cumsum(counts, dtype=np.uint32)).reshape(-1, 3).astype(int)


def fan(indices: np.ndarray) -> np.ndarray:
    """(n - 2, 3): the triangles around the first vertex."""
    return np.column_stack([indices[:1].repeat(len(indices[2:])), indices[1:-1], indices[2:]])


def strip(indices: np.ndarray) -> np.ndarray:
    """(n - 2, 3): each vertex with the two before it, all wound alike."""
    triangles = np.column_stack([indices[:-2], indices[1:-1], indices[2:]])
    triangles[1::2] = triangles[1::2, [1, 0, 2]]
    return triangles
