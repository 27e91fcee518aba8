"""A run's report: its words, and how Chromium lays it out."""

import re

import pytest

from mavscout import runs
from mavscout.config import RunConfig
from mavscout.report.figures import ending_line, headlines
from mavscout.report.templates import TEMPLATES
from tests.sweep.flat import SMALL, write_flat
from tests.viewer.tabs import assert_fits

EXPLORED = {"scene": {"completeness_observable": 0.5}, "targets": {}, "queries": [], "unscored": {}, "findings": []}


def test_a_runs_report(tab, tmp_path):
    mission = {"also": ["the wardrobe that is not <b>red</b>"]}
    keys = SMALL | {"scene": str(write_flat(tmp_path)), "query": "bed", "mission": mission, "duration": 14}
    tab.goto((runs.run(RunConfig.parse(keys), tmp_path / "run").folder / "report.html").as_uri())
    text = tab.locator("body").inner_text()
    for words in "Found 1 of 1 bed, after", "understood as: Looking for", "is true if", "0, unlike", "<b>red</b>":
        assert words in text
    assert_fits(tab)

    def lit():
        return tab.evaluate("[...document.querySelectorAll('.spot')].map((spot) => getComputedStyle(spot).opacity)")

    assert lit() == ["0", "0"]
    tab.locator(".rooms label").last.click()
    assert lit() == ["0", "1"]
    spot, plan = (tab.locator(selector).last.bounding_box() for selector in (".spot", ".rooms img"))
    assert 0.3 < spot["width"] / plan["width"] < 0.55, "one of two rooms"


def test_guesses_are_marked_and_are_no_findings(tmp_path):
    scene = write_flat(tmp_path, bed=((2.2, 2, 0), (2.8, 3.6, 0.9)))  # in sight of the start
    perception = {"mode": "oracle", "threshold": 0.999}
    keys = SMALL | {"scene": str(scene), "query": "bed", "duration": 3, "perception": perception}
    folder, result = runs.run(RunConfig.parse(keys), tmp_path / "run")
    page = (folder / "report.html").read_text()
    assert not result["findings"] and "Found 0 of 1 bed." in page and "<figcaption>Guess: (" in page


@pytest.mark.parametrize(
    ("label", "true", "false", "line"),
    [
        ("chair", 2, 0, "Found 2 of 8 chairs, the first after 6 s."),
        ("park_bench", 1, 1, "Found 1 of 8 park benches, after 6 s, with 1 false finding."),
        ("shelf", 0, 2, "Found 0 of 8 shelves, with 2 false findings."),
        ("pantry", 0, 0, "Found 0 of 8 pantries."),
        ("stairs", 0, 0, "Found 0 of 8 stairs."),
    ],
)
def test_the_headline_counts_what_was_found(label, true, false, line):
    metrics = {"instances": 8, "true_findings": true, "false_findings": false, "time_to_find": 6.0}
    assert headlines(EXPLORED | {"targets": {label: metrics}}) == [line]


def test_without_labels_the_headline_counts_findings():
    findings = [{"query": "a seat", "true": None}] * 2
    asked = {"queries": ["sofa", "a seat"], "unscored": {"sofa": "why", "chair": "why"}, "findings": findings}
    assert headlines(EXPLORED | asked) == ["Nothing found for \u201csofa\u201d.", "2 findings for \u201ca seat\u201d."]
    assert headlines(EXPLORED) == ["Mapped 50.0% of the surface that can be seen."]


def test_a_collision_does_not_read_like_a_timeout():
    assert ending_line("collision", None) == "Collision: the drone hit something"


def test_objects_are_listed_under_their_room_or_else_their_storey():
    def node(name, **keys):
        return {"id": 0, "name": name, "score": 0.9, "area": 9.0, "storey": 0} | keys

    objects = [node("bed", room=0), node("<i>", room=None), node("lamp", room=None, storey=1)]
    template = '{% from "report/outline.html" import outline %}'
    template += "{% call(node) outline(graph, 0) %}[{{ node.name }}]{% endcall %}"
    page = TEMPLATES.from_string(template).render(graph={"rooms": [node("bedroom")], "objects": objects})
    assert re.findall(r"\[.*?\]|In no room", page) == ["[bedroom]", "[bed]", "In no room", "[&lt;i&gt;]"]
