"""SDF's XML: reading it as leniently as Gazebo does, and its numbers and poses."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

import numpy as np
from scipy.spatial.transform import Rotation

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose
from mavscout.scenarios.formats.assets import read_text

MAX_SDF_BYTES = 64 << 20


def read_xml(path: Path) -> Element:
    """Gazebo accepts a declaration after blank lines, `--` in comments, and prefixes without a namespace."""
    text = read_text(path, MAX_SDF_BYTES)
    text = re.sub(r"(?s)<!--.*?(?:-->|\Z)|<\?xml\s.*?(?:\?>|\Z)", lambda found: "\n" * found[0].count("\n"), text)
    tree, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = tree.start, tree.end, tree.data
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise InputError(f"{path} is not valid XML: {error}") from None
    return tree.close()


def text_of(parent: Element, tag: str) -> str:
    return (parent.findtext(tag) or "").strip()


def is_true(text: str | None) -> bool:
    return (text or "").strip().lower() in ("true", "1")


def numbers(parent: Element, tag: str, default: Sequence[float], file: Path) -> np.ndarray:
    """As many numbers as `default` has, which stands in for a missing or empty element."""
    words = text_of(parent, tag).split()
    with suppress(ValueError):
        values = np.array(words or default, float)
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
