"""The coverage path, against exhaustive search, and what it does for a whole flight."""

from dataclasses import replace
from itertools import pairwise, permutations

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from mavscout.mapping.volumes.grid import FREE
from mavscout.planner.tours.coverage import CoverageGraph, CoveragePlanner
from mavscout.planner.tours.coverage.search import Covering, best_path
from mavscout.planner.tours.planner import Tour, TourPlanner, Waypoint
from mavscout.planner.tours.sets import Layout, worth_of
from mavscout.scenarios.scene import Start
from tests.scenarios.buildings import box, scene_of, shell
from tests.views import Flight


@pytest.mark.parametrize("seed", range(5))
def test_a_set_is_worth_what_its_samples_are_however_their_values_spread(seed):
    rng = np.random.default_rng(seed)
    values = np.exp(rng.normal(0, 3, 500)) * (rng.random(500) < 0.8)
    masks = rng.integers(4, size=(500, 6), dtype=np.uint16)
    masks[:, 0] = values == values.max()
    layout = Layout.of(values)
    sets = layout.sets(masks, 2)
    for place in range(6):
        members = np.flatnonzero((masks[:, place] & 1) * values)
        assert sorted(layout.members(sets[place, 0])) == members.tolist()
        assert 0.5 < worth_of(layout.values, sets[place, 0], 0 * sets[place, 0]) / values[members].sum() < 2


@pytest.mark.parametrize("seed", range(8))
def test_the_path_is_the_best_of_all_choices_and_orders_of_stops(seed):
    rng = np.random.default_rng(seed)
    points = rng.uniform(0, 10, (7, 2))
    times = np.pad(cdist(points, points), (0, 1)).astype(np.float32)
    sights = (cdist(points, rng.uniform(0, 10, (12, 2))) < 3).astype(np.uint64)
    problem = Covering(sights, rng.uniform(1, 9, 12).astype(np.float32), times, 0.4)

    def profit(stops):
        flight = sum(times[a, b] + problem.dwell for a, b in pairwise([0, *stops]))
        return problem.worths @ sights[list(stops)].any(0) - flight

    best = max(profit(stops) for count in range(7) for stops in permutations(range(7), count))
    start, *stops = best_path(problem, np.array([0]), 200, 0.0, rng)
    assert start == 0
    assert profit(stops) == pytest.approx(best, abs=1e-3)


def corridor(scrap_worth):
    """Places a second apart. The robot is at 2, a scrap shows from 0, and places 5 to 8 are in the unknown."""
    points = np.arange(9)[:, None] * np.array([1.0, 0, 0])
    yaws = np.zeros((5, 9), np.uint16)
    yaws[0, 0] = 1
    yaws[1:] = np.abs(np.arange(9) - np.arange(5, 9)[:, None]) <= 1
    graph = CoverageGraph(points, 5, cdist(points, points), yaws)
    planner = CoveragePlanner(np.random.default_rng(0))
    return planner, planner.plan(graph, np.array([scrap_worth, 20, 20, 20, 20.0]), 2, np.zeros(0, int))


def test_a_scrap_behind_the_robot_comes_before_the_unknown_ahead():
    planner, guidance = corridor(scrap_worth=10)
    assert planner.points[0, 0] == 0
    assert guidance.prices[0] == 10
    assert guidance.prices[-1] < 1
    assert guidance.time_to_go.argmin() == 4


def test_a_scrap_that_is_not_worth_its_detour_is_left():
    planner, _ = corridor(scrap_worth=2)
    assert planner.points[:, 0].min() > 2


@pytest.mark.parametrize("seed", range(2))
def test_scout_flies_along_a_hall_once_and_keeps_its_speed(seed):
    hall = replace(scene_of(wall=shell((30, 5, 2.4))), start=Start(position=(7, 2.5, 1.2)))
    flight = Flight(hall, agent="scout", seed=seed, map={"voxel": 0.1}, robot={"max_yaw_rate": 1.5})
    x = flight.positions[:, 0]
    assert flight.status == "complete"
    assert x.min() < 5.5 < 24.5 < x.max()
    assert np.abs(np.diff(x)).sum() < 1.7 * np.ptp(x)
    assert np.median(np.linalg.norm(np.diff(flight.positions, axis=0), axis=1)) / 0.2 > 1.3


def test_in_a_coarse_map_scout_does_not_end_while_much_is_hidden_behind_things():
    shelves = {f"shelf{x}{y}": ((x, y, 0), (x + 0.3, y + 1.0, 1.6)) for x in (1.2, 2.6, 4.0) for y in (0.1, 2.9)}
    boxes = {name: box(*corners) for name, corners in shelves.items()}
    room = replace(scene_of(wall=shell((5.5, 4, 2.4)), **boxes), start=Start(position=(0.6, 2, 1.2)))
    flight = Flight(room, agent="scout", map={"voxel": 0.1}, planner={"scout": {"survey_rate": 1.0}})
    assert flight.status == "complete"
    bays = np.array([(x, y, 0.8) for x in (2.05, 3.45, 4.9) for y in (0.6, 3.4)])
    assert (flight.map.grid.state_at(bays) == FREE).all()


def test_plans_that_contradict_each_other_do_not_hold_scout_in_one_place(monkeypatch):
    def to_the_far_end(_, entry, searches):
        goal = np.array([[1.5 if entry[0] > 4.01 else 6.5, 2, 1.2]])
        return Tour([Waypoint(goal, 0.0, 0.0)], goal, 0.0, goal, np.zeros(1), np.ones(1))

    def once_all_is_seen(planner, entry, searches):
        return (plan if planner._pilot.time < 5 else to_the_far_end)(planner, entry, searches)

    plan = TourPlanner.plan
    monkeypatch.setattr(TourPlanner, "plan", once_all_is_seen)
    room = replace(scene_of(wall=shell((8, 4, 2.4))), start=Start(position=(4, 2, 1.2)))
    flight = Flight(room, agent="scout", duration=45)
    off_centre = np.abs(flight.positions[60:, 0] - 4)
    assert np.median(off_centre) < 1.5
    assert off_centre.max() > 2.2
