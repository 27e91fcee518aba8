"""Where a robot can go in a scene, and where it can start."""

import numpy as np
from scipy import ndimage
from scipy.sparse.csgraph import connected_components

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
_TRIES, _COMPARED = 4000, 300
"""How many places a search for a start draws, and how many of the sheltered ones it compares."""
_LOOKS = np.array([(0, 0, -1), (0, 0, 1), *((np.cos(yaw), np.sin(yaw), 0) for yaw in np.arange(12) * np.pi / 6 + 0.1)])
_EYE_LEVEL = 1.2
"""m."""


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
    """The start that the scene names; or else a roomy place, if any, in its largest indoor space."""
    if scene.start is not None:
        return scene.start
    points = np.random.default_rng(0).uniform(*scene.bounds, (_TRIES, 3))
    gaps = scene.proximity.distance(points, 1.0)
    points, gaps = points[gaps > radius + SPARE], np.minimum(gaps[gaps > radius + SPARE], 1)
    sights = scene.rays.cast(points.repeat(len(_LOOKS), 0), np.tile(_LOOKS, (len(points), 1))).distance
    down, up, *around = sights.reshape(len(points), len(_LOOKS)).T
    if not np.isfinite(down).any():
        return None
    # Under eaves there is a ceiling and in a courtyard there are walls. Indoors has the most of both.
    shelter = np.where(np.isfinite(down), np.isfinite(around).mean(0) + 0.5 * np.isfinite(up), -1)
    indoors = np.flatnonzero(shelter >= max(shelter.max() - 0.2, 0))[:_COMPARED]
    indoors = indoors[_largest_space(scene, points[indoors])]
    merit = gaps[indoors] + shelter[indoors] - 0.3 * np.abs(down[indoors] - _EYE_LEVEL)
    return Start(position=points[indoors[merit.argmax()]].round(3).tolist())


def _largest_space(scene: Scene, points: np.ndarray) -> np.ndarray:
    """The most points that lines of sight connect, which leaves out shut cupboards and hollow roofs."""
    in_sight = scene.rays.visible(points.repeat(len(points), 0), np.tile(points, (len(points), 1)) + 1e-6)
    _, spaces = connected_components(in_sight.reshape(len(points), -1), directed=False)
    return spaces == np.bincount(spaces).argmax()


def draw_start(scene: Scene, reachable: Reachable, radius: float, rng: np.random.Generator) -> Start:
    """A reachable place with room around it, and a heading, both uniform."""
    points = rng.permutation(reachable.points)[:2000]
    roomy = points[np.isinf(scene.proximity.distance(points, radius + START_SPARE))]
    if not len(roomy):
        raise InputError(f"{scene.name} has no reachable place with {START_SPARE} m to spare to draw a start from")
    return Start(position=roomy[0].round(3).tolist(), yaw=round(rng.uniform(-np.pi, np.pi), 3))
