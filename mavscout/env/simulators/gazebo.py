"""Gazebo, headless and in lock-step: its physics, multicopter systems, IMU and RGB-D camera."""

import os
import shutil
from pathlib import Path
from uuid import uuid4

import jinja2
import numpy as np
from scipy.spatial.transform import Rotation

from mavscout.core.mesh import Mesh
from mavscout.core.pose import Pose
from mavscout.core.robot import RESPONSE_TIME, Command, Robot
from mavscout.env import airframe, controller, simulator
from mavscout.env.controller import Reference, setpoint
from mavscout.env.simulator import (
    STEPS_PER_SAMPLE,
    CameraImages,
    Motion,
    SimulatorError,
    SimulatorOutput,
    imu_samples,
    physics_step,
)
from mavscout.env.simulators.bridge import CLIP, Bridge
from mavscout.scenarios.export import write_glb
from mavscout.scenarios.mesh_files import write_mesh
from mavscout.scenarios.scene import Scene, Start

INSTALL = (
    "micromamba create -p ~/gazebo -c conda-forge gz-sim=10 gz-transport-python gz-msgs-python gz-math-python "
    "sdformat-python numpy"
)


def gazebo_prefix() -> Path:
    """The conda environment that `MAVSCOUT_GAZEBO_PREFIX` names, or else the one whose `gz` is on PATH."""
    prefix = None
    if named := os.environ.get("MAVSCOUT_GAZEBO_PREFIX"):
        prefix = Path(named).expanduser().absolute()
    elif program := shutil.which("gz"):
        prefix = Path(program).resolve().parents[1]
    if prefix is None or not any(prefix.glob("lib/python3*/site-packages/gz/sim.*")):
        cause = f"{prefix} has no Gazebo 10 with its Python bindings" if prefix else "Gazebo is not installed"
        raise SimulatorError(f"{cause}; run `{INSTALL}` and set MAVSCOUT_GAZEBO_PREFIX=~/gazebo")
    return prefix


class GazeboSimulator:
    """A `Simulator` that steps a Gazebo server of its own, through a `Bridge`."""

    def __init__(self, scene: Scene, robot: Robot) -> None:
        self._robot = robot
        prefix = gazebo_prefix()
        variables = {
            "GZ_IP": "127.0.0.1",
            "GZ_PARTITION": f"mavscout-{uuid4().hex}",
            "HOME": ".",  # so that it neither writes to ~/.gz nor loads plugins from there
            "OGRE2_RESOURCE_PATH": str(prefix / "lib" / "OGRE-Next"),
            "DISPLAY": "",
        }
        self._bridge = Bridge("Gazebo", prefix / "bin" / "python", "gazebo_server", variables)
        world = write_world(scene, robot, self._bridge.folder)
        max_error = robot.max_acceleration / controller.VELOCITY_GAIN
        self._bridge.call("open", world=str(world), max_error=max_error, heading_gain=1 / RESPONSE_TIME)

    def reset(self, start: Start) -> SimulatorOutput:
        self._reference = Reference.at_rest(start.yaw)
        output = self._read(self._bridge.call("reset", position=start.position, yaw=start.yaw))
        return output._replace(motion=Motion.hovering(self._T_world_body, self._robot.step_time))

    def step(self, command: Command) -> SimulatorOutput:
        """Gazebo's velocity loop gets the setpoints that the built-in one would."""
        step_time = self._robot.step_time
        self._reference.steer(command, self._T_world_body, self._robot)
        steps = imu_samples(step_time) * STEPS_PER_SAMPLE
        dt = physics_step(step_time)
        setpoints = [[*setpoint(self._reference, dt), self._reference.yaw[0]] for _ in range(steps)]
        return self._read(self._bridge.call("fly", setpoints=setpoints))

    def close(self) -> None:
        self._bridge.close()

    def _read(self, arrays: dict[str, np.ndarray]) -> SimulatorOutput:
        poses = arrays["poses"]
        imu = arrays["imu"].reshape(-1, STEPS_PER_SAMPLE, 6).mean(1)
        self._T_world_body = Pose(Rotation.from_quat(poses[-1, 3:]).as_matrix(), poses[-1, :3])
        motion = Motion(self._T_world_body, poses[:, :3], imu)
        return SimulatorOutput(motion, CameraImages(arrays["colour"], arrays["depth"]))


def write_world(scene: Scene, robot: Robot, folder: Path) -> Path:
    """The scene and the quadrotor as a Gazebo world. Only numbers go into it, never a name from the scene."""
    write_glb(scene, folder / "scene.glb")
    both_sides = np.vstack([scene.mesh.faces, scene.mesh.faces[:, ::-1]])  # Gazebo's contacts ignore back faces
    write_mesh(folder / "collision.stl", Mesh(scene.mesh.vertices, both_sides))
    body = airframe.Airframe.of_radius(robot.radius)
    _, left, back, yaw_torque = body.wrench_of_thrusts
    template = Path(__file__).with_name("gazebo_world.sdf").read_text("utf-8")
    text = jinja2.Template(template, undefined=jinja2.StrictUndefined).render(
        robot=robot,
        airframe=airframe,
        controller=controller,
        hull=robot.radius - simulator.HULL_INSET,
        inertia=body.inertia,
        rotors=list(zip(-back, left, -yaw_torque, strict=True)),
        dt=physics_step(robot.step_time),
        clip=CLIP,
        perch=scene.bounds.high + 5,
    )
    (folder / "world.sdf").write_text(text, "utf-8")
    return folder / "world.sdf"
