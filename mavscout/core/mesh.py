"""Triangle meshes and axis-aligned boxes."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np


class Box(NamedTuple):
    """`Box(low, high)`: the corners of a box along the world's axes, as arrays (m)."""

    low: np.ndarray
    high: np.ndarray

    @staticmethod
    def around(points: np.ndarray) -> Box:
        return Box(points.min(0).astype(float), points.max(0).astype(float))

    @property
    def size(self) -> np.ndarray:
        return self.high - self.low

    @property
    def centre(self) -> np.ndarray:
        return (self.low + self.high) / 2

    def grown(self, margin: float) -> Box:
        return Box(self.low - margin, self.high + margin)

    def contains(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(((points >= self.low) & (points <= self.high)).all(-1))

    def distance(self, points: np.ndarray) -> np.ndarray:
        """0 inside."""
        return np.linalg.norm(points - np.clip(points, self.low, self.high), axis=-1)


@dataclass(frozen=True, eq=False)
class Mesh:
    vertices: np.ndarray
    """(n, 3) metres."""
    faces: np.ndarray
    """(m, 3) indices."""
    colours: np.ndarray | None = None
    """(n, 3) uint8 sRGB."""

    @cached_property
    def triangles(self) -> np.ndarray:
        """(m, 3, 3) float32."""
        return np.take(self.vertices.astype(np.float32, copy=False), self.faces, axis=0)

    @cached_property
    def area_vectors(self) -> np.ndarray:
        """(m, 3): each face's normal, as long as its area."""
        a, b, c = self.triangles.transpose(1, 0, 2)
        return np.cross(b - a, c - a) / 2

    @cached_property
    def areas(self) -> np.ndarray:
        return np.linalg.norm(self.area_vectors, axis=1).astype(float)

    @cached_property
    def normals(self) -> np.ndarray:
        """(n, 3): each vertex's, of unit length, from its faces by their areas."""
        count, axes = len(self.vertices), self.area_vectors.T.astype(float, order="C")
        sums = np.sum([[np.bincount(corner, axis, count) for axis in axes] for corner in self.faces.T], axis=0).T
        return sums / (np.linalg.norm(sums, axis=1, keepdims=True) + 1e-20)

    def select(self, faces: np.ndarray | slice) -> Mesh:
        """The faces with these indices, or in this mask, over the same vertices."""
        return Mesh(self.vertices, self.faces[faces], self.colours)

    def touching(self, box: Box) -> np.ndarray:
        """The indices of the faces whose own boxes meet `box`."""
        sides = ((self.vertices < box.low) @ [1, 2, 4] + (self.vertices > box.high) @ [8, 16, 32])[self.faces]
        return np.flatnonzero(sides[:, 0] & sides[:, 1] & sides[:, 2] == 0)

    def sample(self, density: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Points uniform by area, `density` to the square metre, and the face of each.

        Even steps through the summed areas give every face its share, which halves the noise of independent draws.
        """
        ends = np.cumsum(self.areas) * density
        faces = np.searchsorted(ends, np.arange(rng.random(), ends[-1] if len(ends) else 0))
        weights = rng.dirichlet(np.ones(3), len(faces))
        return np.einsum("nc,ncd->nd", weights, self.triangles[faces]), faces
