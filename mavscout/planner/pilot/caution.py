"""Flying where things move: the map's free space may be out of date, so the robot only goes where it is looking."""

import numpy as np

from mavscout.core.pose import wrap
from mavscout.core.robot import Robot
from mavscout.planner.trajectory import Trajectory

_REACTION = 1.5
"""The robot takes this many frames to react..."""
_STOPPING = 0.45
"""...and must then be at rest within this of where it saw something (m)."""
_AHEAD = 0.6
"""The course points this far along the path (m)."""
_LEAST_MOVE = 0.12
"""A path that ends within this distance, seen from above, has no course (m)."""
_GLANCE = 0.35
"""How far the camera may point off the course, as a share of half the field of view."""
_FULL_PACE, _NO_PACE = 0.5, 0.85
"""Between these shares the robot slows to a halt."""


def braking(robot: Robot) -> float:
    """The deceleration that is counted on (m/s^2)."""
    return 0.85 * robot.max_acceleration


def slowed(robot: Robot) -> Robot:
    late = braking(robot) * _REACTION * robot.step_time
    speed = np.sqrt(late**2 + 2 * braking(robot) * _STOPPING) - late
    return robot.model_copy(update={"max_speed": min(robot.max_speed, float(speed))})


def glance(robot: Robot) -> float:
    """rad."""
    return _GLANCE * robot.camera.horizontal_fov / 2


def course_of(trajectory: Trajectory, time: float) -> float | None:
    x, y, _ = trajectory.ahead(time, _AHEAD) - trajectory.position(time)
    return float(np.arctan2(y, x)) if np.hypot(x, y) > _LEAST_MOVE else None


def pace_for(course: float | None, yaw: float, robot: Robot) -> float:
    """The share of its planned speed at which the robot may go on."""
    off = 0.0 if course is None else abs(wrap(course - yaw)) / (robot.camera.horizontal_fov / 2)
    return float(np.interp(off, (_FULL_PACE, _NO_PACE), (1, 0)))
