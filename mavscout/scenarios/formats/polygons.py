"""Polygons to triangles. A fan, which is all that the format libraries do, would cover a concave wall's doorway."""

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
            normals = blades.sum(1)
            fits = (np.einsum("pbd,pd->pb", blades, normals) >= 0).all(1)
            for index in np.flatnonzero(~fits):
                flat = np.delete(corners[rings[index]], np.abs(normals[index]).argmax(), axis=1).astype(float)
                ears = mapbox_earcut.triangulate_float64(flat, np.array([count], np.uint32)).reshape(-1, 3)
                triangles.append(rings[index][ears])
                owners.append(np.full(len(ears), polygons[index]))
        triangles.append(fans[fits].reshape(-1, 3))
        owners.append(polygons[fits].repeat(count - 2))
    return np.concatenate(triangles), np.concatenate(owners)
