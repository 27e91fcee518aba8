"""HM3D and Replica, on small files in their published layouts: their licences keep the real ones out."""

import io
import json
import struct

import numpy as np
import pytest
import trimesh
from PIL import Image

from mavscout.core.errors import InputError
from mavscout.scenarios.load import load_scene
from tests.scenarios.buildings import assert_box, box, labels, named, shell

THINGS = [
    ("97C517", "wall", 1, shell((4, 4, 2.5))),
    ("1C9E8B", "bed", 1, box((1, 1, 0.1), (3, 2, 0.6))),
    ("00A0FF", "wall", 2, box((4.1, 0, 0), (6, 4, 2.5))),
    ("0B0C0D", "toilet", 2, box((5, 1, 0.1), (5.5, 1.5, 0.6))),
    ("E0E0E0", "shelf, small", 2, box((5, 3, 1), (5.5, 3.5, 1.2))),
    ("000000", None, None, box((2, 3, 1), (2.5, 3.5, 1.5))),
]


def chunk(colours, order=1):
    """One Z-up mesh in which each thing shows its own texel."""
    image = Image.frombytes("RGB", (1, len(THINGS)), bytes.fromhex("".join(colours)))
    meshes = [mesh.subdivide() for *_, mesh in THINGS]
    uv = np.concatenate(
        [np.tile((0.5, 1 - (i + 0.5) / len(THINGS)), (len(mesh.vertices), 1)) for i, mesh in enumerate(meshes)]
    )
    whole = trimesh.util.concatenate(meshes)
    visual = trimesh.visual.TextureVisuals(uv, trimesh.visual.material.PBRMaterial(baseColorTexture=image))
    return trimesh.Trimesh(whole.vertices, whole.faces[::order], visual=visual, process=False)


@pytest.fixture
def hm3d(tmp_path):
    (folder := tmp_path / "00848-ziup5kvtCCR").mkdir()
    chunk(["808080"] * len(THINGS)).export(folder / "ziup5kvtCCR.glb")
    chunk([colour for colour, *_ in THINGS], -1).export(folder / "ziup5kvtCCR.semantic.glb")
    rows = [f'{i},{colour},"{name}",{region}\n' for i, (colour, name, region, _) in enumerate(THINGS[:-1], 1)]
    (folder / "ziup5kvtCCR.semantic.txt").write_text("HM3D Semantic Annotations\n" + "".join(rows))
    return folder


@pytest.mark.parametrize("name", ["", "ziup5kvtCCR.glb"])
def test_hm3d_has_objects_and_rooms(hm3d, name):
    scene = load_scene(hm3d / name)
    assert (labels(scene), scene.warnings) == (["", "bed", "shelf_small", "toilet", "wall", "wall"], ())
    assert_box(named(scene, "bed").box, (1, 1, 0.1), (3, 2, 0.6))
    assert named(scene, "bed").parts[0].material.texture[0, 0].tolist() == [128] * 3
    assert [room.label for room in scene.rooms] == ["bedroom", "bathroom"]
    assert_box(scene.rooms[1].box, (4.1, 0, 0), (6, 4, 2.5), 0.03)


def test_a_json_beside_the_folder_gives_the_start(hm3d):
    hm3d.with_suffix(".json").write_text('{"start": {"position": [1, 3, 1]}}')
    scene = load_scene(hm3d)
    assert (scene.start.position, len(scene.rooms)) == ((1, 3, 1), 2)


@pytest.mark.parametrize("extension", ["GOOGLE_texture_basis", "KHR_texture_basisu"])
def test_hm3d_with_only_basis_textures_flies_in_plain_colours(hm3d, extension):
    def as_basis(tree):
        tree["images"][0]["mimeType"] = "image/x-basis"
        tree["textures"] = [{"extensions": {extension: {"source": 0}}}]
        tree["extensionsUsed"] = tree["extensionsRequired"] = [extension]

    glb = trimesh.exchange.gltf.export_glb(chunk(["808080"] * len(THINGS)), tree_postprocessor=as_basis)
    (hm3d / "ziup5kvtCCR.basis.glb").write_bytes(glb.replace(b"\x89PNG", b"sB\x13\0"))
    (hm3d / "ziup5kvtCCR.glb").unlink()
    scene = load_scene(hm3d)
    assert named(scene, "bed").parts[0].material.texture is None
    assert "`glb` download" in scene.warnings[0]
    assert "Basis" in scene.warnings[1]


def test_hm3d_with_parts_missing_or_damaged(hm3d):
    (hm3d / "ziup5kvtCCR.semantic.txt").write_text("HM3D Semantic Annotations\n1,97C517\n")
    with pytest.raises(InputError, match="line 2"):
        load_scene(hm3d)
    (hm3d / "ziup5kvtCCR.semantic.txt").rename(hm3d / "kept")
    scene = load_scene(hm3d)
    assert (labels(scene), scene.bounds.size[2]) == ([""], 2.5)
    assert "nothing has a label" in scene.warnings[0]
    (hm3d / "kept").rename(hm3d / "ziup5kvtCCR.semantic.txt")
    (hm3d / "ziup5kvtCCR.glb").unlink()
    with pytest.raises(InputError, match=r"has no ziup5kvtCCR\.glb"):
        load_scene(hm3d)


@pytest.fixture
def replica(tmp_path):
    quads = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    things = {7: shell((4, 4, 2.5)), 300: box((1, 1, 0), (3, 2, 0.6)), 0: box((3, 3, 0), (3.5, 3.5, 1))}
    properties = [
        *(f"float {name}" for name in ("x", "y", "z", "nx", "ny", "nz")),
        "uchar red",
        "uchar green",
        "uchar blue",
    ]
    header = [
        "ply",
        "format binary_little_endian 1.0",
        "element vertex 24",
        *(f"property {each}" for each in properties),
    ]
    header += [
        "element face 18",
        "property list uint8 uint32 vertex_indices",
        "property uint16 object_id",
        "end_header\n",
    ]
    ply = io.BytesIO()
    ply.write("\n".join(header).encode())
    for mesh in things.values():
        ply.writelines(struct.pack("<6f3B", *vertex, 0, 0, 1, 255, 128, 0) for vertex in mesh.vertices)
    for index, number in enumerate(things):
        ply.writelines(struct.pack("<B4IH", 4, *np.add(quad, 8 * index), number) for quad in quads)
    (folder := tmp_path / "room_0" / "habitat").mkdir(parents=True)
    (folder / "mesh_semantic.ply").write_bytes(ply.getvalue())
    classes = [{"id": 93, "name": "wall"}, {"id": 44, "name": "indoor-plant"}]
    objects = [{"id": 7, "class_id": 93}, {"id": 300, "class_id": 44}, {"id": 0, "class_id": -1}]
    (folder / "info_semantic.json").write_text(json.dumps({"classes": classes, "objects": objects}))
    return folder.parent


@pytest.mark.parametrize("name", ["", "habitat", "habitat/mesh_semantic.ply"])
def test_replica_has_objects_and_colours(replica, name):
    scene = load_scene(replica / name)
    assert (scene.name, labels(scene)) == ("room_0", ["", "indoor_plant", "wall"])
    assert_box(named(scene, "indoor_plant").box, (1, 1, 0), (3, 2, 0.6))
    assert scene.mesh.areas.sum() == pytest.approx(72 + 7.6 + 2.5)
    np.testing.assert_allclose(scene.parts[0].colours[0], (1, 0.22, 0), atol=0.01)


@pytest.mark.parametrize("name", ["mesh_semantic.ply", "info_semantic.json"])
def test_a_damaged_replica_names_the_file(replica, name):
    path = replica / "habitat" / name
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(InputError, match=name):
        load_scene(replica)
