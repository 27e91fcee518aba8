"""PyBullet's rigid-body and contact physics, under the built-in controller and with the built-in camera."""

import weakref
from typing import Any

import numpy as np
import pybullet

from mavscout.core.robot import Robot
from mavscout.env.airframe import GRAVITY, MASS, drive
from mavscout.env.controller import control
from mavscout.env.quadrotor import Quadrotor
from mavscout.env.simulator import HULL_INSET, STEPS_PER_SAMPLE, Motion
from mavscout.env.simulators.builtin import BuiltinSimulator
from mavscout.scenarios.scene import Scene, Start

_TRIANGLES_PER_BODY = 2700
"""PyBullet takes a mesh through a buffer of fixed size, which on macOS holds 8192 vertices."""


class BulletSimulator(BuiltinSimulator):
    """The built-in simulator, with PyBullet integrating the body's motion."""

    def __init__(self, scene: Scene, robot: Robot) -> None:
        client = pybullet.connect(pybullet.DIRECT)
        self._disconnect = weakref.finalize(self, pybullet.disconnect, client)
        super().__init__(scene, robot, _BulletQuadrotor(robot, scene, client))

    def close(self) -> None:
        self._disconnect()


class _BulletQuadrotor(Quadrotor):
    def __init__(self, robot: Robot, scene: Scene, client: int) -> None:
        super().__init__(robot)
        self._client: dict[str, Any] = {"physicsClientId": client}
        pybullet.setGravity(0, 0, -GRAVITY, **self._client)
        pybullet.setPhysicsEngineParameter(fixedTimeStep=self.dt, deterministicOverlappingPairs=1, **self._client)
        for first in range(0, len(scene.mesh.faces), _TRIANGLES_PER_BODY):
            corners = scene.mesh.triangles[first : first + _TRIANGLES_PER_BODY].reshape(-1, 3)
            shape = pybullet.createCollisionShape(
                pybullet.GEOM_MESH, vertices=corners.tolist(), indices=list(range(len(corners))), **self._client
            )
            pybullet.createMultiBody(0, shape, useMaximalCoordinates=True, **self._client)
        hull = pybullet.createCollisionShape(pybullet.GEOM_SPHERE, radius=robot.radius - HULL_INSET, **self._client)
        self._body = pybullet.createMultiBody(MASS, hull, **self._client)
        inertia = self.airframe.inertia.tolist()
        pybullet.changeDynamics(
            self._body, -1, linearDamping=0, angularDamping=0, localInertiaDiagonal=inertia, **self._client
        )

    def reset(self, start: Start) -> Motion:
        motion = super().reset(start)
        pybullet.resetBasePositionAndOrientation(
            self._body, start.position, motion.T_world_body.quaternion, **self._client
        )
        pybullet.resetBaseVelocity(self._body, (0, 0, 0), (0, 0, 0), **self._client)
        return motion

    def integrate(self) -> tuple[np.ndarray, np.ndarray]:
        state = self.state
        steps = self.samples * STEPS_PER_SAMPLE
        path = np.empty((steps, 3))
        imu = np.empty((steps, 6))
        for step in range(steps):
            before = state.velocity.copy()
            thrusts = control(self.airframe, state, self.reference, self.robot.max_acceleration, self.dt)
            self._advance(*drive(self.airframe, state, thrusts, self.dt))
            imu[step, 3:] = ((state.velocity - before) / self.dt + (0, 0, GRAVITY)) @ state.rotation
            imu[step, :3] = state.rates
            path[step] = state.position
        return path, imu

    def _advance(self, specific_force: np.ndarray, torque: np.ndarray) -> None:
        state = self.state
        body = self._body
        world = pybullet.WORLD_FRAME
        pybullet.applyExternalForce(body, -1, MASS * specific_force, state.position, world, **self._client)
        pybullet.applyExternalTorque(body, -1, state.rotation @ torque, world, **self._client)
        pybullet.stepSimulation(**self._client)
        state.position[:], quaternion = pybullet.getBasePositionAndOrientation(body, **self._client)
        state.rotation[:] = np.reshape(pybullet.getMatrixFromQuaternion(quaternion), (3, 3))
        state.velocity[:], angular_velocity = pybullet.getBaseVelocity(body, **self._client)
        state.rates[:] = angular_velocity @ state.rotation
