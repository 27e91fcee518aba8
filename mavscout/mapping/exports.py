"""The map in the formats of other tools: a point cloud with segment ids, and ROS's 2D occupancy maps."""

from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from mavscout.core.mesh import Mesh
from mavscout.mapping.grid import FREE, OCCUPIED, Grid
from mavscout.mapping.map import Map
from mavscout.mapping.storeys import floor_heights

BAND = 0.15, 1.8
"""The heights above a floor at which obstacles count (m)."""
_SHADES = {"occupied": 0, "free": 254, "unknown": 205}


def write_segment_cloud(path: Path, map: Map, mesh: Mesh) -> None:
    """The mesh's vertices as PLY, each with its colour and its `segment` (0 for none)."""
    segments: dict[str, Any] = {"segment": map.segments_at(mesh.vertices)}
    cloud = trimesh.Trimesh(
        mesh.vertices, np.zeros((0, 3), int), vertex_colors=mesh.colours, vertex_attributes=segments, process=False
    )
    cloud.export(path)


def write_occupancy(folder: Path, grid: Grid, mesh: Mesh) -> None:
    """`storey-N.yaml` and its image for each storey from the lowest, as map_server reads them."""
    folder.mkdir()
    for number, floor in enumerate(floor_heights(mesh)):
        image, (x, y) = occupancy_image(grid, floor)
        (folder / f"storey-{number}.pgm").write_bytes(b"P5\n%d %d\n255\n" % image.shape[::-1] + image.tobytes())
        (folder / f"storey-{number}.yaml").write_text(
            f"image: storey-{number}.pgm\nmode: trinary\nresolution: {grid.voxel}\norigin: [{x:.4f}, {y:.4f}, 0.0]\n"
            "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
        )


def occupancy_image(grid: Grid, floor: float) -> tuple[np.ndarray, np.ndarray]:
    """The image, with +y at its top, and the position of its bottom left corner."""
    low, high = np.maximum((floor + np.array(BAND) - grid.origin[2]) / grid.voxel, 0).round().astype(int)
    occupied, free = ((grid.states[:, :, low:high] == state).any(2) for state in (OCCUPIED, FREE))
    known = np.argwhere(occupied | free)
    if not len(known):
        return np.full((1, 1), _SHADES["unknown"], np.uint8), grid.origin[:2]
    (left, bottom), (right, top) = known.min(0), known.max(0) + 1
    shades = np.select([occupied, free], [_SHADES["occupied"], _SHADES["free"]], _SHADES["unknown"]).astype(np.uint8)
    return shades[left:right, bottom:top].T[::-1], grid.origin[:2] + grid.voxel * known.min(0)
