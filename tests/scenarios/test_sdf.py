import re

import numpy as np
import pytest
from PIL import Image

from mavscout.core.errors import InputError
from mavscout.core.mesh import Mesh
from mavscout.scenarios.formats.sdf import read_sdf
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.placement import Placement
from tests.scenarios.buildings import assert_box, box, labels, named, write

CUBE = "<box><size>1 1 1</size></box>"
QUARTER = np.pi / 2


def link(geometry=CUBE, visual="", more="", name="link"):
    return f'<link name="{name}"><visual name="v"><geometry>{geometry}</geometry>{visual}</visual>{more}</link>'


def model(name, body=None):
    return f'<model name="{name}">{link() if body is None else body}</model>'


def include(uri, more=""):
    return f"<include><uri>{uri}</uri>{more}</include>"


def save(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f'<?xml version="1.0"?>\n<sdf version="1.9">{body}</sdf>', "utf-8")
    return path


@pytest.fixture
def world(tmp_path):
    return lambda body: read_sdf(save(tmp_path / "worlds/my.world", f'<world name="w">{body}</world>'), Placement())


def test_poses_nest(world):
    inner = model(
        "Lamp_01", "<pose>2 0 0 0 0 0</pose>" + link(visual="<pose>0 0 1 0 0 0</pose>", more="<pose>0 1 0 0 0 0</pose>")
    )
    scene = world(model("room", f"<pose>10 0 0 0 0 {QUARTER}</pose>{inner}"))
    np.testing.assert_allclose(named(scene, "lamp").box.centre, (9, 2, 1), atol=1e-9)


@pytest.mark.parametrize(
    "pose",
    [
        f"<pose frame=''>0 0 0\n {QUARTER} 0 {QUARTER}</pose>",
        '<pose degrees="true">0 0 0 90 0 90</pose>',
        '<pose rotation_format="quat_xyzw">0 0 0 0.5 0.5 0.5 0.5</pose>',
    ],
)
def test_rotations_are_roll_then_pitch_then_yaw(world, pose):
    np.testing.assert_allclose(world(model("a", pose + link("<box><size>1 2 3</size></box>"))).bounds.size, (3, 1, 2))


def test_poses_relative_to_frames(world):
    shelf = (
        link(more="<pose>0 0 1 0 0 0</pose>") + '<frame name="top" attached_to="link"><pose>0 0 1 0 0 0</pose></frame>'
    )
    scene = world(
        '<frame name="corner"><pose>5 0 0 0 0 0</pose></frame>'
        + model("vase", '<pose relative_to="shelf::top">0 1 0 0 0 0</pose>' + link())
        + model("shelf", '<pose relative_to="corner"/>' + shelf)
    )
    np.testing.assert_allclose(named(scene, "vase").box.centre, (5, 1, 2))


@pytest.mark.parametrize(("name", "centre"), {"table": (5, 0, 1), "nothing": (0, 0, 1)}.items())
def test_the_older_frame_attribute(world, name, centre):
    vase = model("vase", f'<pose frame="{name}">0 0 1 0 0 0</pose>' + link())
    scene = world(model("table", "<pose>5 0 0 0 0 0</pose>" + link()) + vase)
    np.testing.assert_allclose(named(scene, "vase").box.centre, centre)


@pytest.mark.parametrize("suffix", ["", "_state"])
def test_a_saved_state_moves_and_scales_models_and_links(world, suffix):
    def state(kind, name, body):
        return f'<{kind}{suffix} name="{name}">{body}</{kind}{suffix}>'

    turned = state("link", "link", f"<pose>0 3 1 0 0 {QUARTER}</pose>")
    states = state("model", "wall", "<pose>9 9 9 0 0 0</pose><scale>8 0.2 2</scale>" + turned)
    states += state("model", "desk", "<pose>5 0 0 0 0 0</pose>" + state("model", "lamp", "<pose>7 0 0 0 0 0</pose>"))
    wall = model("wall", link(visual="<pose>0 0 1 0 0 0</pose>", more="<pose>4 4 4 0 0 0</pose>"))
    scene = world(wall + model("desk", link() + model("lamp")) + f"<state>{states}</state>")
    assert_box(named(scene, "wall").box, (-0.1, -1, 1), (0.1, 7, 3))
    np.testing.assert_allclose([named(scene, name).box.centre for name in ("desk", "lamp")], [(5, 0, 0), (7, 0, 0)])


def test_a_saved_state_inserts_and_deletes(world):
    changes = f"<insertions>{model('a')}{model('c')}</insertions><deletions><name>b</name></deletions>"
    assert labels(world(model("a") + model("b") + f"<state>{changes}</state>")) == ["a", "c"]


def test_copies_have_their_originals_label(world):
    names = "chair", "chair_clone", "chair_clone_0", "chair_clone_clone", "ChairA_01_clone_1_clone"
    assert labels(world("".join(map(model, names)))) == ["chair"] * 5


def test_a_urdf_model(world, tmp_path):
    board = '<visual><origin xyz="1 0 0"/><geometry><box size="2 1 1"/></geometry><material name="red"/></visual>'
    joint = f'<joint name="j"><parent link="base"/><child link="top"/><origin xyz="0 0 2" rpy="0 0 {QUARTER}"/></joint>'
    red = '<material name="red"><color rgba="1 0 0 1"/></material>'
    (folder := tmp_path / "models/shelf").mkdir(parents=True)
    (folder / "a.urdf").write_text(
        f'<robot name="shelf">{red}<link name="base"/><link name="top">{board}</link>{joint}</robot>'
    )
    (folder / "model.config").write_text("<model><sdf>a.urdf</sdf><description>Frame & panel</description></model>")
    shelf = named(world(include("model://shelf", "<pose>5 0 0 0 0 0</pose>")), "shelf")
    assert_box(shelf.box, (4.5, 0, 1.5), (5.5, 2, 2.5))
    assert shelf.parts[0].material.colour == (1, 0, 0)


@pytest.mark.parametrize("cache", ["home/.gz/fuel/fuel.example/someone", "elsewhere/old.example/someone", "."])
@pytest.mark.parametrize(
    ("uri", "width"),
    [
        ("https://fuel.example/1.0/Someone/models/Big%20Table", 10),
        ("https://fuel.example/1.0/Someone/models/Big Table/2", 2),
        ("model://Big Table", 10),
    ],
)
def test_models_in_fuels_cache(world, tmp_path, monkeypatch, cache, uri, width):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.delenv("GZ_FUEL_CACHE_PATH", raising=False)
    monkeypatch.setenv("IGN_FUEL_CACHE_PATH", str(tmp_path / "elsewhere"))
    for version in 2, 10:
        folder = tmp_path / cache / f"models/big table/{version}"
        mesh = f"<mesh><uri>https://fuel.example/1.0/someone/models/big table/{version}/files/Top.stl</uri></mesh>"
        save(folder / "model.sdf", model("table", link(mesh)))
        write(folder / "top.stl", top=box((0, 0, 0), (version, 1, 1)))
    assert_box(world(include(uri)).bounds, (0, 0, 0), (width, 1, 1))


def test_numbers_that_gazebo_forgives(world):
    scene = world(model("a", "<pose>1, 2, 3.0f, 0, 0, 0</pose>" + link("<plane><size>10 10 1</size></plane>")))
    assert_box(scene.bounds, (-4, -3, 3), (6, 7, 3))


@pytest.mark.parametrize(
    ("body", "warning"),
    [
        ('<road name="lane"/>', "<road>.*lane"),
        ('</world><world name="second">', "first world.*second"),
        ('<state><model name="a"><joint name="j"><angle>0.5</angle></joint></model></state>', "joints stay.*a"),
        (include("model://ground_plane", "<experimental:params/>"), "experimental:params.*ground_plane"),
    ],
)
def test_what_is_not_read_is_named(world, body, warning):
    (found,) = world(model("a") + body).warnings
    assert re.search(warning, found)


def test_includes_are_found_named_and_placed(world, tmp_path, monkeypatch):
    monkeypatch.setenv("GZ_SIM_RESOURCE_PATH", f"/nowhere:{tmp_path / 'far away'}")
    save(tmp_path / "worlds/a/model.sdf", model("ChairA_01", "<pose>0 0 7 0 0 0</pose>" + link()))
    save(tmp_path / "models/b/new.sdf", model("b", "<pose>0 0 7 0 0 0</pose>" + link(more="<pose>0 0 2 0 0 0</pose>")))
    config = '<model><sdf version="1.4">old.sdf</sdf><sdf version="1.10">new.sdf</sdf></model>'
    (tmp_path / "models/b/model.config").write_text(config)
    save(tmp_path / "far away/Big Table/model.sdf", model("table"))
    scene = world(
        include("model://a")
        + include("model://b", "<name>Bed_2</name><pose>1 0 0 0 0 0</pose>")
        + include("model://b", "<pose>1 0 0 0 0 0</pose><placement_frame>link</placement_frame>")
        + include("https://fuel.example/1.0/Someone/models/Big%20Table/2")
        + include("model://sun")
    )
    centres = {each.label: each.box.centre.tolist() for each in scene.instances}
    assert centres == {"chair": [0, 0, 7], "bed": [1, 0, 2], "b": [1, 0, 0], "table": [0, 0, 0]}
    assert scene.warnings == ()


@pytest.mark.parametrize(
    ("geometry", "size", "area"),
    [
        ("<cylinder><radius>0.5</radius><length>2</length></cylinder>", (1, 1, 2), 2.5 * np.pi),
        ("<sphere><radius>1</radius></sphere>", (2, 2, 2), 4 * np.pi),
        ("<capsule><radius>0.5</radius><length>1</length></capsule>", (1, 1, 2), 2 * np.pi),
        ("<ellipsoid><radii>1 1 2</radii></ellipsoid>", (2, 2, 4), 21.48),
        ("<cone><radius>3</radius><length>4</length></cone>", (6, 6, 4), 24 * np.pi),
        ("<plane><normal>0 1 0</normal><size>2 2</size></plane>", (2, 0, 2), 4),
        ("<plane><normal>0 0 1</normal><size>4 2</size></plane>", (4, 2, 0), 8),
    ],
)
def test_primitives(world, geometry, size, area):
    scene = world(model("a", link(geometry)))
    assert_box(scene.bounds, np.multiply(size, -0.5), np.multiply(size, 0.5), 0.02)
    assert scene.mesh.areas.sum() == pytest.approx(area, rel=0.03)


def test_a_polyline_within_another_is_a_hole(world):
    def square(r):
        points = "".join(f"<point>{x} {y}</point>" for x, y in ((-r, -r), (r, -r), (r, r), (-r, r)))
        return f"<polyline><height>2</height>{points}</polyline>"

    assert world(model("wall", link(square(2) + square(1)))).mesh.areas.sum() == pytest.approx(2 * 12 + 2 * 16 + 2 * 8)


def test_meshes_scales_and_submeshes(world, tmp_path):
    save(tmp_path / "models/kit/model.sdf", model("kit"))
    write(tmp_path / "models/kit/kit.obj", one=box((0, 0, 0), (1, 1, 1)), two=box((5, 0, 0), (6, 1, 2)))
    mesh = "<mesh><uri>model://kit/kit.obj</uri><scale>2 1 1</scale>{}</mesh>"
    assert_box(world(model("a", link(mesh.format("")))).bounds, (0, 0, 0), (12, 1, 2))
    part = mesh.format("<submesh><name>two</name><center>true</center></submesh>")
    assert_box(world(model("a", link(part))).bounds, (-1, -0.5, -1), (1, 0.5, 1))


def test_materials(world, tmp_path):
    (tmp_path / "media").mkdir()
    Image.new("RGB", (2, 2), "blue").save(tmp_path / "media/tile.png")
    script = "material My/Tiles2 { diffuse 0 0 0 }\n"
    script += "material My/Tiles\n{\ntexture_unit\n{\ntexture tile.png\nscale 0.5 0.25\n}}"
    (tmp_path / "media/my.material").write_text(script)
    materials = {
        "plain": "<diffuse>1 0 0 1</diffuse>",
        "stock": "<script><uri>file://media/gazebo.material</uri><name>Gazebo/Yellow</name></script>",
        "ogre": "<script><uri>file://media/</uri><name>My/Tiles</name></script>",
        "pbr": "<pbr><metal><albedo_map>../media/tile.png</albedo_map></metal></pbr>",
        "lost": "<script><name>My/Lost</name></script>",
    }
    scene = world("".join(model(name, link(visual=f"<material>{text}</material>")) for name, text in materials.items()))
    plain, stock, ogre, pbr, _ = scene.parts
    assert (plain.material.colour, stock.material.colour) == ((1, 0, 0), (1, 1, 0))
    assert ogre.material.texture[0, 0].tolist() == pbr.material.texture[0, 0].tolist() == [0, 0, 255]
    np.testing.assert_allclose(ogre.uv.max(0), (2, 4))
    assert scene.warnings == ("plain colours stand in for missing materials: My/Lost",)


def test_what_is_missing_falls_back_or_is_left_out_by_name(world, tmp_path):
    (tmp_path / "broken.dae").write_text("<COLLADA")
    collision = '<collision name="c"><geometry><box><size>2 1 1</size></box></geometry></collision>'
    scene = world(
        model("sofa_1", link("<mesh><uri>model://gone/sofa.dae</uri></mesh>", more=collision))
        + model("bed_1", link("<mesh><uri>../broken.dae</uri></mesh>", more=collision))
        + model("hill_1", link("<heightmap/>"))
        + include("model://nowhere", "<name>desk_1</name>")
        + '<actor name="walker_1"/>'
        + model("fence_1", f'<link name="l">{collision}</link>')
        + model("glass", link(visual="<transparency>1</transparency>"))
    )
    assert labels(scene) == ["bed", "sofa"]
    np.testing.assert_allclose(named(scene, "sofa").box.size, (2, 1, 1))
    names = sorted(warning.rpartition(": ")[2] for warning in scene.warnings)
    assert names == ["bed_1", "desk_1", "fence_1", "hill_1", "sofa_1", "walker_1"]


def test_xml_that_gazebo_forgives(tmp_path):
    loose = '<gz:x gz:type="y<z"a="b">& &nbsp;</gz:x>'
    text = f'\n<?xml version="1.0"?><!-- a -- b --><sdf><world>{model("Café")}{loose}</world></sdf>'
    for encoding in "utf-8-sig", "utf-16":
        (tmp_path / "a.sdf").write_text(text, encoding)
        assert labels(load_scene(tmp_path / "a.sdf")) == ["café"]


def test_the_stock_ground_plane_is_cut_to_the_building(tmp_path):
    hall = model("hall", "<pose>0 0 1.5 0 0 0</pose>" + link("<box><size>8 6 3</size></box>"))
    scene = load_scene(save(tmp_path / "a.world", f"<world>{include('model://ground_plane')}{hall}</world>"))
    (ground,) = named(scene, "ground_plane").parts
    assert 48 <= Mesh(ground.vertices, ground.faces).areas.sum() <= 9.1 * 7.1


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (include("my.world"), "my.world includes itself"),
        (include("model://a"), "includes itself"),
        (model("a", "<pose>1,5 0 0 0 0 0</pose>" + link()), "<pose> needs 6 number.*1,5"),
        (model("a", link("<box><size>1 1</size></box>")), "<size> needs 3"),
        (model("a", '<pose relative_to="b"/>' + link()), "relative to 'b'"),
        (model("a", '<pose relative_to="a"/>' + link()), "relative to itself"),
        ("<xacro:wall/>", "xacro macros"),
        ("<model>", "not valid XML.*line 2"),
        (include("model://nowhere"), "nothing to see.*model://nowhere"),
        (model("a", "").replace("</model>", "") * 60 + "</model>" * 60, "limit"),
    ],
    ids=range(10),
)
def test_a_bad_world_names_its_fault(world, tmp_path, body, cause):
    for name, other in "ab", "ba":
        save(tmp_path / f"models/{name}/model.sdf", model(name, include(f"model://{other}")))
    with pytest.raises(InputError, match=cause):
        world(body)


def test_includes_that_multiply_are_refused(world, tmp_path):
    for level in range(12):
        save(tmp_path / f"models/m{level}/model.sdf", model("m", include(f"model://m{level + 1}") * 10))
    with pytest.raises(InputError, match="limit of 20,000 models"):
        world(include("model://m0"))
