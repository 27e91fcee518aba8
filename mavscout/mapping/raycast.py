"""What a camera would see of a volume: its depth and its segments."""

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.kernel import inline, kernel
from mavscout.core.pose import Pose
from mavscout.mapping.volume import Blocks, Volume, find, within


def render_volume(volume: Volume, camera: Camera, T_volume_camera: Pose) -> tuple[np.ndarray, np.ndarray]:
    """Images of planar depth (+inf for no surface in range) and of segment ids (0 for none)."""
    directions = camera.rays.reshape(-1, 3) @ T_volume_camera.rotation.T
    origin = T_volume_camera.position / volume.voxel
    depth, ids = _cast(volume.blocks, origin, directions, camera.near / volume.voxel, camera.far / volume.voxel)
    return (depth * np.float32(volume.voxel)).reshape(camera.height, -1), ids.reshape(camera.height, -1)


@kernel
def _cast(
    blocks: Blocks, origin: np.ndarray, directions: np.ndarray, near: float, far: float
) -> tuple[np.ndarray, np.ndarray]:
    """March in steps of under a voxel, and jump over the blocks that hold no surface."""
    _, table, _, _, odds, _, skins, _, segments, _ = blocks
    depths, ids = np.full(len(directions), np.inf, np.float32), np.zeros(len(directions), np.int32)
    for ray in range(len(directions)):
        dx, dy, dz = directions[ray, 0], directions[ray, 1], directions[ray, 2]
        step = 0.8 / np.sqrt(dx * dx + dy * dy + dz * dz)
        t, block, row, skin, before = near, (1 << 40, 0, 0), -1, -1, 0
        while t < far:
            px, py, pz = origin[0] + t * dx, origin[1] + t * dy, origin[2] + t * dz
            x, y, z = int(np.floor(px)), int(np.floor(py)), int(np.floor(pz))
            if (x >> 3, y >> 3, z >> 3) != block:
                block = x >> 3, y >> 3, z >> 3
                row = find(table, *block)
                skin = skins[row] if row >= 0 else -1
            if skin < 0:
                t += min(_to_exit(px, x, dx), _to_exit(py, y, dy), _to_exit(pz, z, dz)) + 1e-3
                before = 0
            elif odds[row, within(x, y, z)] > 0:
                depths[ray], ids[ray] = t, segments[skin, within(x, y, z)] or before
                break
            else:
                t, before = t + step, segments[skin, within(x, y, z)]
    return depths, ids


@inline
def _to_exit(position: float, voxel: int, direction: float) -> float:
    """How far a ray goes before it leaves its block along one axis."""
    face = (voxel | 7) + 1 if direction > 0 else voxel & ~7
    return abs(face - position) / (abs(direction) + 1e-12)
