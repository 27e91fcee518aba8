"""Where the robot starts."""

import numpy as np
from numpy.random import Generator

from mavscout.scenarios.generator.plans.spaces import NoFitError, Space
from mavscout.scenarios.scene import Scene, Start

_HEIGHT = 1.2
_CLEARANCE = 0.55
_HIDDEN = ("bed", "toilet")
_PREFERRED = ("corridor", "living_room", "lounge", "office", "kitchen")
_SWAY = 0.1 * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
"""Points around the start that must not see a target either, so that no sliver shows between samples (m)."""


def find_start(rng: Generator, scene: Scene, spaces: list[Space]) -> Start:
    """A free spot on the ground floor, by choice in a corridor, from which no bed or toilet shows."""
    hidden = np.array([instance.label in _HIDDEN for instance in scene.instances])[scene.face_instances]
    targets, _ = scene.mesh.select(hidden).sample(200, rng)
    for space in [space for label in _PREFERRED for space in spaces if space.label == label and space.floor == 0]:
        x0, y0, x1, y1 = space.rect.shrunk(_CLEARANCE)
        spots = rng.uniform((x0, y0, _HEIGHT), (x1, y1, _HEIGHT), (20, 3))
        for spot in spots[scene.proximity.distance(spots, _CLEARANCE) >= _CLEARANCE]:
            sights = (scene.rays.cast(eye, targets - eye).face for eye in spot + _SWAY)
            if not any(hidden[faces].any() for faces in sights):
                x, y = np.mean(space.rect.corners, axis=0) - spot[:2]
                return Start(position=tuple(spot.tolist()), yaw=float(np.arctan2(y, x)))
    raise NoFitError
