"""Binary PLY files with faces of mixed sizes, as Blender writes them, which trimesh cannot read."""

import re

import numpy as np

from mavscout.scenarios.formats.polygons import triangulate

_LAYOUT = re.compile(
    rb"(?s)ply\r?\nformat binary_little_endian .*?element vertex (\d+)\r?\n((?:property \w+ \w+\r?\n)+)"
    rb"(element face (\d+)\r?\nproperty list u(?:char|int8) u?int(?:32)? \w+)\r?\nend_header\r?\n"
)
_TYPES = {"char": "i1", "uchar": "u1", "short": "i2", "ushort": "u2", "int": "i4", "uint": "u4", "float": "f4"}


def with_triangles(data: bytes) -> bytes:
    """The file with its polygons cut into triangles. One that is laid out in any other way comes back as it is."""
    if not (header := _LAYOUT.match(data[:4096])):
        return data
    fields = [line.split()[1:] for line in header[2].decode().splitlines()]
    vertices = np.frombuffer(
        data, [(name, _TYPES.get(kind, kind)) for kind, name in fields], int(header[1]), header.end()
    )
    at = first_face = header.end() + vertices.nbytes
    if len(data) - first_face <= 13 * int(header[4]):
        return data
    counts, polygons = [], []
    for _ in range(int(header[4])):
        counts.append(data[at])
        polygons.append(data[at + 1 : (at := at + 1 + 4 * data[at])])
    corners = np.frombuffer(b"".join(polygons), "<u4")
    triangles, _ = triangulate(np.column_stack([vertices[axis] for axis in "xyz"])[corners], np.array(counts))
    faces = np.empty(len(triangles), [("count", "u1"), ("corners", "<u4", 3)])
    faces["count"], faces["corners"] = 3, corners[triangles]
    declared = b"element face %d\nproperty list uchar uint vertex_indices" % len(faces)
    return data[: header.start(3)] + declared + data[header.end(3) : first_face] + faces.tobytes()
