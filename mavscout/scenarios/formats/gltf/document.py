"""A glTF file's JSON, and the arrays in its buffers."""

import json
import struct
from base64 import b64decode
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from mavscout.core.errors import InputError
from mavscout.scenarios.formats.assets import Assets, check_file, read_text

Json = dict[str, Any]
_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Document:
    def __init__(self, path: Path, assets: Assets) -> None:
        self.path, self.assets = path, assets
        self.tree, self._binary = _read_container(path)
        self._buffer = cache(self._read_buffer)

    def view(self, index: int) -> memoryview:
        view = self.tree["bufferViews"][index]
        first = view.get("byteOffset", 0)
        data = self._buffer(view["buffer"])[first : first + view["byteLength"]]
        if len(data) < view["byteLength"]:
            raise InputError(f"{self.path} is damaged: its buffer {view['buffer']} is cut short")
        return data

    def array(self, index: int) -> np.ndarray:
        """(count, width): an accessor's values."""
        accessor = self.tree["accessors"][index]
        kind, shape = accessor["componentType"], (accessor["count"], _WIDTHS[accessor["type"]])
        values = self._rows(accessor, kind, shape) if "bufferView" in accessor else np.zeros(shape, _COMPONENTS[kind])
        if sparse := accessor.get("sparse"):
            rows = self._rows(sparse["indices"], sparse["indices"]["componentType"], (sparse["count"], 1))
            values = values.copy()
            values[rows[:, 0]] = self._rows(sparse["values"], kind, (sparse["count"], shape[1]))
        return dequantised(values, accessor)

    def _rows(self, source: Json, kind: int, shape: tuple[int, int]) -> np.ndarray:
        data, dtype = self.view(source["bufferView"]), np.dtype(_COMPONENTS[kind])
        stride = self.tree["bufferViews"][source["bufferView"]].get("byteStride") or shape[1] * dtype.itemsize
        offset = source.get("byteOffset", 0)
        if offset + (shape[0] - 1) * stride + shape[1] * dtype.itemsize > len(data):
            raise InputError(f"{self.path} is damaged: an accessor runs past its buffer view {source['bufferView']}")
        return np.ndarray(shape, dtype, data, offset, (stride, dtype.itemsize))

    def _read_buffer(self, index: int) -> memoryview:
        uri = self.tree["buffers"][index].get("uri")
        if uri is None:
            return self._binary
        if uri.startswith("data:"):
            return memoryview(embedded(uri))
        if (file := self.assets.find(uri, self.path.parent)) is None:
            raise InputError(f"{self.path} needs {uri}, which is not beside it")
        check_file(file)
        return memoryview(file.read_bytes())


def extension(owner: Json, name: str) -> Json:
    """Empty if `owner` does not use it."""
    return owner.get("extensions", {}).get(name, {})


def embedded(uri: str) -> bytes:
    return b64decode(uri.partition(",")[2] + "==")


def dequantised(values: np.ndarray, accessor: Json) -> np.ndarray:
    """A normalised accessor's integers stand for 0 to 1, or for -1 to 1."""
    if not accessor.get("normalized") or values.dtype.kind == "f":
        return values
    return np.maximum(values / np.float32(np.iinfo(_COMPONENTS[accessor["componentType"]]).max), -1)


def _read_container(path: Path) -> tuple[Json, memoryview]:
    """The JSON, and a GLB file's binary chunk."""
    with path.open("rb") as file:
        magic, version, total, length, _ = struct.unpack("<4s4I", file.read(20).ljust(20))
    if magic != b"glTF":
        if path.suffix.lower() == ".glb":
            raise InputError(f"{path} is not a GLB file, whatever its name")
        return json.loads(read_text(path)), memoryview(b"")
    if total > path.stat().st_size:
        raise InputError(f"{path} is cut short: it has {path.stat().st_size:,} of its {total:,} bytes")
    data = memoryview(path.read_bytes())
    tree = json.loads(bytes(data[20 : 20 + length]).rstrip(b"\0"))
    tree.setdefault("asset", {}).setdefault("version", str(version))
    return tree, data[28 + length :]
