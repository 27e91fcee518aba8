"""The built-in simulator: the quadrotor's dynamics under its controller, and a ray-traced camera."""

import numpy as np

from mavscout.core.kernel import kernel
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.core.robot import Command, Robot
from mavscout.env.airframe import GRAVITY, Airframe, BodyState, advance
from mavscout.env.controller import Reference, control
from mavscout.env.simulator import Reading, imu_samples
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import Scene, Start

_STEPS_A_SAMPLE = 2


class BuiltinSimulator:
    def __init__(self, scene: Scene, robot: Robot) -> None:
        self._robot = robot
        self._airframe = Airframe.of_radius(robot.radius)
        self._renderer = Renderer(scene)
        self._samples = imu_samples(robot.step_time)

    def reset(self, start: Start) -> Reading:
        pose = Pose.from_yaw(start.position, start.yaw)
        self._state = BodyState.hovering(pose.position, pose.rotation)
        self._reference = Reference(np.zeros(3), np.zeros(3), np.zeros(3), np.array([start.yaw, 0.0]))
        return self._read(pose.position[None], np.tile([0, 0, 0, 0, 0, GRAVITY], (self._samples, 1)))

    def step(self, command: Command) -> Reading:
        """The velocity changes evenly over the step, toward the command, as far as the acceleration limit allows."""
        robot, reference = self._robot, self._reference
        heading = Pose.from_yaw((0, 0, 0), Pose(self._state.rotation).yaw)
        acceleration = (heading.apply(command.velocity) - reference.velocity) / robot.step_time
        reference.acceleration[:] = acceleration / max(float(np.linalg.norm(acceleration)) / robot.max_acceleration, 1)
        reference.yaw[1] = command.yaw_rate
        flown = _fly(self._airframe, self._state, reference, robot.max_acceleration, robot.step_time, self._samples)
        return self._read(*flown)

    def close(self) -> None:
        """It holds nothing but memory."""

    def _read(self, path: np.ndarray, imu: np.ndarray) -> Reading:
        T_world_body = Pose(self._state.rotation.copy(), self._state.position.copy())
        view = self._renderer.render(self._robot.camera.model, T_world_body @ T_BODY_CAMERA)
        return Reading(T_world_body, path, imu, view)


@kernel
def _fly(
    airframe: Airframe, state: BodyState, reference: Reference, limit: float, duration: float, samples: int
) -> tuple[np.ndarray, np.ndarray]:
    dt = duration / samples / _STEPS_A_SAMPLE
    path, imu = np.empty((samples, 3)), np.zeros((samples, 6))
    for sample in range(samples):
        for _ in range(_STEPS_A_SAMPLE):
            imu[sample, 3:] += advance(airframe, state, control(airframe, state, reference, limit, dt), dt)
            imu[sample, :3] += state.rates
        path[sample] = state.position
    return path, imu / _STEPS_A_SAMPLE
