"""The surface of a volume, where occupancy crosses zero, as a coloured mesh (surface nets).

Every pair of known neighbours with opposite signs gives a quad, whatever else is known around them. Marching cubes
needs all eight corners of a cell, and so loses a rim around everything that has been seen.
"""

import numpy as np

from mavscout.core.cells import pack, unpack_axes
from mavscout.core.kernel import inline, kernel
from mavscout.core.mesh import Mesh
from mavscout.mapping.volumes.volume import SIDE, VOXELS, Blocks, Volume, find, slot, within

_PADDED = SIDE + 2
_STRIDES = (_PADDED**2, _PADDED, 1)
_CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T.copy()
_STEPS = _CORNERS @ _STRIDES
_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])
_GREY = 160


def extract_mesh(volume: Volume) -> Mesh:
    """The whole surface, with the vertices that blocks share joined."""
    return joined_mesh(volume, np.arange(len(volume)))[0]


def joined_mesh(volume: Volume, rows: np.ndarray) -> tuple[Mesh, np.ndarray]:
    """The surface in some blocks, joined, and the key of each vertex's cell, which lies between eight voxels."""
    vertices, colours, cells, faces, _ = _surface(volume.blocks, rows)
    count = _join(vertices, colours, cells, faces)
    return Mesh(vertices[:count] * np.float32(volume.voxel), faces, colours[:count]), cells[:count]


def mesh_blocks(volume: Volume, rows: np.ndarray) -> tuple[Mesh, np.ndarray]:
    """The surface in some blocks, and the row of the block that each face belongs to."""
    vertices, colours, _, faces, owners = _surface(volume.blocks, rows)
    return Mesh(vertices * np.float32(volume.voxel), faces, colours), owners


@kernel
def _surface(blocks: Blocks, rows: np.ndarray) -> tuple[np.ndarray, ...]:
    """Vertices (in voxels), their colours and cells' keys; faces and their blocks."""
    odds, paint = np.empty(_PADDED**3, np.int32), np.empty(_PADDED**3, np.uint32)
    vertex_at = np.empty(_PADDED**3, np.int32)
    vertices, colours, cells = np.empty((0, 3), np.float32), np.empty((0, 3), np.uint8), np.empty(0, np.int64)
    faces, owners = np.empty((0, 3), np.int32), np.empty(0, np.int64)
    quad = np.empty(4, np.int32)
    vertex_count = face_count = 0
    for row in rows:
        if not _may_cross(blocks, row):
            continue
        if vertex_count + _PADDED**3 > len(vertices):
            extra = len(vertices) + 64 * _PADDED**3
            vertices, colours, cells = _longer(vertices, extra), _longer(colours, extra), _longer(cells, extra)
        if face_count + 6 * VOXELS > len(faces):
            faces, owners = _longer(faces, len(faces) + 256 * VOXELS), _longer(owners, len(faces) + 256 * VOXELS)
        _gather(blocks, row, odds, paint)
        vertex_at[:] = -1
        i, j, k = blocks.coords[row, 0] * SIDE - 1, blocks.coords[row, 1] * SIDE - 1, blocks.coords[row, 2] * SIDE - 1
        for voxel in range(VOXELS):
            at = ((voxel >> 6) + 1) * _PADDED**2 + ((voxel >> 3 & 7) + 1) * _PADDED + (voxel & 7) + 1
            for axis in range(3):
                if odds[at] * odds[at + _STRIDES[axis]] >= 0:
                    continue
                b, c = _STRIDES[(axis + 1) % 3], _STRIDES[(axis + 2) % 3]
                for corner, cell in enumerate((at - b - c, at - c, at, at - b)):
                    if vertex_at[cell] < 0:
                        x, y, z = i + cell // _PADDED**2, j + cell // _PADDED % _PADDED, k + cell % _PADDED
                        _place(odds, cell, (x, y, z), vertices, vertex_count)
                        _colour(paint, cell, colours, vertex_count)
                        cells[vertex_count], vertex_at[cell] = pack(x, y, z), vertex_count
                        vertex_count += 1
                    quad[corner if odds[at] > 0 else 3 - corner] = vertex_at[cell]  # faces look into free space
                for half in range(2):
                    faces[face_count, 0], owners[face_count] = quad[0], row
                    faces[face_count, 1], faces[face_count, 2] = quad[1 + half], quad[2 + half]
                    face_count += 1
    return (
        vertices[:vertex_count],
        colours[:vertex_count],
        cells[:vertex_count],
        faces[:face_count],
        owners[:face_count],
    )


@kernel
def _join(vertices: np.ndarray, colours: np.ndarray, cells: np.ndarray, faces: np.ndarray) -> int:
    """In place. Only a cell on a block's face can have several vertices. Returns how many are left."""
    x, y, z = unpack_axes(cells)
    is_shared = (x & 7 == 7) | (y & 7 == 7) | (z & 7 == 7)
    table = np.full((2 << int(np.log2(is_shared.sum() + 1)) + 1, 2), -1)
    joined, count = np.empty(len(cells), np.int32), 0
    for n in range(len(cells)):
        joined[n] = count
        if is_shared[n]:
            at = slot(table, cells[n])
            if table[at, 1] >= 0:
                joined[n] = table[at, 1]
                continue
            table[at, 0], table[at, 1] = cells[n], count
        for axis in range(3):
            vertices[count, axis], colours[count, axis] = vertices[n, axis], colours[n, axis]
        cells[count], count = cells[n], count + 1
    corners = faces.reshape(-1)
    for n in range(len(corners)):
        corners[n] = joined[corners[n]]
    return count


@inline
def _may_cross(blocks: Blocks, row: int) -> bool:
    """An occupied voxel's block has a surface row, and a block's edges end in it or in the next block along an axis."""
    x, y, z = blocks.coords[row, 0], blocks.coords[row, 1], blocks.coords[row, 2]
    for i, j, k in ((0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 1)):
        other = find(blocks.table, x + i, y + j, z + k)
        if other >= 0 and blocks.surface_rows[other] >= 0:
            return True
    return False


@kernel
def _gather(blocks: Blocks, row: int, odds: np.ndarray, paint: np.ndarray) -> None:
    """A block with one voxel around it. Odds are made odd where known, so that 0 stands for unknown alone."""
    _, table, coords, _, all_odds, weights, surface_rows, colours, _, _ = blocks
    odds[:], paint[:] = 0, 0
    for neighbour in range(27):
        i, j, k = neighbour // 9 - 1, neighbour // 3 % 3 - 1, neighbour % 3 - 1
        other = find(table, coords[row, 0] + i, coords[row, 1] + j, coords[row, 2] + k)
        if other < 0:
            continue
        surface_row = surface_rows[other]
        for x in range(max(i * SIDE, -1), min((i + 1) * SIDE, SIDE + 1)):
            for y in range(max(j * SIDE, -1), min((j + 1) * SIDE, SIDE + 1)):
                for z in range(max(k * SIDE, -1), min((k + 1) * SIDE, SIDE + 1)):
                    at, voxel = np.uint64(((x + 1) * _PADDED + y + 1) * _PADDED + z + 1), np.uint64(within(x, y, z))
                    odds[at] = all_odds[other, voxel] | 1 if weights[other, voxel] else 0
                    paint[at] = colours[surface_row, voxel] if surface_row >= 0 else 0


@inline
def _place(odds: np.ndarray, cell: int, corner: tuple[int, int, int], vertices: np.ndarray, vertex: int) -> None:
    """At the mean of the crossings on the cell's twelve edges."""
    x = y = z = count = 0.0
    for edge in range(12):
        a, b = _EDGES[edge, 0], _EDGES[edge, 1]
        first, second = odds[cell + _STEPS[a]], odds[cell + _STEPS[b]]
        if first * second < 0:
            share = first / (first - second)
            x += _CORNERS[a, 0] + share * (_CORNERS[b, 0] - _CORNERS[a, 0])
            y += _CORNERS[a, 1] + share * (_CORNERS[b, 1] - _CORNERS[a, 1])
            z += _CORNERS[a, 2] + share * (_CORNERS[b, 2] - _CORNERS[a, 2])
            count += 1
    for axis, total in enumerate((x, y, z)):
        vertices[vertex, axis] = corner[axis] + 0.5 + total / count


@inline
def _colour(paint: np.ndarray, cell: int, colours: np.ndarray, vertex: int) -> None:
    """The mean of the cell's painted corners."""
    red = green = blue = count = np.int64(0)
    for corner in range(8):
        packed = np.int64(paint[cell + _STEPS[corner]])
        red, green, blue = red + (packed & 255), green + (packed >> 8 & 255), blue + (packed >> 16 & 255)
        count += packed >> 24
    for channel, total in enumerate((red, green, blue)):
        colours[vertex, channel] = int(total / count) if count else _GREY


@kernel
def _longer(array: np.ndarray, extra: int) -> np.ndarray:
    return np.concatenate((array, np.empty((extra, *array.shape[1:]), array.dtype)))
