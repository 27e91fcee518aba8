"""The volume in a sweep, and other planners' paths beside its agents."""

import json
import shutil

import pytest

from mavscout.core.errors import InputError
from mavscout.sweep.plan import plan
from mavscout.sweep.runner import report_sweep, run_sweep
from mavscout.sweep.spec import read_sweep
from tests.sweep.flat import read_rows, write_sweep

KEYS = {"queries": None, "agents": ["frontier"], "seeds": 1, "duration": 60, "start": "scene"}


@pytest.fixture(scope="module")
def flown(tmp_path_factory):
    folder = tmp_path_factory.mktemp("flown")
    run_sweep(read_sweep(write_sweep(folder, **KEYS)), folder / "out", workers=1)
    return folder


@pytest.fixture
def folder(flown, tmp_path):
    """With a copy of the results."""
    shutil.copytree(flown / "out", tmp_path / "out")
    return tmp_path


def test_an_agents_own_path_scores_as_it_did(flown, folder):
    shutil.copy(next(folder.glob("out/episodes/*/trajectory.tum")), folder / "flat-0.tum")
    sweep = read_sweep(flown / "sweep.yaml", settings=[f"paths.mine={folder}/{{scene}}-{{seed}}.tum"])
    report = report_sweep(sweep, folder / "out")
    agent, path = read_rows(folder / "out")
    assert (path["agent"], path["completeness"]) == ("mine", "")
    for name in "volume_seen", "cubic_metres_seen", "time_to_98", "time_to_finish", "path_length":
        assert float(path[name]) == pytest.approx(float(agent[name]), rel=1e-3)
    first, second, means = report.tables
    assert (first.title, second.title) == ("Ranking by time to 98% of the volume", "Ranking by time to finish")
    assert dict(zip(means.header, means.rows[1], strict=True))["time to 90%"] == "-"


def test_flights_without_a_volume_are_not_said_to_have_missed_it(flown, folder):
    file = next(folder.glob("out/episodes/*/flight.json"))
    record = json.loads(file.read_text())
    for scores in record["scene"], record["rows"][0]["metrics"], record["rows"][0]["curves"]:
        for name in "volume_seen", "cubic_metres_seen", "time_to_98":
            scores.pop(name, None)
    file.write_text(json.dumps(record))
    report_sweep(read_sweep(flown / "sweep.yaml", settings=["rank_by=time_to_98"]), folder / "out")
    summary = (folder / "out" / "summary.md").read_text()
    assert "time to 90%" in summary
    assert "volume" not in summary


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"paths": {"mine": "{scene}.tum"}}, "there is no flat.tum"),
        ({"paths": {"frontier": "a.tum"}}, "name of an agent"),
        ({"paths": {"mine": "a.tum"}, "queries": ["bed"]}, "leave out queries"),
        ({"paths": {"mine": "a.tum"}, "scenes": ["maze:1", "maze:2"]}, "several scenes"),
        ({"paths": {"mine": "a.tum"}, "rank_by": "time_to_90"}, "takes only"),
        ({"rank_by": "time_to_find"}, "needs queries"),
    ],
)
def test_a_bad_comparison_is_refused_before_any_flight(tmp_path, keys, message):
    with pytest.raises(InputError, match=message):
        run_sweep(read_sweep(write_sweep(tmp_path, **KEYS | keys)), tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_arenas_need_no_file_and_no_model():
    configs = [config for flight in plan(read_sweep("arenas")) for config in flight.configs(None)]
    assert {config.scene.partition(":")[0] for config in configs} == {"maze", "open_plan", "duplex"}
    assert {(config.query, config.perception.mode, config.robot.max_speed) for config in configs} == {(None, "none", 2)}
