"""The tracking controller: from a velocity and a yaw rate to four rotor thrusts (geometric control on SO(3))."""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import kernel
from mavscout.core.robot import RESPONSE_TIME
from mavscout.env.airframe import DRAG, GRAVITY, MASS, Airframe, BodyState

_ATTITUDE = 2 / RESPONSE_TIME
"""The natural frequency of the critically damped attitude loop (rad/s), which makes it lag by `RESPONSE_TIME`."""
_VELOCITY_GAIN = 6.0
"""1/s."""


class Reference(NamedTuple):
    """What the controller follows. `control` advances `velocity`, `lagging` and `yaw` in place."""

    velocity: np.ndarray
    acceleration: np.ndarray
    lagging: np.ndarray
    """`velocity` as it can be flown: later by the time that tilting takes."""
    yaw: np.ndarray
    """The heading (rad) and its rate (rad/s)."""


@kernel
def control(airframe: Airframe, state: BodyState, reference: Reference, limit: float, dt: float) -> np.ndarray:
    """The thrusts for the next `dt`, asking for no more acceleration than `limit`."""
    velocity, acceleration, lagging, yaw = reference
    velocity += dt * acceleration
    flyable = (velocity - lagging) / RESPONSE_TIME
    lagging += dt * flyable
    yaw[0] += dt * yaw[1]

    feedback = _VELOCITY_GAIN * (lagging - state.velocity)
    wanted = acceleration + feedback
    wanted[2] = flyable[2] + feedback[2]  # climbing needs no tilt, so it is delayed to stay in step with the rest
    wanted *= limit / max(np.sqrt(wanted @ wanted), limit)
    force = wanted + DRAG * state.velocity
    force[2] += GRAVITY

    up = force / np.sqrt(force @ force)
    forward = np.cross(np.array((-np.sin(yaw[0]), np.cos(yaw[0]), 0.0)), up)
    forward /= np.sqrt(forward @ forward)
    error = np.stack((forward, np.cross(up, forward), up)) @ state.rotation
    tilt = np.array((error[2, 1] - error[1, 2], error[0, 2] - error[2, 0], error[1, 0] - error[0, 1])) / 2
    spin_up = -(_ATTITUDE**2) * tilt - 2 * _ATTITUDE * state.rates

    wrench = np.empty(4)
    wrench[0] = MASS * force[2] / state.rotation[2, 2]
    wrench[1:] = airframe.inertia * spin_up + np.cross(state.rates, airframe.inertia * state.rates)
    return airframe.thrusts_of_wrench @ wrench
