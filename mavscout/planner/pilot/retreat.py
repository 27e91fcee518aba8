"""Back through a passage that the map has closed behind the robot.

A hatch that had just room enough may lose it to a few more voxels of its own rim. The robot's trail is still a way.
"""

import numpy as np

from mavscout.planner.pilot import Pilot
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.trajectory.routes import Routes
from mavscout.planner.trajectory.smoothing import resample, smooth

_SQUEEZE = 0.35
"""The trail must still have this share of the margin, or else something has really come in the way."""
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
    """From rest, to that stretch and along it. None if it is blocked."""
    space = pilot.space
    radius = pilot.robot.radius
    if space.clearance_at(resample(stretch, space.grid.voxel)).min() < radius + _SQUEEZE * (space.clearance - radius):
        return None
    routes = pilot.routes()
    way = routes.corners_to(stretch[0]) if np.isfinite(routes.lengths(stretch[:1])[0]) else routes.position[None]
    return Trajectory(smooth(space, np.vstack([way, stretch])), pilot.robot)
