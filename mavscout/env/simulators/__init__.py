"""The simulators, each imported only when it is asked for. See docs/simulators.md."""

from importlib.util import find_spec
from typing import Literal

from mavscout.core.robot import Robot
from mavscout.env.movers import Movers
from mavscout.env.simulator import Simulator, SimulatorError
from mavscout.env.simulators.builtin import BuiltinSimulator
from mavscout.scenarios.scene import Scene

SimulatorName = Literal["builtin", "pybullet", "gazebo", "habitat"]


def check_installed(name: SimulatorName) -> None:
    """Raises a `SimulatorError` that says how to install it."""
    if name == "pybullet" and not find_spec("pybullet"):
        raise SimulatorError('PyBullet is not installed; in mavscout\'s folder, run: pip install ".[pybullet]"')
    if name == "gazebo":
        from mavscout.env.simulators.gazebo import gazebo_prefix

        gazebo_prefix()
    if name == "habitat":
        from mavscout.env.simulators.habitat import habitat_python

        habitat_python()


def open_simulator(name: SimulatorName, scene: Scene, robot: Robot, movers: Movers | None = None) -> Simulator:
    check_installed(name)
    match name:
        case "builtin":
            return BuiltinSimulator(scene, robot, movers=movers)
        case "pybullet":
            from mavscout.env.simulators.bullet import BulletSimulator

            return BulletSimulator(scene, robot)
        case "gazebo":
            from mavscout.env.simulators.gazebo import GazeboSimulator

            return GazeboSimulator(scene, robot)
        case "habitat":
            from mavscout.env.simulators.habitat import HabitatSimulator

            return HabitatSimulator(scene, robot)
