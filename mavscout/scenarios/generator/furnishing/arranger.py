"""Placing groups of objects in one room, clear of each other and of its doorways."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Literal

import numpy as np
from numpy.random import Generator

from mavscout.core.mesh import Box
from mavscout.core.pose import Pose
from mavscout.scenarios.generator.modelling.assembly import Group, bounds, put, put_at
from mavscout.scenarios.generator.plans.spaces import NoFitError, Space, Wall
from mavscout.scenarios.generator.shell.enclosure import SKIRTING

Where = Literal["anywhere", "middle", "corner"]

_DOOR_SWING = 1.05
"""How far into a room a doorway is kept clear (m)."""
_GAP = 0.03
"""The least space between two groups (m)."""
_STEP = 0.08


class Arranger:
    """Keeps two lists of boxes: what is solid, and what must stay free. Free boxes may overlap each other."""

    def __init__(self, rng: Generator, space: Space) -> None:
        self.rng = rng
        self.space = space
        self.placed: Group = []
        self._solid = np.zeros((0, 2, 3))
        self._free = np.zeros((0, 2, 3))
        for wall in space.walls:
            for (left, right), height, *_ in wall.openings:
                way = Box(np.array([left - 0.1, 0, 0]), np.array([right + 0.1, _DOOR_SWING, height + 0.08]))
                self._free = np.concatenate([self._free, _in_world(way, wall.T_world_wall, np.zeros((1, 3)))])

    @property
    def outer_walls(self) -> list[Wall]:
        return [wall for wall in self.space.walls if wall.outer]

    def at_wall(
        self, group: Group, front: float = 0.5, where: Where = "anywhere", walls: Sequence[Wall] | None = None
    ) -> Wall:
        """Stand or hang a group at a wall, with `front` metres free before it, or raise `NoFitError`."""
        low, high = bounds(group)
        walls = self.space.walls if walls is None else walls
        standoff = SKIRTING + 0.002 if low[2] < 0.1 else 0.0
        access = Box(np.array([low[0], high[1], low[2]]), high + np.array([0, front, 0]))
        for wall in (walls[index] for index in self.rng.permutation(len(walls))):
            first, last = _GAP - low[0], wall.length - _GAP - high[0]
            if first > last or high[1] + front > self.space.depth_from(wall):
                continue
            along = np.linspace(first, last, 1 + 2 * round((last - first) / _STEP / 2))
            off_centre = np.abs(along - (first + last) / 2)
            costs = {"anywhere": self.rng.random(len(along)), "middle": off_centre, "corner": -off_centre}[where]
            spots = np.outer(along[np.argsort(costs, kind="stable")], (1, 0, 0)) + np.array([0, standoff, 0])
            with suppress(NoFitError):
                self._take(group, Box(low, high), access, wall.T_world_wall, spots)
                return wall
        raise NoFitError

    def in_open(self, group: Group, around: float) -> None:
        """Stand a group near the middle, along the room, with `around` metres free on every side."""
        wall = max(self.space.walls[:2], key=lambda wall: wall.length)
        solid = bounds(group)
        access = Box(solid.low - (around, around, 0), solid.high + np.array([around, around, 0]))
        first, last = -access.low[:2], np.array([wall.length, self.space.depth_from(wall)]) - access.high[:2]
        if (first > last).any():
            raise NoFitError
        grid = np.stack(np.meshgrid(*np.linspace(first, last, 15).T, [0.0]), -1).reshape(-1, 3)
        order = np.argsort(np.linalg.norm(grid - grid.mean(0), axis=1).round(6), kind="stable")
        self._take(group, solid, access, wall.T_world_wall, grid[order])

    def offer(
        self, group: Group, front: float = 0.4, where: Where = "anywhere", walls: Sequence[Wall] | None = None
    ) -> None:
        """As `at_wall`, for what the room can do without."""
        with suppress(NoFitError):
            self.at_wall(group, front, where, walls)

    def first_at_wall(self, groups: Iterable[Group], front: float, where: Where) -> Wall:
        """Place the first of several groups that fits."""
        for group in groups:
            with suppress(NoFitError):
                return self.at_wall(group, front, where)
        raise NoFitError

    def first_in_open(self, groups: Iterable[Group], around: float) -> None:
        for group in groups:
            with suppress(NoFitError):
                return self.in_open(group, around)
        raise NoFitError

    def on_ceiling(self, group: Group, spacing: float) -> None:
        """Repeat a shallow group over the ceiling, about `spacing` metres apart."""
        x0, y0, x1, y1 = self.space.rect
        xs, ys = (np.linspace(a, b, 2 * max(1, round((b - a) / spacing)) + 1)[1::2] for a, b in ((x0, x1), (y0, y1)))
        self.placed += [lamp for x in xs for y in ys for lamp in put(group, x, y, self.space.floor + self.space.height)]

    def _take(self, group: Group, solid: Box, access: Box, T_world_wall: Pose, spots: np.ndarray) -> None:
        """Put a group at the first of (n, 3) spots, in a wall's frame, where both of its boxes fit."""
        solids, accesses = _in_world(solid, T_world_wall, spots), _in_world(access, T_world_wall, spots)
        blocked = _overlap(solids, self._solid, _GAP) | _overlap(solids, self._free) | _overlap(accesses, self._solid)
        if blocked.all():
            raise NoFitError
        best = blocked.argmin()
        self._solid = np.concatenate([self._solid, solids[[best]]])
        self._free = np.concatenate([self._free, accesses[[best]]])
        self.placed += put_at(group, T_world_wall @ Pose(position=spots[best]))


def _in_world(box: Box, T_world_wall: Pose, spots: np.ndarray) -> np.ndarray:
    """(n, 2, 3): the low and high corners of a box at each spot. Walls lie along the axes, so it stays a box."""
    return np.sort(T_world_wall.apply(np.array(box) + spots[:, None]), axis=1)


def _overlap(boxes: np.ndarray, others: np.ndarray, gap: float = 0.0) -> np.ndarray:
    """Which boxes come within `gap` of any of the others."""
    return ((boxes[:, None, 0] < others[:, 1] + gap) & (boxes[:, None, 1] > others[:, 0] - gap)).all(2).any(1)
