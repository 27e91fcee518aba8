"""The stack, driven from a loop of one's own."""

from dataclasses import replace

import numpy as np
import pytest

from mavscout import Camera, InputError, Robot, RunConfig, Stack, Stop
from mavscout.mapping.volumes.grid import Grid
from tests.views import SMALL, Flight, mapped, tour, two_rooms, view

SCENE = two_rooms(start=(0.8, 2.4, 1.2), bed=((4.6, 2.1, 0), (5.8, 2.9, 0.6)))


def fly(config, robot=SMALL, stack_robot=None, epoch=0.0, duration=60):
    """Returns the stack, how it stopped, the path and the least clearance."""
    with RunConfig.parse({"robot": robot, "perception": {"mode": "oracle"}}).open_env(SCENE) as env:
        stack = Stack({"perception.mode": "oracle"} | config, Robot.parse(stack_robot or robot), duration=duration)
        env.reset(seed=0)
        path, clearance = [], np.inf
        while env.frame.time < duration:
            command = stack.step(replace(env.frame, time=epoch + env.frame.time))
            if isinstance(command, Stop):
                break
            clearance = min(clearance, env.step(command.to_action(stack.robot))[4]["clearance"])
            path.append(env.frame.T_world_body.position)
    return stack, command, np.array(path), clearance


def test_time_stamps_since_1970_serve_for_missions_and_the_way_home():
    config = {"query": "sofa", "mission": {"changes": [{"time": 3, "query": "bed"}], "return_home": True}}
    stack, stop, path, clearance = fly(config, epoch=1.8e9, duration=16)
    assert (stop, stack.ending) == (Stop.COMPLETE, "budget")
    assert list(stack.mission.asked) == ["sofa", "bed"]
    away = np.linalg.norm(path - SCENE.start.position, axis=1)
    assert away.max() > 1.5
    assert away[-1] < 0.2
    assert clearance > 0.05


def test_the_rate_of_the_frames_counts_and_not_the_nominal_one():
    slow, nominal = ({"camera": SMALL["camera"] | {"rate": rate}} for rate in (4, 30))
    _, stop, path, clearance = fly({}, slow, nominal)
    assert stop is Stop.COMPLETE
    assert path[:, 0].max() > 3.5
    assert clearance > 0.05


def test_a_camera_off_the_centre_is_simulated_and_flown_with():
    stack, stop, path, clearance = fly({}, {"camera": SMALL["camera"] | {"position": [0.12, 0, 0.04]}})
    assert (stack.frame.T_world_body.inverse() @ stack.frame.T_world_camera).position == pytest.approx([0.12, 0, 0.04])
    assert np.median(SCENE.proximity.distance(stack.frame.points(4))) < 0.005
    assert stop is Stop.COMPLETE
    assert path[:, 0].max() > 3.5
    assert clearance > 0.05


def test_frames_that_it_cannot_fly_by_are_refused():
    stack, frame = Stack({"perception.mode": "none"}, Robot()), view(SCENE, (1, 1, 1))
    with pytest.raises(InputError, match="needs a stack with an `estimator`"):
        stack.step(frame.unposed._replace(time=-1))
    stack.step(frame)
    with pytest.raises(InputError, match="time order"):
        stack.step(frame)
    with pytest.raises(InputError, match=r"horizontal_fov=1\.000"):
        stack.step(view(SCENE, (1, 1, 1), time=1, camera=Camera.from_fov(64, 48, 1.0)))
    with pytest.raises(InputError, match="only maps"):
        Stack({"perception.mode": "none"}, None).step(frame)
    with pytest.raises(InputError, match="voxel must be at most"):
        Stack({"perception.mode": "none", "map.voxel": 0.3}, Robot())


def test_an_agent_that_keeps_the_searches_sees_a_redirect():
    class Keeper:
        def __init__(self, briefing):
            self.searches = briefing.searches

    stack = Stack({"query": "bed", "perception.mode": "oracle"}, Robot(), policy=Keeper)
    stack.mission.redirect("sofa")
    for frame in tour(SCENE, (1, 1, 1))[:2]:
        stack.observe(frame)
    assert [search.text for search in stack.agent.searches] == ["sofa"]


def test_the_grid_is_the_same_whenever_it_was_read():
    frames = tour(SCENE, (1.5, 1.5, 1.2), (4.5, 1.5, 1.2))
    often = mapped([], "none")
    for frame in frames:
        often.integrate(frame)
        revision = often.map.revision
        assert isinstance(often.map.grid, Grid)
        assert often.map.revision == revision
    once = mapped(frames, "none")
    for name in ("origin", "states", "frontiers"):
        np.testing.assert_array_equal(getattr(once.map.grid, name), getattr(often.map.grid, name))


def test_a_flight_among_people_leaves_in_the_map_only_what_was_seen():
    flight = Flight(two_rooms(doorway=1.0), agent="scout", movers={"people": 1}, duration=30)
    assert flight.map.volume.clock == flight.map.revision.volume
