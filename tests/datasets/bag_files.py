"""Bags of the room, in each container."""

from dataclasses import dataclass

import cv2
import numpy as np
import pytest
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from mavscout.core.pose import Pose
from tests.datasets import room

TIMES = np.arange(4) / 10
POSE_TIMES = np.arange(-0.013, 0.35, 0.02)
DEPTH, COLOUR = "/camera/depth/image_raw", "/camera/color/image_raw"

_ROS1, _ROS2 = get_typestore(Stores.ROS1_NOETIC), get_typestore(Stores.ROS2_HUMBLE)
_ROS1.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", "tf2_msgs/msg/TFMessage"))


@dataclass
class BagFile:
    """Collects messages, and writes them in the order of their times of arrival."""

    container: str = "ros1"

    def __post_init__(self):
        self.ros1 = self.container.startswith("ros1")
        self.store = _ROS1 if self.ros1 else _ROS2
        self.messages = []

    def make(self, name, *values, **fields):
        return self.store.types[name.replace("/", "/msg/")](*values, **fields)

    def header(self, time, frame):
        stamp = self.make("builtin_interfaces/Time", *divmod(int(room.EPOCH) * 10**9 + round(time * 1e9), 10**9))
        return self.make("std_msgs/Header", *[0] * self.ros1, stamp, frame)

    def add(self, topic, arrival, name, *values):
        self.messages.append((int(room.EPOCH + 1) * 10**9 + round(arrival * 1e9), topic, self.make(name, *values)))

    def image(self, topic, time, frame, encoding, pixels, padding=0, arrival=None):
        rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), ((0, 0), (0, padding)))
        layout = *pixels.shape[:2], encoding, int(pixels.dtype.byteorder == ">"), rows.shape[1]
        self.add(topic, arrival or time, "sensor_msgs/Image", self.header(time, frame), *layout, rows.ravel())

    def compressed(self, topic, time, frame, form, pixels, prefix=b""):
        data = prefix + cv2.imencode(".jpg" if "jpeg" in form else ".png", pixels)[1].tobytes()
        self.add(topic, time, "sensor_msgs/CompressedImage", self.header(time, frame), form, np.frombuffer(data, "u1"))

    def info(self, images, camera, distortion=(0.0,) * 5, model="plumb_bob", rectified=None, binning=0, roi=(0,) * 4):
        k, p = room.camera_matrix(camera), room.camera_matrix(rectified or camera, 4)[:3]
        lens = model, np.array(distortion), k.ravel(), np.eye(3).ravel(), p.ravel()
        part = binning, binning, self.make("sensor_msgs/RegionOfInterest", *roi, False)
        topic = images.rpartition("/")[0] + "/camera_info"
        self.add(topic, 0, "sensor_msgs/CameraInfo", self.header(0, ""), camera.height, camera.width, *lens, *part)

    def rigid(self, name, point, pose):
        parts = self.make(point, *pose.position), self.make("geometry_msgs/Quaternion", *pose.quaternion)
        return self.make(name, *parts)

    def tf(self, parent, child, motion, times=POSE_TIMES):
        """`motion` is a pose, or a function of time."""
        static = isinstance(motion, Pose)
        for time in [0] if static else times:
            transform = self.rigid(
                "geometry_msgs/Transform", "geometry_msgs/Vector3", motion if static else motion(time)
            )
            link = self.make("geometry_msgs/TransformStamped", self.header(time, parent), child, transform)
            self.add("/tf_static" if static else "/tf", time, "tf2_msgs/TFMessage", [link])

    def odometry(self, topic="/odom", child="base_link", motion=room.body_pose):
        """`PoseStamped` if there is no child."""
        still = self.make("geometry_msgs/Twist", *[self.make("geometry_msgs/Vector3", 0, 0, 0)] * 2)
        twist = self.make("geometry_msgs/TwistWithCovariance", still, np.zeros(36))
        for time in POSE_TIMES:
            header, pose = (
                self.header(time, "odom"),
                self.rigid("geometry_msgs/Pose", "geometry_msgs/Point", motion(time)),
            )
            if child:
                pose = self.make("geometry_msgs/PoseWithCovariance", pose, np.zeros(36))
                self.add(topic, time, "nav_msgs/Odometry", header, child, pose, twist)
            else:
                self.add(topic, time, "geometry_msgs/PoseStamped", header, pose)

    def depth(self, topic=DEPTH):
        for time in TIMES:
            self.image(topic, time, "depth", "16UC1", room.units(room.view(room.camera_pose(time))[1], 1000))

    def colour(self, topic=COLOUR, frame="depth", camera=room.CAMERA, T_depth_colour=None):
        for time in TIMES:
            pose = room.camera_pose(time) @ (T_depth_colour or Pose())
            self.image(topic, time + 0.005, frame, "rgb8", room.view(pose, camera)[0])

    def camera(self):
        self.depth()
        self.colour()
        self.info(DEPTH, room.CAMERA)

    def robot(self):
        self.tf("odom", "base_link", room.body_pose)
        self.tf("/base_link", "/depth", room.T_BODY_DEPTH)

    def write(self, folder):
        if self.container == "ros1 in mcap":
            return self._write_ros1_mcap(folder / "room.mcap")
        path = folder / ("room.bag" if self.ros1 else "room")
        plugin = rosbag2.StoragePlugin.MCAP if self.container == "mcap" else rosbag2.StoragePlugin.SQLITE3
        serialize = self.store.serialize_ros1 if self.ros1 else self.store.serialize_cdr
        with rosbag1.Writer(path) if self.ros1 else rosbag2.Writer(path, version=8, storage_plugin=plugin) as writer:
            types = {topic: message.__msgtype__ for _, topic, message in self.messages}
            connections = {topic: writer.add_connection(topic, types[topic], typestore=self.store) for topic in types}
            for arrival, topic, message in sorted(self.messages, key=lambda entry: entry[0]):
                writer.write(connections[topic], arrival, serialize(message, types[topic]))
        return path

    def _write_ros1_mcap(self, path):
        with path.open("wb") as file:
            writer = pytest.importorskip("mcap.writer", reason="needs the extra `bags`").Writer(file)
            writer.start(profile="ros1")
            channels = {}
            for arrival, topic, message in sorted(self.messages, key=lambda entry: entry[0]):
                name = message.__msgtype__
                if topic not in channels:
                    definition = self.store.generate_msgdef(name)[0].encode()
                    schema = writer.register_schema(name.replace("/msg/", "/"), "ros1msg", definition)
                    channels[topic] = writer.register_channel(topic, "ros1", schema)
                writer.add_message(channels[topic], arrival, bytes(self.store.serialize_ros1(message, name)), arrival)
            writer.finish()
        return path
