"""Moving parts about, and joining them into labelled objects."""

from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from mavscout.core.mesh import Box
from mavscout.core.pose import Pose
from mavscout.scenarios.scene import Instance, Material, Part

Group = list[Instance]
"""Objects that are placed as one, such as a table and its chairs."""


def item(label: str, parts: Iterable[Part]) -> Group:
    """One object, with one part for each material."""
    alike: dict[Material, list[Part]] = defaultdict(list)
    for part in parts:
        alike[part.material].append(part)
    return [Instance(label, tuple(_joined(same) for same in alike.values()))]


def moved(
    parts: Iterable[Part], x: float = 0, y: float = 0, z: float = 0, yaw: float = 0, tilt: float = 0
) -> list[Part]:
    """Parts tilted about x (the top goes back, towards -y), turned about z (rad), then shifted (m)."""
    cos, sin = np.cos(tilt), np.sin(tilt)
    pose = Pose.from_yaw((x, y, z), yaw) @ Pose(np.array([[1, 0, 0], [0, cos, -sin], [0, sin, cos]]))
    return posed(parts, pose)


def posed(parts: Iterable[Part], pose: Pose) -> list[Part]:
    return [
        Part(pose.apply(part.vertices), part.faces, part.material, part.normals @ pose.rotation.T, part.uv)
        for part in parts
    ]


def put(group: Group, x: float = 0, y: float = 0, z: float = 0, yaw: float = 0) -> Group:
    """A group turned about z (rad), then shifted (m)."""
    return put_at(group, Pose.from_yaw((x, y, z), yaw))


def put_at(group: Group, pose: Pose) -> Group:
    return [Instance(instance.label, tuple(posed(instance.parts, pose))) for instance in group]


def bounds(group: Group) -> Box:
    return Box.around(np.concatenate([instance.box for instance in group]))


def _joined(parts: list[Part]) -> Part:
    firsts = np.cumsum([0] + [len(part.vertices) for part in parts])
    faces = np.concatenate([part.faces + first for part, first in zip(parts, firsts, strict=False)])
    vertices, normals, uv = (
        np.concatenate([getattr(part, field) for part in parts]) for field in ("vertices", "normals", "uv")
    )
    return Part(vertices, faces, parts[0].material, normals, uv)
