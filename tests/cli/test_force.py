"""`--force` replaces what an earlier result wrote, and never an input or a file of the user's."""

import json
import os
import shutil
from pathlib import Path

import pytest
import trimesh

from mavscout.core.errors import InputError
from mavscout.runs import manifest
from mavscout.runs.folder import result_folder
from tests.cli.test_failures import contents

NO_MODEL = "--set", "perception.mode=none"


@pytest.fixture
def short(quick):
    return "run", *quick, "--duration", 0.4


@pytest.fixture(params=["with a list of its files", "as version 0.1 left it"])
def earlier(cli, quick, request):
    """A result in `a`, with its frames and an answer."""
    assert cli("run", *quick, "--duration", 0.8, "--record", "--out", "a")[0] == 0
    assert cli("query", "a", "bed")[0] == 0
    if "0.1" in request.param:
        for file in Path("a").rglob(manifest.MANIFEST_FILE):
            file.unlink()
        Path("a", manifest.TIMELINE_FILE).unlink()
        Path("a", manifest.GRAPH_FILE).unlink()


def assert_refused(cli, arguments, cause):
    before = contents(".")
    code, _, error = cli(*arguments)
    assert (code, len(error.splitlines()), contents(".")) == (2, 1, before)
    assert cause in error


def test_a_folder_of_the_users_own_files_is_no_result(cli, quick):
    shutil.copy(quick[2], "config.yaml")
    trimesh.load(quick[0], force="mesh").export("mesh.ply")
    Path("queries").mkdir()
    Path("queries/notes.txt").write_text("mine")
    command = "run", "mesh.ply", "--config", "config.yaml", "--duration", 0.4, "--out", ".", "--force"
    assert_refused(cli, command, "config.yaml is in the way")


@pytest.mark.parametrize("name", ["result.json", "report.html", "mesh.ply", "occupancy", "sequence/rgb.txt"])
@pytest.mark.parametrize("kind", ["file", "link", "broken link"])
def test_what_only_has_a_results_name_is_not_replaced(cli, short, name, kind):
    Path("mine").write_text('{"format": 1}')
    (path := Path("a", name)).parent.mkdir(parents=True)
    if kind == "file":
        shutil.copy("mine", path)
    else:
        path.symlink_to(Path("mine" if kind == "link" else "nowhere").absolute())
    assert_refused(cli, [*short, "--record", "--out", "a", "--force"], f"{name} is in the way")


def test_files_added_to_a_result_stay_and_all_of_its_own_go(cli, short, earlier):
    (answer,) = Path("a/queries").iterdir()
    added = ["notes.txt", "queries/notes.txt", f"queries/{answer.name}/notes.txt", "occupancy/storey-0.keepout.pgm"]
    added += ["sequence/notes.txt", "sequence/rgb/best.png"]
    for name in added:
        Path("a", name).write_text("mine")
    assert cli("query", "a", "bed")[0] == 0
    assert cli(*short, "--record", "--out", "a", "--force")[0] == 0
    assert cli(*short, "--record", "--out", "b")[0] == 0
    assert set(manifest.files_in(Path("a"))) == {*manifest.files_in(Path("b")), *added}
    assert all(Path("a", name).read_text() == "mine" for name in added)
    foreseen = manifest.find(Path("b"), [*manifest.RESULT, *manifest.SEQUENCE, manifest.MANIFEST_FILE])
    assert set(foreseen) == set(manifest.files_in(Path("b"))), "a result's new file needs its name in RESULT"


def test_inputs_that_an_earlier_result_wrote(cli, quick, short, earlier):
    Path("link.ply").symlink_to("a/mesh.ply")
    start = "--set", "start={position: [3, 2.5, 1.2]}"
    for arguments, name in (
        (["run", "--config", "a/config.yaml", "--seed", 1], "config.yaml"),
        ([*short, "--set", "initial_map=a"], "map.npz"),
        ([*short, "--set", "initial_map=a/map.npz"], "map.npz"),
        *((["run", scene, *start, *NO_MODEL], "mesh.ply") for scene in ("a/mesh.ply", "a", "link.ply")),
    ):
        assert_refused(cli, [*arguments, "--out", "a", "--force"], f"{name} is an input")
    config = Path("a/config.yaml").read_bytes()
    assert cli("run", "--config", "a/config.yaml", "--out", "a", "--force")[0] == 0
    assert Path("a/config.yaml").read_bytes() == config


def test_a_recording_outlives_its_mapping_and_stays_the_results_own(cli, short, earlier):
    frames = contents("a/sequence")
    assert cli("map", "a/sequence", *NO_MODEL, "--out", "a", "--force")[0] == 0
    assert contents("a/sequence") == frames
    assert not Path("a/queries").exists() and not Path("a/curves.csv").exists()
    assert cli(*short, "--record", "--out", "a", "--force")[0] == 0
    assert len(list(Path("a/sequence/depth").iterdir())) == 3


def test_nothing_is_reached_through_a_linked_subfolder(cli, short, earlier):
    for name in "queries", "sequence":
        Path("a", name).rename(name)
        Path("a", name).symlink_to(f"../{name}")
    moved = contents("queries"), contents("sequence")
    assert_refused(cli, [*short, "--record", "--out", "a", "--force"], "sequence is in the way")
    Path("b").symlink_to("a")
    assert cli(*short, "--out", "b", "--force")[0] == 0
    assert (contents("a/queries"), contents("a/sequence")) == moved


def test_a_file_that_the_user_has_edited_is_theirs(cli, short):
    cli(*short, "--out", "a")
    with Path("a/occupancy/storey-0.pgm").open("ab") as file:
        file.write(b"\0")
    assert_refused(cli, [*short, "--out", "a", "--force"], "storey-0.pgm has been changed")


def test_a_list_of_files_names_nothing_outside_its_result(cli, short):
    cli(*short, "--out", "a")
    Path("mine").write_text("mine")
    listed = manifest.read_manifest(Path("a")) | {"../mine": None}
    Path("a", manifest.MANIFEST_FILE).write_text(json.dumps(listed))
    assert cli(*short, "--out", "a", "--force")[0] == 0
    assert Path("mine").read_text() == "mine"


@pytest.mark.parametrize("name", ["mesh.ply", "unforeseen.txt"])
def test_a_file_that_appears_during_the_flight_is_kept_and_so_is_the_flight(tmp_path, name):
    with pytest.raises(InputError, match="this result is in"), result_folder(tmp_path, "x", force=True) as draft:
        (draft.staging / name).write_text("new")
        (tmp_path / name).write_text("mine")
    assert [(folder / name).read_text() for folder in (tmp_path, draft.folder)] == ["mine", "new"]


def test_all_of_a_result_is_on_the_disk_before_it_looks_whole(cli, short, monkeypatch):
    flushed, fsync = {False: set(), True: set()}, os.fsync

    def noted(descriptor):
        flushed[Path("new/a/result.json").exists()].add(os.fstat(descriptor).st_ino)
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", noted)
    assert cli(*short, "--record", "--out", "new/a")[0] == 0
    assert {path.stat().st_ino for path in (Path(), *Path().rglob("*"))} <= flushed[False]
    assert Path("new/a").stat().st_ino in flushed[True]
