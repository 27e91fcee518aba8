"""Where a robot can go in a scene, and where it can start."""

import numpy as np
from scipy import ndimage

from mavscout.core.cells import box_offsets
from mavscout.core.errors import InputError
from mavscout.core.kernel import kernel
from mavscout.core.robot import Robot
from mavscout.scenarios.free_space import clear_cells, grid_shape
from mavscout.scenarios.inside import built_box, indoors, main_space
from mavscout.scenarios.scene import Scene, Start
from mavscout.scenarios.survey import heights, survey
from mavscout.scenarios.take_off import intrusion, true_bubble

CELL = 0.1
SPARE = 0.1
"""The room to spare around the robot that makes a cell reachable (m)."""
START_SPARE = 0.3
"""The room to spare around a start that is drawn or found (m)."""
MAX_CELLS = 200_000_000
_TRIES = 2000
"""How many places a random start is drawn from."""
_COARSE_VOXEL = 0.1
"""Drawn starts leave room to take off with voxels up to this size (m)."""
_EYE_LEVEL = 1.2
"""m."""
_ROOMY = 1.0
"""More room than this around a start is no better (m)."""


class Reachable:
    """The cells of a 0.1 m grid that a sphere of radius `clearance` can reach from `start`, within the bounds."""

    def __init__(self, scene: Scene, start: np.ndarray, clearance: float) -> None:
        start = np.asarray(start, float)
        shape = grid_shape(scene.bounds, CELL)
        if shape.prod() > MAX_CELLS:
            raise InputError(f"{scene.name} is larger than the limit of {MAX_CELLS * CELL**3:,.0f} cubic metres")
        self.origin = scene.bounds.low + CELL / 2
        regions, _ = ndimage.label(clear_cells(scene, scene.bounds, CELL, clearance), np.ones((3, 3, 3)))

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
    """The start that the scene names; or else a roomy place inside, if any, at eye level above the lowest floor."""
    if scene.start is not None:
        return scene.start
    places = main_space(scene, radius + SPARE)
    if not len(places) or scene.bounds.size[2] < _least_height(radius):
        return None
    places = places[indoors(scene, places)]
    to_bounds = np.minimum(places - scene.bounds.low, scene.bounds.high - places).min(1)
    gaps = np.minimum(scene.proximity.distance(places, _ROOMY), np.minimum(to_bounds, _ROOMY))
    above_floor = heights(scene, places)
    floors = places[:, 2] - above_floor
    misplacement = np.abs(above_floor - _EYE_LEVEL) + np.abs(floors - np.quantile(floors, 0.1))
    merit = gaps + survey(scene, places).enclosure - 0.3 * misplacement
    return Start(position=places[merit.argmax()].round(3).tolist())


def no_start(scene: Scene, radius: float) -> InputError:
    """The error for a scene in which `own_start` finds nothing."""
    height = scene.bounds.size[2]
    needed = _least_height(radius)
    causes = [f"its box is {height:.2f} m high, and the robot needs {needed:.2f} m"] if height < needed else []
    hint = "; ".join(scene.warnings[-1:]) or "if it is not upright and in metres, add --up or --scale"
    return InputError("; ".join([f"{scene.name} has no free place over a floor to start from", *causes, hint]))


def start_places(scene: Scene, reachable: Reachable, radius: float, rng: np.random.Generator, tries: int) -> np.ndarray:
    """(n, 3): of `tries` reachable places drawn evenly, those that are indoors with room to spare."""
    places = reachable.points
    is_built = built_box(scene).contains(places)
    places = rng.permutation(places[is_built] if is_built.any() else places)[:tries].round(3)
    places = places[np.isinf(scene.proximity.distance(places, radius + START_SPARE))]
    return places[indoors(scene, places)]


def can_take_off(scene: Scene, place: np.ndarray, robot: Robot) -> bool:
    return intrusion(scene, true_bubble(place, robot, _COARSE_VOXEL)) is None


def draw_start(scene: Scene, reachable: Reachable, robot: Robot, rng: np.random.Generator) -> Start:
    """A reachable place indoors with room to take off, and a heading, both uniform."""
    for place in start_places(scene, reachable, robot.radius, rng, _TRIES):
        if can_take_off(scene, place, robot):
            return Start(position=place.tolist(), yaw=round(rng.uniform(-np.pi, np.pi), 3))
    raise InputError(f"{scene.name} has no reachable place with {START_SPARE} m to spare to draw a start from")


def _least_height(radius: float) -> float:
    """Of bounds that hold a layer of reachable cells (m)."""
    return 2 * (radius + SPARE) + CELL
