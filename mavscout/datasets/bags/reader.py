"""A bag as a `Source`."""

from pathlib import Path

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.datasets.bags import codecs, realsense
from mavscout.datasets.bags.bag import Bag, frame_name, stamp
from mavscout.datasets.bags.cameras import ImageTopic, find_cameras, find_lens, image_stream
from mavscout.datasets.bags.transforms import Tree, camera_poses
from mavscout.datasets.config import SequenceConfig, setting
from mavscout.datasets.conventions import T_AXES_OPTICAL
from mavscout.datasets.images import NO_IMAGES
from mavscout.datasets.imu import at_camera
from mavscout.datasets.source import Calibration, Source

_REP_118 = {"16UC1": 1000.0, "32FC1": 1.0}
"""Units per metre."""
_SATURATED = 65535


def matches(path: Path) -> bool:
    return (path / "metadata.yaml").is_file() or (path.suffix in (".bag", ".db3", ".mcap") and path.is_file())


def read(path: Path, config: SequenceConfig) -> Source:
    with Bag(path) as bag:
        return _source(bag, config)


def _source(bag: Bag, config: SequenceConfig) -> Source:
    depth_topic, colour_topic = find_cameras(bag, config)
    tree = Tree(bag, config.max_gap)
    camera = frame_name(config.camera_frame or depth_topic.frame)
    depth = image_stream(bag, depth_topic.name, codecs.decode_depth)
    scale = realsense.depth_scale(bag, depth_topic.name) or _REP_118.get(depth_topic.encoding)
    depth_lens = None if config.intrinsics else find_lens(bag, depth_topic, "depth_info_topic", config.depth_info_topic)
    T_frame_optical = T_AXES_OPTICAL[config.camera_axes]
    colour = NO_IMAGES
    colour_lens = T_depth_colour = None
    if colour_topic is not None:
        colour = image_stream(bag, colour_topic.name, codecs.decode_colour)
        if not config.registered:
            T_depth_colour = _offset(bag, tree, depth_topic, colour_topic, camera, depth.times)
        if T_depth_colour is not None:
            T_depth_colour = T_frame_optical.inverse() @ T_depth_colour @ T_frame_optical
        if not config.colour_intrinsics and not (config.intrinsics and T_depth_colour is None):
            colour_lens = find_lens(bag, colour_topic, "colour_info_topic", config.colour_info_topic)
        if T_depth_colour is None:
            depth_lens = depth_lens or colour_lens

    def poses(times: np.ndarray) -> np.ndarray:
        with Bag(bag.path) as own:
            return camera_poses(own, tree, camera, config, times)

    calibration = Calibration(depth_lens, scale, colour_lens, T_depth_colour, _SATURATED)
    imu = _imu(bag, tree, camera, T_frame_optical @ (T_depth_colour or Pose()), config.imu_topic)
    return Source(bag.path, depth, colour, calibration, poses, imu=imu)


def _imu(bag: Bag, tree: Tree, camera: str, T_depth_camera: Pose, named: str | None) -> np.ndarray:
    """An IMU that the user has not named is left out if it is one of several, or is not fixed to the camera."""
    topics = bag.topics("Imu") if named is None else [bag.named("imu_topic", named, bag.topics("Imu"))]
    if len(topics) != 1:
        return np.zeros((0, 7))
    frame = frame_name(bag.first(topics[0]).header.frame_id)
    vectors = ((stamp(m), m.angular_velocity, m.linear_acceleration) for m in bag.messages(topics[0]))
    rows = np.fromiter(((t, w.x, w.y, w.z, a.x, a.y, a.z) for t, w, a in vectors), np.dtype((float, (7,))))
    try:
        T_imu_depth = _fixed(bag, tree, frame, camera, rows[:, 0], f"leave {setting('imu_topic')} out")
    except InputError:
        if named is None:
            return np.zeros((0, 7))
        raise
    return at_camera(rows, Pose.from_matrix(T_imu_depth) @ T_depth_camera)


def _fixed(bag: Bag, tree: Tree, target: str, source: str, times: np.ndarray, remedy: str) -> np.ndarray:
    matrices = tree.lookup(target, source, times, remedy)
    known = matrices[np.isfinite(matrices).all((1, 2))]
    if not len(known) or np.ptp(known, axis=0).max() > 1e-3:
        raise InputError(f"{bag.path}: tf does not hold {source!r} fixed to {target!r}; {remedy}")
    return known[0]


def _offset(bag: Bag, tree: Tree, depth: ImageTopic, colour: ImageTopic, camera: str, times: np.ndarray) -> Pose | None:
    """The colour camera's pose in the depth camera's frame, or None if they are in the same place."""
    matrix = realsense.T_depth_colour(bag, depth.name, colour.name)
    if matrix is None and depth.frame != colour.frame:
        remedy = f"if the depth images are registered to the colour images, give {setting('registered', 'true')}"
        matrix = _fixed(bag, tree, camera, colour.frame, times, remedy)
    return None if matrix is None or np.allclose(matrix, np.eye(4), atol=1e-6) else Pose.from_matrix(matrix)
