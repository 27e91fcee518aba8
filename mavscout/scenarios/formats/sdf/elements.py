"""SDF's files, numbers and poses."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.scenarios.formats.assets import read_text
from mavscout.scenarios.formats.sdf.urdf import model_of
from mavscout.scenarios.formats.xml_files import parse_xml, text_of

MAX_SDF_BYTES = 64 << 20


def read_xml(path: Path) -> Element:
    return parse_xml(read_text(path, MAX_SDF_BYTES), path)


def read_description(path: Path) -> Element:
    """The <sdf> of an SDF or a URDF file."""
    root = read_xml(path)
    if any(element.tag.startswith("xacro:") for element in root.iter()):
        raise InputError(f"{path} has xacro macros; expand them with `xacro`")
    if root.tag == "robot":
        sdf = Element("sdf")
        sdf.append(model_of(root))
        return sdf
    if root.tag not in ("sdf", "gazebo"):
        raise InputError(f"{path} is not SDF: it begins with <{root.tag}>")
    if root.get("version") == "1.0" and root.find(".//origin") is not None:
        raise InputError(f"{path} is SDF 1.0, with <origin> for <pose>, which is not supported")
    return root


def is_true(text: str | None) -> bool:
    return (text or "").strip().lower() in ("true", "1")


def numbers(parent: Element, tag: str, default: Sequence[float], file: Path) -> np.ndarray:
    """As many numbers as `default` has, which stands in for a missing or empty element.

    Like Gazebo, this passes over a comma or a C suffix after a number, and over extra numbers, except in a pose.
    """
    words = text_of(parent, tag).split()
    wanted = words if parent.tag == "pose" else words[: len(default)]
    with suppress(ValueError):
        values = np.array([word.rstrip(",;f") for word in wanted] or default, float)
        if len(values) == len(default) and np.isfinite(values).all():
            return values
    name = parent.tag if tag == "." else tag
    raise InputError(f"{file}: <{name}> needs {len(default)} number(s) such as 0.5; got {' '.join(words)[:80]!r}")


def pose_matrix(pose: Element, file: Path) -> np.ndarray:
    if pose.get("rotation_format") == "quat_xyzw":
        values = numbers(pose, ".", [0, 0, 0, 0, 0, 0, 1], file)
        rotation = Rotation.from_quat(values[3:]) if values[3:].any() else Rotation.identity()
    else:
        values = numbers(pose, ".", [0] * 6, file)
        rotation = Rotation.from_euler("xyz", values[3:], degrees=is_true(pose.get("degrees")))
    return Pose(rotation.as_matrix(), values[:3]).matrix
