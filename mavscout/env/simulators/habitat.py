"""habitat-sim's rendering, with the built-in dynamics."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from mavscout.core.pose import Pose
from mavscout.core.robot import Command, Robot
from mavscout.env.quadrotor import Quadrotor
from mavscout.env.simulator import CameraImages, Motion, SimulatorError, SimulatorOutput
from mavscout.env.simulators.bridge import CLIP, Bridge
from mavscout.scenarios.export import write_glb
from mavscout.scenarios.scene import Scene, Start

_T_CAMERA_OPENGL = Pose(np.diag([1.0, -1, -1]))
# Habitat turns a stage so that `up` becomes its +Y. Naming +Y leaves ours as it is, in the world frame.
_STAGE = {"render_asset": "scene.glb", "up": [0, 1, 0], "front": [0, 0, -1], "shader_type": "flat"}


def habitat_python() -> Path:
    if named := os.environ.get("MAVSCOUT_HABITAT_PYTHON"):
        python = Path(named).expanduser().absolute()
        if not (python.is_file() and os.access(python, os.X_OK)):
            raise SimulatorError(f"MAVSCOUT_HABITAT_PYTHON is {named}, which is not a program")
        return python
    if find_spec("habitat_sim"):
        return Path(sys.executable)
    raise SimulatorError(
        "habitat-sim is not installed; follow https://github.com/facebookresearch/habitat-sim#installation "
        "and set MAVSCOUT_HABITAT_PYTHON to that environment's python"
    )


class HabitatSimulator:
    """A `Simulator` that renders in habitat-sim, through a `Bridge`."""

    def __init__(self, scene: Scene, robot: Robot) -> None:
        self._T_body_camera = robot.T_body_camera
        self._quadrotor = Quadrotor(robot)
        self._bridge = Bridge("habitat-sim", habitat_python(), "habitat_camera", {"MAGNUM_LOG": "quiet"})
        write_glb(scene, self._bridge.folder / "scene.glb")
        stage = self._bridge.folder / "scene.stage_config.json"
        stage.write_text(json.dumps(_STAGE), "utf-8")
        camera = robot.camera
        self._bridge.call(
            "open", stage=str(stage), shape=[camera.height, camera.width], fov=camera.horizontal_fov, clip=CLIP
        )

    def reset(self, start: Start) -> SimulatorOutput:
        return self._read(self._quadrotor.reset(start))

    def step(self, command: Command) -> SimulatorOutput:
        return self._read(self._quadrotor.step(command))

    def close(self) -> None:
        self._bridge.close()

    def _read(self, motion: Motion) -> SimulatorOutput:
        eye = motion.T_world_body @ self._T_body_camera @ _T_CAMERA_OPENGL
        images = self._bridge.call("look", position=eye.position.tolist(), quaternion=eye.quaternion.tolist())
        depth = np.where(images["depth"] > 0, images["depth"], np.inf)
        return SimulatorOutput(motion, CameraImages(images["colour"], depth))
