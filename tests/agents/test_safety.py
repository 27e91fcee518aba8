"""Margins, take-off, thin things, and the ways through that a flight must take or name."""

from dataclasses import replace

import numpy as np
import pytest

from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.mapping.volumes.grid import OCCUPIED
from mavscout.report.figures import headlines
from mavscout.scenarios.scene import Start
from tests.scenarios.buildings import box, scene_of, shell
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
    scene = two_rooms(
        start=(1.5, 1.5, 0.17),
    )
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


def test_it_crawls_through_a_door_that_has_no_room_for_a_route():
    flight = Flight(two_rooms(doorway=0.52, jamb=((2.97, 0.9, 0), (3.04, 1.02, 2.4))), duration=90)
    assert flight.status == "complete"
    assert flight.positions[:, 0].max() > 3.5
    assert flight.clearances.min() > 0.05


def storeys(side):
    """Two rooms, one above the other, and a square shaft of 1 m between them."""
    slabs = {"floor": box((0, 0, 2), (3 - side, 3, 3)), "slab": box((3 - side, 0, 2), (3, 3 - side, 3))}
    return replace(scene_of(wall=shell((3, 3, 5)), **slabs), start=Start(position=(1, 1, 1)))


def test_it_climbs_a_wide_shaft():
    flight = Flight(storeys(1.3), robot={"max_yaw_rate": 2, "camera": TINY})
    assert flight.status == "complete"
    assert flight.positions[:, 2].max() > 3


def test_a_shaft_that_it_cannot_see_up_is_named():
    flight = Flight(storeys(0.65), robot={"max_yaw_rate": 2, "camera": TINY})
    assert flight.status == "blocked"
    assert [opening.position[:2] for opening in flight.openings] == [pytest.approx((2.67, 2.67), abs=0.35)]
    result = {"targets": {}, "queries": [], "findings": [], "scene": {"completeness_observable": 0.5}}
    assert headlines(result | {"openings": [{"position": [2.7, 2.7, 2]}]})[-1].endswith("at (2.7, 2.7, 2.0).")


def test_among_people_a_flight_ends_once_the_map_has_stopped_growing():
    """`random` would never end by itself."""
    room = replace(scene_of(wall=shell((4, 4, 2.4))), start=Start(position=(1, 1, 1.2)))
    flight = Flight(
        room, agent="random", movers={"people": 1}, map={"voxel": 0.1}, robot={"max_yaw_rate": 3, "camera": TINY}
    )
    assert flight.status == "complete"
