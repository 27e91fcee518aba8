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
        clear = [np.isinf(scene.proximity.distance(slab + np.array([CELL * x, 0, 0]), clearance)) for x in range(shape[0])]
        regions, _ = ndimage.label(np.reshape(clear, shape), np.ones((3, 3, 3)))

        # The start itself may be nearer to a wall than `clearance`: it joins the nearest clear cell in its sight.
        near = np.round((start - self.origin) / CELL).astype(int) + box_offsets(round(clearance / CELL) + 2)
        near = near[((near >= 0) & (near < shape)).all(1)]
        near = near[regions[tuple(near.T)] > 0]
        near = near[scene.rays.visible(start, self.origin + CELL * near)]
        self.mask = np.zeros(shape, bool)
        if len(near):
            self.mask = regions == regions[tuple(near[np.linalg.norm(self.origin + CELL * near - start, axis=1).argmin()])]

    @property
    def points(self) -> np.ndarray:
        return self.origin + CELL * np.argwhere(self.mask)

    def first_along(self, origins: np.ndarray, directions: np.ndarray, spans: np.ndarray) -> np.ndarray:
        """The centre of the first reachable cell within each ray's (from, to) span, or NaN. Directions are unit."""
        return self.origin + CELL * _first_cells(self.mask, (origins - self.origin) / CELL, directions, spans / CELL)


@kernel
def _first_cells(mask: np.ndarray, origins: np.ndarray, directions: np.ndarray, spans: np.ndarray) -> np.ndarray:
    cells = np.full((len(origins), 3), np.nan)
    for i in range(len(origins)):
        for step in range(int(np.ceil(spans[i, 0])), int(spans[i, 1]) + 1):
            x = round(origins[i, 0] + step * directions[i, 0])
            y = round(origins[i, 1] + step * directions[i, 1])
            z = round(origins[i, 2] + step * directions[i, 2])
            if 0 <= x < mask.shape[0] and 0 <= y < mask.shape[1] and 0 <= z < mask.shape[2] and mask[x, y, z]:
                cells[i, 0], cells[i, 1], cells[i, 2] = x, y, z
                break
    return cells


def check_start(scene: Scene, start: Start, radius: float) -> None:
    position = np.array([start.position])
    where = f"the start ({', '.join(f'{value:g}' for value in start.position)})"
    if not scene.bounds.contains(position)[0]:
        low, high = (np.round(corner, 1).tolist() for corner in scene.bounds)
        raise InputError(f"{where} is outside {scene.name}, which spans {low} to {high} with Z up")
    if (gap := scene.proximity.distance(position)[0]) <= radius:
        raise InputError(f"{where} is inside a wall or an object: {gap:.2f} m from it, with a radius of {radius} m")


def find_start(scene: Scene, radius: float) -> Start:
    """The most open place that has a floor below it and, if any has, a ceiling above it."""
    points = np.random.default_rng(0).uniform(*scene.bounds, (4000, 3))
    gaps = scene.proximity.distance(points)
    down, up = (scene.rays.cast(points, np.tile([0, 0, z], (len(points), 1))).distance for z in (-1, 1))
    usable = (gaps > radius + SPARE) & np.isfinite(down)
    if not usable.any():
        raise InputError(f"{scene.name} has no free place above a floor to start from; is it in metres, and upright?")
    merit = np.minimum(gaps, 1) - 0.3 * np.abs(np.nan_to_num(down, posinf=0) - 1.2) + 100 * np.isfinite(up)
    return Start(position=points[np.where(usable, merit, -np.inf).argmax()].round(3).tolist())


def draw_start(scene: Scene, reachable: Reachable, radius: float, rng: np.random.Generator) -> Start:
    """A reachable place with room around it, and a heading, both uniform."""
    points = rng.permutation(reachable.points)[:2000]
    roomy = points[np.isinf(scene.proximity.distance(points, radius + START_SPARE))]
    if not len(roomy):
        raise InputError(f"{scene.name} has no reachable place with {START_SPARE} m to spare to draw a start from")
    return Start(position=roomy[0].round(3).tolist(), yaw=round(rng.uniform(-np.pi, np.pi), 3))
