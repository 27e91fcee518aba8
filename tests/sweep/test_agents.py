import pytest

from mavscout.agents import ignores_query, load_agent
from mavscout.agents.frontier import FrontierAgent
from mavscout.core.errors import InputError


def test_an_entry_point_names_an_agent(tmp_path, monkeypatch):
    (tmp_path / "plugged_in.py").write_text("class Mine:\n    def act(self, frame): ...\n")
    (info := tmp_path / "plugged_in-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: plugged_in\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[mavscout.agents]\nplugged = plugged_in:Mine\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert load_agent("plugged") is load_agent("plugged_in:Mine")
    with pytest.raises(InputError, match="did you mean 'plugged'"):
        load_agent("pluged")


def test_ignoring_the_query_is_not_inherited():
    class Curious(FrontierAgent): ...

    agents = FrontierAgent, load_agent("random"), load_agent("findanything"), Curious
    assert [ignores_query(agent) for agent in agents] == [True, True, False, False]
