"""What the planner holds in the world frame moves when a loop is closed."""

from dataclasses import replace

import numpy as np
import pytest

from mavscout.core.pose import Pose
from mavscout.core.robot import Robot
from mavscout.mapping.config import MapConfig
from mavscout.mapping.mapper import Mapper
from mavscout.perception.config import PerceptionConfig
from mavscout.planner.config import PlannerConfig, ScoutConfig
from mavscout.planner.gain import Gain
from mavscout.planner.pilot import Pilot
from mavscout.planner.pilot.retreat import retreat, severed
from mavscout.planner.tours.surface_samples import SurfaceSamples
from mavscout.planner.tours.utility import Utility
from mavscout.planner.trajectory import Trajectory
from tests.views import CAMERA, mapped, tour, two_rooms, view

START = np.array([1.5, 2.0, 1.2])
SHIFT = Pose.from_yaw((0, 0.6, 0), 0)


def move_everything(map, T_new_old):
    anchors = {submap.time: T_new_old @ submap.T_submap_anchor for submap in map.submaps}
    map.correct(T_new_old, anchors.__getitem__)


def test_the_path_and_the_way_home_move():
    map, T_new_old = mapped(tour(two_rooms(), START), "none").map, Pose.from_yaw((0.05, 0, 0), 0.01)
    pilot = Pilot(map, Robot(), PlannerConfig(), None)
    pilot.observe(0.0, Pose.from_yaw(START, 0))
    pilot.fly(Trajectory(path := np.linspace(START, (2.0, 2.0, 1.2), 6), Robot()), [])
    move_everything(map, T_new_old)
    pilot.observe(0.2, T_new_old @ Pose.from_yaw(START, 0))
    np.testing.assert_allclose(pilot.path, T_new_old.apply(path))
    np.testing.assert_allclose(pilot.home, T_new_old.apply(START))


def test_a_retreat_after_a_loop_closure_goes_through_the_door_and_not_the_wall_beside_it():
    """The first submap is right. All later ones, with the door in them, have slipped along the wall."""
    scene = two_rooms(doorway=0.46)
    eyes = [np.array([x, 1.23, 1.2]) for x in (0.5, 1.6, 2.6, 3.4, 4.5, 5.5)]
    mapper = Mapper(MapConfig(submap_frames=10, submap_keyframes=1), PerceptionConfig(mode="none"))
    pilot, truth = Pilot(mapper.map, Robot(), PlannerConfig(), None), {}
    for index, frame in enumerate(tour(scene, *eyes)):
        truth[frame.time] = frame.T_world_camera
        slipped = replace(frame, T_world_camera=(SHIFT if index >= 10 else Pose()) @ frame.T_world_camera)
        mapper.integrate(slipped)
        pilot.observe(frame.time, slipped.T_world_body)
    mapper.correct(SHIFT.inverse(), truth)
    pilot.observe(100.0, Pose.from_yaw(eyes[-1], 0))
    assert pilot.trail.positions[:, 1] == pytest.approx(1.23)
    to_the_door = retreat(pilot, severed(pilot))
    pilot.observe(101.0, Pose.from_yaw(to_the_door.points[-1], 0))
    way = retreat(pilot, severed(pilot))
    assert way.points[-1, 0] < 3
    assert scene.proximity.distance(way.points).min() > 0.2


def test_directions_that_were_viewed_give_no_gain_where_they_have_moved_to():
    map = mapped([view(two_rooms(), START)], "none").map
    gain = Gain(CAMERA, None, map)
    for yaw in np.arange(8) * np.pi / 4:
        gain.remember(Pose.from_yaw(START, yaw))
    assert not gain.by_yaw(map.grid, START).any()
    move_everything(map, SHIFT)
    assert gain.by_yaw(map.grid, START).any()
    assert not gain.by_yaw(map.grid, SHIFT.apply(START)).any()


def test_a_place_that_views_failed_to_show_is_distrusted_where_it_has_moved_to():
    map, place = mapped(tour(two_rooms(), START), "none").map, np.array([2.55, 1.95, 1.35])
    utility = Utility(map, CAMERA, ScoutConfig())

    def evaluate(point, yaw):
        utility.remember(Pose.from_yaw(START, yaw))
        voxels = (point[None] - map.grid.origin) / map.grid.voxel
        return utility.evaluate(map.grid, SurfaceSamples(voxels, voxels, *np.array([[0.0], [0], [1]])), [])[0][0]

    assert [evaluate(place, yaw) for yaw in (np.pi, 0, np.pi)] == pytest.approx([1, 0, 0.3])
    move_everything(map, SHIFT)
    assert [evaluate(point, np.pi) for point in (place, SHIFT.apply(place))] == pytest.approx([1, 0.3])
