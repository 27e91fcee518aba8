"""Mesh files as bare triangles, for reconstructions."""

from pathlib import Path

import trimesh

from mavscout.core.mesh import Mesh
from mavscout.scenarios.formats import read_drawing
from mavscout.scenarios.formats.assets import Assets
from mavscout.scenarios.placement import Placement
from mavscout.scenarios.scene import Instance, Scene


def read_mesh(path: Path) -> Mesh:
    """In the world frame, by the unit and the axes that the file declares. Nothing is cut away."""
    pieces, up = read_drawing(path, Assets())
    matrix = Placement().matrix(up)
    return Scene(path.name, (Instance("", tuple(piece.part.transformed(matrix) for piece in pieces)),)).mesh


def write_mesh(path: Path, mesh: Mesh) -> None:
    trimesh.Trimesh(mesh.vertices, mesh.faces, vertex_colors=mesh.colours, process=False).export(path)
