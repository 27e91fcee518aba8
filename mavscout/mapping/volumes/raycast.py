"""What a camera would see of a volume: its depth and its segments."""

from functools import partial

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import inline, kernel
from mavscout.core.pose import Pose
from mavscout.core.threads import share_out
from mavscout.mapping.volumes.scan import tiles_covered, to_camera
from mavscout.mapping.volumes.volume import SIDE, Blocks, Volume, find, within

_TILE = 4
"""Pixels."""
_RAYS_A_THREAD = 20_000


def render_volume(volume: Volume, camera: Camera, T_volume_camera: Pose) -> tuple[np.ndarray, np.ndarray]:
    """Images of planar depth (+inf for no surface in range) and of segment ids (0 for none)."""
    rotation, origin = np.ascontiguousarray(T_volume_camera.rotation, float), T_volume_camera.position / volume.voxel
    near, far = camera.near / volume.voxel, camera.far / volume.voxel
    lens = np.array([camera.fx, camera.fy, camera.cx + 0.5, camera.cy + 0.5], np.float32) / _TILE
    starts = np.full((-(-camera.height // _TILE), -(-camera.width // _TILE)), far)
    _nearest_surfaces(volume.blocks, rotation, origin, lens, far, starts)
    depth, ids = np.full(camera.rays.shape[:2], np.inf, np.float32), np.zeros(camera.rays.shape[:2], np.int32)
    cast = partial(_cast, volume.blocks, rotation, origin, camera.rays, np.maximum(starts, near), far, depth, ids)
    share_out(cast, depth.size // _RAYS_A_THREAD)
    return depth * np.float32(volume.voxel), ids


@kernel
def _nearest_surfaces(
    blocks: Blocks, rotation: np.ndarray, origin: np.ndarray, lens: np.ndarray, far: float, starts: np.ndarray
) -> None:
    """For each tile: a depth before which nothing is occupied, from the cubes of 4 voxels a side that hold any."""
    half_x, half_y, half_z = np.abs(rotation).sum(0) * 2
    for row in np.flatnonzero(blocks.surface_rows[: blocks.counts[0]] >= 0):
        low_x, low_y, low_z = blocks.coords[row, 0] * SIDE, blocks.coords[row, 1] * SIDE, blocks.coords[row, 2] * SIDE
        depth = to_camera(rotation, origin, low_x + 4.0, low_y + 4.0, low_z + 4.0)[2]
        for cube in range(8 if -SIDE < depth < far + SIDE else 0):
            i, j, k = cube & 4, (cube & 2) * 2, (cube & 1) * 4
            x, y, z = to_camera(rotation, origin, low_x + i + 2.0, low_y + j + 2.0, low_z + k + 2.0)
            front, back = max(z - half_z, 1e-3), z + half_z
            if back <= front or front > far:
                continue
            left, right = tiles_covered(x, half_x, front, back, lens[0], lens[2], starts.shape[1])
            top, bottom = tiles_covered(y, half_y, front, back, lens[1], lens[3], starts.shape[0])
            if left < right and top < bottom and _any_occupied(blocks.odds[row], within(i, j, k)):
                for v in range(top, bottom):
                    for u in range(left, right):
                        starts[v, u] = min(starts[v, u], front - 1)


@inline
def _any_occupied(odds: np.ndarray, first: int) -> bool:
    most = 0
    for voxel in range(64):
        most = max(most, odds[first + within(voxel >> 4, voxel >> 2 & 3, voxel & 3)])
    return most > 0


@kernel
def _cast(
    blocks: Blocks,
    rotation: np.ndarray,
    origin: np.ndarray,
    rays: np.ndarray,
    starts: np.ndarray,
    far: float,
    depths: np.ndarray,
    ids: np.ndarray,
    part: int,
    parts: int,
) -> None:
    """Every so many rows: march in steps of under a voxel, and jump over the blocks that hold no surface."""
    _, table, _, _, odds, _, surface_rows, _, segments, _ = blocks
    height, width, _ = rays.shape
    block, row, surface_row = (1 << 40, 0, 0), -1, -1  # a ray mostly begins in the block where the last one ended
    for ray in range(len(range(part, height, parts)) * width):
        v, u = np.uint32(part + np.uint32(ray) // np.uint32(width) * parts), np.uint32(ray) % np.uint32(width)
        right, down = rays[v, u, 0], rays[v, u, 1]
        dx = rotation[0, 0] * right + rotation[0, 1] * down + rotation[0, 2]
        dy = rotation[1, 0] * right + rotation[1, 1] * down + rotation[1, 2]
        dz = rotation[2, 0] * right + rotation[2, 1] * down + rotation[2, 2]
        step, before = 0.8 / np.sqrt(dx * dx + dy * dy + dz * dz), 0
        t = starts[v // _TILE, u // _TILE]
        while t < far:
            px, py, pz = origin[0] + t * dx, origin[1] + t * dy, origin[2] + t * dz
            x, y, z = int(np.floor(px)), int(np.floor(py)), int(np.floor(pz))
            if (x >> 3, y >> 3, z >> 3) != block:
                block = x >> 3, y >> 3, z >> 3
                row = find(table, *block)
                surface_row = surface_rows[row] if row >= 0 else -1
            if surface_row < 0:
                t += min(_to_exit(px, x, dx), _to_exit(py, y, dy), _to_exit(pz, z, dz)) + 1e-3
                before = 0
            elif odds[np.uint64(row), np.uint64(within(x, y, z))] > 0:
                depths[v, u], ids[v, u] = t, segments[surface_row, within(x, y, z)] or before
                break
            else:
                t, before = t + step, segments[surface_row, within(x, y, z)]


@inline
def _to_exit(position: float, voxel: int, direction: float) -> float:
    """How far a ray goes before it leaves its block along one axis."""
    face = (voxel | 7) + 1 if direction > 0 else voxel & ~7
    return abs(face - position) / (abs(direction) + 1e-12)
