"""Drive the autonomy stack from a loop of your own: `python examples/own_loop.py bed`.

The built-in simulator stands in for your robot. The stack sees only what `Drone` hands over: images, a pose and a time.
"""

import argparse

import gymnasium
import numpy as np
from scipy.spatial.transform import Rotation

from mavscout import Frame, Pose, Robot, Stack, Stop


class Drone:
    """Replace it with your own camera, odometry and flight controller."""

    def __init__(self, robot, scene):
        self._robot = robot
        self._env = gymnasium.make("mavscout/Explore-v0", scene=scene, robot=robot)
        self._observation, self._info = self._env.reset(seed=0)

    def read(self):
        camera = self._robot.camera.model
        depth = self._observation["depth"].copy()
        depth[depth >= camera.far] = np.inf  # nothing within range
        depth[depth == 0] = np.nan  # no measurement
        position, quaternion = np.split(self._observation["pose"].astype(float), [3])
        T_world_body = Pose(Rotation.from_quat(quaternion).as_matrix(), position)
        T_world_camera = T_world_body @ self._robot.T_body_camera
        return Frame(self._info["time"], self._observation["colour"], depth, camera, T_world_camera)

    def send(self, command):
        self._observation, _, _, _, self._info = self._env.step(command.to_action(self._robot))


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("query", nargs="?", help="what to look for; without it, no model runs")
    parser.add_argument("--scene", default="home")
    parser.add_argument("--duration", type=float, default=120, help="s")
    options = parser.parse_args(arguments)

    robot = Robot()
    drone = Drone(robot, options.scene)
    config = {"query": options.query, "mission.until": "found"} if options.query else {"perception.mode": "none"}
    stack = Stack(config, robot)
    while (frame := drone.read()).time < options.duration:
        command = stack.step(frame)
        if isinstance(command, Stop):
            break
        drone.send(command)

    map = stack.finish()
    print(f"{frame.time:.0f} s flown, {map.mesh().areas.sum():.0f} m² mapped")
    for finding in stack.search(options.query).findings() if options.query else ():
        print(f"{finding.query} at {finding.position.round(1)}, score {finding.score:.2f}")
    return stack


if __name__ == "__main__":
    main()
