"""The triangles of a <visual> or a <collision>."""

from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
import shapely
from trimesh import Trimesh, creation
from trimesh.geometry import align_vectors
from trimesh.transformations import translation_matrix

from mavscout.core.errors import InputError
from mavscout.core.mesh import Box
from mavscout.scenarios.formats import read_drawing
from mavscout.scenarios.formats.assets import Assets, TooLargeError
from mavscout.scenarios.formats.pieces import Piece
from mavscout.scenarios.formats.sdf.elements import is_true, numbers
from mavscout.scenarios.formats.sdf.materials import Materials
from mavscout.scenarios.formats.xml_files import text_of
from mavscout.scenarios.scene import Material, Part


class UnusableShapeError(Exception):
    """A shape that is missing, unreadable or not supported: the world goes on without it."""


class Shapes:
    def __init__(self, assets: Assets) -> None:
        self._assets, self._materials = assets, Materials(assets)
        self._meshes: dict[Path, list[Piece] | InputError] = {}
        self._primitives: dict[tuple[str, ...], Part] = {}

    def of(self, element: Element, file: Path) -> list[tuple[Part, np.ndarray]]:
        """Parts, each with the matrix that puts it in the element's frame. Copies of a mesh share their arrays."""
        shape = element.find("geometry/*")
        if shape is None or shape.tag == "empty":
            return []
        if shape.tag == "mesh":
            parts, matrix = self._mesh(shape, file)
        elif shape.tag == "polyline":
            parts, matrix = [_mapped(_prism(element.findall("geometry/polyline"), file))], np.eye(4)
        else:
            key = shape.tag, *(f"{child.tag} {child.text}" for child in shape)
            if key not in self._primitives:
                self._primitives[key] = _mapped(_primitive(shape, file))
            parts, matrix = [self._primitives[key]], np.eye(4)
        if paint := self._materials.of(element.find("material"), file):
            parts = [paint.on(part) for part in parts]
        return [(part, matrix) for part in parts if len(part.faces)]

    def _mesh(self, shape: Element, file: Path) -> tuple[list[Part], np.ndarray]:
        """Like Gazebo, this applies a file's unit but not its up axis."""
        uri = text_of(shape, "uri") or text_of(shape, "filename")
        if (path := self._assets.find(uri, file.parent)) is None:
            raise UnusableShapeError(f"{uri} is missing")
        if path not in self._meshes:
            try:
                self._meshes[path] = read_drawing(path, self._assets).pieces
            except TooLargeError:
                raise
            except InputError as error:
                self._meshes[path] = error
        if isinstance(pieces := self._meshes[path], InputError):
            raise UnusableShapeError(str(pieces))
        name = text_of(shape, "submesh/name")
        parts = [part for lineage, part in pieces if not name or name in (node.name for node in lineage)]
        if not parts:
            raise UnusableShapeError(f"{uri} has no submesh {name!r}")
        matrix = np.diag([*numbers(shape, "scale", [1, 1, 1], file), 1])
        if is_true(shape.findtext("submesh/center")):
            matrix = matrix @ translation_matrix(-Box.around(np.concatenate([part.vertices for part in parts])).centre)
        return parts, matrix


def _primitive(shape: Element, file: Path) -> Trimesh:
    radius, length = (abs(numbers(shape, tag, [1], file)[0]) or 1e-4 for tag in ("radius", "length"))
    match shape.tag:
        case "box":
            return creation.box(numbers(shape, "size", [1, 1, 1], file))
        case "cylinder":
            return creation.cylinder(radius, length, sections=32)
        case "cone":
            return creation.cone(radius, length, sections=32, transform=translation_matrix([0, 0, -length / 2]))
        case "capsule":
            return creation.capsule(length, radius, count=[16, 16])
        case "sphere" | "ellipsoid":
            ball = creation.icosphere(3)
            return Trimesh(ball.vertices * numbers(shape, "radii", [radius] * 3, file), ball.faces, process=False)
        case "plane":
            corners = np.array([[-1, -1, 0], [1, -1, 0], [1, 1, 0], [-1, 1, 0]]) / 2
            plane = Trimesh(corners * [*numbers(shape, "size", [1, 1], file), 0], [[0, 1, 2], [0, 2, 3]], process=False)
            normal = numbers(shape, "normal", [0, 0, 1], file)
            return plane.apply_transform(align_vectors([0, 0, 1], normal)) if normal[:2].any() else plane
    raise UnusableShapeError(f"<{shape.tag}> is not supported")


def _prism(polylines: list[Element], file: Path) -> Trimesh:
    """An outline within another is a hole."""
    area, height = shapely.Polygon(), numbers(polylines[0], "height", [1], file)[0]
    for polyline in polylines:
        points = [numbers(point, ".", [0, 0], file) for point in polyline.iterfind("point")]
        area = area.symmetric_difference(shapely.Polygon(points).buffer(0)) if len(points) > 2 else area
    if area.is_empty or height <= 0:
        raise UnusableShapeError("a <polyline> encloses nothing")
    prisms = [creation.extrude_polygon(polygon, height, engine="earcut") for polygon in shapely.get_parts(area)]
    return sum(prisms[1:], prisms[0])


def _mapped(mesh: Trimesh) -> Part:
    """With a texture stretched once over each side of its box."""
    corners, box = np.asarray(mesh.triangles), Box.around(mesh.vertices)
    facing = np.abs(mesh.triangles_cross).argmax(1)
    across = np.array([[1, 2], [0, 2], [0, 1]])[facing]
    uv = np.take_along_axis((corners - box.low) / (box.size + 1e-12), across[:, None], axis=2)
    return Part(corners.reshape(-1, 3), np.arange(3 * len(corners)).reshape(-1, 3), Material(), uv=uv.reshape(-1, 2))
