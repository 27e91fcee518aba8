"""Linear blend skinning, which poses a rigged mesh."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from mavscout.scenarios.scene import Part


def skinned(part: Part, weights: csr_array, joints: np.ndarray) -> Part:
    """v' = Σ w_j M_j v / Σ w_j, for `weights` (vertices, n) and `joints` (n, 4, 4). A vertex without weights stays."""
    totals = weights.sum(1)
    weighted = totals > 0
    matrices = (weights @ joints.reshape(-1, 16)).reshape(-1, 4, 4)
    matrices[weighted] /= totals[weighted, None, None]
    matrices[~weighted] = np.eye(4)
    linear = matrices[:, :3, :3]
    vertices = np.einsum("vij,vj->vi", linear, part.vertices) + matrices[:, :3, 3]
    normals = None if part.normals is None else np.einsum("vij,vj->vi", linear, part.normals)
    return replace(part, vertices=vertices, normals=normals)
