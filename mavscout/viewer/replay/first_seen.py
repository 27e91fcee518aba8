"""When each part of a finished map was first seen, worked out by flying its path through it again."""

import numpy as np
from scipy.spatial import KDTree

from mavscout.core.camera import Camera
from mavscout.core.cells import cell_keys
from mavscout.core.pose import Pose
from mavscout.mapping.volumes.meshing import mesh_blocks
from mavscout.mapping.volumes.raycast import render_volume
from mavscout.mapping.volumes.volume import Volume

_CELL = 3
"""Voxels."""
_WIDTH = 48
"""Of the depth images that tell what is hidden."""
_MOVED, _TURNED = 0.25, 0.2
"""A pose within this distance (m) and angle (rad) of the last is skipped."""
_SLACK = 0.08
"""A point this share of its depth behind a surface, or `_CELL` voxels, is not hidden by it."""


class FirstSeenTimes:
    def __init__(self, volume: Volume, camera: Camera, times: np.ndarray, poses: list[Pose]) -> None:
        mesh, _ = mesh_blocks(volume, np.arange(len(volume)))
        faces = mesh.select(slice(None, None, 2))  # one of each quad's two
        centres, normals = faces.triangles.mean(1), faces.area_vectors
        _, kept = np.unique(cell_keys(centres, _CELL * volume.voxel) * 2 + (normals.sum(1) > 0), return_index=True)
        points, normals = centres[kept], normals[kept]
        camera, tree = camera.strided(max(camera.width // _WIDTH, 1)), KDTree(points, balanced_tree=False)
        reach = camera.far * float(np.linalg.norm(camera.rays[0, 0] - [0, 0, 0.5]))
        first, last = np.full(len(points), np.inf), None
        for time, pose in zip(times, poses, strict=True):
            if last is not None and np.less(pose.separation(last), (_MOVED, _TURNED)).all():
                continue
            last, near = pose, np.array(tree.query_ball_point(pose.apply(np.array([0, 0, camera.far / 2])), reach), int)
            near = near[np.isinf(first[near])]
            near = near[np.einsum("nd,nd->n", normals[near], pose.position - points[near]) > 0]
            seen = pose.inverse().apply(points[near])
            near, seen = near[inside := camera.sees(seen)], seen[inside]
            u, v = camera.project(seen).round().astype(int).clip(0, (camera.width - 1, camera.height - 1)).T
            depth = render_volume(volume, camera, pose)[0][v, u]
            first[near[seen[:, 2] * (1 - _SLACK) < depth + _CELL * volume.voxel]] = time
        known = np.isfinite(first)
        self._tree, self._times = KDTree(points[known], balanced_tree=False), np.append(first[known], times[0])

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """For (n, 3) points on the surface or near it."""
        return self._times[self._tree.query(points)[1]]
