"""A Gazebo server that steps only when asked, and waits for its sensors."""

import time
from collections import deque
from math import remainder, tau
from queue import Queue
from typing import Any

import numpy as np
from gz import math, sim
from gz.msgs.boolean_pb2 import Boolean
from gz.msgs.image_pb2 import Image
from gz.msgs.imu_pb2 import IMU
from gz.msgs.twist_pb2 import Twist
from gz.transport import Node
from serving import serve

_SETTLING_STEPS = 800
_SENSOR_TIMEOUT = 300
"""s."""
_HOVER = [0.0, 0.0, 0.0, 0.0]


class Server:
    """Flies the drone in one Gazebo world."""

    def __init__(self, world: str, max_error: float, heading_gain: float) -> None:
        """Gazebo's controller limits acceleration only axis by axis, and holds no heading. So it is never asked to
        change the velocity by more than `max_error`, and its yaw rate is `heading_gain` times the heading's error."""
        self._max_error = max_error
        self._heading_gain = heading_gain
        self._node = Node()
        self._twist = self._node.advertise("/drone/twist", Twist)
        self._trigger = self._node.advertise("/camera/trigger", Boolean)
        self._inboxes: dict[str, Queue] = {}
        for topic, kind in ("/imu", IMU), ("/camera/image", Image), ("/camera/depth_image", Image):
            self._inboxes[topic] = Queue()
            self._node.subscribe(kind, topic, self._inboxes[topic].put)
        self._fixture = sim.TestFixture(world)
        self._fixture.on_pre_update(self._before_step)
        self._fixture.on_post_update(self._after_step)
        self._fixture.finalize()
        self._teleport_to: Any = None
        while not self._trigger.has_connections():  # the camera starts in a thread of its own, and only while time runs
            self._run([_HOVER])
            time.sleep(0.01)
        self.fly([_HOVER] * 2)

    def reset(self, position: list[float], yaw: float) -> dict[str, np.ndarray]:
        """The drone drops while its rotors spin up, so it settles on a perch outside the scene and is then moved."""
        self._fixture.server().reset_all()
        self._run([_HOVER] * 2)
        self._run([_HOVER] * _SETTLING_STEPS)
        self._teleport_to = math.Pose3d(*position, 0, 0, yaw)
        return self.fly([_HOVER, [0, 0, 0, yaw]])  # it has moved by the second step

    def fly(self, setpoints: list[list[float]]) -> dict[str, np.ndarray]:
        """A physics step for each setpoint: a velocity in the world frame, and a heading. The last takes a picture."""
        self._run(setpoints, trigger_camera=True)
        samples = [self._receive("/imu", stamp) for stamp in self._stamps]
        imu = [[*_xyz(sample.angular_velocity), *_xyz(sample.linear_acceleration)] for sample in samples]
        colour, depth = (self._receive(topic, self._stamps[-1]) for topic in ("/camera/image", "/camera/depth_image"))
        return {
            "poses": np.array(self._poses),
            "imu": np.array(imu),
            "colour": np.frombuffer(colour.data, np.uint8).reshape(colour.height, colour.width, 3),
            "depth": np.frombuffer(depth.data, np.float32).reshape(depth.height, depth.width),
        }

    def _run(self, setpoints: list[list[float]], trigger_camera: bool = False) -> None:
        self._setpoints = deque(setpoints)
        self._triggers_camera = trigger_camera
        self._poses: list[list[float]] = []
        self._stamps: list[float] = []
        self._fixture.server().run(True, len(setpoints), False)

    def _before_step(self, info: Any, entities: Any) -> None:
        """Messages to systems in this process are delivered before `publish` returns, which keeps runs repeatable."""
        if info.paused or not self._setpoints:
            return
        if self._teleport_to is not None:
            _drone(entities).set_world_pose_cmd(entities, self._teleport_to)
            self._teleport_to = None
        body = _body(entities)
        body.enable_velocity_checks(entities, True)
        current = body.world_linear_velocity(entities)
        rotation = body.world_pose(entities).rot()
        x, y, z, heading = self._setpoints.popleft()
        error = math.Vector3d(x, y, z) - current
        wanted = current + error * (self._max_error / max(error.length(), self._max_error))
        velocity = rotation.rotate_vector_reverse(wanted)
        linear = {"x": velocity.x(), "y": velocity.y(), "z": velocity.z()}
        yaw_rate = self._heading_gain * remainder(heading - rotation.yaw(), tau)
        self._twist.publish(Twist(linear=linear, angular={"z": yaw_rate}))
        if self._triggers_camera and not self._setpoints:
            self._trigger.publish(Boolean(data=True))

    def _after_step(self, info: Any, entities: Any) -> None:
        if info.paused:
            return
        pose = _body(entities).world_pose(entities)
        rotation = pose.rot()
        self._poses.append([pose.x(), pose.y(), pose.z(), rotation.x(), rotation.y(), rotation.z(), rotation.w()])
        self._stamps.append(info.sim_time.total_seconds())

    def _receive(self, topic: str, stamp: float) -> Any:
        """The message of this simulated time. Older ones are dropped."""
        while True:
            message = self._inboxes[topic].get(timeout=_SENSOR_TIMEOUT)
            if abs(message.header.stamp.sec + 1e-9 * message.header.stamp.nsec - stamp) < 1e-5:
                return message


def _drone(entities: Any) -> Any:
    return sim.Model(sim.World(sim.world_entity(entities)).model_by_name(entities, "drone"))


def _body(entities: Any) -> Any:
    return sim.Link(_drone(entities).canonical_link(entities))


def _xyz(vector: Any) -> list[float]:
    return [vector.x, vector.y, vector.z]


if __name__ == "__main__":
    serve(Server)
