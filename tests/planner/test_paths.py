import numpy as np
import pytest
from scipy import ndimage
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from mavscout.core.bubble import Bubble
from mavscout.core.pose import Pose
from mavscout.core.robot import Robot
from mavscout.mapping.volumes.grid import FREE, UNKNOWN
from mavscout.planner.gain import YAWS, Gain
from mavscout.planner.trajectory import Trajectory
from mavscout.planner.trajectory.optimisation import optimise
from mavscout.planner.trajectory.routes import Routes
from mavscout.planner.trajectory.smoothing import resample
from mavscout.planner.trajectory.space import FlightSpace
from tests.scenarios.buildings import scene_of, shell
from tests.views import CAMERA, mapped, tour, two_rooms, view

SCENE = two_rooms()
START = np.array([1.0, 2.4, 1.2])


@pytest.fixture(scope="module")
def space():
    """Kept up frame by frame, while the grid grows."""
    frames = tour(SCENE, (1.5, 1.5, 1.2), (0.6, 0.6, 1.4), (4.5, 1.5, 1.2), (5.4, 0.6, 1.0))
    mapper = mapped(frames[:1], "none")
    space = FlightSpace(mapper.map.grid, 0.25, None, Bubble(START, 0.0, 1.0))
    for frame in frames[1:]:
        mapper.integrate(frame)
        space.update()
    return space


def to_faces(centres, points):
    """From each point to the nearest of the unit cubes around a tree's centres."""
    offsets = centres.data[centres.query(points, 40)[1]] - points[:, None]
    return np.linalg.norm(np.maximum(np.abs(offsets) - 0.5, 0), axis=2).min(1)


def test_clear_nodes_are_those_far_enough_from_all_that_is_not_free(space):
    free = space.grid.states == FREE
    walls = KDTree(np.argwhere(ndimage.binary_dilation(free) & ~free) + 0.5)
    nodes = np.argwhere(free[::2, ::2, ::2])
    gaps = to_faces(walls, 2 * nodes + 1)
    np.testing.assert_array_equal(np.argwhere(space.counts == space.full), nodes[gaps >= 5])
    np.testing.assert_allclose(
        space.clearance_at(space.to_world(2 * nodes[::50] + 1)), np.minimum(gaps[::50] * 0.05, 0.25), atol=1e-9
    )


def test_route_lengths_are_scipys(space):
    points = space.to_world(2 * np.argwhere(space.counts == space.full) + 1)
    pairs = KDTree(points).query_pairs(0.18, output_type="ndarray")
    graph = coo_array((np.linalg.norm(points[pairs[:, 0]] - points[pairs[:, 1]], axis=1), pairs.T), (len(points),) * 2)
    start = np.linalg.norm(points - START, axis=1).argmin()
    np.testing.assert_allclose(Routes(space, points[start]).lengths(points), dijkstra(graph, False, start), rtol=0.02)


@pytest.mark.parametrize("seed", range(6))
def test_a_path_keeps_clear_and_its_trajectory_keeps_the_limits(space, seed):
    routes, rng = Routes(space, START), np.random.default_rng(seed)
    goals = rng.uniform((3.4, 0, 0), (6, 3, 2.4), (200, 3))
    goal = goals[np.isfinite(routes.lengths(goals))][0]
    path = routes.path_to(goal)
    np.testing.assert_allclose(path[[0, -1]], [START, routes.snap(goal)])
    assert SCENE.proximity.distance(resample(path, 0.01)).min() > 0.23

    whole = Trajectory(path, Robot())
    for trajectory in whole, whole.braking(rng.uniform(0.5, whole.duration - 1)):
        positions = np.array([trajectory.position(time) for time in np.arange(0, trajectory.duration + 0.5, 0.2)])
        assert np.linalg.norm(np.diff(positions, axis=0), axis=1).max() / 0.2 <= 1.5
        assert np.linalg.norm(np.diff(positions, 2, axis=0), axis=1).max() / 0.2**2 <= 2.05
    assert trajectory.duration < 2


def test_a_straight_flight_takes_the_least_time():
    trajectory = Trajectory(np.linspace((0, 0, 0), (6, 0, 0), 61), Robot())
    assert 6 / 1.5 + 1.5 / 2 < trajectory.duration < 1.05 * (6 / 1.5 + 1.5 / 2)


def test_there_is_no_route_into_unknown_space(space):
    with pytest.raises(ValueError, match="no route"):
        Routes(space, START).path_to(np.array([7.0, 1, 1]))


def test_gain_is_through_the_door_and_not_behind_walls():
    frames = tour(SCENE, (0.6, 2.5, 1.2), (2.4, 2.6, 0.5), (2.4, 0.4, 1.9), (0.5, 0.4, 1.2), (0.5, 0.4, 0.4))
    gains = Gain(CAMERA, None).by_yaw(mapped(frames, "none").map.grid, np.array([2.7, 1.45, 1.2]))
    assert abs(YAWS[gains.argmax()]) < 1
    assert gains.max() > 0.2
    assert gains[np.abs(YAWS) > 2.4].max() < 0.05


def test_there_is_no_gain_in_the_sky():
    scene = scene_of(wall=shell((4, 4, 1.5), ceiling=False))
    grid = mapped(tour(scene, (1, 1, 0.8), (3, 3, 0.8), (1, 3, 0.5), (3, 1, 1.1)), "none").map.grid
    position = np.array([2, 2, 1.2])
    grid.states[:, :, int((1.6 - grid.origin[2]) / 0.05) :] = UNKNOWN
    assert Gain(CAMERA, None).by_yaw(grid, position).max() > 0.3
    assert Gain(CAMERA, scene.bounds).by_yaw(grid, position).max() < 0.02


def test_a_direction_viewed_from_nearby_gives_no_gain():
    grid, gain = mapped([view(SCENE, (1.2, 1.2, 1.2))], "none").map.grid, Gain(CAMERA, None)
    gain.remember(Pose.from_yaw((1.2, 1.2, 1.2), np.pi))
    backward = np.abs(YAWS).argmax()
    assert gain.by_yaw(grid, np.array([1.3, 1.3, 1.3]))[backward] == 0
    assert gain.by_yaw(grid, np.array([1.8, 1.3, 1.3]))[backward] > 1


def test_clearances_are_the_distances_to_the_nearest_voxel_that_is_not_free(space):
    rng, passable = np.random.default_rng(0), space.clearances.passable
    points = space.to_world(rng.choice(np.argwhere(passable), 500) + rng.uniform(-2, 3, (500, 3)))
    true = 0.05 * to_faces(KDTree(np.argwhere(~passable) + 0.5), space.to_voxels(points))
    np.testing.assert_allclose(space.clearance_at(points), np.minimum(true, space.clearance), atol=1e-9)


@pytest.mark.parametrize("seed", range(6))
def test_an_optimised_path_swings_through_a_corner_without_stopping(hall, seed):
    rng = np.random.default_rng(seed)
    robot = Robot()
    before, after = rng.uniform(-np.pi, np.pi) + np.array([0, rng.choice([-1, 1]) * rng.uniform(0.5, np.pi / 2)])
    heading, onward = (np.array([np.cos(yaw), np.sin(yaw), 0]) for yaw in (before, after))
    corners = np.array([4, 4, 1.2]) + np.array([-0.7 * heading, (0, 0, 0), 2.5 * onward])
    path = optimise(hall, corners, 1.4 * heading, robot)
    np.testing.assert_allclose(path[[0, -1]], corners[[0, -1]], atol=1e-9)
    trajectory = Trajectory(path, robot, 1.4)
    assert trajectory.start_speed > 1.3
    np.testing.assert_allclose(trajectory.velocity(0.01, 0.02), 1.4 * heading, atol=0.15)
    assert min(np.linalg.norm(trajectory.velocity(time, 0.02)) for time in np.arange(0.1, 1.5, 0.1)) > 0.85
    assert np.linalg.norm(path - corners[1], axis=1).min() < 0.35


@pytest.fixture(scope="module")
def hall():
    scene = scene_of(wall=shell((8, 8, 2.4)))
    grid = mapped(tour(scene, (4, 4, 1.2), (2, 2, 1.2), (6, 6, 1.2)), "none").map.grid
    space = FlightSpace(grid, 0.25, None, Bubble(np.array([4, 4, 1.2]), 0.3, 0.6))
    space.update()
    return space
