"""glTF scenes, the .json beside them, and files that are missing or damaged."""

import json
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

from mavscout.core.camera import Camera
from mavscout.core.errors import InputError
from mavscout.core.mesh import Mesh
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.scenarios.formats import assets
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.mesh_files import read_mesh, write_mesh
from mavscout.scenarios.render import Renderer
from tests.scenarios.buildings import assert_box, box, labels, named, shell, write

ROOM = {"label": "Living Room", "floor": 0, "height": 2.5, "polygon": [[0, 0], [4, 0], [4, 7], [0, 7]], "mine": 1}


def poster():
    """At x = 7, red above and blue below."""
    image = Image.fromarray(np.array([[(255, 0, 0)], [(0, 0, 255)]], np.uint8).repeat(8, 0).repeat(16, 1))
    material = trimesh.visual.material.PBRMaterial(baseColorTexture=image)
    visual = trimesh.visual.TextureVisuals([(0, 0), (1, 0), (1, 1), (0, 1)], material)
    return trimesh.Trimesh([(7, 4, 0), (7, 2, 0), (7, 2, 2), (7, 4, 2)], [(0, 1, 2), (0, 2, 3)], visual=visual)


def assert_shows_poster(scene):
    view = Renderer(scene).render(Camera.from_fov(64, 64, np.pi / 2), Pose.from_yaw((6, 3, 1), 0) @ T_BODY_CAMERA)
    assert [view.colour[row, 32].argmax() for row in (16, 48)] == [0, 2]
    np.testing.assert_allclose(view.depth, 1, atol=2e-3)


def edit_gltf(path, change):
    tree = json.loads(path.read_text())
    change(tree)
    path.write_text(json.dumps(tree))


@pytest.fixture
def home(tmp_path):
    return write(tmp_path / "home.glb", Wall=shell(), Bed_01_001=box((1, 2, 0), (3, 3, 0.5)), poster=poster())


def test_labels_axes_and_textures(home):
    scene = load_scene(home)
    assert labels(scene) == ["bed", "poster", "wall"]
    assert_box(named(scene, "bed").box, (1, 2, 0), (3, 3, 0.5))
    assert_shows_poster(scene)
    assert scene.warnings == ()


def test_draco(tmp_path):
    plain = trimesh.load_scene(write(tmp_path / "plain.glb", wall=shell(), poster=poster()))
    (tmp_path / "draco.glb").write_bytes(trimesh.exchange.gltf.export_glb(plain, extension_draco=True))
    assert b"KHR_draco_mesh_compression" in (tmp_path / "draco.glb").read_bytes()
    scene = load_scene(tmp_path / "draco.glb")
    assert_box(scene.bounds, (0, 0, 0), (8, 7, 2.5))
    assert_shows_poster(scene)


def test_an_objects_parts_are_one_instance_and_a_group_is_not(tmp_path):
    scene = trimesh.Scene()
    scene.graph.update("Furniture")
    for number in 1, 2:
        scene.graph.update(f"Chair.00{number}", "Furniture", translation=(number, 0, 0))
        for name in "leg", "seat":
            scene.add_geometry(box((0, 0, 0), (0.5, 0.5, 0.5)), f"{name}{number}", parent_node_name=f"Chair.00{number}")
    scene.export(tmp_path / "chairs.glb")
    assert [(each.label, len(each.parts)) for each in load_scene(tmp_path / "chairs.glb").instances] == [
        ("chair", 2)
    ] * 2


def test_a_missing_texture_is_a_warning_and_a_missing_buffer_an_error(tmp_path):
    path = write(tmp_path / "home.gltf", wall=shell(), poster=poster())
    edit_gltf(path, lambda tree: tree.update(images=[{"uri": "my%20poster.png"}]))
    scene = load_scene(path)
    assert named(scene, "poster").parts[0].material.texture is None
    assert scene.warnings == ("plain colours stand in for missing textures: my%20poster.png",)
    poster().visual.material.baseColorTexture.save(tmp_path / "My Poster.png")
    assert_shows_poster(load_scene(path))
    next(tmp_path.glob("*.bin")).unlink()
    with pytest.raises(InputError, match=r"\.bin, which is not beside it"):
        load_scene(path)


def test_an_unsupported_compression_is_named(tmp_path):
    path = write(tmp_path / "home.gltf", wall=shell())
    edit_gltf(path, lambda tree: tree.update(extensionsRequired=["EXT_meshopt_compression"]))
    with pytest.raises(InputError, match="EXT_meshopt_compression"):
        load_scene(path)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_rooms_and_start(home, encoding):
    notes = {"start": {"position": [5, 5, 1], "yaw": 1}, "rooms": [ROOM], "author": "me"}
    home.with_suffix(".json").write_text(json.dumps(notes), encoding)
    scene = load_scene(home)
    assert (scene.start.position, scene.start.yaw, scene.rooms[0].label) == ((5, 5, 1), 1, "living_room")
    assert scene.room_at(np.array([(1, 1, 1), (4.02, 1, 0), (5, 1, 1), (1, 1, 3)])).tolist() == [0, 0, -1, -1]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "not valid JSON"),
        ('{"start": {"position": [1, 2]}}', "start.position"),
        ('{"start": {"position": [1, 2, NaN]}}', "finite"),
        ('{"Rooms": []}', "did you mean 'rooms'"),
        (json.dumps({"rooms": [ROOM | {"polygon": [[0, 0]]}]}), "polygon"),
        ('{"bounds": [[1, 1, 1], [0, 0, 0]]}', "lowest corner"),
        ('{"bounds": [[90, 0, 0], [99, 9, 9]]}', "nothing of"),
    ],
)
def test_a_bad_json_names_its_fault(home, text, cause):
    home.with_suffix(".json").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_scene(home)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda whole: b"", "is empty"),
        (lambda whole: whole[:-100], "cut short"),
        (lambda whole: b"<html>Not found</html>", "not a GLB"),
        (lambda whole: whole[:20] + b"]" + whole[21:], "cannot be read"),
        (lambda whole: b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        (lambda whole: whole.replace(struct.pack("<f", 2.5), struct.pack("<f", np.nan)), "not finite"),
    ],
)
def test_a_damaged_file_names_its_fault(home, damage, cause):
    home.write_bytes(damage(home.read_bytes()))
    with pytest.raises(InputError, match=cause):
        load_scene(home)


def test_names_that_are_no_scene(tmp_path):
    (tmp_path / "home.fbx").write_text("Kaydara")
    causes = {tmp_path / "no.glb": "no such scene", tmp_path / "home.fbx": "convert it", tmp_path: "name a file in it"}
    for name, cause in (causes | {"home:x": "whole number"}).items():
        with pytest.raises(InputError, match=cause):
            load_scene(name)
    with pytest.raises(InputError, match="generated"):
        load_scene("home", scale=2)


def test_limits(home, monkeypatch):
    monkeypatch.setattr(assets, "MAX_TRIANGLES", 20)
    with pytest.raises(InputError, match="more triangles than the limit"):
        load_scene(home)
    with home.open("ab") as file:
        file.truncate(assets.MAX_FILE_BYTES + 1)
    with pytest.raises(InputError, match="larger than the limit"):
        load_scene(home)


def test_a_written_mesh_reads_back_with_its_strays(tmp_path):
    source = shell() + box((900, 0, 0), (901, 1, 1))
    write_mesh(tmp_path / "mesh.ply", Mesh(source.vertices, source.faces, np.full((16, 3), 9, np.uint8)))
    np.testing.assert_allclose(read_mesh(tmp_path / "mesh.ply").triangles, source.triangles)
