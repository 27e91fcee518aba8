"""Primitive shapes, in metres. Each is one `Part` with normals and texture coordinates."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal

import numpy as np
import shapely
from numpy.typing import ArrayLike

from mavscout.scenarios.generator.modelling.textures import TEXTURE_SIZE
from mavscout.scenarios.scene import Material, Part

Span = tuple[float, float]

_SIDES = {
    "left": (0, 2, 3, 1),
    "right": (4, 5, 7, 6),
    "back": (0, 1, 5, 4),
    "front": (2, 6, 7, 3),
    "bottom": (0, 4, 6, 2),
    "top": (1, 3, 7, 5),
}
_SIDE_NORMALS = dict(zip(_SIDES, np.kron(np.eye(3), [[-1], [1]]), strict=True))
_QUAD = np.array([[0, 2, 1], [0, 3, 2]])
_UV_AXES = np.array([[1, 2], [0, 2], [0, 1]])


def span(size: float, centre: float = 0.0) -> Span:
    return centre - size / 2, centre + size / 2


def box(x: Span, y: Span, z: Span, material: Material, without: str = "") -> Part:
    """A cuboid, less its bottom if that is on the floor, and less the sides named in `without` ("back top")."""
    corners = np.array([(i, j, k) for i in sorted(x) for j in sorted(y) for k in sorted(z)], float)
    sides = [side for side in _SIDES if side not in without and (side != "bottom" or z[0] != 0)]
    vertices = corners[[corner for side in sides for corner in _SIDES[side]]]
    faces = (_QUAD + 4 * np.arange(len(sides))[:, None, None]).reshape(-1, 3)
    return _part(vertices, faces, np.repeat([_SIDE_NORMALS[side] for side in sides], 4, axis=0), material)


def rounded(x: Span, y: Span, z: Span, radius: float, material: Material) -> Part:
    """A cuboid with rounded edges: the eighths of a sphere, drawn apart."""
    low, high = np.sort([x, y, z]).T
    radius = min(radius, (high - low).min() / 2)
    around = np.radians([0, 45, 90, 90, 135, 180, 180, 225, 270, 270, 315, 360, 0])
    up = np.radians([-90, -90, -45, 0, 0, 45, 90, 90])[:, None]
    normals = _xyz(np.cos(up) * np.cos(around), np.cos(up) * np.sin(around), np.sin(up))
    apart = _xyz(np.repeat([1, -1, 1], [3, 6, 4]), np.repeat([1, -1, 1], [6, 6, 1]), np.repeat([-1, 1], 4)[:, None])
    apart[[0, -1], :, :2] = 0
    return surface((low + high) / 2 + apart * ((high - low) / 2 - radius) + radius * normals, material, normals)


def loft(rings: ArrayLike, material: Material, squareness: float = 2.0, sides: int = 20) -> Part:
    """A skin over level rings (z, x radius, y radius, centre's y), each |x|^squareness + |y|^squareness = 1.

    A ring that is given twice makes a sharp edge.
    """
    z, x_radius, y_radius, y = np.asarray(rings, float).T[..., None]
    angles = np.linspace(0, 2 * np.pi, sides + 1)
    cos, sin = (np.sign(c) * np.abs(c) ** (2 / squareness) for c in np.round([np.cos(angles), np.sin(angles)], 9))
    return surface(_xyz((x_radius + 1e-10) * cos, y + (y_radius + 1e-10) * sin, z), material)


def lathe(profile: Sequence[Span], material: Material, sides: int = 14) -> Part:
    """A profile of (radius, z) turned about the z axis."""
    return loft([(z, radius, radius, 0) for radius, z in profile], material, sides=sides)


def disc(radius: float, z: Span, material: Material, sides: int = 14) -> Part:
    """An upright cylinder with a top."""
    return lathe([(radius, z[0]), (radius, z[1]), (radius, z[1]), (0, z[1])], material, sides)


def tube(path: ArrayLike, radius: ArrayLike, material: Material, sides: int = 6) -> Part:
    """An open pipe along (n, 3) points, of one radius or of one for each point."""
    points = np.asarray(path, float)
    tangents = _unit(np.gradient(points, axis=0))
    across = _unit(np.cross(tangents, np.eye(3)[np.abs(tangents).max(0).argmin()]))
    angles = np.linspace(0, 2 * np.pi, sides + 1)[:, None]
    normals = across[:, None] * np.cos(angles) + np.cross(tangents, across)[:, None] * np.sin(angles)
    return surface(points[:, None] + np.reshape(radius, (-1, 1, 1)) * normals, material, normals)


def curve(*controls: tuple[float, float, float], steps: int = 9) -> np.ndarray:
    """(steps, 3) points of the Bezier curve with these control points."""
    t = np.linspace(0, 1, steps)[:, None]
    points = np.array(controls, float)[:, None]
    while len(points) > 1:
        points = (1 - t) * points[:-1] + t * points[1:]
    return points[0]


def pillow(width: float, depth: float, thickness: float, material: Material) -> list[Part]:
    """Two puffed sheets, sewn together in the plane z = 0."""
    u, v = np.meshgrid(*[np.sin(np.linspace(-np.pi / 2, np.pi / 2, 9))] * 2)
    puff = thickness / 2 * ((1 - u**2) * (1 - v**2)) ** 0.4
    x, y = width / 2 * u * (0.93 + 0.07 * v**2), depth / 2 * v * (0.93 + 0.07 * u**2)
    return [sheet(x, y, side * puff, material) for side in (1, -1)]


def sheet(x: ArrayLike, y: ArrayLike, z: ArrayLike, material: Material, uv: np.ndarray | None = None) -> Part:
    """The smooth surface through coordinates that broadcast to a grid."""
    return surface(_xyz(x, y, z), material, uv=uv)


def panel(x: Span, y: float, z: Span, material: Material) -> Part:
    """An upright rectangle that shows its texture once, the right way round from +y."""
    return sheet([x[::-1]], y, np.array(z)[:, None], material, unit_uv(2, 2))


def unit_uv(rows: int, columns: int) -> np.ndarray:
    """Coordinates that stretch a texture once over a grid."""
    return np.stack(np.meshgrid(np.linspace(0.002, 0.998, columns), np.linspace(0.002, 0.998, rows)), -1)


def cutout(outline: shapely.Geometry, material: Material) -> Part:
    """A polygon of (x, z), which may have holes, standing in the plane y = 0."""
    return _filled(shapely.constrained_delaunay_triangles(outline), "front", 0, material)


def level(outline: shapely.Geometry, z: float, side: Literal["top", "bottom"], material: Material) -> Part:
    """A polygon of (x, y), which may have holes, at a height. It faces as that side of a box does."""
    triangles = shapely.get_parts(shapely.constrained_delaunay_triangles(outline))
    return _filled(shapely.orient_polygons(triangles, exterior_cw=side == "bottom"), side, z, material)


def upright(outline: shapely.Geometry, z: Span, material: Material) -> list[Part]:
    """A flat wall on each edge of a polygon of (x, y), and of its holes. The walls face into it."""
    polygons = shapely.orient_polygons(shapely.get_parts(outline), exterior_cw=True)
    rings = [shapely.get_coordinates(ring) for ring in shapely.get_rings(polygons)]
    edges = [np.array(edge) for ring in rings for edge in pairwise(ring)]
    return [sheet(edge[:, 0], edge[:, 1], np.array(z)[:, None], material) for edge in edges]


def surface(
    grid: np.ndarray, material: Material, normals: np.ndarray | None = None, uv: np.ndarray | None = None
) -> Part:
    """The triangles, but for those without area, of a (rows, columns, 3) grid of points."""
    rows, columns, _ = grid.shape
    if normals is None:
        normals = _unit(np.cross(np.gradient(grid, axis=1), np.gradient(grid, axis=0)))
    firsts = np.arange(rows * columns).reshape(rows, columns)[:-1, :-1].reshape(-1, 1, 1)
    faces = (firsts + np.array([[0, 1, columns + 1], [0, columns + 1, columns]])).reshape(-1, 3)
    vertices = grid.reshape(-1, 3)
    a, b, c = vertices[faces.T]
    faces = faces[np.abs(np.cross(b - a, c - a)).max(1) > 1e-9]
    return _part(vertices, faces, normals.reshape(-1, 3), material, uv)


def _filled(triangles: shapely.Geometry | np.ndarray, side: str, offset: float, material: Material) -> Part:
    """Flat triangles, in a plane parallel to that side of a box."""
    corners = shapely.get_coordinates(triangles).reshape(-1, 4, 2)[:, :3]
    vertices = np.insert(corners.reshape(-1, 2), np.abs(_SIDE_NORMALS[side]).argmax(), offset, axis=1)
    normals = np.tile(_SIDE_NORMALS[side], (len(vertices), 1))
    return _part(vertices, np.arange(len(vertices)).reshape(-1, 3), normals, material)


def _part(
    vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray, material: Material, uv: np.ndarray | None = None
) -> Part:
    """Without `uv`, the texture is projected at its true size along the axis nearest to each normal."""
    if uv is None:
        uv = vertices[np.arange(len(vertices))[:, None], _UV_AXES[np.abs(normals).argmax(1)]] / TEXTURE_SIZE
    return Part(vertices, faces, material, normals, uv.reshape(-1, 2))


def _xyz(x: ArrayLike, y: ArrayLike, z: ArrayLike) -> np.ndarray:
    return np.stack(np.broadcast_arrays(x, y, z), -1, dtype=float)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-20)
