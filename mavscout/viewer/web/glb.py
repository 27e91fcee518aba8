"""A mesh as binary glTF, which is the one way to give viser a colour for each vertex."""

import json
import struct

import numpy as np

from mavscout.core.mesh import Mesh
from mavscout.scenarios.scene import GAMMA

_LINEAR = np.round(65535 * (np.arange(256) / 255) ** GAMMA).astype("<u2")
_EXPOSURE = 1.15
"""Makes up for viser's tone mapping, which turns white to grey."""
_UNLIT = "KHR_materials_unlit"
_SHORT = 5123
_INT = 5125
_FLOAT = 5126


def to_glb(mesh: Mesh) -> bytes:
    """Unlit, which is the cheapest to draw, and one-sided, so that the walls nearest the eye are not in its way."""
    assert mesh.colours is not None
    colours = np.full((len(mesh.vertices), 4), 65535, "<u2")
    colours[:, :3] = _LINEAR[mesh.colours]
    vertices = mesh.vertices.astype("<f4")
    short = len(mesh.vertices) < 65535
    parts = vertices.tobytes(), colours.tobytes(), mesh.faces.astype("<u2" if short else "<u4").tobytes()
    box = {"min": vertices.min(0).tolist(), "max": vertices.max(0).tolist()}
    binary = _padded(b"".join(parts), b"\0")
    description = {
        "asset": {"version": "2.0"},
        "extensionsUsed": [_UNLIT],
        "scene": 0,
        "scenes": [{"nodes": [0]}],
        "nodes": [{"mesh": 0}],
        "meshes": [{"primitives": [{"attributes": {"POSITION": 0, "COLOR_0": 1}, "indices": 2, "material": 0}]}],
        "materials": [{"extensions": {_UNLIT: {}}, "pbrMetallicRoughness": {"baseColorFactor": [_EXPOSURE] * 3 + [1]}}],
        "accessors": [
            {"bufferView": 0, "componentType": _FLOAT, "type": "VEC3", "count": len(vertices), **box},
            {"bufferView": 1, "componentType": _SHORT, "type": "VEC4", "count": len(vertices), "normalized": True},
            {"bufferView": 2, "componentType": _SHORT if short else _INT, "type": "SCALAR", "count": mesh.faces.size},
        ],
        "bufferViews": [
            {"buffer": 0, "byteOffset": sum(map(len, parts[:index])), "byteLength": len(part)}
            for index, part in enumerate(parts)
        ],
        "buffers": [{"byteLength": len(binary)}],
    }
    text = _padded(json.dumps(description).encode(), b" ")
    header = struct.pack("<4sIII4s", b"glTF", 2, 28 + len(text) + len(binary), len(text), b"JSON")
    return b"".join([header, text, struct.pack("<I4s", len(binary), b"BIN\0"), binary])


def _padded(chunk: bytes, filling: bytes) -> bytes:
    return chunk + filling * (-len(chunk) % 4)
