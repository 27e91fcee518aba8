"""Whatever stops a command, nothing is left that looks whole and is not, and nothing older is lost."""

from pathlib import Path
from threading import Event

import pytest

from mavscout import runs
from mavscout.config import RunConfig
from mavscout.core.files import write_files
from mavscout.core.settings import gather
from mavscout.runs.folder import result_folder


def contents(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


@pytest.fixture
def earlier(cli, quick):
    assert cli("run", *quick, "--query", "bed", "--duration", 0.6, "--record", "--out", "a")[0] == 0
    return contents("a")


def test_a_full_disk_is_named_and_costs_no_earlier_result(cli, quick, earlier, full_disk):
    for command in (
        ["run", *quick, "--duration", 0.4, "--out", "a", "--force"],
        ["map", "a/sequence", "--set", "perception.mode=none", "--out", "a", "--force"],
        ["query", "a", "bed", "--out", "a"],
        ["scene", *quick, "--out", "a/plan.png"],
    ):
        with full_disk(10_000):
            code, _, error = cli(*command)
        assert (code, contents("a")) == (2, earlier)
        assert error.splitlines()[-1].startswith("error: a") and error.endswith("not saved: file too large\n")


def test_an_interrupted_result_goes_beside_an_earlier_one(earlier):
    (interrupt := Event()).set()
    flight = RunConfig.parse(gather(Path("a/config.yaml"), [], {}))
    recording = runs.RecordingConfig.parse({"perception": {"mode": "none"}})
    for folder, result in (
        runs.run(flight, "a", force=True, interrupt=interrupt),
        runs.map_recording("a/sequence", recording, "a", force=True, interrupt=interrupt),
    ):
        assert (folder.parent, result["status"]) == (Path("a"), "interrupted")
        assert (folder / "result.json").is_file()
    assert contents("a").items() > earlier.items()


@pytest.mark.parametrize("moves", range(8))
def test_ctrl_c_while_files_move_in_restores_the_earlier_ones(tmp_path, monkeypatch, moves):
    names, rename, seen = ("result.json", "mesh.ply", "map.npz"), Path.rename, []
    with result_folder(tmp_path, "name", force=False) as draft:
        write_files(draft.staging, dict.fromkeys(names, b"old"))
    before = contents(tmp_path)

    def interrupted(source, target):
        rename(source, target)
        seen.append([path.read_bytes() for name in names if (path := tmp_path / name).exists()])
        if len(seen) == moves + 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt), result_folder(tmp_path, "name", force=True) as draft:
        write_files(draft.staging, dict.fromkeys(names, b"new"))
    assert contents(tmp_path) == before
    assert all(len(set(files)) <= 1 for files in seen), "kill -9 at any moment would leave no mixture"


def test_files_that_belong_together_are_replaced_together(tmp_path, full_disk):
    write_files(tmp_path, {"a": b"old", "b": b"old", "c": b"old"})
    with pytest.raises(OSError, match="not saved"), full_disk(100):
        write_files(tmp_path, {"a": b"new", "b": bytes(200), "c": b"new"})
    assert list(contents(tmp_path).values()) == [b"old"] * 3
