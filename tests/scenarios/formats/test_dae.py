"""COLLADA's primitives, controllers and effects."""

import numpy as np
import pytest
from PIL import Image

from mavscout.core.errors import InputError
from mavscout.core.mesh import Mesh
from mavscout.scenarios.formats import read_drawing
from mavscout.scenarios.formats.assets import Assets

FRAME = "0 0 0  3 0 0  3 0 3  0 0 3  1 0 1  2 0 1  2 0 2  1 0 2"
VERTEX = '<input semantic="VERTEX" source="#v" offset="0"/>'
SQUARE = f'<triangles material="m">{VERTEX}<p>0 1 2 0 2 3</p></triangles>'
PLAIN = '<node name="wall"><instance_geometry url="#g"/></node>'


def source(name, values, stride, kind="float_array"):
    accessor = f'<technique_common><accessor stride="{stride}"/></technique_common>'
    return f'<source id="{name}"><{kind}>{values}</{kind}>{accessor}</source>'


def geometry(body=SQUARE, points=FRAME, name="g"):
    vertices = '<vertices id="v"><input semantic="POSITION" source="#p"/></vertices>'
    mesh = f"<mesh>{source('p', points, 3)}{vertices}{body}</mesh>"
    return f'<library_geometries><geometry id="{name}">{mesh}</geometry></library_geometries>'


def shifted(x):
    return f"1 0 0 {x} 0 1 0 0 0 0 1 0 0 0 0 1"


@pytest.fixture
def assets():
    return Assets()


@pytest.fixture
def read(tmp_path, assets):
    def parts(libraries, nodes=PLAIN):
        scenes = f'<library_visual_scenes><visual_scene id="s">{nodes}</visual_scene></library_visual_scenes>'
        (tmp_path / "a.dae").write_text(f"<COLLADA>{libraries}{scenes}</COLLADA>")
        return [part for _, part in read_drawing(tmp_path / "a.dae", assets).pieces]

    return parts


@pytest.mark.parametrize(
    ("tag", "lists", "area"),
    [
        ("polygons", "<p>4 5 6</p><ph><p>0 1 2 3</p><h>4 7 6 5</h></ph>", 8.5),
        ("polygons", "<ph><p>0 1 2 3</p><h>4 5 6</h></ph><ph><p>0 1 2 3</p><h>4 5 6 7</h></ph>", 16.5),
        ("polylist", "<vcount>3 5</vcount><p>4 5 6  0 1 2 4 3</p>", 6.5),
        ("trifans", "<p>0 1 2 3</p><p>4 5 6</p>", 9.5),
        ("tristrips", "<p>0 1 3 2</p><p>4 5 7 6</p>", 10),
    ],
)
def test_primitives_cover_their_area(read, tag, lists, area):
    (part,) = read(geometry(f"<{tag}>{VERTEX}{lists}</{tag}>"))
    assert Mesh(part.vertices, part.faces).areas.sum() == pytest.approx(area)


@pytest.mark.parametrize(
    ("bind_shape", "joint", "node", "x"), [(0, 1, 0, 0), (0, 1, 5, 5), (0, 3, 0, 2), (4, 1, 0, 4), (4, 1, 4, 4)]
)
def test_a_skin_is_posed_by_its_joints(read, bind_shape, joint, node, x):
    joints = '<input semantic="JOINT" source="#j" offset="0"/>'
    skin = f"""<bind_shape_matrix>{shifted(bind_shape)}</bind_shape_matrix>
        {source("j", "bone", 1, "Name_array")}{source("i", shifted(-1), 16)}{source("w", 1, 1)}
        <joints>{joints}<input semantic="INV_BIND_MATRIX" source="#i"/></joints>
        <vertex_weights>{joints}<input semantic="WEIGHT" source="#w" offset="1"/>
        <vcount>{"1 " * 8}</vcount><v>{"0 0 " * 8}</v></vertex_weights>"""
    nodes = f"""<node id="root" sid="bone"><translate>{joint} 0 0</translate></node>
        <node><translate>{node} 0 0</translate>
        <instance_controller url="#c"><skeleton>#root</skeleton></instance_controller></node>"""
    (part,) = read(geometry() + f'<controller id="c"><skin source="#g">{skin}</skin></controller>', nodes)
    np.testing.assert_allclose([part.vertices.min(0), part.vertices.max(0)], [(x, 0, 0), (x + 3, 0, 3)])


@pytest.mark.parametrize(("method", "width"), {"NORMALIZED": 4, "RELATIVE": 5.5}.items())
def test_morph_weights(read, method, width):
    morph = f"""<morph source="#g" method="{method}">{source("t", "wide", 1, "IDREF_array")}{source("w", 0.5, 1)}
        <targets><input semantic="MORPH_TARGET" source="#t"/><input semantic="MORPH_WEIGHT" source="#w"/></targets>
        </morph>"""
    libraries = geometry() + geometry(points=FRAME.replace("3", "5"), name="wide")
    (part,) = read(
        f'{libraries}<controller id="c">{morph}</controller>', '<node><instance_controller url="#c"/></node>'
    )
    assert part.vertices[:, 0].max() == width


def test_instanced_nodes_and_transforms_in_order(read):
    library = f'<library_nodes><node id="n"><scale>2 1 1</scale>{PLAIN}</node></library_nodes>'
    turned = '<node><translate>1 0 0</translate><rotate>0 0 1 90</rotate><instance_node url="#n"/></node>'
    parts = read(geometry() + library, turned + '<node><instance_node url="#n"/></node>')
    np.testing.assert_allclose([part.vertices.max(0) for part in parts], [(1, 6, 3), (6, 0, 3)], atol=1e-9)


def effect(shader, parameters=""):
    profile = f"<profile_COMMON>{parameters}<technique>{shader}</technique></profile_COMMON>"
    return f'<effect id="e">{profile}</effect><material id="paint"><instance_effect url="#e"/></material>'


def bound(more=""):
    binding = f'<instance_material symbol="m" target="#paint">{more}</instance_material>'
    return f'<node><instance_geometry url="#g">{binding}</instance_geometry></node>'


@pytest.mark.parametrize(
    "shader",
    [
        "<constant><emission><color>1 0 0 1</color></emission></constant>",
        "<phong><emission><color>1 0 0 1</color></emission><diffuse><color>0 0 0 1</color></diffuse></phong>",
        '<lambert><emission><color>0 1 0 1</color></emission><diffuse><param ref="red"/></diffuse></lambert>',
    ],
)
def test_colours(read, shader):
    (part,) = read(geometry() + effect(shader, '<newparam sid="red"><float4>1 0 0 1</float4></newparam>'), bound())
    assert part.material.colour == (1, 0, 0)


@pytest.mark.parametrize(
    ("sampler", "image"),
    [("<source>surface</source>", "red.png"), ('<instance_image url="#i"/>', "<ref>red.png</ref>")],
)
def test_a_texture_has_the_coordinates_bound_to_it(read, tmp_path, sampler, image):
    Image.new("RGB", (1, 1), "red").save(tmp_path / "red.png")
    parameters = f'<newparam sid="s"><sampler2D>{sampler}</sampler2D></newparam>'
    parameters += '<newparam sid="surface"><surface><init_from>i</init_from></surface></newparam>'
    texture = '<texture texture="s" texcoord="map"><extra><technique><repeatU>4</repeatU></technique></extra></texture>'
    sets = "".join(f'<input semantic="TEXCOORD" source="#uv{number}" offset="0" set="{number}"/>' for number in (0, 1))
    body = source("uv0", "0 " * 8, 2) + source("uv1", "1 " * 8, 2) + SQUARE.replace("<p>", sets + "<p>")
    libraries = geometry(body) + effect(f"<blinn><diffuse>{texture}</diffuse></blinn>", parameters)
    libraries += f'<image id="i"><init_from>{image}</init_from></image>'
    (part,) = read(libraries, bound('<bind_vertex_input semantic="map" input_set="1"/>'))
    assert (part.material.texture.tolist(), part.uv[0].tolist()) == ([[[255, 0, 0]]], [4, 1])


def test_what_lies_in_another_file_is_named(read, assets):
    assert len(read(geometry(), PLAIN + '<node><instance_node url="door.dae#door"/></node>')) == 1
    assert "door.dae#door" in assets.warnings[0]


@pytest.mark.parametrize(
    ("libraries", "nodes", "cause"),
    [
        (geometry(), f"<node><skew>45 0 1 0 1 0 0</skew>{PLAIN}</node>", "<skew> is not supported"),
        (geometry(), '<node id="n"><instance_node url="#n"/></node>', "its own ancestor"),
        (geometry(points="0 0 0"), PLAIN, "vertices that it does not have"),
        (geometry(points="0 zero 0"), PLAIN, "'zero'"),
    ],
    ids=range(4),
)
def test_what_cannot_be_read_is_named(read, libraries, nodes, cause):
    with pytest.raises(InputError, match=cause):
        read(libraries, nodes)
