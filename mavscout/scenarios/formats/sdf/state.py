"""A world's saved <state>: where its models and links were moved to, how they were scaled, and which came and went."""

from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element

import numpy as np

from mavscout.scenarios.formats.sdf.elements import numbers
from mavscout.scenarios.formats.xml_files import text_of

_JOINT_POSITIONS = ("angle", "position")


class State(NamedTuple):
    """Of the world, a model or a link. An empty one changes nothing."""

    element: Element = Element("state")

    @property
    def pose(self) -> Element | None:
        """In the world frame, however deep it is nested, unless it names another."""
        return self.element.find("pose")

    @property
    def insertions(self) -> list[Element]:
        return self.element.findall("insertions/model")

    @property
    def deletions(self) -> set[str]:
        return {text_of(name, ".") for name in self.element.iterfind("deletions/name")}

    @property
    def moves_joints_only(self) -> bool:
        """Whether it opens a joint without saying where that puts the links."""
        angles = (each for joint in self._children("joint") for each in joint.iter() if each.tag in _JOINT_POSITIONS)
        return not self._children("link") and any((each.text or "").strip(" \t\n-0.") for each in angles)

    def by_name(self, kind: str) -> dict[str, State]:
        """Of each `model` or `link` in it."""
        return {each.get("name", ""): State(each) for each in self._children(kind)}

    def scale(self, file: Path) -> np.ndarray:
        """(4, 4). It stretches each shape along the shape's own axes, and moves none."""
        return np.diag([*numbers(self.element, "scale", [1, 1, 1], file), 1])

    def _children(self, kind: str) -> list[Element]:
        """SDF 1.12 renamed <model> to <model_state>, and likewise the others."""
        return self.element.findall(kind) + self.element.findall(f"{kind}_state")
