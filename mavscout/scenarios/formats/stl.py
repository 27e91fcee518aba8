"""STL, binary or text: triangles and nothing else."""

import re
from pathlib import Path

import numpy as np

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import Assets, check_triangles, parse_numbers, read_text, with_decimal_points
from mavscout.scenarios.formats.pieces import Drawing, Node, Piece
from mavscout.scenarios.scene import Material, Part

_HEADER_BYTES = 84
_FACET = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("attributes", "<u2")])


def read_stl(path: Path, assets: Assets) -> Drawing:
    corners = _corners(path).reshape(-1, 3)
    part = Part(corners, np.arange(len(corners)).reshape(-1, 3), Material())
    return Drawing([Piece((Node(""),), part)] if len(corners) else [])


def _corners(path: Path) -> np.ndarray:
    """Binary files may begin with `solid` too, so the size tells the two kinds apart."""
    with path.open("rb") as file:
        header = file.read(_HEADER_BYTES)
    count = int.from_bytes(header[-4:], "little")
    if path.stat().st_size == _HEADER_BYTES + _FACET.itemsize * count:
        check_triangles(count, path)
        return np.fromfile(path, _FACET, offset=_HEADER_BYTES)["corners"]
    if b"\0" in header[-4:] and not header.startswith((b"\xff\xfe", b"\xfe\xff")):  # UTF-16 has zeros too
        raise InputError(f"{path} is cut short or damaged: its size does not fit its {count:,} triangles")
    text = with_decimal_points(read_text(path).lower(), r"vertex\s+-?\d+,\d")
    if "endsolid" not in text and not text.rstrip().endswith("endfacet"):
        raise InputError(f"{path} is cut short, or is not an STL file")
    facets = text.count("endloop")
    check_triangles(facets, path)
    numbers = parse_numbers(" ".join(re.findall(r"\svertex(\s+[-+.\dn]\S*\s+\S+\s+\S+)", text)))
    if len(numbers) != 9 * facets:
        raise InputError(f"{path} is damaged: not each of its facets has three vertices")
    return numbers
