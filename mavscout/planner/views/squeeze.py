"""Through a passage that is too narrow for the lattice of nodes: a search at every half voxel, with the least gap."""

import numpy as np
from scipy import ndimage

from mavscout.core.cells import box_offsets
from mavscout.planner.trajectory.routes import shortest_ways
from mavscout.planner.trajectory.smoothing import arc_lengths, resample, smooth
from mavscout.planner.trajectory.space import FlightSpace

_REACH = 1.5
"""How far along the way one squeeze goes (m)."""
_LEAST_PROGRESS = 0.25
"""m."""
_ASIDE = 0.2
"""How far it may stray from the way (m)."""
_NEAR = box_offsets(2)
_NEAR = _NEAR[np.argsort(np.linalg.norm(_NEAR, axis=1), kind="stable")]


def squeeze(space: FlightSpace, start: np.ndarray, way: np.ndarray) -> np.ndarray | None:
    """(n, 3): a path from `start`, as far along a way as `space.least` allows, or None if that is not far."""
    way = way[arc_lengths(way) <= _REACH]
    way = way[np.linalg.norm(way - way[0], axis=1) >= _LEAST_PROGRESS]
    if not len(way):
        return None
    voxels = space.to_voxels(np.vstack([start, way]))
    around = (space.least + _ASIDE) / space.grid.voxel
    first = np.maximum(np.floor(voxels.min(0) - around), 0).astype(int)
    end = np.ceil(voxels.max(0) + around).astype(int)
    gaps = _gaps(space.clearances.passable[tuple(map(slice, first, end, strict=True))]) * space.grid.voxel
    cells = np.round(2 * (voxels - first)).astype(np.int64)[:, None] + _NEAR
    cells = np.clip(cells, 0, np.array(gaps.shape) - 1)
    is_clear = gaps >= space.least
    sources = cells[0][is_clear[tuple(cells[0].T)]]
    route = shortest_ways(is_clear, sources[0], cells[:0:-1].reshape(-1, 3)) if len(sources) else None
    if route is None:
        return None
    rough = np.vstack([start, space.to_world(first + route[1:] / 2)])
    eased = smooth(space, rough)
    needed = min(space.least, space.clearance_at(start[None])[0]) - 1e-3
    return eased if space.clearance_at(resample(eased, space.grid.voxel / 4)).min() >= needed else rough


def _gaps(passable: np.ndarray) -> np.ndarray:
    """At every half voxel: the distance to the nearest voxel that is not passable, or to the array's side (voxels).

    It is exact, since the nearest point of a voxel is then at a half voxel too.
    """
    blocked = np.zeros(2 * np.array(passable.shape) + 1, bool)
    blocked[1::2, 1::2, 1::2] = ~passable
    blocked = ndimage.maximum_filter(blocked, 3, mode="constant", cval=True)
    return np.asarray(ndimage.distance_transform_edt(~blocked) / 2)
