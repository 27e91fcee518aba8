"""Frames of small scenes, maps of them, and flights through them."""

import numpy as np

from mavscout import Stack, Stop
from mavscout.config import RunConfig
from mavscout.core.camera import Camera
from mavscout.core.frame import Frame
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.env.sensors import DepthNoise, measure_depth, true_labels
from mavscout.mapping.config import MapConfig
from mavscout.mapping.mapper import Mapper
from mavscout.perception.config import PerceptionConfig
from mavscout.scenarios.render import Renderer
from mavscout.scenarios.scene import Room, Scene, Start
from tests.scenarios.buildings import BLUE, box, instance, shell

CAMERA = Camera.from_fov(160, 120, np.pi / 2)
AROUND = np.r_[np.eye(3), -np.eye(3)]
SMALL = {"camera": {"width": 96, "height": 72}}


def view(scene, position, yaw=0.0, time=0.0, camera=CAMERA):
    pose = Pose.from_yaw(position, yaw) @ T_BODY_CAMERA
    seen = Renderer(scene).render(camera, pose)
    depth = measure_depth(seen.depth, camera, DepthNoise(), None)
    return Frame(time, seen.colour, depth, camera, pose, labels=true_labels(scene, seen, camera, pose))


def tour(scene, *positions, start=0.0):
    """A full turn at each position, a frame a second."""
    poses = [(position, yaw) for position in positions for yaw in np.arange(10) * np.pi / 5]
    return [view(scene, position, yaw, start + index) for index, (position, yaw) in enumerate(poses)]


def mapped(frames, mode="oracle", perception=None, **config):
    every_frame = {"keyframes": {"distance": 0, "novelty": 0}}
    mapper = Mapper(MapConfig(**config), PerceptionConfig(mode=mode, **every_frame | (perception or {})))
    for frame in frames:
        mapper.integrate(frame)
    mapper.finish()
    return mapper


def two_rooms(doorway=0.9, start=(1.5, 1.5, 1.2), **things):
    """A bedroom and a bathroom, each 3 x 3 x 2.4 m, with a 7 cm wall between them at x = 3."""
    walls = [box((2.97, 0, 0), (3.04, 1, 2.4)), box((2.97, 1 + doorway, 0), (3.04, 3, 2.4))]
    instances = [instance("wall", mesh) for mesh in (shell((6, 3, 2.4)), *walls)]
    instances += [instance(label.rstrip("0123456789"), box(*corners), BLUE) for label, corners in things.items()]
    rooms = tuple(
        Room(label=label, floor=0, height=2.4, polygon=((left, 0), (right, 0), (right, 3), (left, 3)))
        for label, left, right in (("bedroom", 0, 2.97), ("bathroom", 3.04, 6))
    )
    return Scene("two rooms", tuple(instances), rooms, Start(position=start))


class Flight:
    """An agent in a scene, without scoring. It keeps what the tests ask about."""

    def __init__(self, scene, **settings):
        config = RunConfig.parse({"robot": SMALL, "agent": "frontier", "perception": {"mode": "none"}} | settings)
        env = config.open_env(scene)
        stack = Stack(config.stack, config.robot, scene.bounds)
        env.reset(seed=config.seed)
        self.map, self.status, positions, clearances, states = stack.map, None, [], [], []
        self.yaws = []
        while self.status is None:
            command = stack.step(env.frame)
            if isinstance(command, Stop):
                self.status = command.value
                break
            _, _, collided, timed_out, info = env.step(command.to_action(config.robot))
            positions.append(env.frame.T_world_camera.position)
            self.yaws.append(env.frame.T_world_body.yaw)
            clearances.append(info["clearance"])
            states.append(stack.map.grid.state_at(positions[-1] + config.robot.radius * AROUND))
            self.status = "collision" if collided else "timeout" if timed_out else None
        self.time, self.positions, self.clearances = env.frame.time, np.array(positions), np.array(clearances)
        self.openings = stack.openings
        self.states = np.array(states)
        """Around the hull, as the map stood before the robot got there."""
