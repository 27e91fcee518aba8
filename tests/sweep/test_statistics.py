from collections import defaultdict

import numpy as np
import pytest

from mavscout.report.tables import to_csv
from mavscout.sweep.rows import Arm, Row
from mavscout.sweep.statistics import band, compare, interval, paired, successes, values
from mavscout.sweep.summary import grouped, summarise


def row(agent, seed, scene="a", variant="", curves=None, **cells):
    known = {"scene": scene, "seed": seed, "query": "bed", "target": "bed", "status": "timeout"} | cells
    return Row("bed", Arm(agent, variant), 100.0, True, defaultdict(lambda: None, known), curves or {})


def test_never_and_failure_count_as_the_duration():
    rows = [
        row("x", 0, time_to_find=20.0, time_to_half=100.0, completeness=0.9),
        row("x", 1),
        row("x", 2, status="failed"),
    ]
    assert values(rows, "time_to_find").tolist() == [20, 100, 100]
    assert values(rows, "completeness").tolist() == [0.9, 0, 0]
    assert (successes(rows, "time_to_find"), successes(rows, "time_to_half")) == (1, 0)
    (means,) = summarise(grouped(rows)).main
    shown = dict(zip(means.header, means.rows[0], strict=True))
    assert (shown["episodes"], shown["failed"], shown["time to find"]) == ("3", "1", "73 s (1/3)")


def test_a_ratio_is_the_geometric_mean_over_whole_pairs():
    ours = [row("x", 0, time_to_find=10.0), row("x", 1, time_to_find=50.0), row("x", 2, time_to_find=1.0)]
    theirs = [row("y", 1), row("y", 0, time_to_find=80.0), row("y", 2, scene="b", time_to_find=1.0)]
    estimate = compare(*paired(ours, theirs), "time_to_find")
    assert (estimate.value, estimate.pairs) == (pytest.approx(0.25), 2)
    assert estimate.interval == pytest.approx((0.125, 0.5))
    assert compare(*paired(ours[:1], theirs), "time_to_find").interval is None
    assert compare(*paired(ours, theirs), "rmse") is None


def test_an_rmse_is_compared_where_both_have_one():
    rows = [row("x", 0, rmse=0.02), row("x", 1, rmse=0.09), row("y", 0, rmse=0.01), row("y", 1)]
    (pair,) = summarise(grouped(rows)).pairs
    assert ["RMSE", "1", "1.0 cm", "2.0 cm", "-1.00 cm", "-", "neither"] in pair.rows


def test_pairing_removes_what_a_seed_does_to_both():
    levels = np.random.default_rng(0).uniform(0.1, 0.8, 10)
    ours, theirs = ([row("x", n, completeness=level + gain) for n, level in enumerate(levels)] for gain in (0.02, 0))
    assert compare(*paired(ours, theirs), "completeness").interval == pytest.approx((0.02, 0.02))


@pytest.mark.parametrize("seeds_by_scene", [[12], [3, 9, 5, 6, 2]])
def test_the_interval_matches_a_slow_resampling_of_scenes_then_seeds(seeds_by_scene):
    rng = np.random.default_rng(1)
    cells = [rng.normal(2 * rng.normal(), 1, (count, 2)) for count in seeds_by_scene]  # two queries a seed
    means = []
    for _ in range(4000):
        drawn = [cells[scene] for scene in rng.integers(len(cells), size=len(cells))]
        means.append(np.concatenate([rng.choice(seeds, len(seeds)) for seeds in drawn]).mean())
    scenes = np.repeat(np.arange(len(cells)), 2 * np.array(seeds_by_scene))
    seeds = np.concatenate([np.arange(count).repeat(2) for count in seeds_by_scene])
    expected = np.percentile(means, (2.5, 97.5))
    assert interval(np.concatenate(cells).ravel(), scenes, seeds) == pytest.approx(
        expected, abs=0.06 * np.ptp(expected)
    )


def test_a_band_holds_the_percentiles_and_counts_failures():
    rows = [row("x", n, curves={"completeness": [0, n / 10], "rmse": [None, 0.01]}) for n in range(1, 11)]
    rows.append(row("x", 0, status="failed"))
    assert np.array(band(rows, "completeness", 2)) == pytest.approx(np.array([[0, 100], [0, 0.1], [0, 0.5], [0, 0.9]]))
    assert band(rows, "rmse", 2).median == pytest.approx([np.nan, 0.01], nan_ok=True)


def test_agents_meet_under_the_same_settings_and_settings_meet_the_first():
    pairs = summarise(grouped([row(agent, 0, variant=v) for v in ("v=1", "v=2") for agent in "xy"])).pairs
    assert {table.title for table in pairs} == {
        "bed: A is y (v=1), B is x (v=1)",
        "bed: A is y (v=2), B is x (v=2)",
        "bed: A is x (v=2), B is x (v=1)",
        "bed: A is y (v=2), B is y (v=1)",
    }


def test_csv_keeps_negative_numbers_and_disarms_formulas():
    assert to_csv([{"a": -0.5, "b": "-2+3", "c": "@x", "d": 'x,"y"', "e": None}]).splitlines()[1] == (
        '-0.5,\'-2+3,\'@x,"x,""y""",'
    )
