"""Whole flights, with the traps that users of other planners report."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from mavscout.agents.findanything import suppress
from mavscout.core.pose import wrap
from mavscout.core.robot import Robot
from mavscout.mapping.volumes.grid import FREE, OCCUPIED
from mavscout.scenarios.scene import Start
from mavscout.scenarios.take_off import true_bubble
from tests.scenarios.buildings import scene_of, shell
from tests.views import AROUND, Flight, two_rooms


@pytest.fixture(scope="module", params=["frontier", "scout"])
def fly(request):
    return partial(Flight, agent=request.param)


@pytest.fixture(scope="module")
def flight(fly):
    return fly(two_rooms())


def test_it_leaves_the_unknown_start_and_ends_by_itself(flight):
    assert flight.status == "complete"
    assert flight.positions[:, 0].max() > 3.5
    assert flight.time < 90


def test_it_flies_only_through_known_free_space_beyond_the_bubble(flight):
    """That is the space which the episode checks before it lets a flight start."""
    hull = flight.positions[:, None] + 0.15 * AROUND
    trusted = true_bubble(np.array([1.5, 1.5, 1.2]), Robot(), 0.05).touches(hull.reshape(-1, 3)).reshape(hull.shape[:2])
    assert trusted.mean() < 0.3
    assert (flight.states[~trusted] == FREE).all()
    assert (flight.states != OCCUPIED).all()


def test_it_does_not_hug_the_walls(flight):
    assert flight.clearances.min() > 0.05
    assert np.median(flight.clearances) > 0.2


def test_the_seed_repeats_a_flight_and_another_changes_it(fly, flight):
    np.testing.assert_array_equal(fly(two_rooms(), duration=10).positions, flight.positions[:50])
    assert not np.allclose(fly(two_rooms(), duration=10, seed=1).positions, flight.positions[:50])


def test_a_frontier_that_cannot_be_reached_is_not_retried_for_ever(fly):
    flight = fly(two_rooms(doorway=0.3))
    assert flight.status == "complete"
    assert flight.positions[:, 0].max() < 3
    assert flight.time < 90


@pytest.mark.parametrize("start", [(0.4, 1.5, 1.2), (1.5, 1.5, 0.26), (1.5, 1.5, 2.12), (0.5, 0.5, 0.22)])
def test_it_gets_away_from_a_tight_start(fly, start):
    flight = fly(two_rooms(start=start), duration=25)
    assert flight.status in ("timeout", "complete")
    assert np.linalg.norm(flight.positions - start, axis=1).max() > 1


def test_in_a_cupboard_it_says_that_it_is_stuck(fly):
    cupboard = replace(scene_of(wall=shell((0.4, 0.4, 0.4))), start=Start(position=(0.2, 0.2, 0.2)))
    assert fly(cupboard).status == "stuck"


def test_without_a_ceiling_it_stays_out_of_the_sky_and_ends(fly):
    flight = fly(replace(scene_of(wall=shell((4, 4, 2), ceiling=False)), start=Start(position=(2, 2, 1))))
    assert flight.status == "complete"
    assert flight.positions[:, 2].max() < 2


def test_it_crosses_a_hall_wider_than_its_range(fly):
    hall = replace(scene_of(wall=shell((8, 8, 2.4))), start=Start(position=(4, 4, 1.2)))
    flight = fly(hall, duration=30, robot={"camera": {"width": 96, "height": 72, "far": 2}})
    assert flight.status == "timeout"
    assert np.ptp(flight.positions[:, :2], axis=0).max() > 3


@pytest.mark.parametrize(("agent", "seed"), [("scout", 0), ("frontier", 1), ("frontier", 0)])
def test_noise_dropouts_and_thin_poles_cause_no_collision(agent, seed):
    poles = {
        f"pole{n}": ((x, y, 0), (x + 0.02, y + 0.02, 2.4)) for n, (x, y) in enumerate([(2.2, 1.1), (4, 1.5), (5, 2)])
    }
    flight = Flight(two_rooms(**poles), agent=agent, seed=seed, noise={"enabled": True, "dropout": 0.2})
    assert flight.status == "complete"
    assert flight.positions[:, 0].max() > 3.5


def test_findanything_goes_to_what_matches_the_query():
    hall = two_rooms(
        doorway=1.9, start=(3, 2, 1.2), bed=((0.2, 0.3, 0), (1.2, 1.3, 0.8)), sofa=((4.8, 0.3, 0), (5.8, 1.3, 0.8))
    )
    oracle = {"agent": "findanything", "perception": {"mode": "oracle", "latency": 0}, "duration": 13}
    ends = {
        query: np.mean([Flight(hall, query=query, seed=seed, **oracle).positions[-1, 0] for seed in range(3)])
        for query in ("bed", "sofa")
    }
    assert ends["bed"] < 2.5
    assert ends["sofa"] > 3.5


def test_overlapping_cubes_are_thinned_to_the_best():
    centres = np.array([[0, 0, 0], [0.2, 0, 0], [1.0, 0, 0], [5, 0, 0]])
    assert suppress(centres, np.array([0.5, 0.9, 0.4, 0.6])) == [1, 3, 2]


def test_scout_inspects_what_is_asked_for():
    things = {"bed": ((0.5, 0.6, 0), (1.3, 1.6, 1.2)), "sofa": ((4.7, 0.6, 0), (5.5, 1.6, 1.2))}
    hall = two_rooms(doorway=1.9, start=(3, 2, 1.2), **things)
    oracle = {"agent": "scout", "perception": {"mode": "oracle", "latency": 0}, "duration": 14}
    sides = {
        query: np.mean([Flight(hall, query=query, seed=seed, **oracle).positions[20:, 0].mean() for seed in range(3)])
        for query in things
    }
    assert sides["bed"] + 0.3 < sides["sofa"]


def test_a_planning_delay_is_charged_to_the_flight(fly, flight):
    late = fly(two_rooms(), planner={"delay": 1.0})
    assert late.status == "complete"
    assert late.clearances.min() > 0.05
    leaves = [np.argmax(np.linalg.norm(f.positions - f.positions[0], axis=1) > 0.05) for f in (flight, late)]
    assert leaves[1] - leaves[0] >= 4


@pytest.mark.parametrize("seed", range(2))
def test_among_people_it_looks_where_it_flies_and_gets_through_the_door(fly, seed):
    flight = fly(two_rooms(doorway=1.0), movers={"people": 1}, seed=seed, duration=60)
    assert flight.status in ("timeout", "complete")
    assert flight.positions[:, 0].max() > 3.5
    x, y, _ = np.diff(flight.positions, axis=0).T / 0.2
    assert np.hypot(x, y).max() < 0.9
    assert np.abs(wrap(np.arctan2(y, x) - flight.yaws[1:]))[np.hypot(x, y) > 0.5].max() < np.pi / 4
