"""A bag's tf tree, and the camera's poses from it or from odometry."""

from array import array
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np

from mavscout.core.errors import InputError, unknown
from mavscout.datasets.bags.bag import Bag, frame_name, pose_row, stamp
from mavscout.datasets.config import SequenceConfig, setting
from mavscout.datasets.poses import from_rows, interpolated, is_unit

_POSE_TYPES = ("Odometry", "PoseStamped", "PoseWithCovarianceStamped", "TransformStamped")
_TF2_BUFFER = 10.0
"""tf2 interpolates across any gap that its buffer holds (s)."""


class Link(NamedTuple):
    parent: str
    rows: np.ndarray
    """The child's pose in the parent: time, x, y, z, qx, qy, qz, qw. A link that never changes has one row."""

    @property
    def changes(self) -> int:
        """How many rows differ from the one before."""
        return int(np.diff(self.rows[:, 1:], axis=0).any(1).sum())

    @property
    def interval(self) -> float:
        """The usual time between two rows (s)."""
        return float(np.median(np.diff(np.sort(self.rows[:, 0]))))


class Tree:
    """The transforms of all tf topics."""

    def __init__(self, bag: Bag, max_gap: float) -> None:
        self._path = bag.path
        self._max_gap = max_gap
        self._links: dict[str, Link] = {}
        self._second_parents: dict[str, str] = {}
        numbers: dict[tuple[str, str], array[float]] = defaultdict(lambda: array("d"))
        for topic in bag.topics("TFMessage", "tfMessage"):
            for link in (link for message in bag.messages(topic) for link in message.transforms):
                key = frame_name(link.child_frame_id), frame_name(link.header.frame_id)
                if topic.endswith("tf_static"):
                    numbers.pop(key, None)  # the latest static transform holds for all time
                numbers[key].extend([stamp(link), *pose_row(link.transform)])
        for (child, parent), values in numbers.items():
            rows = _valid(np.reshape(values, (-1, 8)))
            if child in self._links:
                self._second_parents[child] = parent
            elif len(rows):
                self._links[child] = Link(parent, rows if np.ptp(rows[:, 1:], axis=0).any() else rows[:1])

    def ancestry(self, frame: str) -> list[str]:
        """From `frame` to the root of its tree."""
        frames = [frame]
        while link := self._links.get(frames[-1]):
            if other := self._second_parents.get(frames[-1]):
                raise InputError(f"{self._path}: tf gives {frames[-1]!r} two parents, {link.parent!r} and {other!r}")
            if link.parent in frames:
                raise InputError(f"{self._path}: tf has a loop through {link.parent!r}")
            frames.append(link.parent)
        return frames

    def moves(self, frame: str) -> bool:
        return any(len(self._links[child].rows) > 1 for child in self.ancestry(frame)[:-1])

    def lookup(self, target: str, source: str, times: np.ndarray, remedy: str) -> np.ndarray:
        """T_target_source at each time. `remedy` ends the error if nothing links them."""
        up, down = self.ancestry(source), self.ancestry(target)
        if up[-1] != down[-1]:
            frames = sorted({*self._links, *(link.parent for link in self._links.values())})
            absent = [unknown("frame", name, frames) for name in (target, source) if frames and name not in frames]
            detail = f" ({absent[0]})" if absent else ""
            raise InputError(f"{self._path}: tf does not link {target!r} to {source!r}{detail}; {remedy}")
        T_common_target = self._chain([frame for frame in down if frame not in up], times)
        return np.linalg.inv(T_common_target) @ self._chain([frame for frame in up if frame not in down], times)

    def _chain(self, children: list[str], times: np.ndarray) -> np.ndarray:
        """The link that changes most often carries the motion, and a dropout in it is not bridged.

        The others, such as a localiser's `map` to `odom`, change little between their rows, however far apart.
        """
        links = [self._links[child] for child in children]
        motion = max(links, key=lambda link: link.changes, default=None)
        poses = np.tile(np.eye(4), (len(times), 1, 1))
        for link in links:
            if len(link.rows) == 1:
                poses = from_rows(link.rows[:, 1:]) @ poses
            else:
                gap = min(1.5 * link.interval, _TF2_BUFFER) if link is motion else _TF2_BUFFER
                poses = interpolated(link.rows, max(gap, self._max_gap))(times) @ poses
        return poses


def camera_poses(bag: Bag, tree: Tree, camera: str, config: SequenceConfig, times: np.ndarray) -> np.ndarray:
    """T_world_camera = T_world_body T_body_camera, the first from a pose topic or tf, the second from tf or `mount`."""
    world, body = (frame_name(name or "") for name in (config.world_frame, config.body_frame))
    check_world = f"check {setting('world_frame')}"
    if topic := _pose_topic(bag, tree, body or camera, config):
        first = bag.first(topic)
        origin = frame_name(first.header.frame_id)
        body = body or _child(first)
        if not body and config.mount is None:
            options = f"{setting('body_frame')} or {setting('mount')}"
            raise InputError(f"{bag.path}: {topic} does not say whose pose it is; give {options}")
        T_world_body = tree.lookup(world or origin, origin, times, check_world) @ _track(bag, topic, config, times)
    else:
        body = body or camera
        T_world_body = tree.lookup(world or tree.ancestry(body)[-1], body, times, check_world)
    if config.mount is not None:
        return T_world_body @ from_rows(np.array([config.mount]))
    return T_world_body @ tree.lookup(body, camera, times, f"give the camera's pose on it with {setting('mount')}")


def _pose_topic(bag: Bag, tree: Tree, frame: str, config: SequenceConfig) -> str | None:
    """None if tf serves: it moves the frame, and no odometry moves the root of that tree."""
    topics = bag.topics(*_POSE_TYPES)
    if config.pose_topic is not None:
        return bag.named("pose_topic", config.pose_topic, topics)
    root = tree.ancestry(frame)[-1]
    if tree.moves(frame):
        return bag.only("pose_topic", "pose topics", [topic for topic in topics if _child(bag.first(topic)) == root])
    if not topics and config.world_frame is None:
        hint = f"if it has another name in tf, give {setting('camera_frame')}"
        raise InputError(f"{bag.path} has no poses: no odometry, and tf does not move the frame {frame!r}; {hint}")
    return bag.only("pose_topic", "pose topics", topics)


def _track(bag: Bag, topic: str, config: SequenceConfig, times: np.ndarray) -> np.ndarray:
    rows = ([stamp(m), *pose_row(m.pose if hasattr(m, "pose") else m.transform)] for m in bag.messages(topic))
    valid = _valid(np.fromiter(rows, np.dtype((float, (8,)))))
    if not len(valid):
        raise InputError(f"{bag.path} has no poses: none on {topic} is finite with a quaternion of length 1")
    return interpolated(valid, config.max_gap)(times)


def _child(message: Any) -> str:
    return frame_name(getattr(message, "child_frame_id", ""))


def _valid(rows: np.ndarray) -> np.ndarray:
    """Odometry that is lost publishes zeros or NaN."""
    return rows[np.isfinite(rows).all(1) & is_unit(rows[:, 4:])]
