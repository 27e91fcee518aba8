"""The tracking controller: from a velocity and a yaw rate to four rotor thrusts, by tilt-prioritised control."""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import kernel
from mavscout.core.pose import Pose
from mavscout.core.robot import RESPONSE_TIME, Command, Robot
from mavscout.env.airframe import DRAG, GRAVITY, MASS, MAX_THRUST, Airframe, BodyState

ATTITUDE_FREQUENCY = 2 / RESPONSE_TIME
"""The natural frequency of the critically damped attitude loop (rad/s), which makes it lag by `RESPONSE_TIME`."""
VELOCITY_GAIN = 6.0
"""1/s."""
_MOST_HEADING_ERROR = 0.21
"""More is not acted on, which caps the yaw rate just over the greatest that a robot may have (rad)."""


class Reference(NamedTuple):
    """What the controller follows. `setpoint` advances `velocity`, `lagging` and `yaw` in place."""

    velocity: np.ndarray
    """(3,), in the world frame (m/s)."""
    acceleration: np.ndarray
    """(3,), constant over one frame (m/s^2)."""
    lagging: np.ndarray
    """`velocity` as it can be flown: later by the time that tilting takes."""
    yaw: np.ndarray
    """The heading (rad) and its rate (rad/s)."""

    @staticmethod
    def at_rest(yaw: float) -> Reference:
        return Reference(np.zeros(3), np.zeros(3), np.zeros(3), np.array([yaw, 0.0]))

    def steer(self, command: Command, T_world_body: Pose, robot: Robot) -> None:
        """Change the velocity evenly over the step, toward the command, as far as the acceleration limit allows."""
        wanted = Pose.from_yaw((0, 0, 0), T_world_body.yaw).apply(command.velocity)
        acceleration = (wanted - self.velocity) / robot.step_time
        self.acceleration[:] = acceleration / max(float(np.linalg.norm(acceleration)) / robot.max_acceleration, 1)
        self.yaw[1] = command.yaw_rate


@kernel
def setpoint(reference: Reference, dt: float) -> np.ndarray:
    """Advance by `dt`. Returns the velocity to give a proportional loop: ahead of the reference by its acceleration."""
    velocity, acceleration, lagging, yaw = reference
    velocity += dt * acceleration
    lagging_acceleration = (velocity - lagging) / RESPONSE_TIME
    lagging += dt * lagging_acceleration
    yaw[0] += dt * yaw[1]
    # Climbing needs no tilt, so it is delayed to stay in step with the rest.
    return lagging + np.array((acceleration[0], acceleration[1], lagging_acceleration[2])) / VELOCITY_GAIN


@kernel
def control(airframe: Airframe, state: BodyState, reference: Reference, limit: float, dt: float) -> np.ndarray:
    """The thrusts for the next `dt`, asking for no more acceleration than `limit`."""
    wanted = VELOCITY_GAIN * (setpoint(reference, dt) - state.velocity)
    yaw = reference.yaw
    wanted *= limit / max(np.sqrt(wanted @ wanted), limit)
    force = wanted + DRAG * state.velocity
    force[2] += GRAVITY

    up = force / np.sqrt(force @ force)
    forward = np.cross(np.array((-np.sin(yaw[0]), np.cos(yaw[0]), 0.0)), up)
    forward /= np.sqrt(forward @ forward)
    R = np.stack((forward, np.cross(up, forward), up)) @ state.rotation  # desired from actual
    # Tilt and heading apart: with one error on SO(3), a heading that lags far behind tilts the robot the wrong way.
    heading_error = np.arctan2(R[1, 0] - R[0, 1], R[0, 0] + R[1, 1])
    attitude_error = np.array((R[2, 1], -R[2, 0], min(max(heading_error, -_MOST_HEADING_ERROR), _MOST_HEADING_ERROR)))
    angular_acceleration = -(ATTITUDE_FREQUENCY**2) * attitude_error - 2 * ATTITUDE_FREQUENCY * state.rates

    wrench = np.empty(4)
    wrench[0] = MASS * force[2] / state.rotation[2, 2]
    wrench[1:] = airframe.inertia * angular_acceleration + np.cross(state.rates, airframe.inertia * state.rates)
    return _allocate(airframe, wrench)


@kernel
def _allocate(airframe: Airframe, wrench: np.ndarray) -> np.ndarray:
    """Rotors turn the heading weakly, so yaw gets only the thrust that height and tilt leave."""
    turning = airframe.thrusts_of_wrench[:, 3] * wrench[3]
    holding = airframe.thrusts_of_wrench @ wrench - turning
    share = 1.0
    for rotor in range(4):
        spare = MAX_THRUST - holding[rotor] if turning[rotor] > 0 else holding[rotor]
        share = min(share, max(spare, 0.0) / (abs(turning[rotor]) + 1e-12))
    return holding + share * turning
