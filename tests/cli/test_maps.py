import json
from pathlib import Path

import numpy as np
import pytest
import trimesh


@pytest.fixture
def flown(cli, quick):
    cli("run", *quick, "--query", "bed", "--duration", 12, "--record", "--set", "map.memory.enabled=true", "--out", "a")
    return json.loads(Path("a/result.json").read_text())


def test_a_recorded_episode_maps_to_the_same_mesh(cli, flown):
    assert cli("map", "a/sequence", "--set", "perception.mode=none", "--out", "b")[0] == 0
    assert json.loads(Path("b/result.json").read_text())["frames"] == round(5 * flown["sim_seconds"]) + 1
    assert trimesh.load("b/mesh.ply").area == pytest.approx(trimesh.load("a/mesh.ply").area, rel=0.005)
    assert cli("map", "a/sequence", "--set", "perception.mode=none", "--out", "a", "--force")[0] == 0
    assert Path("a/sequence/depth.txt").is_file()
    assert "geometry alone" in cli("query", "b", "bed")[2]
    code, _, error = cli("map", "a/sequence", "--set", "perception.mode=none", "--depth-scale", 1, "--out", "c")
    assert (code, Path("c").exists()) == (2, False)
    assert "--depth-scale" in error


def test_a_query_lists_findings_with_their_pictures(cli, flown):
    (finding,) = json.loads(cli("query", "a", "bed", "--json")[1])
    assert finding["position"] == flown["findings"][0]["position"]
    files = {path.name for path in Path(finding["picture"]).parent.glob("[!.]*")}
    assert files == {"finding-1.jpg", "heat.ply", "short-term.png", "long-term.png", "report.html"}
    heat = trimesh.load(Path(finding["picture"]).with_name("heat.ply"))
    red = heat.visual.vertex_colors[:, 0] > heat.visual.vertex_colors[:, 2].astype(int) + 80
    np.testing.assert_allclose(heat.vertices[red].mean(0), finding["position"], atol=0.3)
    assert cli("query", "a", "elephant", "--json")[:2] == (0, "[]\n")
    assert cli("query", "a", "bed", "--set", "perception.threshold=1")[1].startswith("Nothing was found")


def test_a_query_says_how_it_was_understood_and_a_list_says_what_is_where(cli, flown):
    code, out, error = cli("query", "a", "find the bed behind the door", "--json")
    assert (code, len(json.loads(out))) == (0, 1)
    assert 'Not understood: "behind the door"' in error
    out = cli("query", "a", "beds", "--set", "perception.threshold=1")[1]
    assert "A guess, not a finding" in out
    assert 'Looking for "beds".' in out
    assert cli("query", "a", "--list")[1].startswith("Storey 0, with its floor at 0.0 m")
    graph = json.loads(cli("query", "a", "--list", "--json")[1])
    assert list(graph) == ["storeys", "rooms", "doors", "objects", "relations"]
    assert graph["rooms"]


def test_bad_questions_get_their_cause(cli, flown):
    for arguments, cause in [
        (["nowhere", "bed"], "no such map"),
        (["a", " "], "empty"),
        (["a"], "--picture"),
        (["a", "--picture", "a/result.json"], "cannot identify image"),
        (["a", "bed", "--set", "perception.model=other"], "can only set"),
    ]:
        code, _, error = cli("query", *arguments)
        assert code == 2
        assert cause in error


def test_eval_scores_a_maps_language(cli, quick, flown):
    assert json.loads(cli("eval", "a", "--truth", *quick, "--json")[1])["mean_accuracy"] > 0.9
    scores = json.loads(cli("eval", "a", "--truth", *quick, "--target", "bed", "--json")[1])
    assert (scores["precision"], scores["recall"]) == (1, 1)
    assert "did you mean 'bed'" in cli("eval", "a/mesh.ply", "--truth", *quick, "--target", "bad")[2]


def test_an_episode_starts_from_a_saved_map(cli, quick, flown):
    cli(
        "run",
        *quick,
        "--query",
        "bed",
        "--duration",
        1,
        "--set",
        "initial_map=a",
        "--set",
        "map.memory.enabled=true",
        "--out",
        "b",
    )
    result = json.loads(Path("b/result.json").read_text())
    assert result["targets"]["bed"]["time_to_find"] == 0
    assert result["scene"]["completeness"] >= flown["scene"]["completeness"] - 0.01


def test_a_real_office_has_its_monitor_over_its_keyboard(cli, data):
    assert (
        cli("map", data / "sequences" / "rgbd_dataset_freiburg1_rpy", "--set", "sequence.stride=6", "--out", "a")[0]
        == 0
    )
    monitor, keyboard = (
        np.array(json.loads(cli("query", "a", text, "--json")[1])[0]["position"]) for text in ("monitor", "keyboard")
    )
    assert 0.65 < keyboard[2] < 0.9  # on a desk
    assert monitor[2] > keyboard[2] + 0.1
    assert np.linalg.norm(monitor - keyboard) < 0.8
