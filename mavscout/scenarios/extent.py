"""The box that holds the building: without stray objects, an endless ground, or the sky over roofless walls."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mavscout.core.cells import cell_keys, unpack
from mavscout.core.mesh import Box, Mesh

_CELL = 0.5
_DENSITY = 32
"""Samples to the square metre."""
_MOST_A_FACE, _MOST_SAMPLES = 4000, 400_000
_BUILT = 1.5
"""Something is built on a spot whose surfaces span this height (m)."""
_NEAR, _FAR = 1.5, 50.0
"""Anything within the first distance of the building is part of it; within the second, anything of a `_WING`'s size."""
_WING = 0.15
_LEAST_SIDE = 3.0
"""Of a building (m)."""
_HEM = 0.15
"""Allows for the gaps between samples (m)."""
_OVERHANG = 1.0
"""What reaches no farther than this past the built spots, as eaves and doorsteps do, is kept whole (m)."""


def rough_size(mesh: Mesh) -> np.ndarray:
    """The size of the walls, in any unit and whatever strays there are: from the quartiles of their surface."""
    upright = np.linalg.norm(mesh.area_vectors[:, :2], axis=1).astype(float)
    if not upright.any():
        return np.zeros(3)
    low, high = np.percentile(_sample(mesh, upright * 2000 / upright.sum()), [25, 75], axis=0)
    return (high - low) * [1, 1, 2]


def building_box(mesh: Mesh, keep: np.ndarray) -> Box:
    """It also holds the (n, 3) points in `keep`."""
    shares = np.minimum(mesh.areas * _DENSITY, _MOST_A_FACE)
    points = _sample(mesh, shares * min(1, _MOST_SAMPLES / (shares.sum() + 1)))
    if len(points) < 100:
        return Box.around(mesh.triangles.reshape(-1, 3))
    bottoms, tops = _columns(points)
    built = tops - bottoms >= _BUILT
    core = _main_cluster(points[built] if built.any() else points)
    if built.any() and core.size[:2].min() >= _LEAST_SIDE:
        # The ground beside the walls is left out too: a strip of it would count as somewhere to fly.
        raised = built & core.contains(points) & (points[:, 2] > bottoms + _CELL)
        walls = Box.around(points[raised]).grown(_HEM) if raised.any() else core
        core.low[:2], core.high[:2] = walls.low[:2], walls.high[:2]
    else:  # a few things on a floor, which is then all the building there is
        core, raised = _main_cluster(points), built
    reach = core.grown(_OVERHANG)
    if raised.any() and _is_roofless(mesh, core):  # a lone mast or tree must not open the sky
        core.high[2] = min(core.high[2], np.percentile(tops[raised], 75))
        reach.high[2] = core.high[2] + 2 * _HEM
    core, reach = (Box.around(np.vstack([*box, keep - _CELL, keep + _CELL])) for box in (core, reach))
    low, high = Box.around(mesh.triangles[mesh.touching(reach)].reshape(-1, 3))
    return Box(np.where(low < reach.low, core.low, low), np.where(high > reach.high, core.high, high))


def _sample(mesh: Mesh, shares: np.ndarray) -> np.ndarray:
    """About `shares` points on each face."""
    ends = np.cumsum(shares)
    faces = np.searchsorted(ends, np.arange(0.5, ends[-1]))
    return np.einsum("nc,ncd->nd", np.random.default_rng(0).dirichlet(np.ones(3), len(faces)), mesh.triangles[faces])


def _columns(points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each point, the lowest and the highest one on its spot."""
    spots, spot = np.unique(cell_keys(points * [1, 1, 0], _CELL), return_inverse=True)
    bottoms, tops = np.full(len(spots), np.inf), np.full(len(spots), -np.inf)
    np.minimum.at(bottoms, spot, points[:, 2])
    np.maximum.at(tops, spot, points[:, 2])
    return bottoms[spot], tops[spot]


def _main_cluster(points: np.ndarray) -> Box:
    """Around the largest clump of points and the clumps that belong with it."""
    keys, cell = np.unique(cell_keys(points, 2 * _CELL), return_inverse=True)
    pairs = KDTree(unpack(keys)).query_pairs(1, p=np.inf, output_type="ndarray")
    count, clumps = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (len(keys),) * 2), directed=False)
    clump = clumps[cell]
    sizes, lows, highs = np.bincount(clump), np.full((count, 3), np.inf), np.full((count, 3), -np.inf)
    np.minimum.at(lows, clump, points)
    np.maximum.at(highs, clump, points)
    kept = np.arange(count) == sizes.argmax()
    while True:
        box = Box(lows[kept].min(0), highs[kept].max(0))
        gaps = np.maximum(lows - box.high, box.low - highs).max(1)
        joining = ~kept & (gaps <= np.where(sizes >= _WING * sizes.max(), _FAR, _NEAR))
        if not joining.any():
            return box
        kept |= joining


def _is_roofless(mesh: Mesh, box: Box) -> bool:
    above = Box(box.low + np.array([0, 0, 1.8]), box.high).grown(0.05)
    return bool(np.abs(mesh.area_vectors[mesh.touching(above), 2]).sum() < 0.15 * box.size[:2].prod())
