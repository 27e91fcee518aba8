"""Whether a robot can take off from a place: the bubble that it has to trust must really be free."""

import numpy as np

from mavscout.core.bubble import Bubble
from mavscout.core.cells import box_offsets
from mavscout.core.errors import InputError
from mavscout.core.robot import LEAST_GAP, Robot
from mavscout.scenarios.scene import Scene

_STEPS = 24
"""The bubble is sampled this many times along its radius."""
_LEVEL = 0.02
"""A floor is level to within this (m)."""
_AROUND = 0.15
"""A floor goes on this far past the bubble, so that the camera sees it (m)."""
_DOWN = np.array([0.0, 0.0, -1.0])


def true_bubble(position: np.ndarray, robot: Robot, voxel: float) -> Bubble:
    """The hull keeps the least gap within it. A path may be a voxel (m) off the height of the start."""
    return Bubble.at(position, robot.radius + LEAST_GAP + voxel, robot.camera)


def intrusion(scene: Scene, bubble: Bubble) -> np.ndarray | None:
    """The point of the bubble nearest its centre that is on a surface, other than a level floor. None if it is free."""
    if np.isinf(scene.proximity.distance(bubble.centre[None], np.hypot(bubble.radius, bubble.height))[0]):
        return None
    bubble = bubble._replace(floor=_floor_under(scene, bubble))
    step = max(bubble.radius, bubble.height) / _STEPS
    reach = step * np.sqrt(3) / 2
    points = bubble.centre + step * box_offsets(_STEPS)
    points = points[bubble.touches(points) & (points[:, 2] > bubble.centre[2] - bubble.floor + _LEVEL + reach)]
    points = points[np.isfinite(scene.proximity.distance(points, reach))]
    return points[np.linalg.norm(points - bubble.centre, axis=1).argmin()] if len(points) else None


def check_take_off(scene: Scene, position: np.ndarray, robot: Robot, voxel: float) -> None:
    bubble = true_bubble(position, robot, voxel)
    if (point := intrusion(scene, bubble)) is not None:
        raise InputError(
            f"the start {position.round(2).tolist()} is too tight: something at {point.round(2).tolist()} is in the "
            f"space that the camera cannot see before it moves ({bubble.reach:.2f} m all around, and "
            f"{bubble.radius:.2f} m sideways above and below); give another `start`"
        )


def _floor_under(scene: Scene, bubble: Bubble) -> float:
    """How far below the centre a level floor cuts the bubble (m), or +inf."""
    disc = box_offsets(4)
    disc = disc[(disc[:, 2] == 0) & (np.linalg.norm(disc, axis=1) <= 4)] / 4
    origins = bubble.centre + (bubble.radius + _AROUND) * disc
    origins = origins[scene.rays.visible(bubble.centre, origins)]
    drops = scene.rays.cast(origins, np.tile(_DOWN, (len(origins), 1))).distance
    is_level = len(drops) and np.isfinite(drops).all() and np.ptp(drops) < _LEVEL
    return float(drops.max()) if is_level else np.inf
