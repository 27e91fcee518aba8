"""The built-in simulator: the quadrotor's dynamics under its controller, and a software camera."""

from mavscout.core.robot import Command, Robot
from mavscout.env.movers import Movers, MoversConfig
from mavscout.env.quadrotor import Quadrotor
from mavscout.env.simulator import CameraImages, Motion, SimulatorOutput
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import Scene, Start


class BuiltinSimulator:
    """The default `Simulator`, and the only one with `movers`. It has no contact physics."""

    def __init__(
        self, scene: Scene, robot: Robot, quadrotor: Quadrotor | None = None, movers: Movers | None = None
    ) -> None:
        self._robot = robot
        self._scene = scene
        self._renderer = Renderer(scene)
        self._quadrotor = quadrotor or Quadrotor(robot)
        self._movers = movers or Movers(scene, MoversConfig(), robot)

    def reset(self, start: Start) -> SimulatorOutput:
        return self._read(self._quadrotor.reset(start))

    def step(self, command: Command) -> SimulatorOutput:
        motion = self._quadrotor.step(command)
        self._movers.advance(motion.T_world_body @ self._robot.T_body_camera)
        return self._read(motion)

    def close(self) -> None:
        """It holds nothing but memory."""

    def _read(self, motion: Motion) -> SimulatorOutput:
        if self._scene is not self._movers.scene:
            self._scene = self._movers.scene
            self._renderer = Renderer(self._scene)
        T_world_camera = motion.T_world_body @ self._robot.T_body_camera
        view = self._renderer.render(self._robot.camera.model, T_world_camera, self._movers.people)
        return SimulatorOutput(motion, CameraImages(*view))
