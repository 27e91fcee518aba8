"""How far paths keep from everything, and the limits within which the robot can track them that closely."""

from mavscout.core.robot import LEAST_GAP, Robot

_MOST_TRACKING_ERROR = 0.04
"""A robot whose frames are too far apart to track this closely accelerates less (m)."""
_ERROR_PER_STEP = 0.25
"""Commands change once a frame. A swing from full acceleration a to -a within one, dt, is missed by a dt^2 / 4."""
_ERROR_PER_ACCELERATION = 0.009
"""At any frame rate the robot must tilt before it turns, and corners are rounded (s^2)."""
MOST_ACCELERATION = 4.0
"""Swings of more than this come near to saturating the rotors (m/s^2)."""
CRAWLING_ERROR = 0.008
"""The tracking error of a `crawling` robot (m)."""
WIDENING = 0.03
"""Added to the clearance once the pose's standard deviation has been half of this (m)."""
_CRAWL = 0.35, 0.5
"""m/s and m/s^2."""


def trackable(robot: Robot) -> Robot:
    """With the limits that its frame rate allows. Each picture overlaps the last by half, or more."""
    acceleration = min(robot.max_acceleration, MOST_ACCELERATION, _acceleration_for(_MOST_TRACKING_ERROR, robot))
    yaw_rate = min(robot.max_yaw_rate, robot.camera.horizontal_fov / 2 / robot.step_time)
    return robot.model_copy(update={"max_acceleration": acceleration, "max_yaw_rate": yaw_rate})


def crawling(robot: Robot) -> Robot:
    """With the limits for a passage that leaves only the least gap."""
    speed, acceleration = _CRAWL
    acceleration = min(robot.max_acceleration, acceleration, _acceleration_for(CRAWLING_ERROR / 2, robot))
    return robot.model_copy(update={"max_speed": min(robot.max_speed, speed), "max_acceleration": acceleration})


def tracking_error(robot: Robot) -> float:
    """How far it may stray from a path that is timed for `trackable(robot)` (m)."""
    return trackable(robot).max_acceleration * max(_ERROR_PER_STEP * robot.step_time**2, _ERROR_PER_ACCELERATION)


def clearance(robot: Robot, margin: float) -> float:
    """From a path to the nearest face, edge or corner of a voxel that is not free (m)."""
    return robot.radius + max(margin, LEAST_GAP + tracking_error(robot))


def least_clearance(robot: Robot) -> float:
    """The same for a `crawling` robot (m)."""
    return robot.radius + LEAST_GAP + CRAWLING_ERROR


def _acceleration_for(error: float, robot: Robot) -> float:
    return error / (_ERROR_PER_STEP * robot.step_time**2)
