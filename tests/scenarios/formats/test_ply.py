"""PLY, in each of its encodings, and STL."""

import struct

import numpy as np
import pytest
from PIL import Image

from mavscout.core.errors import InputError
from mavscout.core.mesh import Mesh
from mavscout.scenarios.formats import read_drawing
from mavscout.scenarios.formats.assets import Assets

CODES = {"float": "f", "uchar": "B", "int": "i"}
XYZ = ["float x", "float y", "float z"]
RGB = ["uchar red", "uchar green", "uchar blue"]
INDICES = "list uchar int vertex_indices"
DOORWAY = [(x, 0, z) for x, z in ((0, 0), (1, 0), (1, 2), (2, 2), (2, 0), (3, 0), (3, 3), (0, 3))]
SQUARE = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)]


def typed(properties, row):
    for declared, value in zip(map(str.split, properties), row, strict=True):
        if declared[0] == "list":
            yield CODES[declared[1]], len(value)
        yield from ((CODES[declared[-2]], each) for each in np.atleast_1d(value).tolist())


@pytest.fixture(params=["ascii", "binary_little_endian", "binary_big_endian"])
def write(request, tmp_path):
    def file(comment="", **elements):
        header, body = ["ply", f"format {request.param} 1.0", f"comment {comment}"], b""
        for name, (properties, rows) in elements.items():
            header += [f"element {name} {len(rows)}", *(f"property {each}" for each in properties)]
            for row in rows:
                codes, values = zip(*typed(properties, row), strict=True)
                if request.param == "ascii":
                    body += " ".join(map(str, values)).encode() + b"\n"
                else:
                    body += struct.pack("<>"["big" in request.param] + "".join(codes), *values)
        (tmp_path / "a.ply").write_bytes("\n".join([*header, "end_header\n"]).encode() + body)
        return tmp_path / "a.ply"

    return file


def parts(path):
    return [part for _, part in read_drawing(path, Assets()).pieces]


def area(part):
    return Mesh(part.vertices, part.faces).areas.sum()


@pytest.mark.parametrize(("more", "expected"), [([], 7), ([([1, 2, 3], 9)], 8)])
def test_a_concave_face_leaves_its_doorway_open(write, more, expected):
    faces = [INDICES, "uchar flags"], [(range(8), 9), *more]
    (part,) = parts(write(vertex=(XYZ, DOORWAY), face=faces, edge=(["int vertex1"], [(0,)])))
    assert area(part) == pytest.approx(expected)


def test_strips(write):
    strips = ["list int int vertex_indices"], [([0, 1, 3, 2, -1, 0, 1, 2],)]
    (part,) = parts(write(vertex=(XYZ, SQUARE), tristrips=strips))
    assert area(part) == pytest.approx(1.5)


def test_colours_stay_beside_texture_coordinates(write):
    vertices = [*XYZ, *RGB, "float s", "float t"], [(*corner, 255, 0, 0, *corner[:2]) for corner in SQUARE]
    (part,) = parts(write(vertex=vertices, face=([INDICES], [(range(4),)])))
    assert (part.colours * part.material.colour).tolist() == [[1, 0, 0]] * 4


def test_each_face_keeps_its_own_colour(write):
    faces = [INDICES, *RGB], [([0, 1, 2], 255, 0, 0), ([0, 2, 3], 0, 0, 255)]
    (part,) = parts(write(vertex=(XYZ, SQUARE), face=faces))
    assert part.colours[part.faces].tolist() == [[[1, 0, 0]] * 3, [[0, 0, 1]] * 3]


def test_each_face_has_its_own_texture(write, tmp_path):
    for name in "red", "blue":
        Image.new("RGB", (1, 1), name).save(tmp_path / f"{name}.png")
    uv = [0, 0, 1, 0, 1, 1]
    faces = [INDICES, "list uchar float texcoord", "int texnumber"], [([0, 1, 2], uv, 0), ([0, 2, 3], uv, 1)]
    both = parts(write("TextureFile red.png\ncomment TextureFile blue.png", vertex=(XYZ, SQUARE), face=faces))
    assert [part.material.texture[0, 0].tolist() for part in both] == [[255, 0, 0], [0, 0, 255]]
    assert [part.uv[part.faces].ravel().tolist() for part in both] == [uv, uv]


def test_a_damaged_ply_names_its_fault(write):
    with pytest.raises(InputError, match="vertices that it does not have"):
        parts(write(vertex=(XYZ, SQUARE), face=([INDICES], [([0, 1, 4],)])))
    path = write(vertex=(XYZ, SQUARE), face=([INDICES], [([0, 1, 2],), (range(4),)]))
    path.write_bytes(path.read_bytes()[:-4])
    with pytest.raises(InputError, match=r"cut short.*2 face rows"):
        parts(path)


def test_a_text_stl_is_whole_or_refused(tmp_path):
    corners = "vertex 0 0 0\nvertex 2 0 0\nvertex 0 1.5E0 0"
    solid = f"solid a vertex\nfacet normal -1.#IND00 0 0\nouter loop\n{corners}\nendloop\nendfacet\nendsolid\n"
    (path := tmp_path / "a.stl").write_text(solid + solid.upper())
    assert area(*parts(path)) == pytest.approx(3)
    path.write_text(solid[: solid.index("endloop")])
    with pytest.raises(InputError, match="cut short"):
        parts(path)
