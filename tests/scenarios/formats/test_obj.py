"""OBJ's and MTL's less common spellings."""

import numpy as np
import pytest
from PIL import Image

from mavscout.core.errors import InputError
from mavscout.core.mesh import Mesh
from mavscout.scenarios.formats import read_drawing
from mavscout.scenarios.formats.assets import Assets

SQUARE = "mtllib a.mtl # paints\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0 # last\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
FACE = "\nf 1/1 2/2 3/3 4/4\n"


@pytest.fixture
def assets():
    return Assets()


@pytest.fixture
def read(tmp_path, assets):
    def pieces(obj, mtl="newmtl a"):
        (tmp_path / "a.obj").write_text(SQUARE + obj)
        (tmp_path / "a.mtl").write_text(mtl)
        return read_drawing(tmp_path / "a.obj", assets).pieces

    return pieces


def test_a_hash_may_be_part_of_a_name(read):
    obj = f"o Chair #1\nusemtl Material #25{FACE}o Chair #2 # a copy\nusemtl Material #26 # grey{FACE}"
    pieces = read(obj, "newmtl Material #25\nKd 1 0 0\nnewmtl Material #26\nKd 1")
    found = [(lineage[0].name, part.material.colour) for lineage, part in pieces]
    assert found == [("Chair #1", (1, 0, 0)), ("Chair #2", (1, 1, 1))]


@pytest.mark.parametrize(
    ("options", "corner"),
    [("-s 4 4 1", (4, 4)), ("-o -0.5 .25 -s 2", (1.5, 1.25)), ("-imfchan r -clamp off -mm 0 1 -s 1e1 2", (10, 2))],
)
def test_a_texture_is_scaled_and_offset(read, tmp_path, options, corner):
    Image.new("RGB", (1, 1), "red").save(tmp_path / "1 red.png")
    ((_, part),) = read(f"usemtl a{FACE}", f"newmtl a\nmap_Kd {options} -bm 1 ./1 red.png")
    assert part.textured
    np.testing.assert_allclose(part.uv.max(0), corner)


@pytest.mark.parametrize("word", ["-1.#IND00", "1.#QNAN", "1.#INF00e+000", "-nan(ind)", "nan"])
def test_a_normal_that_is_no_number_costs_no_face(read, word):
    ((_, part),) = read(f"vn {word} {word} {word}\nf 1//1 2//1 3//1 4//1")
    assert Mesh(part.vertices, part.faces).areas.sum() == pytest.approx(1)


def test_some_vertices_have_colours(read):
    ((_, part),) = read("v 2 2 0 1 0 0\nf 1 2 5")
    assert part.colours.tolist() == [[1, 1, 1], [1, 1, 1], [1, 0, 0]]


def test_what_is_not_read_is_named(read, assets):
    read(f"usemtl gold{FACE}")
    assert assets.warnings == ("plain colours stand in for missing materials: gold",)
    with pytest.raises(InputError, match="free-form"):
        read(f"{FACE}surf 0 1 0 1 1 2 3 4")
