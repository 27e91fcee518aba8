"""Rays against a mesh, on Embree."""

from typing import NamedTuple

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

from mavscout.core.mesh import Mesh


class Hits(NamedTuple):
    face: np.ndarray
    """-1 for a miss."""
    distance: np.ndarray
    """In lengths of the ray's direction; +inf for a miss."""
    u: np.ndarray
    """The weight of the face's second corner."""
    v: np.ndarray
    """The weight of its third."""


class RayCaster:
    def __init__(self, mesh: Mesh) -> None:
        # Robust traversal keeps rays from slipping between two triangles, which would clear space behind a wall.
        self._scene = EmbreeScene(robust=True)
        TriangleMesh(self._scene, mesh.vertices.astype(np.float32), mesh.faces.astype(np.int32))

    def cast(self, origins: np.ndarray, directions: np.ndarray) -> Hits:
        """The first hit of each of (n, 3) rays. One origin may serve them all."""
        directions = np.ascontiguousarray(directions, np.float32)
        origins = np.broadcast_to(np.asarray(origins, np.float32), directions.shape)
        hits = self._scene.run(origins, directions, output=1)
        face = hits["primID"]
        return Hits(face, np.where(face < 0, np.float32(np.inf), hits["tfar"]), hits["u"], hits["v"])

    def visible(self, eyes: np.ndarray, points: np.ndarray, slack: float = 0.002) -> np.ndarray:
        """Whether each eye sees its point: nothing lies between them, but for the last `slack` metres."""
        offsets = points - eyes
        lengths = np.linalg.norm(offsets, axis=1)
        return self.cast(eyes, offsets).distance >= 1 - slack / np.maximum(lengths, slack)
