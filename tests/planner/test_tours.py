"""The parts of `scout`'s plan, each against a slow and obvious version."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

from mavscout.core.bubble import Bubble
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.core.robot import Robot
from mavscout.mapping.volumes.grid import FREE, UNKNOWN
from mavscout.planner.config import PlannerConfig
from mavscout.planner.pilot import Pilot
from mavscout.planner.pilot.retreat import retreat, severed
from mavscout.planner.structure import Structure
from mavscout.planner.tours.legs import TIME, UTILITY, Problem, profit
from mavscout.planner.tours.relevance import QueryRelevance
from mavscout.planner.tours.roadmap import UNIT, Roadmap
from mavscout.planner.tours.search import best_tour
from mavscout.planner.tours.surface_samples import sample_surface
from mavscout.planner.tours.visibility import YAWS, visible
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.trajectory.routes import Routes
from mavscout.planner.trajectory.space import FlightSpace
from mavscout.query.search import Search
from tests.views import CAMERA, mapped, tour, two_rooms

SCENE = two_rooms(doorway=0.75, bed=((0.2, 0.2, 0), (1.8, 1.0, 0.6)))
START = np.array([1.5, 2.0, 1.2])


@pytest.fixture(scope="module")
def mapper():
    """The bedroom is seen from its middle, and the bathroom only through the door."""
    return mapped(tour(SCENE, START, (2.2, 1.4, 1.0)))


@pytest.fixture(scope="module")
def space(mapper):
    space = FlightSpace(mapper.map.grid, 0.25, None, Bubble(START, 0.3, 0.6))
    space.update()
    return space


@pytest.fixture(scope="module")
def samples(space):
    return samples_around(space.grid, START)


def samples_around(grid, centre):
    window = SCENE.bounds.grown(1)
    return sample_surface(grid, Structure.of(grid, window), window, centre, 1500, None, 1)


def points_of(grid, voxels):
    return grid.origin + voxels * grid.voxel


def test_the_roadmap_passes_a_narrow_door_and_its_ways_are_nearly_the_shortest(space):
    routes = Routes(space, START)
    roadmap = Roadmap(space, routes.entry)
    (start,) = roadmap.add(routes.entry[None])
    roadmap.connect()
    edges, lengths = roadmap.edges, roadmap.lengths
    np.testing.assert_array_equal(lengths, shortest_path(np.where(edges < 16_000, edges, 0)))
    assert roadmap.points[:, 0].max() > 4
    shortest = routes.lengths(roadmap.points)
    assert 0.9 < np.median(lengths[start] / UNIT * routes.spacing / (shortest + 0.2)) < 1.15
    assert roadmap.add(np.array([[-5.0, 0, 0]])).tolist() == [-1]


def test_prospects_lie_in_the_unknown_and_stay_put_when_the_robot_moves(space, samples):
    points = points_of(space.grid, samples.points)
    assert (space.grid.state_at(points) == UNKNOWN).mean() > 0.95
    assert (space.grid.state_at(points_of(space.grid, samples.frontiers)) == FREE).all()
    assert (points[:, 0] > 3).mean() > 0.3
    assert np.percentile(points[:, 2], [3, 97]) == pytest.approx([0, 2.4], abs=0.1)  # on the floor and the ceiling
    moved = samples_around(space.grid, START + 0.5)
    assert len({*map(tuple, moved.points)} & {*map(tuple, samples.points)}) > 0.9 * len(points)


@pytest.mark.parametrize("seed", range(3))
def test_what_a_view_shows_is_in_its_image_and_not_behind_a_wall(space, samples, seed):
    rng = np.random.default_rng(seed)
    eye, yaws = rng.uniform((2.6, 1.3, 0.9), (2.8, 1.5, 1.8)), rng.uniform(-0.6, 0.6, (1, 1))
    sights = visible(space.grid, CAMERA, space.to_voxels(eye[None]), samples, yaws)
    points = points_of(space.grid, samples.points)[sights[:, 0] > 0]
    x, y, z = (Pose.from_yaw(eye, yaws[0, 0]) @ T_BODY_CAMERA).inverse().apply(points).T
    assert len(points)
    assert ((np.abs(x) < z) & (np.abs(y) < 0.75 * z) & (z < CAMERA.far)).all()
    beyond = points[points[:, 0] > 3.2]
    at_the_wall = eye[1] + (beyond[:, 1] - eye[1]) * (3 - eye[0]) / (beyond[:, 0] - eye[0])
    assert ((at_the_wall > 0.95) & (at_the_wall < 1.8)).all()


def test_the_words_weigh_the_bed_and_the_room_behind_the_door(mapper, samples):
    points = points_of(mapper.map.grid, samples.points)
    behind = points_of(mapper.map.grid, samples.frontiers)[:, 0] > 3.5
    match, _ = QueryRelevance(mapper.map, *Search(mapper.map, "bed").concepts)(mapper.map.grid, samples)
    assert (match > 0.3).any()
    assert SCENE.instances[-1].box.distance(points[match > 0.3]).max() < 0.5
    _, cue = QueryRelevance(mapper.map, *Search(mapper.map, "bathroom").concepts)(mapper.map.grid, samples)
    assert cue[behind].mean() > 0.3 > -0.3 > cue[points[:, 0] < 2].mean()


def plain_flight(problem, stops):
    """The utility and the profit of a tour along straight edges, without regions, and with a word for each sample."""
    here, yaw, velocity = problem.start, problem.start_yaw, np.zeros(3)
    time, first_seen = 0.0, {}
    for place, goal_yaw in stops:
        way = problem.places[place] - problem.places[here]
        heading = way / (np.linalg.norm(way) + 1e-9)
        lag = problem.reversal / 2 * np.linalg.norm(heading - velocity)
        cruise = problem.lengths[here, place] * problem.pace
        turn = (goal_yaw - yaw + YAWS / 2) % YAWS - YAWS / 2
        duration = max(lag + cruise, abs(turn) * problem.yaw_time, 0.1)
        for now in np.linspace(0, duration, max(round(duration / problem.yaw_time), 1) + 1)[1:]:
            nearest = here if now - lag < cruise / 2 and now < duration else place
            facing = int(yaw + np.sign(turn) * min(abs(turn), now / problem.yaw_time) + 2 * YAWS + 0.5) % YAWS
            for sample in np.flatnonzero(problem.sights[nearest, facing]):
                first_seen.setdefault(sample, time + now)
        waited = max(abs(turn) * problem.yaw_time - lag - cruise, 0)
        here, yaw, velocity = place, goal_yaw, heading * max(1 - 2 * waited / problem.reversal, 0)
        time += duration
    utility = sum(problem.utilities[sample] * np.exp(-when / problem.patience) for sample, when in first_seen.items())
    return utility, utility + problem.patience * np.expm1(-(time + problem.time_to_go[here]) / problem.patience)


@pytest.mark.parametrize("seed", range(4))
def test_the_search_finds_the_best_of_all_orders(seed):
    """Five places, each with something to see at one yaw, far from the straight lines between the others."""
    rng, count = np.random.default_rng(seed), 5
    places, yaws = rng.uniform(0, 60, (count + 1, 3)), rng.integers(YAWS, size=count)
    sights = np.zeros((count + 1, YAWS, count), np.uint64)
    sights[range(count), yaws, range(count)] = 1
    lengths = (UNIT * np.linalg.norm(places[:, None] - places, axis=2) + 8 * (1 - np.eye(count + 1))).astype(np.int16)
    utilities, regions = rng.uniform(10, 30, count).astype(np.float32), np.zeros((60, 60, 60), np.int16)
    hops = np.full(lengths.shape, -1, np.int16)
    start, limits = (count, 0.0, np.zeros(3), 0.0), (0.02, 0.5, 1.0, 30.0, 20, float(YAWS))
    problem = Problem(
        sights, utilities, places, regions, lengths, lengths, hops, *start, *limits, rng.uniform(0, 9, count + 1)
    )
    views = np.arange(count) * YAWS + yaws
    best = max(plain_flight(problem, [(n, yaws[n]) for n in order])[1] for order in permutations(range(count)))
    found = best_tour(problem, views, np.zeros((0, 2), np.int64), np.arange(count), 3000, rng)
    figures = found.states[-1, UTILITY], profit(problem, found, len(found.stops))
    assert figures[1] > 0.99 * best
    assert figures == pytest.approx(plain_flight(problem, found.stops.tolist()), rel=1e-4)
    assert found.states[-1, UTILITY] < utilities.sum()
    assert (np.diff(found.states[:, TIME]) > 0).all()


@pytest.mark.parametrize(
    ("time", "goal"), list(product([0.4, 1.0], [(4.5, 1.4, 1.1), (0.6, 2.2, 1.2), (2.3, 2.5, 0.8)]))
)
def test_a_new_way_goes_on_from_the_present_motion(mapper, time, goal):
    pilot, robot = Pilot(mapper.map, Robot(), PlannerConfig(), None), Robot()
    pilot.observe(0.0, Pose.from_yaw(START, 0))
    first = Trajectory(pilot.routes().path_to(np.array([4.0, 1.4, 1.1])), robot)
    pilot.fly(first, [])
    pilot.observe(time, Pose.from_yaw(first.position(time), 0))
    second = pilot.onward(pilot.routes().corners_to(np.array(goal)))
    positions = [first.position(time - 0.2), *(second.position(t) for t in np.arange(0, second.duration + 0.4, 0.2))]
    assert np.linalg.norm(np.diff(positions, 2, axis=0), axis=1).max() / 0.2**2 < 3
    assert SCENE.proximity.distance(second.points).min() > 0.2
    np.testing.assert_allclose(second.points[-1], goal, atol=0.1)


@pytest.mark.parametrize(
    ("doorway", "is_cut_off", "gets_back"), [(0.9, False, False), (0.46, True, True), (0.3, True, False)]
)
def test_a_door_that_has_narrowed_is_passed_along_the_trail_unless_it_is_really_shut(doorway, is_cut_off, gets_back):
    middle = 1 + doorway / 2
    eyes = [(x, middle, 1.2) for x in (0.5, 1.6, 2.6, 3.4, 4.5, 5.5)]
    pilot = Pilot(mapped(tour(two_rooms(doorway), *eyes), "none").map, Robot(), PlannerConfig(), None)
    for time, position in enumerate(np.linspace(eyes[0], eyes[-2], 30)):
        pilot.observe(time, Pose.from_yaw(position, 0))
    stretch = severed(pilot)
    assert (stretch is not None) == is_cut_off
    way = retreat(pilot, stretch) if is_cut_off else None
    assert (way is not None) == gets_back
    if gets_back:
        pilot.observe(30, Pose.from_yaw(way.points[-1], 0))  # it flies to the door first, and crawls from there
        way = retreat(pilot, severed(pilot))
        assert way.points[-1, 0] < 3
        assert two_rooms(doorway).proximity.distance(way.points).min() > 0.2
