"""PLY's tables, from text or from binary of either byte order."""

import re
import struct
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import check_triangles, parse_numbers, with_decimal_points

_BYTE_ORDERS = {"ascii": "=", "binary_little_endian": "<", "binary_big_endian": ">"}
_TYPES = {
    "char": "b", "uchar": "B", "short": "h", "ushort": "H", "int": "i", "uint": "I", "float": "f", "double": "d",
    "int8": "b", "uint8": "B", "int16": "h", "uint16": "H", "int32": "i", "uint32": "I", "int64": "q", "uint64": "Q",
    "float32": "f", "float64": "d",
}  # fmt: skip
"""As `struct` and NumPy both name them."""


class Lists(NamedTuple):
    values: np.ndarray
    """Row after row."""
    counts: np.ndarray


class Element(NamedTuple):
    """A table's columns, by name."""

    scalars: dict[str, np.ndarray]
    lists: dict[str, Lists]


class PlyFile(NamedTuple):
    elements: dict[str, Element]
    textures: list[str]
    """The files that its `TextureFile` comments name."""


class _Property(NamedTuple):
    name: str
    declared: str
    stored: str
    """The type in the body, with its byte order."""
    counter: str
    """Likewise of a list's length; empty for a scalar."""


def read_elements(path: Path) -> PlyFile:
    data = path.read_bytes()
    found = re.match(rb"(?s)(?:\xef\xbb\xbf)?\s*(?:ply|PLY)(\r\n|\s)(.*?\s)end_header[ \t]*(\1|\r?\n|\Z)", data)
    if found is None:
        raise InputError(f"{path} is not a PLY file: it has no header from `ply` to `end_header`")
    header = found[2].decode(errors="replace").replace("\r", "\n")
    encoding = next(iter(re.findall(r"(?m)^\s*format\s+(\S+)", header)), "format")
    tables = [table.split(maxsplit=2) for table in re.split(r"(?m)^\s*element\s", header)[1:]]
    check_triangles(sum(int(rows) for name, rows, *_ in tables if name == "face"), path)

    body = memoryview(data)[found.end() :]
    if encoding == "ascii":  # text is read as binary in which every number is a double
        text = with_decimal_points(str(body, "latin-1"), r"\d,\d")
        body = parse_numbers(text.rstrip("\0\x1a")).data.cast("B")
    elements, at = {}, 0
    for name, rows, *lines in tables:
        declared = re.findall(r"(?m)^\s*property\s+(?:list\s+(\S+)\s+)?(\S+)\s+(\S+)", "".join(lines))
        properties = [_property(name, kind, counter, encoding) for counter, kind, name in declared]
        try:
            elements[name], at = _read_element(body, at, int(rows), properties)
        except struct.error, IndexError, ValueError, OverflowError:
            raise InputError(f"{path} is cut short or damaged: it lacks some of its {rows} {name} rows") from None
    if encoding == "ascii" and at < len(body):
        raise InputError(f"{path} is damaged: it has more numbers than its header declares")
    return PlyFile(elements, re.findall(r"(?mi)^\s*comment\s+TextureFile\s+(.*\S)", header))


def _property(name: str, kind: str, counter: str, encoding: str) -> _Property:
    def stored(declared: str) -> str:
        return _BYTE_ORDERS[encoding] + ("d" if encoding == "ascii" else _TYPES[declared])

    return _Property(name, _TYPES[kind], stored(kind), counter and stored(counter))


def _read_element(body: memoryview, at: int, rows: int, properties: list[_Property]) -> tuple[Element, int]:
    """The table that starts at byte `at`, and where it ends."""
    if not rows or not properties:
        return Element({}, {}), at
    return _read_even(body, at, rows, properties) or _read_ragged(body, at, rows, properties)


def _read_even(body: memoryview, at: int, rows: int, properties: list[_Property]) -> tuple[Element, int] | None:
    """At once, if every row's lists are as long as the first row's."""
    lengths = _scan(body, at, 1, properties)[1][0]
    fields: list[tuple] = []
    for (name, _, stored, counter), length in zip(properties, lengths, strict=True):
        fields += [(f"{name} count", counter), (name, stored, (length,))] if counter else [(name, stored)]
    layout = np.dtype(fields)
    if at + rows * layout.itemsize > len(body):
        return None
    table = np.frombuffer(body, layout, rows, at)
    element = Element({}, {})
    for (name, declared, _, counter), length in zip(properties, lengths, strict=True):
        if not counter:
            element.scalars[name] = table[name].astype(declared)
        elif (table[f"{name} count"] == length).all():
            element.lists[name] = Lists(table[name].astype(declared).ravel(), np.full(rows, length))
        else:
            return None
    return element, at + table.nbytes


def _read_ragged(body: memoryview, at: int, rows: int, properties: list[_Property]) -> tuple[Element, int]:
    starts, lengths, end = _scan(body, at, rows, properties)
    element = Element({}, {})
    for (name, declared, stored, counter), firsts, counts in zip(properties, starts.T, lengths.T, strict=True):
        size = struct.calcsize(stored)
        offsets = (firsts - size * (np.cumsum(counts) - counts)).repeat(counts) + size * np.arange(counts.sum())
        values = sliding_window_view(np.frombuffer(body, np.uint8), size)[offsets].view(stored)[:, 0].astype(declared)
        if counter:
            element.lists[name] = Lists(values, counts)
        else:
            element.scalars[name] = values
    return element, end


def _scan(body: memoryview, at: int, rows: int, properties: list[_Property]) -> tuple[np.ndarray, np.ndarray, int]:
    """(rows, properties): the byte at which each one's values start, and how many they are. Then where the rows end."""
    steps = [(struct.calcsize(each.stored), each.counter and struct.Struct(each.counter)) for each in properties]
    starts, lengths = [], []
    for _ in range(rows):
        for size, counter in steps:
            length = 1
            if isinstance(counter, struct.Struct):
                length = int(counter.unpack_from(body, at)[0])
                at += counter.size
            starts.append(at)
            lengths.append(length)
            at += size * length
            if length < 0 or at > len(body):
                raise IndexError
    return np.reshape(starts, (rows, -1)), np.reshape(lengths, (rows, -1)), at
