"""The built-in simulator: the quadrotor's dynamics under its controller, and a software camera."""

from mavscout.core.pose import T_BODY_CAMERA
from mavscout.core.robot import Command, Robot
from mavscout.env.quadrotor import Quadrotor
from mavscout.env.simulator import Motion, Picture, Reading
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import Scene, Start


class BuiltinSimulator:
    def __init__(self, scene: Scene, robot: Robot, quadrotor: Quadrotor | None = None) -> None:
        self._camera, self._renderer = robot.camera.model, Renderer(scene)
        self._quadrotor = quadrotor or Quadrotor(robot)

    def reset(self, start: Start) -> Reading:
        return self._read(self._quadrotor.reset(start))

    def step(self, command: Command) -> Reading:
        return self._read(self._quadrotor.step(command))

    def close(self) -> None:
        """It holds nothing but memory."""

    def _read(self, motion: Motion) -> Reading:
        return Reading(motion, Picture(*self._renderer.render(self._camera, motion.T_world_body @ T_BODY_CAMERA)))
