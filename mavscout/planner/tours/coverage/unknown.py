"""Places in the unknown: a sparse lattice that stands for all that is still to be explored."""

import numpy as np

from mavscout.core.mesh import Box
from mavscout.mapping.volumes.grid import UNKNOWN, Grid
from mavscout.planner.tours.surface_samples import SurfaceSamples

_MOST_PLACES = 160
_SPACING = 0.5
"""Of the lattice, seen from above, as a share of the camera's range."""
_RISE = 2.0
"""Between its layers (m)."""
_REACH = 12, 12, 3
"""How many steps it goes from the robot, along each axis."""
_OFF_THE_BOUNDS = 0.3
"""m."""


def unknown_places(grid: Grid, bounds: Box | None, anchor: np.ndarray, robot: np.ndarray, far: float) -> SurfaceSamples:
    """Those nearest to the robot of a lattice through `anchor`, each as a sample of the floor and ceiling there."""
    spacing = _SPACING * far
    steps = np.array([spacing, spacing, _RISE])
    offsets = np.indices(2 * np.array(_REACH) + 1).reshape(3, -1).T - _REACH
    points = anchor + (np.round((robot - anchor) / steps) + offsets) * steps
    if bounds is not None:
        inside = np.clip(points, *bounds.grown(-_OFF_THE_BOUNDS))
        points = inside[(np.abs(inside - points) <= steps * (0.5, 0.5, 0)).all(1)]
    points = points[grid.state_at(points) == UNKNOWN]
    points = points[np.argsort(np.linalg.norm(points - robot, axis=1), kind="stable")[:_MOST_PLACES]]
    voxels = (points - grid.origin) / grid.voxel
    ones = np.ones(len(points))
    return SurfaceSamples(voxels, voxels, depths=far * ones, free_lengths=0 * ones, areas=2 * spacing**2 * ones)
