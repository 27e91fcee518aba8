"""Starts that differ with the seed, and from which no target can be seen."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

import numpy as np

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.robot import Robot
from mavscout.evaluation.observable import in_level_view
from mavscout.evaluation.truth import Subject
from mavscout.scenarios.reachable import START_SPARE, Reachable, can_take_off, start_places
from mavscout.scenarios.scene import Scene, Start

_PLACES = 20_000
_BATCH = 200
"""Samples at a time: most places that see a target see one of the first few."""


def hidden_starts(
    scene: Scene, reachable: Reachable, robot: Robot, targets: Sequence[Subject], seeds: Sequence[int]
) -> dict[int, Start]:
    """For each seed: a roomy, reachable place indoors with no target in sight, and a heading, both uniform."""
    shuffler = np.random.default_rng(0)
    places = start_places(scene, reachable, robot.radius, shuffler, _PLACES)
    points = shuffler.permutation(np.concatenate([np.zeros((0, 3)), *(target.points for target in targets)]))

    @cache
    def is_hidden(place: int) -> bool:
        is_seen = in_sight(scene, places[place], points, robot.camera.model)
        return not is_seen and can_take_off(scene, places[place], robot)

    starts = {}
    for seed in seeds:
        rng = np.random.default_rng([seed, 2])  # a stream apart from the environment's and the agent's
        place = next(filter(is_hidden, rng.permutation(len(places))), None)
        if place is None:
            raise InputError(
                f"{scene.name} has no place to start from that has {START_SPARE} m to spare and is out of sight of "
                "every target; set `start` to `random` or `scene`, or ask for less"
            )
        starts[seed] = Start(position=places[place].tolist(), yaw=round(rng.uniform(-np.pi, np.pi), 3))
    return starts


def in_sight(scene: Scene, eye: np.ndarray, points: np.ndarray, camera: Camera) -> bool:
    """Whether a turn on the spot would show any of the points. Colour reaches beyond the depth range."""
    points = points[in_level_view(points - eye, replace(camera, far=np.inf))]
    return any(scene.rays.visible(eye, points[first : first + _BATCH]).any() for first in range(0, len(points), _BATCH))
