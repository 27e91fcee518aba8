"""Margins, take-off, thin things, and the ways through that a flight must take or name."""

from dataclasses import replace

import numpy as np
import pytest

from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.mapping.volumes.grid import OCCUPIED
from mavscout.scenarios.scene import Start
from tests.scenarios.buildings import scene_of, shell
from tests.views import Flight, mapped, two_rooms, view

TINY = {"width": 64, "height": 48}


def check_start(scene, **settings):
    config = RunConfig.parse(settings)
    env = config.open_env(scene)
    env.reset(seed=0)
    config.check_start(env)


def test_a_start_with_a_rail_where_the_camera_cannot_see_is_refused():
    with pytest.raises(InputError, match=r"too tight: something at \[1\.6"):
        check_start(two_rooms(rail=((1.65, 0, 1.34), (1.67, 3, 1.36))))
    check_start(two_rooms(rail=((1.95, 0, 1.34), (1.97, 3, 1.36))))


def test_a_box_that_is_too_low_is_named():
    with pytest.raises(InputError, match=r"too low: 0\.50 m"):
        check_start(replace(scene_of(wall=shell((4, 4, 0.5), ceiling=False)), start=Start(position=(2, 2, 0.25))))


@pytest.mark.parametrize(("agent", "voxel"), [("scout", 0.05), ("frontier", 0.1)])
def test_it_takes_off_from_the_floor_and_never_sinks(agent, voxel):
    scene = two_rooms(start=(1.5, 1.5, 0.17), **{"mat": ((0, 0, 0), (3, 3, 0.001))})
    check_start(scene, map={"voxel": voxel})
    flight = Flight(scene, agent=agent, duration=16, map={"voxel": voxel}, robot={"camera": TINY})
    assert flight.positions[:, 2].max() > 0.5
    assert flight.clearances.min() > 0.015


@pytest.mark.parametrize("rate", [2, 20])
def test_a_fast_robot_with_coarse_voxels_keeps_its_distance(rate):
    robot = {"max_speed": 4, "max_acceleration": 6, "max_yaw_rate": 3, "camera": TINY | {"rate": rate}}
    flight = Flight(two_rooms(doorway=0.8), agent="scout", robot=robot, map={"voxel": 0.1}, duration=200 / rate)
    assert flight.positions[:, 0].max() > 3.5
    assert flight.clearances.min() > 0.05


def test_a_wire_that_was_seen_stays_an_obstacle_when_later_rays_miss_it():
    wired = two_rooms(wire=((2.02, 0, 1.21), (2.03, 3, 1.23)))
    frames = [view(wired, (1, 1.5, 1.2))] + [view(two_rooms(), (1.4, 1.5, 1.2))] * 5
    assert mapped(frames, "none").map.grid.state_at(np.array([2.02, 1.51, 1.22])) == OCCUPIED
