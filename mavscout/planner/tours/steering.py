"""From the first waypoints of a tour to a trajectory and its headings."""

from collections.abc import Sequence

import numpy as np

from mavscout.core.mesh import Box
from mavscout.planner.pilot import Pilot
from mavscout.planner.tours.planner import Waypoint
from mavscout.planner.trajectory.routes import Routes
from mavscout.planner.trajectory.smoothing import arc_lengths, is_clear
from mavscout.planner.trajectory.space import FlightSpace

_WAIT = 0.5
"""The robot halts at a waypoint if it would otherwise be gone this long before it had turned (s)."""
_AT = 0.15
"""A path passes a waypoint where it first comes within this of its least distance (m)."""


def set_off(pilot: Pilot, waypoints: Sequence[Waypoint], seconds: float) -> None:
    """Far enough to fly on for `seconds` and still brake, or to the first waypoint where it must halt anyway."""
    robot = pilot.robot
    corners = [pilot.start.lead[-1]]
    marks = []
    reach = robot.max_speed * (seconds + robot.max_speed / robot.max_acceleration)
    for waypoint in waypoints:
        way = list(waypoint.way)
        while way and arc_lengths(np.array(corners))[-1] < reach:
            corners += _corners(pilot.space, corners[-1], way.pop(0))
        marks.append((corners[-1], waypoint.yaw))
        if way or waypoint.wait > _WAIT:
            break
    trajectory = pilot.onward(np.array(corners))
    headings = []
    passed = 0
    for position, yaw in marks:
        gaps = np.linalg.norm(trajectory.points[passed:] - position, axis=1)
        passed += int(np.argmax(gaps < gaps.min() + _AT))
        headings.append((float(trajectory.times[passed]), yaw))
    pilot.fly(trajectory, headings)


def _corners(space: FlightSpace, start: np.ndarray, goal: np.ndarray) -> list[np.ndarray]:
    """Of a clear way along an edge of the roadmap, looked for in ever larger windows."""
    if is_clear(space, start, goal):
        return [goal]
    for nodes in (6, 16):
        routes = Routes(space, start, Box.around(np.array([start, goal])).grown(2 * nodes * space.grid.voxel))
        if np.isfinite(routes.lengths(goal[None])[0]):
            return list(routes.corners_to(goal)[1:])
    return list(Routes(space, start).corners_to(goal)[1:])
