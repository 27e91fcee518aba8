import pytest

from mavscout.report.tables import to_latex, to_markdown
from mavscout.sweep.conclusion import endings
from mavscout.sweep.summary import grouped, summarise
from tests.sweep.test_statistics import row


def until_found(**times):
    """A slower agent has mapped more when it stops."""
    return [
        row(
            agent, seed, time_to_find=time, completeness=(time or 100) / 100, status="complete" if time else "timeout"
        )._replace(until="found", ending="found" if time else None)
        for agent, each in times.items()
        for seed, time in enumerate(each)
    ]


@pytest.mark.parametrize(
    ("times", "verdict"),
    [
        ({"x": [40] * 6, "y": [10] * 6}, "y won: its time to find was clearly the shortest, 75% less than that of x."),
        (
            {"x": [80] * 6, "y": [10, 40] * 3, "z": [45, 10] * 3},
            "No clear winner on time to find: y took 6% less time than z; y clearly beat x, but not z.",
        ),
        (
            {"x": [40] * 5, "y": [10] * 5},
            "No clear winner on time to find: y took 75% less time than x, but it takes 6 scenes or seeds to tell.",
        ),
        ({"x": [9] * 6, "y": [9] * 6}, "No clear winner on time to find: x and y were level; x clearly beat no other."),
        (
            {"x": [40] * 7, "y": [20] * 6 + [0.1], "z": [15] * 6},  # unfinished
            "z won: its time to find was clearly the shortest, 25% less than that of the next best, y.",
        ),
        ({"x": [None] * 6, "y": [None] * 6}, "No winner: no flight found its target."),
        ({"x": [10]}, "No winner: there is nothing to compare x with."),
        ({}, "No winner: no episode could be scored."),
    ],
)
def test_the_verdict(times, verdict):
    assert summarise(grouped(until_found(**times))).verdict == verdict


def test_agents_without_an_episode_in_common_are_not_ranked():
    summary = summarise(grouped([row("x", 0, mean_time_to_map=30), row("y", 1, mean_time_to_map=60)]))
    assert summary.verdict == "No winner: there is nothing to compare x with."


def test_flights_that_stop_at_a_finding_are_not_ranked_by_what_they_mapped():
    rows = until_found(x=[40] * 5 + [None], y=[10] * 6)
    _, (ranking, means), (pair,) = summarise(grouped(rows))
    assert [(cells[0], cells[-1]) for cells in ranking.rows] == [("y", ""), ("x", "yes")]
    assert (means.header[1], means.marked) == ("time to find", {(1, 1)})
    assert {cells[0]: cells[-1] for cells in pair.rows if cells[-1] != "-"} == {"time to find": "A"}
    assert "| y | **10 s (6/6)** |" in to_markdown("", [], [means])
    assert r"y & \textbf{10 s (6/6)} &" in to_latex([], [means])
    assert means.transposed().cells(str, "*%s")[1] == ["time to find", "50 s (5/6)", "*10 s (6/6)"]
    counts, warning = endings(rows)
    assert counts == "What ended the 12 episodes: in 11, what was asked for was found; in 1, the time ran out."
    assert "stop at their first finding" in warning


def test_flights_that_explore_are_ranked_by_their_time_to_map_and_more_surface_is_better():
    rows = [row("x", seed, mean_time_to_map=30, completeness=0.5) for seed in range(6)]
    rows += [row("y", seed, mean_time_to_map=60, completeness=0.9) for seed in range(6)]
    verdict, (_, means), (pair,) = summarise(grouped(rows))
    assert verdict.startswith("x won: its mean time to map")
    assert {means.header[column]: index for index, column in means.marked} == {
        "mean time to map": 0,
        "all surface mapped": 1,
    }
    better = {cells[0]: cells[-1] for cells in pair.rows}
    assert [better[name] for name in ("mean time to map", "all surface mapped", "time to find")] == [
        "B",
        "A",
        "neither",
    ]
