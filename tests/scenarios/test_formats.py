"""OBJ, DAE, PLY and STL, units and axes, and other people's files."""

import struct

import numpy as np
import pytest
import shapely
import trimesh
from PIL import Image

from mavscout.core.errors import InputError
from mavscout.core.mesh import Mesh
from mavscout.scenarios.formats.polygons import triangulate
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.reachable import check_start, own_start
from tests.scenarios.buildings import Z_UP_TO_Y_UP, assert_box, box, labels, named, shell, write

OBJ = """\
mtllib my paints.mtl
o Wall.001
v 0 0 0
v 1 0 0
v 1 0 2
v 2 0 2
v 2 0 0
v 3 0 0
v 3 0 2.5
v 0 0 2.5
g default
usemtl red paint
f 1 2 3 4 5 6 7 8
o Rug
v 0 0 0
v 3 0 0
v 3 3 0
vt 0 0
vt 1 0
vt 1 1
vn 0 0 1
usemtl wool
f -3/-3/-1 -2/-2/-1 -1/-1/-1
o Tile
v 0 3 0
usemtl other
f 9//1 11//1 -1//1
"""
MTL = "newmtl other\nnewmtl red paint\nKd 1 0 0\n"
MTL += "newmtl wool\nKd 0.5 0.5 0.5\nmap_Kd -s 1 1 1 C:\\Users\\me\\Wool Rug.PNG\n"
DAE = """<?xml version="1.0" encoding="utf-8"?>
<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
  <asset><unit meter="0.01"/><up_axis>Y_UP</up_axis></asset>
  <library_geometries><geometry id="g"><mesh>
    <source id="p"><float_array id="a" count="12">0 0 0 100.0 0 0 100 50.5 0 0 50.5 -20</float_array>
      <technique_common><accessor source="#a" count="4" stride="3">
        <param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>
      </accessor></technique_common></source>
    <vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
    <polylist count="1" material="m"><input semantic="VERTEX" source="#v" offset="0"/>
      <vcount>4</vcount><p>0 1 2 3</p></polylist>
  </mesh></geometry></library_geometries>
  <library_visual_scenes><visual_scene id="s">
    <node name="Sofa_2"><translate>100 0 0</translate><node name="cushion"><instance_geometry url="#g">
      <bind_material><technique_common><instance_material symbol="m" target="#gone"/></technique_common></bind_material>
    </instance_geometry></node></node>
  </visual_scene></library_visual_scenes>
  <scene><instance_visual_scene url="#s"/></scene>
</COLLADA>"""


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\nv ", "  # café\n  v\t").encode("cp1252"),
        lambda text: text.replace("v 0 0 0", "v 0,0 0 0").replace("2.5", "2,5").encode(),
    ],
)
def test_obj(tmp_path, saved):
    (tmp_path / "flat.OBJ").write_bytes(saved(OBJ))
    (tmp_path / "my paints.mtl").write_text(MTL)
    Image.new("RGB", (2, 2), "lime").save(tmp_path / "wool rug.png")
    scene = load_scene(tmp_path / "flat.OBJ")
    assert (labels(scene), scene.warnings) == (["rug", "tile", "wall"], ())
    (wall,), (rug,) = named(scene, "wall").parts, named(scene, "rug").parts
    assert Mesh(wall.vertices, wall.faces).areas.sum() == pytest.approx(3 * 2.5 - 2), "the doorway must stay open"
    assert wall.material.colour == (1, 0, 0)
    assert rug.material.texture[0, 0].tolist() == [0, 255, 0]
    np.testing.assert_allclose(rug.uv * 3, rug.vertices[:, :2])
    assert_box(named(scene, "tile").box, (0, 0, 0), (3, 3, 0))


def test_obj_without_its_materials_or_textures(tmp_path):
    (path := tmp_path / "flat.obj").write_text(OBJ)
    assert "my paints.mtl" in load_scene(path).warnings[0]
    (tmp_path / "my paints.mtl").write_text(MTL)
    assert "missing textures: Wool Rug.PNG" in load_scene(path).warnings[0]
    (tmp_path / "Wool Rug.PNG").write_text("not a picture")
    assert "unreadable textures: Wool Rug.PNG" in load_scene(path).warnings[0]


@pytest.mark.parametrize(
    ("text", "cause"),
    [("v 0 0 0\n", "no faces"), ("v 0 0 0\nf 1 2 3\n", "vertices that it does not have"), ("v 0 x 0\nf 1 1 1", "'x'")],
)
def test_a_bad_obj_names_its_fault(tmp_path, text, cause):
    (tmp_path / "bad.obj").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_scene(tmp_path / "bad.obj")


@pytest.mark.parametrize("seed", range(5))
def test_triangles_cover_exactly_their_polygon(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(4, 12, 20)
    angles = [(np.arange(count) + rng.uniform(0, 0.9, count)) * 2 * np.pi / count for count in counts]
    stars = [np.c_[np.cos(a), np.sin(a)] * rng.uniform(0.1, 1, (len(a), 1)) for a in angles]
    corners = (
        np.pad(np.vstack(stars), ((0, 0), (0, 1)))
        @ trimesh.transformations.random_rotation_matrix(rng.random(3))[:3, :3]
    )
    faces, owners = triangulate(corners, counts)
    areas = np.bincount(owners, Mesh(corners, faces).areas)
    np.testing.assert_allclose(areas, [shapely.Polygon(star).area for star in stars], atol=1e-5)


@pytest.mark.parametrize(
    "text", [DAE, "\n" + DAE.replace("0.01", "0,01").replace("0.0 ", "0,0 ").replace("50.5", "50,5")]
)
def test_dae_declares_its_unit_and_axes(tmp_path, text):
    (tmp_path / "sofa.dae").write_text(text)
    assert_box(named(load_scene(tmp_path / "sofa.dae"), "sofa").box, (1, 0, 0), (2, 0.2, 0.505))


def test_ply_colours_are_srgb(tmp_path):
    mesh = shell()
    mesh.visual.vertex_colors = (255, 128, 0, 255)
    mesh.export(tmp_path / "scan.ply")
    np.testing.assert_allclose(load_scene(tmp_path / "scan.ply").parts[0].colours[0], (1, 0.22, 0), atol=0.01)


@pytest.mark.parametrize("suffix", [".stl", ".ply", ".obj"])
def test_a_storey_on_its_edge_names_the_option_that_mends_it(tmp_path, suffix):
    path = write(tmp_path / f"flat{suffix}", wall=shell().apply_transform(Z_UP_TO_Y_UP))
    with pytest.raises(InputError, match="add --up y"):
        load_scene(path)
    assert_box(load_scene(path, up="Y").bounds, (0, 0, 0), (8, 7, 2.5))
    assert load_scene(path, up="z").bounds.size[2] == pytest.approx(7)


def test_a_house_that_may_be_on_its_side_is_a_warning_and_a_tower_is_not(tmp_path):
    house = (shell((9, 10, 6)) + box((0, 0, 2.9), (9, 10, 3.1))).apply_transform(Z_UP_TO_Y_UP)
    assert "add --up y" in load_scene(write(tmp_path / "house.stl", wall=house)).warnings[0]
    assert load_scene(write(tmp_path / "tower.stl", wall=shell((4, 4, 20)))).warnings == ()


@pytest.mark.parametrize(("up", "axis"), {"x": 0, "y": 1, "z": 2}.items())
@pytest.mark.parametrize("sign", ["", "-"])
def test_every_up_axis_ends_up(tmp_path, up, axis, sign):
    centre = np.eye(3)[axis] * (-5 if sign else 5)
    scene = load_scene(write(tmp_path / "cube.stl", cube=box(centre - 1, centre + 1)), up=sign + up)
    assert_box(scene.bounds, (-1, -1, 4), (1, 1, 6))


@pytest.mark.parametrize(("unit", "scale"), {"millimetres": 0.001, "centimetres": 0.01, "inches": 0.0254}.items())
def test_a_wrong_unit_is_named(tmp_path, unit, scale):
    path = write(tmp_path / "flat.stl", wall=shell().apply_scale(1 / scale))
    with pytest.raises(InputError, match=f"{unit}, add --scale {scale}"):
        load_scene(path)
    assert_box(load_scene(path, scale=scale).bounds, (0, 0, 0), (8, 7, 2.5))


def test_a_binary_ply_with_faces_of_mixed_sizes(tmp_path):
    header = "ply\nformat binary_little_endian 1.0\ncomment Created in Blender\nelement vertex 6\n"
    header += "property float x\nproperty float y\nproperty float z\nproperty uchar flag\n"
    header += "element face 2\nproperty list uchar uint vertex_indices\nend_header\n"
    outline = (4, 0), (4, 1), (1, 1), (1, 3), (0, 3), (0, 0)
    body = b"".join(struct.pack("<3fB", x, y, 0, 7) for x, y in outline)
    (tmp_path / "a.ply").write_bytes(header.encode() + body + struct.pack("<B6IB3I", 6, *range(6), 3, 1, 2, 3))
    assert load_scene(tmp_path / "a.ply").mesh.areas.sum() == pytest.approx(6 + 3)


def test_an_stl_that_is_cut_short(tmp_path):
    path = write(tmp_path / "a.stl", wall=shell())
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match="cut short"):
        load_scene(path)


def test_too_many_triangles_are_refused_from_the_header(tmp_path):
    (tmp_path / "a.ply").write_text("ply\nformat ascii 1.0\nelement vertex 3\nelement face 20000001\nend_header\n")
    with (tmp_path / "a.stl").open("wb") as file:
        file.write(bytes(80) + (20_000_001).to_bytes(4, "little"))
        file.truncate(84 + 50 * 20_000_001)
    for name in "a.ply", "a.stl":
        with pytest.raises(InputError, match="limit of 20,000,000"):
            load_scene(tmp_path / name)


def test_a_tiny_building_is_a_warning(tmp_path):
    assert "--scale" in load_scene(write(tmp_path / "flat.stl", wall=shell().apply_scale(0.01))).warnings[0]


@pytest.mark.parametrize(
    ("name", "size"),
    {
        "cube_UTF8BOM.dae": (1, 1, 1),
        "kwxport_test_vcolors.dae": (1, 1, 1),
        "teapots.DAE": (1.01, 1.29, 0.49),
        "concave_polygon.obj": (0, 1.48, 1.49),
        "cube_with_vertexcolors.obj": (1, 1, 1),
        "cube_binary.ply": (1, 1, 1),
        "nested.glb": (1.44, 0.54, 3.34),
        "no_indices_3storybuilding.glb": (56.08, 63.36, 9),
    }.items(),
)
def test_other_peoples_files_have_their_size(data, name, size):
    np.testing.assert_allclose(load_scene(data / "formats" / name).bounds.size, size, atol=0.011)


def test_other_peoples_files_that_need_a_word(data):
    with pytest.raises(InputError, match="no faces"):
        load_scene(data / "formats/points.ply")
    with pytest.raises(InputError, match="add --up z"):
        load_scene(data / "formats/simple_room.glb")
    np.testing.assert_allclose(
        load_scene(data / "formats/simple_room.glb", "z").bounds.size, (10.5, 10.8, 2.2), atol=0.06
    )


@pytest.mark.parametrize(
    ("name", "size", "label", "count"),
    [
        ("worlds/small_house/worlds/small_house.world", (19, 11.4, 3), "bed", 1),
        ("worlds/office", (49.5, 22.5, 3), "toilet", 3),
        ("worlds/flat.stl", (14.5, 14.5, 2.9), "", 1),
        ("homes/house-attic.glb", (12.3, 6.6, 8.4), "bed", 3),
    ],
)
def test_other_peoples_buildings_load_whole_with_a_start(data, name, size, label, count):
    scene = load_scene(data / name)
    np.testing.assert_allclose(scene.bounds.size, size, atol=0.06)
    assert labels(scene).count(label) == count
    assert not any("cut" in warning or "--up" in warning for warning in scene.warnings)
    check_start(scene, own_start(scene, 0.15), 0.45)
