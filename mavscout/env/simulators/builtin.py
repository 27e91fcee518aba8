"""The built-in simulator: the quadrotor's dynamics under its controller, and a software camera."""

from mavscout.core.robot import Command, Robot
from mavscout.env.movers import Movers, MoversConfig
from mavscout.env.quadrotor import Quadrotor
from mavscout.env.simulator import Motion, Picture, Reading
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import Scene, Start


class BuiltinSimulator:
    def __init__(
        self, scene: Scene, robot: Robot, quadrotor: Quadrotor | None = None, movers: Movers | None = None
    ) -> None:
        self._robot, self._scene, self._renderer = robot, scene, Renderer(scene)
        self._quadrotor = quadrotor or Quadrotor(robot)
        self._movers = movers or Movers(scene, MoversConfig(), robot)

    def reset(self, start: Start) -> Reading:
        return self._read(self._quadrotor.reset(start))

    def step(self, command: Command) -> Reading:
        motion = self._quadrotor.step(command)
        self._movers.advance(motion.T_world_body @ self._robot.T_body_camera)
        return self._read(motion)

    def close(self) -> None:
        """It holds nothing but memory."""

    def _read(self, motion: Motion) -> Reading:
        if self._scene is not self._movers.scene:
            self._scene, self._renderer = self._movers.scene, Renderer(self._movers.scene)
        view = self._renderer.render(
            self._robot.camera.model, motion.T_world_body @ self._robot.T_body_camera, self._movers.people
        )
        return Reading(motion, Picture(*view))
