"""From the first stops of a tour to a trajectory and its headings."""

from collections.abc import Sequence

import numpy as np

from mavscout.core.mesh import Box
from mavscout.planner.pilot import Pilot
from mavscout.planner.routes import Routes
from mavscout.planner.smoothing import arc_lengths, is_clear
from mavscout.planner.space import FlightSpace
from mavscout.planner.touring import Stop

_WAIT = 0.5
"""The robot halts at a stop if it would otherwise be gone this long before it had turned (s)."""
_HAIRPIN = 0.3
"""The cosine of the widest angle between the ways in and out that counts as turning back."""
_AT = 0.15
"""A path passes a stop where it first comes within this of its least distance (m)."""


def set_off(pilot: Pilot, stops: Sequence[Stop], seconds: float) -> None:
    """Far enough to fly on for `seconds` and still brake, or to the first stop where it must halt anyway."""
    robot, corners, marks = pilot.robot, [pilot.start.lead[-1]], []
    reach = robot.max_speed * (seconds + robot.max_speed / robot.max_acceleration)
    for n, stop in enumerate(stops):
        way = list(stop.way)
        while way and arc_lengths(np.array(corners))[-1] < reach:
            corners += _corners(pilot.space, corners[-1], way.pop(0))
        marks.append((corners[-1], stop.yaw))
        if way or stop.wait > _WAIT or _turns_back(corners, stops[n + 1 :]):
            break
    trajectory, headings, passed = pilot.onward(np.array(corners)), [], 0
    for position, yaw in marks:
        gaps = np.linalg.norm(trajectory.points[passed:] - position, axis=1)
        passed += int(np.argmax(gaps < gaps.min() + _AT))
        headings.append((float(trajectory.times[passed]), yaw))
    pilot.fly(trajectory, headings)


def _turns_back(corners: list[np.ndarray], later: Sequence[Stop]) -> bool:
    """Smoothing would cut such a corner so short that the stop's view was never had."""
    here = corners[-1]
    back = next((point - here for point in reversed(corners) if np.abs(point - here).max() > 0.01), None)
    on = next((point - here for stop in later for point in stop.way if np.abs(point - here).max() > 0.01), None)
    return back is not None and on is not None and back @ on > _HAIRPIN * np.linalg.norm(back) * np.linalg.norm(on)


def _corners(space: FlightSpace, start: np.ndarray, goal: np.ndarray) -> list[np.ndarray]:
    """Of a clear way along an edge of the roadmap, looked for in ever larger windows."""
    if is_clear(space, start, goal):
        return [goal]
    for nodes in (6, 16):
        routes = Routes(space, start, Box.around(np.array([start, goal])).grown(2 * nodes * space.grid.voxel))
        if np.isfinite(routes.lengths(goal[None])[0]):
            return list(routes.corners_to(goal)[1:])
    return list(Routes(space, start).corners_to(goal)[1:])
