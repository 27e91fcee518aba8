"""What the glTF specification says of accessors, primitives, nodes and textures."""

import io
import json
from base64 import b64encode

import numpy as np
import pytest
from PIL import Image

from mavscout.core.errors import InputError
from mavscout.scenarios.formats import read_drawing
from mavscout.scenarios.formats.assets import Assets
from mavscout.scenarios.load import load_scene
from tests.scenarios.buildings import labels

SQUARE = np.array([(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0)])
UV = np.array([(0, 1), (1, 1), (1, 0), (0, 0)])
COMPONENTS = {"i1": 5120, "u1": 5121, "i2": 5122, "u2": 5123, "u4": 5125, "f4": 5126}
RED, BLUE = [255, 0, 0], [0, 0, 255]


class Gltf:
    """A unit square named wall, to be changed by each test."""

    def __init__(self, path):
        self.path, self.assets, self.data = path, Assets(), b""
        self.tree = {"asset": {"version": "2.0"}, "accessors": [], "bufferViews": []}
        self.attributes = {"POSITION": self.accessor(SQUARE)}
        self.primitive = {"attributes": self.attributes, "indices": self.accessor([0, 1, 2, 0, 2, 3], "u2")}
        self.mesh = {"primitives": [self.primitive]}
        self.node = {"name": "wall", "mesh": 0}
        self.tree |= {"meshes": [self.mesh], "nodes": [self.node], "scenes": [{"nodes": [0]}]}

    def view(self, data, **more):
        self.tree["bufferViews"].append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **more})
        self.data += data + bytes(-len(data) % 4)
        return len(self.tree["bufferViews"]) - 1

    def accessor(self, rows, dtype="f4", **more):
        """Vectors are padded to four bytes, as the specification asks."""
        rows = np.array(rows, dtype).reshape(len(rows), -1)
        kind = {1: "SCALAR", 16: "MAT4"}.get(rows.shape[1], f"VEC{rows.shape[1]}")
        if kind != "SCALAR":
            rows = np.pad(rows, ((0, 0), (0, -rows[0].nbytes % 4 // rows.itemsize)))
        view = self.view(rows.tobytes(), byteStride=rows[0].nbytes)
        accessor = {"bufferView": view, "componentType": COMPONENTS[dtype], "count": len(rows), "type": kind}
        self.tree["accessors"].append(accessor | more)
        return len(self.tree["accessors"]) - 1

    def paint(self, **reference):
        """With a texture that is red on the left and blue on the right."""
        Image.fromarray(np.array([[RED, BLUE]], np.uint8)).save(png := io.BytesIO(), "png")
        self.attributes["TEXCOORD_0"] = self.accessor(UV)
        self.primitive["material"] = 0
        self.tree["images"] = [{"bufferView": self.view(png.getvalue())}]
        self.tree["textures"] = [{"source": 0}]
        self.tree["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0, **reference}}}]

    def write(self):
        uri = "data:application/octet-stream;base64," + b64encode(self.data).decode()
        self.path.write_text(json.dumps(self.tree | {"buffers": [{"uri": uri, "byteLength": len(self.data)}]}))
        return self.path

    def part(self):
        (piece,) = read_drawing(self.write(), self.assets).pieces
        return piece.part


@pytest.fixture
def gltf(tmp_path):
    return Gltf(tmp_path / "a.gltf")


def test_each_gpu_instance_is_an_object(gltf):
    attributes = {
        "TRANSLATION": gltf.accessor([(2, 0, 0), (4, 0, 0), (6, 0, 0)]),
        "ROTATION": gltf.accessor([(0, 0, 0, 127), (0, 0, 127, 0), (0, 0, 0, 127)], "i1", normalized=True),
        "SCALE": gltf.accessor([(1, 1, 1), (1, 1, 1), (1, 2, 1)]),
    }
    gltf.node |= {"translation": [0, 1, 0], "extensions": {"EXT_mesh_gpu_instancing": {"attributes": attributes}}}
    gltf.tree["extensionsRequired"] = ["EXT_mesh_gpu_instancing"]
    boxes = [[part.vertices.min(0), part.vertices.max(0)] for _, part in read_drawing(gltf.write(), Assets()).pieces]
    np.testing.assert_allclose(
        boxes, [[(2, 1, 0), (3, 2, 0)], [(3, 0, 0), (4, 1, 0)], [(6, 1, 0), (7, 3, 0)]], atol=1e-9
    )
    assert labels(load_scene(gltf.path)) == ["wall"] * 3


@pytest.mark.parametrize(("mode", "order"), [(6, [0, 1, 2, 3]), (5, [0, 1, 3, 2])])
@pytest.mark.parametrize("indexed", [True, False])
def test_fans_and_strips(gltf, mode, order, indexed):
    gltf.primitive |= {"mode": mode, "indices": gltf.accessor(order, "u1")}
    if not indexed:
        gltf.attributes["POSITION"] = gltf.accessor(SQUARE[order])
        del gltf.primitive["indices"]
    part = gltf.part()
    a, b, c = part.vertices[part.faces].transpose(1, 0, 2)
    assert np.cross(b - a, c - a).tolist() == [[0, 0, 1]] * 2
    np.testing.assert_allclose(part.vertices[part.faces].mean((0, 1)), (0.5, 0.5, 0))


@pytest.mark.parametrize("has_base", [True, False])
def test_a_sparse_accessor_replaces_rows(gltf, has_base):
    indices = {"bufferView": gltf.view(bytes([2])), "componentType": 5121}
    values = {"bufferView": gltf.view(np.float32([1, 5, 0]).tobytes())}
    gltf.tree["accessors"][0]["sparse"] = {"count": 1, "indices": indices, "values": values}
    if not has_base:
        del gltf.tree["accessors"][0]["bufferView"]
    assert gltf.part().vertices[1:3].tolist() == [[has_base, 0, 0], [1, 5, 0]]


@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u2"])
def test_normalised_integers(gltf, dtype):
    gltf.paint()
    gltf.node["scale"] = [3, 3, 3]
    for name, rows in {"POSITION": SQUARE, "TEXCOORD_0": UV, "COLOR_0": SQUARE}.items():
        gltf.attributes[name] = gltf.accessor(rows * np.iinfo(dtype).max, dtype, normalized=True)
    part = gltf.part()
    np.testing.assert_allclose(part.vertices, 3 * SQUARE)
    np.testing.assert_allclose(part.uv, SQUARE[:, :2])
    np.testing.assert_allclose(part.colours, SQUARE)


def test_morph_weights_are_the_nodes_or_else_the_meshs(gltf):
    gltf.primitive["targets"] = [{"POSITION": gltf.accessor([step] * 4)} for step in ((2, 0, 0), (0, 0, 4))]
    assert gltf.part().vertices[0].tolist() == [0, 0, 0]
    gltf.mesh["weights"] = [0.5, 0.25]
    assert gltf.part().vertices[0].tolist() == [1, 0, 1]
    gltf.node["weights"] = [0, 1]
    assert gltf.part().vertices[0].tolist() == [0, 0, 4]


def test_joints_alone_place_a_skinned_mesh(gltf):
    gltf.node |= {"skin": 0, "translation": [9, 9, 9]}
    gltf.tree["nodes"] += [{"translation": [1, 0, 0], "children": [2]}, {"translation": [0, 3, 0]}]
    bound = np.eye(4)
    bound[1, 3] = -1
    gltf.tree["skins"] = [{"joints": [1, 2], "inverseBindMatrices": gltf.accessor([np.eye(4), bound.T])}]
    gltf.attributes["JOINTS_0"] = gltf.accessor([(0, 1, 0, 0)] * 4, "u1")
    gltf.attributes["WEIGHTS_0"] = gltf.accessor([(1, 0, 0, 0), (1, 0, 0, 0), (0, 1, 0, 0), (0.5, 0.5, 0, 0)])
    np.testing.assert_allclose(gltf.part().vertices, [(1, 0, 0), (2, 0, 0), (2, 3, 0), (1, 2, 0)])


@pytest.mark.parametrize(
    ("transform", "corner"),
    [
        ({"scale": [4, 2]}, (4, 2)),
        ({"scale": [4, 2], "offset": [0.5, 0.25]}, (4.5, 2.25)),
        ({"scale": [4, 2], "rotation": np.pi / 2}, (2, -4)),
        ({"texCoord": 1}, (0.5, 0.5)),
    ],
)
def test_texture_transforms(gltf, transform, corner):
    gltf.paint(extensions={"KHR_texture_transform": transform})
    gltf.attributes["TEXCOORD_1"] = gltf.accessor(UV / 2)
    np.testing.assert_allclose(gltf.part().uv[1], (corner[0], 1 - corner[1]), atol=1e-6)


def test_a_texture_chooses_its_coordinates(gltf):
    gltf.paint(texCoord=1)
    assert not gltf.part().textured
    assert "without TEXCOORD_1" in gltf.assets.warnings[0]
    gltf.attributes["TEXCOORD_1"] = gltf.accessor(UV * 3)
    assert gltf.part().uv[:, 0].tolist() == [0, 3, 3, 0]


def test_a_mirrored_texture_is_read_and_a_clamped_one_is_named(gltf):
    gltf.paint(extensions={"KHR_texture_transform": {"scale": [2, 2]}})
    gltf.tree |= {"textures": [{"source": 0, "sampler": 0}], "samplers": [{"wrapS": 33648, "wrapT": 33071}]}
    part = gltf.part()
    assert part.material.texture.tolist() == [[RED, BLUE, BLUE, RED]]
    assert part.uv[:, 0].tolist() == [0, 1, 1, 0]
    assert "CLAMP_TO_EDGE" in gltf.assets.warnings[0]


@pytest.mark.parametrize(
    "material",
    [
        {"extensions": {"KHR_materials_pbrSpecularGlossiness": {"diffuseFactor": [1, 0, 0, 1]}}},
        {"pbrMetallicRoughness": {"baseColorFactor": [0, 0, 0, 1]}, "emissiveFactor": [1, 0, 0]},
    ],
)
def test_colours_that_are_not_the_base_colour(gltf, material):
    gltf.primitive["material"] = 0
    gltf.tree["materials"] = [material]
    assert gltf.part().material.colour == (1, 0, 0)


def test_only_what_the_default_scene_shows_is_read(gltf):
    hidden = {"mesh": 0, "extensions": {"KHR_node_visibility": {"visible": False}}}
    gltf.tree["nodes"] += [hidden, {"mesh": 0, "translation": [5, 0, 0]}]
    gltf.tree |= {"scene": 1, "scenes": [{"nodes": [0]}, {"nodes": [1, 2]}]}
    assert gltf.part().vertices[0].tolist() == [5, 0, 0]


def test_an_only_child_without_a_name_has_its_parents(gltf):
    gltf.tree["nodes"] = [{"name": "wall", "children": [1]}, {"mesh": 0, "scale": [8, 3, 1]}]
    assert labels(load_scene(gltf.write(), up="y")) == ["wall"]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"extensionsRequired": ["ACME_wobble"]}, "needs ACME_wobble"),
        ({"extensionsRequired": ["KHR_meshopt_compression"]}, "KHR_meshopt_compression.*decompress"),
        ({"asset": {"version": "1.0"}}, "glTF 1.0"),
        ({"nodes": [{"children": [0]}]}, "its own ancestor"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 8}]}, "runs past"),
        ({"bufferViews": [{"buffer": 0, "byteLength": 800}]}, "cut short"),
    ],
)
def test_what_cannot_be_read_is_named(gltf, change, cause):
    gltf.tree |= change
    with pytest.raises(InputError, match=cause):
        gltf.part()


@pytest.mark.parametrize(("name", "cause"), [("KHR_draco_mesh_compression", "Draco"), ("ACME_squeeze", "ACME_squeeze")])
def test_vertices_that_cannot_be_decoded_are_not_left_at_zero(gltf, name, cause):
    del gltf.tree["accessors"][0]["bufferView"]
    gltf.primitive["extensions"] = {name: {"bufferView": 0, "attributes": {"POSITION": 0}}}
    with pytest.raises(InputError, match=cause):
        gltf.part()
