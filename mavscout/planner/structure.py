"""Where a building is likely to have surfaces that are not yet seen: its floors, ceilings and walls go on."""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import inline, kernel
from mavscout.core.mesh import Box
from mavscout.mapping.volumes.grid import FREE, OCCUPIED, UNKNOWN, Grid
from mavscout.mapping.volumes.rays import in_grid, point_on, ray_between, state_on

_LEVEL_SHARE = 0.3
"""A height is a floor's or a ceiling's if it has this share of the largest one's area."""
_WALL_REACH, _WALL_HEIGHT = 1.2, 0.5
"""A column is a wall's if, within this far up and down, this much of it is occupied (m)."""


class Structure(NamedTuple):
    states: np.ndarray
    levels: np.ndarray
    """(2, heights): whether each is a floor's, and whether a ceiling's."""
    voxel: float

    @staticmethod
    def of(grid: Grid, window: Box) -> Structure:
        low, high = np.clip((np.array(window) - grid.origin) // grid.voxel, 0, grid.states.shape).astype(int)
        counts = _levels(grid.states, low, high)
        return Structure(grid.states, counts > _LEVEL_SHARE * counts.max(1, keepdims=True), grid.voxel)


@kernel
def _levels(states: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(2, heights): in a sample of columns, how often the height is a floor's and how often a ceiling's."""
    counts = np.zeros((2, states.shape[2]), np.int32)
    stride = max(int(np.sqrt((high[0] - low[0]) * (high[1] - low[1]) / 8000)), 2)
    for x in range(low[0], high[0], stride):
        for y in range(low[1], high[1], stride):
            for z in range(1, states.shape[2] - 1):
                if states[x, y, z] == OCCUPIED:
                    counts[0, z] += states[x, y, z + 1] == FREE
                    counts[1, z] += states[x, y, z - 1] == FREE
    return counts


@inline
def is_likely_surface(structure: Structure, point: tuple[float, float, float], is_rising: bool) -> bool:
    """At the height of a floor (for a rising ray, a ceiling), or under or over a piece of wall."""
    states, levels, voxel = structure
    x, y, z = point
    if not in_grid(states, x, y, z):
        return False
    return levels[int(is_rising), int(z)] or is_in_wall(states, int(x), int(y), int(z), voxel)


@inline
def is_in_wall(states: np.ndarray, x: int, y: int, z: int, voxel: float) -> bool:
    """Whether a voxel is under or over a piece of wall."""
    reach = int(_WALL_REACH / voxel)
    column = states[np.uint64(x), np.uint64(y)]
    occupied = 0
    for height in range(np.uint64(max(z - reach, 0)), np.uint64(min(z + reach, len(column)))):
        occupied += column[height] == OCCUPIED
    return occupied * voxel >= _WALL_HEIGHT


@kernel
def open_lines(structure: Structure, starts: np.ndarray, ends: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """Which of the `asked` lines, in a (starts, ends) mask, meet no surface that is known or likely."""
    is_open = np.zeros_like(asked)
    for a in range(len(starts)):
        for b in range(len(ends)):
            is_open[a, b] = asked[a, b] and _is_open(structure, starts[a], ends[b])
    return is_open


@inline
def _is_open(structure: Structure, start: np.ndarray, end: np.ndarray) -> bool:
    ray, length = ray_between(start, end)
    for step in range(int(length)):
        state = state_on(structure.states, ray, step)
        if state == OCCUPIED or (state == UNKNOWN and is_likely_surface(structure, point_on(ray, step), ray[5] > 0)):
            return False
    return True
