"""A quadrotor as a rigid body: four lagging rotors in an X, gravity and drag."""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import kernel
from mavscout.core.pose import Pose

GRAVITY = 9.81
MASS = 0.5
"""kg."""
DRAG = 0.1
"""Deceleration for each m/s (1/s)."""
ROTOR_LAG = 0.008
"""The time constant of a rotor's thrust (s)."""
MAX_THRUST = 2.5 * MASS * GRAVITY / 4
"""Of one rotor (N)."""
_AGILE_RADIUS = 0.15
"""A larger frame keeps its mass near the centre, and so tilts as quickly as this one, as the controller needs (m)."""


class Airframe(NamedTuple):
    """The rigid body's constants."""

    inertia: np.ndarray
    """(3,), about the body's axes (kg m^2)."""
    wrench_of_thrusts: np.ndarray
    """(4, 4): from the rotors' thrusts to the total thrust and the three torques."""
    thrusts_of_wrench: np.ndarray
    """Its inverse: the control allocation."""

    @staticmethod
    def of_radius(radius: float) -> Airframe:
        arm = 0.45 * radius
        yaw_torque = 0.1 * radius  # for each newton of thrust
        signs = np.array([[1, 1, 1, 1], [1, 1, -1, -1], [-1, 1, 1, -1], [1, -1, 1, -1]])
        mixer = signs * np.c_[[1, arm, arm, yaw_torque]]
        inertia = MASS * radius * min(radius, _AGILE_RADIUS) * np.array([0.1, 0.1, 0.18])
        return Airframe(inertia, mixer, np.linalg.inv(mixer))


class BodyState(NamedTuple):
    """The rigid body's state, as arrays that `advance` changes in place."""

    position: np.ndarray
    """(3,), in the world frame (m)."""
    velocity: np.ndarray
    """(3,), in the world frame (m/s)."""
    rotation: np.ndarray
    """(3, 3): world from body."""
    rates: np.ndarray
    """(3,): angular velocity in the body frame (rad/s)."""
    thrusts: np.ndarray
    """(4,), of the rotors (N)."""

    @staticmethod
    def hovering(position: np.ndarray, rotation: np.ndarray) -> BodyState:
        return BodyState(position.copy(), np.zeros(3), rotation.copy(), np.zeros(3), np.full(4, MASS * GRAVITY / 4))

    @property
    def T_world_body(self) -> Pose:
        return Pose(self.rotation.copy(), self.position.copy())


@kernel
def drive(airframe: Airframe, state: BodyState, wanted_thrusts: np.ndarray, dt: float) -> tuple[np.ndarray, np.ndarray]:
    """Spin the rotors toward the wanted thrusts. Returns the specific force (world frame) and the torque (body)."""
    state.thrusts[:] += (np.clip(wanted_thrusts, 0, MAX_THRUST) - state.thrusts) * (1 - np.exp(-dt / ROTOR_LAG))
    wrench = airframe.wrench_of_thrusts @ state.thrusts
    return state.rotation[:, 2] * (wrench[0] / MASS) - DRAG * state.velocity, wrench[1:]


@kernel
def advance(airframe: Airframe, state: BodyState, wanted_thrusts: np.ndarray, dt: float) -> np.ndarray:
    """One semi-implicit Euler step of the Newton-Euler equations. Returns the specific force in the body frame."""
    position, velocity, rotation, rates, _ = state
    specific_force, torque = drive(airframe, state, wanted_thrusts, dt)
    velocity += dt * specific_force
    velocity[2] -= dt * GRAVITY
    position += dt * velocity
    rates += dt * (torque - np.cross(rates, airframe.inertia * rates)) / airframe.inertia
    rotation[:] = rotation @ _exp(dt * rates)
    return specific_force @ rotation


@kernel
def _exp(rotation_vector: np.ndarray) -> np.ndarray:
    """Rodrigues' formula."""
    angle = np.sqrt(rotation_vector @ rotation_vector) + 1e-12
    x, y, z = rotation_vector / angle
    cross = np.array(((0.0, -z, y), (z, 0.0, -x), (-y, x, 0.0)))
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * (cross @ cross)
