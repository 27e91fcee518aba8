"""Back through a passage that the map has closed behind the robot.

A hatch that had just room enough may lose it to a few more voxels of its own rim. The robot's trail is still a way.
"""

import numpy as np

from mavscout.planner.margins import crawling
from mavscout.planner.pilot import Pilot
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.trajectory.routes import Routes
from mavscout.planner.trajectory.smoothing import resample, smooth

_LEAST_LEFT = 0.02
"""The trail must still pass this far from every voxel, or else something has really come in the way (m)."""
_POCKET = 2.0
"""A start from which no more than this of the trail can be reached is just a tight one (m)."""


def severed(pilot: Pilot) -> np.ndarray | None:
    """If the robot is cut off from its start: its trail, backward, from where it can get to until the other side."""
    trail = pilot.trail.positions
    ours, theirs = (np.isfinite(routes.lengths(trail)) for routes in (pilot.routes(), Routes(pilot.space, pilot.home)))
    if (ours & theirs).any() or not (np.linalg.norm(trail[theirs] - pilot.home, axis=1) > _POCKET).any():
        return None
    last = np.flatnonzero(theirs)[-1]
    return trail[last : last + np.append(ours[last:], True).argmax() + 1][::-1]


def retreat(pilot: Pilot, stretch: np.ndarray) -> Trajectory | None:
    """From rest: to that stretch or, once there, slowly along it. None if it is blocked."""
    space = pilot.space
    if space.clearance_at(resample(stretch, space.grid.voxel)).min() < pilot.robot.radius + _LEAST_LEFT:
        return None
    routes = pilot.routes()
    is_there = np.linalg.norm(stretch[0] - routes.position) < 1.5 * routes.spacing
    if not is_there and np.isfinite(routes.lengths(stretch[:1])[0]):
        return Trajectory(routes.path_to(stretch[0]), pilot.robot)
    return Trajectory(smooth(space, np.vstack([routes.position, stretch])), crawling(pilot.robot))
