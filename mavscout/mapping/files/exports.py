"""The map in the formats of other tools: a point cloud with segment ids, and ROS's 2D occupancy maps."""

from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from mavscout.core.mesh import Mesh
from mavscout.mapping.map import Map
from mavscout.mapping.volumes.grid import UNKNOWN, block_states
from mavscout.mapping.volumes.storeys import floor_heights
from mavscout.mapping.volumes.volume import SIDE, Volume

BAND = 0.15, 1.8
"""The heights above a floor at which obstacles count (m)."""
_SHADES = np.array([205, 254, 0], np.uint8)
"""Of unknown, free and occupied, which is also the order in which they prevail."""
_MOST_PIXELS = 50_000_000


def write_segment_cloud(path: Path, map: Map, mesh: Mesh) -> None:
    """The mesh's vertices as PLY, each with its colour and its `segment` (0 for none)."""
    segments: dict[str, Any] = {"segment": map.segments_at(mesh.vertices)}
    cloud = trimesh.Trimesh(
        mesh.vertices, np.zeros((0, 3), int), vertex_colors=mesh.colours, vertex_attributes=segments, process=False
    )
    cloud.export(path)


def write_occupancy(folder: Path, volume: Volume, mesh: Mesh) -> None:
    """`storey-N.yaml` and its image for each storey from the lowest, as map_server reads them."""
    folder.mkdir()
    for number, floor in enumerate(floor_heights(mesh)):
        image, (x, y), pixel = _occupancy_image(volume, floor)
        (folder / f"storey-{number}.pgm").write_bytes(b"P5\n%d %d\n255\n" % image.shape[::-1] + image.tobytes())
        (folder / f"storey-{number}.yaml").write_text(
            f"image: storey-{number}.pgm\nmode: trinary\nresolution: {pixel:g}\norigin: [{x:.4f}, {y:.4f}, 0.0]\n"
            "negate: 0\noccupied_thresh: 0.65\nfree_thresh: 0.196\n"
        )


def _occupancy_image(volume: Volume, floor: float) -> tuple[np.ndarray, np.ndarray, float]:
    """The image, with +y at its top; the position of its bottom left corner; and a pixel's side.

    It is read from the blocks, since a long recording's box may be far too large for the planners' dense grid.
    """
    heights = (volume.coords[:, 2:] * SIDE + np.arange(SIDE) + 0.5) * volume.voxel - floor
    in_band = (heights > BAND[0]) & (heights < BAND[1])
    rows = np.flatnonzero(in_band.any(1))
    states = (block_states(volume, rows) * in_band[rows, None, None]).max(3, initial=UNKNOWN)
    block, x, y = np.nonzero(states)
    if not len(block):
        return _SHADES[None, :1], np.zeros(2), volume.voxel
    columns = volume.coords[rows[block], :2] * SIDE + np.column_stack([x, y])
    step = int(np.sqrt(np.ptp(columns, axis=0).prod() / _MOST_PIXELS)) + 1
    pixels = (columns - columns.min(0)) // step
    image = np.zeros(pixels.max(0) + 1, np.uint8)
    np.maximum.at(image, tuple(pixels.T), states[block, x, y])
    return _SHADES[image].T[::-1], columns.min(0) * volume.voxel, step * volume.voxel
