"""The built-in dynamics: the airframe under its controller, from one frame to the next."""

import numpy as np

from mavscout.core.kernel import kernel
from mavscout.core.pose import Pose
from mavscout.core.robot import Command, Robot
from mavscout.env.airframe import Airframe, BodyState, advance
from mavscout.env.controller import Reference, control
from mavscout.env.simulator import STEPS_PER_SAMPLE, Motion, imu_samples, physics_step
from mavscout.scenarios.scene import Start


class Quadrotor:
    """Flies velocity commands. One `step` is one camera frame, and many physics steps."""

    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self.airframe = Airframe.of_radius(robot.radius)
        self.samples = imu_samples(robot.step_time)
        self.dt = physics_step(robot.step_time)

    def reset(self, start: Start) -> Motion:
        pose = Pose.from_yaw(start.position, start.yaw)
        self.state = BodyState.hovering(pose.position, pose.rotation)
        self.reference = Reference.at_rest(start.yaw)
        return Motion.hovering(pose, self.robot.step_time)

    def step(self, command: Command) -> Motion:
        self.reference.steer(command, self.state.T_world_body, self.robot)
        path, imu = self.integrate()
        imu = imu.reshape(self.samples, STEPS_PER_SAMPLE, 6).mean(1)
        return Motion(self.state.T_world_body, path, imu)

    def integrate(self) -> tuple[np.ndarray, np.ndarray]:
        """Advance `state` to the next frame. Returns the position and the IMU's reading after each physics step."""
        steps = self.samples * STEPS_PER_SAMPLE
        return _integrate(self.airframe, self.state, self.reference, self.robot.max_acceleration, self.dt, steps)


@kernel
def _integrate(
    airframe: Airframe, state: BodyState, reference: Reference, limit: float, dt: float, steps: int
) -> tuple[np.ndarray, np.ndarray]:
    path = np.empty((steps, 3))
    imu = np.empty((steps, 6))
    for step in range(steps):
        imu[step, 3:] = advance(airframe, state, control(airframe, state, reference, limit, dt), dt)
        imu[step, :3] = state.rates
        path[step] = state.position
    return path, imu
