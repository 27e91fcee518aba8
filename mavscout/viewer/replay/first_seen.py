"""When each part of a finished map was first seen, worked out by casting rays from each pose of its path."""

import numpy as np
from scipy.spatial import KDTree

from mavscout.core.camera import Camera
from mavscout.core.cells import cell_keys
from mavscout.core.pose import Pose
from mavscout.mapping.volumes.meshing import mesh_blocks
from mavscout.mapping.volumes.raycast import render_volume
from mavscout.mapping.volumes.volume import Volume

_CELL = 3
"""The surface is sampled once in each cell of this side (voxels)."""
_WIDTH = 48
"""Of the depth images that tell what is hidden."""
_MIN_DISTANCE = 0.25
_MIN_ANGLE = 0.2
"""A pose within this distance (m) and angle (rad) of the last is skipped."""
_SLACK = 0.08
"""A point this share of its depth behind a surface, or `_CELL` voxels, is not hidden by it."""


class FirstSeenTimes:
    """A function from points of a map's surface to the time (s) at which the camera first had them in view."""

    def __init__(self, volume: Volume, camera: Camera, times: np.ndarray, poses: list[Pose]) -> None:
        points, normals = _sample_surface(volume)
        tree = KDTree(points, balanced_tree=False)
        camera = camera.strided(max(camera.width // _WIDTH, 1))
        # A sphere around the camera's frustum, in its own frame.
        centre = np.array([0, 0, camera.far / 2])
        radius = camera.far * float(np.linalg.norm(camera.rays[0, 0] - [0, 0, 0.5]))
        first = np.full(len(points), np.inf)
        previous = None
        for time, pose in zip(times, poses, strict=True):
            if previous is not None and np.less(pose.separation(previous), (_MIN_DISTANCE, _MIN_ANGLE)).all():
                continue
            previous = pose
            near = np.array(tree.query_ball_point(pose.apply(centre), radius), int)
            unseen = near[np.isinf(first[near])]
            facing = unseen[np.einsum("nd,nd->n", normals[unseen], pose.position - points[unseen]) > 0]
            first[facing[_is_visible(points[facing], volume, camera, pose)]] = time
        known = np.isfinite(first)
        self._tree = KDTree(points[known], balanced_tree=False)
        self._times = np.append(first[known], times[0])  # an empty tree answers with the index past its end

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """For (n, 3) points on the surface or near it."""
        return self._times[self._tree.query(points)[1]]


def _sample_surface(volume: Volume) -> tuple[np.ndarray, np.ndarray]:
    """(n, 3) points and their normals, which are not of unit length. A thin wall keeps a sample for each side."""
    mesh, _ = mesh_blocks(volume, np.arange(len(volume)))
    faces = mesh.select(slice(None, None, 2))  # one of each quad's two
    centres = faces.triangles.mean(1)
    normals = faces.area_vectors
    _, kept = np.unique(cell_keys(centres, _CELL * volume.voxel) * 2 + (normals.sum(1) > 0), return_index=True)
    return centres[kept], normals[kept]


def _is_visible(points: np.ndarray, volume: Volume, camera: Camera, T_world_camera: Pose) -> np.ndarray:
    """(n,): which are in the camera's view, and not hidden by the map."""
    local = T_world_camera.inverse().apply(points)
    visible = camera.sees(local)
    local = local[visible]
    u, v = camera.project(local).round().astype(int).clip(0, (camera.width - 1, camera.height - 1)).T
    depth = render_volume(volume, camera, T_world_camera)[0][v, u]
    visible[visible] = local[:, 2] * (1 - _SLACK) < depth + _CELL * volume.voxel
    return visible
