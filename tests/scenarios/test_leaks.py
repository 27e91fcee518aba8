"""Scenes with strays, endless ground, no roof or open doors."""

import json
import pickle

import numpy as np
import pytest
import trimesh

from mavscout.config import RunConfig
from mavscout.core.mesh import Box
from mavscout.runs import run
from mavscout.scenarios.cropping import crop
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.scene import Instance, Material, Part, Scene
from tests.scenarios.buildings import assert_box, box, labels, shell, write


@pytest.mark.parametrize("corner", [(20, 0, 0), (0, -9000, 0), (2, 2, 40), (2, 2, -300), (1e7, 1e7, 0)])
def test_a_stray_object_is_left_out(tmp_path, corner):
    stray = trimesh.creation.icosphere(4).apply_translation(corner)
    scene = load_scene(write(tmp_path / "a.glb", wall=shell(), ball=stray))
    assert_box(scene.bounds, (0, 0, 0), (8, 7, 2.5))
    assert labels(scene) == ["wall"]
    assert scene.warnings[0].endswith("ball")


def test_a_vertex_that_no_face_uses_does_not_count(tmp_path):
    mesh = shell()
    trimesh.Trimesh(np.vstack([mesh.vertices, (0, 0, 9000)]), mesh.faces, process=False).export(tmp_path / "a.ply")
    assert_box(load_scene(tmp_path / "a.ply").bounds, (0, 0, 0), (8, 7, 2.5))


@pytest.mark.parametrize("reach", [10, 500, 5000])
@pytest.mark.parametrize("thickness", [0, 0.2])
def test_the_ground_ends_at_the_building(tmp_path, reach, thickness):
    ground = box((-reach, -reach, -thickness), (reach, reach, 0))
    scene = load_scene(write(tmp_path / "a.glb", wall=shell(), ground=ground))
    assert_box(scene.bounds, (0, 0, -thickness), (8, 7, 2.5), 0.16)


def test_a_second_wing_and_eaves_are_kept(tmp_path):
    meshes = {"wall": shell(), "annexe": box((14, 0, 0), (19, 5, 2.5)), "roof": box((-0.8, -0.8, 2.5), (8, 7.8, 2.6))}
    scene = load_scene(write(tmp_path / "a.glb", **meshes))
    assert_box(scene.bounds, (-0.8, -0.8, 0), (19, 7.8, 2.6))
    assert scene.warnings == ()


def test_a_mast_does_not_lift_the_lid_of_a_roofless_building(tmp_path):
    scene = load_scene(write(tmp_path / "a.glb", wall=shell(ceiling=False), mast=box((3, 3, 0), (3.3, 3.3, 15))))
    assert_box(scene.bounds, (0, 0, 0), (8, 7, 2.5), 0.15)


def test_the_json_can_start_outdoors_or_set_the_box(tmp_path):
    path = write(tmp_path / "a.glb", wall=shell(), ground=box((-50, -50, -0.1), (50, 50, 0)))
    path.with_suffix(".json").write_text('{"start": {"position": [-6, 3, 1]}}')
    assert load_scene(path).bounds.low[0] == pytest.approx(-6.5, abs=0.01)
    path.with_suffix(".json").write_text(json.dumps({"bounds": [[-20, -9, -1], [4, 9, 9]]}))
    assert_box(load_scene(path).bounds, (-20, -9, -0.1), (4, 9, 2.5))


@pytest.mark.parametrize("seed", range(3))
def test_cropping_keeps_exactly_what_is_inside(seed):
    rng = np.random.default_rng(seed)
    vertices, limits = rng.uniform(-2, 2, (60, 3)), Box(np.full(3, -1.0), np.array([1, 0.5, 1.5]))
    part = Part(vertices, np.arange(60).reshape(-1, 3), Material(), uv=vertices[:, :2])
    whole = Scene("", (Instance("", (part,)),))
    cut = crop(whole, limits)
    points, _ = whole.mesh.sample(3000, rng)
    assert cut.mesh.areas.sum() == pytest.approx(limits.contains(points).sum() / 3000, rel=0.02)
    assert limits.grown(0.002).contains(cut.mesh.vertices).all()
    np.testing.assert_allclose(cut.parts[0].uv, cut.parts[0].vertices[:, :2], atol=1e-9)


def test_a_flight_in_a_leaky_building_stays_in_it_and_ends(tmp_path):
    walls = shell((6, 5, 2.5), ceiling=False).subdivide()
    walls.update_faces((walls.triangles_center[:, 0] > 0) | (walls.triangles_center[:, 1] > 2.5))  # half a wall is gone
    meshes = {
        "wall": walls,
        "ground": box((-200, -200, -0.1), (200, 200, -0.01)),
        "moon": box((0, 0, 900), (2, 2, 902)),
    }
    config = {"agent": "frontier", "perception": {"mode": "none"}, "robot": {"camera": {"width": 96, "height": 72}}}
    scene = str(write(tmp_path / "leaky.glb", **meshes))
    folder, result = run(RunConfig.parse(config | {"scene": scene, "duration": 200}), tmp_path / "run")
    assert (result["status"], result["collisions"]) == ("complete", 0)
    assert result["scene"]["completeness_observable"] > 0.95
    assert result["scene"]["rmse"] < 0.05
    assert (
        Box(np.zeros(3), np.array([6, 5, 2.1])).grown(0.4).contains(np.loadtxt(folder / "trajectory.tum")[:, 1:4]).all()
    )
    assert "ground, moon" in (folder / "result.json").read_text()


def test_a_terrace_is_out_of_bounds_but_stays_ground_truth(tmp_path):
    home, terrace = shell((8, 7, 2.5)), box((8, 0, -0.1), (11, 4, 0))
    scene = load_scene(write(tmp_path / "home.glb", wall=home, floor=terrace))
    assert scene.bounds.high[0] < 8.5
    assert pickle.loads(pickle.dumps(scene)).bounds.high[0] < 8.5  # as a sweep's workers get it
    assert scene.mesh.areas.sum() == pytest.approx(home.area + terrace.area)
    assert scene.warnings == ()
