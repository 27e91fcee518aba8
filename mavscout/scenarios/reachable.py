"""Where a robot can go in a scene, and where it can start."""

import numpy as np
from scipy import ndimage

from mavscout.core.cells import box_offsets
from mavscout.core.errors import InputError
from mavscout.core.kernel import kernel
from mavscout.scenarios.scene import Scene, Start

CELL = 0.1
SPARE = 0.1
"""The room to spare around the robot that makes a cell reachable (m)."""
START_SPARE = 0.3
"""The room to spare around a start that is drawn or found (m)."""
MAX_CELLS = 200_000_000


class Reachable:
    """The cells of a 0.1 m grid over the scene's bounds that a sphere of radius `clearance` can reach from `start`."""

    def __init__(self, scene: Scene, start: np.ndarray, clearance: float) -> None:
        start = np.asarray(start, float)
        self.origin = scene.bounds.low + CELL / 2
        shape = np.maximum(np.round(scene.bounds.size / CELL), 1).astype(int)
        if shape.prod() > MAX_CELLS:
            raise InputError(f"{scene.name} is larger than the limit of {MAX_CELLS * CELL**3:,.0f} cubic metres")
        slab = self.origin + CELL * np.indices((1, *shape[1:])).reshape(3, -1).T
        clear = [
            np.isinf(scene.proximity.distance(slab + np.array([CELL * x, 0, 0]), clearance)) for x in range(shape[0])
        ]
        regions, _ = ndimage.label(np.reshape(clear, shape), np.ones((3, 3, 3)))

        # The start itself may be nearer to a wall than `clearance`: it joins the nearest clear cell in its sight.
        near = np.round((start - self.origin) / CELL).astype(int) + box_offsets(round(clearance / CELL) + 2)
        near = near[((near >= 0) & (near < shape)).all(1)]
        near = near[regions[tuple(near.T)] > 0]
        near = near[scene.rays.visible(start, self.origin + CELL * near)]
        self.mask = np.zeros(shape, bool)
        if len(near):
            self.mask = (
                regions == regions[tuple(near[np.linalg.norm(self.origin + CELL * near - start, axis=1).argmin()])]
            )

    @property
    def points(self) -> np.ndarray:
        return self.origin + CELL * np.argwhere(self.mask)

    def first_along(
        self, origins: np.ndarray, directions: np.ndarray, lengths: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The indices of the rays that pass a reachable cell, and the first such cell's centre. Directions are unit."""
        found = _first_cells(self.mask, (origins - self.origin) / CELL, directions, lengths / CELL)
        return found[:, 0], self.origin + CELL * found[:, 1:]


@kernel
def _first_cells(mask: np.ndarray, origins: np.ndarray, directions: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    found, count = np.empty((len(origins), 4), np.int64), 0
    for i in range(len(origins)):
        for step in range(1, int(lengths[i]) + 1):
            x = int(np.floor(origins[i, 0] + step * directions[i, 0] + 0.5))
            y = int(np.floor(origins[i, 1] + step * directions[i, 1] + 0.5))
            z = int(np.floor(origins[i, 2] + step * directions[i, 2] + 0.5))
            if 0 <= x < mask.shape[0] and 0 <= y < mask.shape[1] and 0 <= z < mask.shape[2] and mask[x, y, z]:
                found[count, 0], found[count, 1], found[count, 2], found[count, 3] = i, x, y, z
                count += 1
                break
    return found[:count]


def check_start(scene: Scene, start: Start, radius: float) -> None:
    position = np.array([start.position])
    where = f"the start ({', '.join(f'{value:g}' for value in start.position)})"
    if not scene.bounds.contains(position)[0]:
        low, high = (np.round(corner, 1).tolist() for corner in scene.bounds)
        raise InputError(f"{where} is outside {scene.name}, which spans {low} to {high} with Z up")
    if (gap := scene.proximity.distance(position)[0]) <= radius:
        raise InputError(f"{where} is inside a wall or an object: {gap:.2f} m from it, with a radius of {radius} m")


def own_start(scene: Scene, radius: float) -> Start | None:
    """The start that the scene names; or else its most open place, if any, over a floor and at best under a ceiling."""
    if scene.start is not None:
        return scene.start
    points = np.random.default_rng(0).uniform(*scene.bounds, (4000, 3))
    gaps = scene.proximity.distance(points)
    down, up = (scene.rays.cast(points, np.tile([0, 0, z], (len(points), 1))).distance for z in (-1, 1))
    usable = (gaps > radius + SPARE) & np.isfinite(down)
    if not usable.any():
        return None
    merit = np.minimum(gaps, 1) - 0.3 * np.abs(np.nan_to_num(down, posinf=0) - 1.2) + 100 * np.isfinite(up)
    return Start(position=points[np.where(usable, merit, -np.inf).argmax()].round(3).tolist())


def draw_start(scene: Scene, reachable: Reachable, radius: float, rng: np.random.Generator) -> Start:
    """A reachable place with room around it, and a heading, both uniform."""
    points = rng.permutation(reachable.points)[:2000]
    roomy = points[np.isinf(scene.proximity.distance(points, radius + START_SPARE))]
    if not len(roomy):
        raise InputError(f"{scene.name} has no reachable place with {START_SPARE} m to spare to draw a start from")
    return Start(position=roomy[0].round(3).tolist(), yaw=round(rng.uniform(-np.pi, np.pi), 3))
