"""People and moved furniture: how they behave, and what the map and the planner make of them."""

from dataclasses import replace

import numpy as np
import pytest

from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.env.explore import ExploreEnv
from mavscout.mapping.config import MapConfig
from mavscout.mapping.mapper import Mapper
from mavscout.mapping.volumes.grid import FREE
from mavscout.perception.config import PerceptionConfig
from mavscout.planner.pilot import Pilot
from mavscout.scenarios.people import RADIUS
from mavscout.scenarios.scene import Start
from mavscout.scenarios.walkways import Walkways
from tests.scenarios.buildings import box, named, room, scene_of, shell
from tests.views import two_rooms

SMALL = {"camera": {"width": 96, "height": 72}}
START = {"position": (1, 2, 1.2)}
HOVER, TURN = np.zeros(4), np.array([0, 0, 0, 1.0])


def centres(env):
    return np.array([person.box.centre for person in env.movers.people.instances])


def stroll(seed, steps):
    with ExploreEnv(room(), labels=True, robot=SMALL, movers={"people": 3}) as env:
        env.reset(seed=seed)
        return [(env.step(HOVER)[4], centres(env), env.frame) for _ in range(steps)]


@pytest.fixture(scope="module")
def strolled():
    return stroll(0, 100)


def test_people_walk_at_their_speed_and_keep_off_things_and_the_robot(strolled):
    places = np.array([centres for _, centres, _ in strolled])
    steps = np.linalg.norm(np.diff(places[..., :2], axis=0), axis=2)
    assert steps.sum(0).min() > 4
    assert np.median(steps[steps > 0]) == pytest.approx(0.8 / 5, rel=0.2)
    assert room().proximity.distance(places.reshape(-1, 3)).min() > RADIUS - 0.05
    assert 0.3 < min(info["clearance"] for info, _, _ in strolled) < 1.0


def test_people_show_in_depth_and_labels_where_they_stand(strolled):
    seen = 0
    for _, places, frame in strolled:
        mask = frame.labels.instances == frame.labels.names.index("person")
        points = replace(frame, depth=np.where(mask, frame.depth, np.nan)).points()
        assert (np.linalg.norm((points[:, None] - places)[..., :2], axis=2).min(1) < 0.5).all()
        seen += len(points)
    assert seen > 10_000


def test_the_seed_repeats_a_walk(strolled):
    np.testing.assert_array_equal(stroll(0, 5)[4][2].colour, strolled[4][2].colour)
    assert not np.allclose(stroll(1, 5)[4][1], strolled[4][1])


def test_flying_into_a_person_is_a_collision():
    with ExploreEnv(room(), robot=SMALL, movers={"people": 1, "speed": 0.01}) as env:
        env.reset(seed=0)
        for _ in range(40):
            towards = (centres(env)[0] - env.frame.T_world_camera.position) * (1, 1, 0)
            if env.step(np.append(0.5 * towards / np.linalg.norm(towards), 0))[2]:
                break
        assert np.linalg.norm(towards) < 0.6
        assert env.scene.proximity.distance(env.frame.T_world_camera.position[None])[0] > 0.16


def test_a_route_goes_through_the_doorway():
    scene = two_rooms()
    route = Walkways(scene, np.array(scene.start.position)).route(np.array([0.5, 0.5, 0]), np.array([5, 0.5, 0]))
    assert route[-1, 0] > 4
    assert scene.proximity.distance(route + np.array([0, 0, 1.0])).min() > RADIUS - 0.05


def test_furniture_moves_unseen_and_the_map_forgets_where_it_was():
    scene = replace(
        scene_of(wall=shell((6, 5, 2.5)), crate=box((4, 1.5, 0), (4.6, 2.1, 1.6))), start=Start(position=(2, 2, 1.2))
    )
    old, new = np.array([[3.98, 1.8, 1.2]]), np.array([[3.98, 3.3, 1.2]])
    mapper = Mapper(MapConfig(), PerceptionConfig(mode="none"))

    def gap(point):
        return np.linalg.norm(mapper.map.mesh().vertices - point, axis=1).min()

    with ExploreEnv(
        scene, robot=SMALL, movers={"furniture": [{"label": "crate", "shift": [0, 1.5], "after": 1}]}
    ) as env:

        def fly(action, steps):
            for _ in range(steps):
                env.step(action)
                mapper.integrate(env.frame)

        env.reset(seed=0)
        fly(HOVER, 25)
        assert env.movers.scene is scene
        assert gap(old) < 0.1 < 1 < gap(new)
        fly(TURN, 42)
        assert mapper.map.grid.state_at(new + 0.03)[0] != FREE  # at once, though the mesh takes some seconds
        fly(HOVER, 35)
        np.testing.assert_allclose(named(env.movers.scene, "crate").box.low, (4, 3, 0))
        assert gap(new) < 0.1 < 1 < gap(old)
        assert mapper.map.grid.state_at(old)[0] == FREE
        env.reset(seed=0)
        assert env.movers.scene is scene


def test_the_drone_flies_around_a_crate_that_was_put_on_the_way_that_it_planned():
    scene = scene_of(wall=shell((5.8, 4, 2.5)), crate=box((3, 3, 0), (3.6, 3.9, 2.5)))
    movers = {"furniture": [{"label": "crate", "shift": [0.9, -1.5], "after": 4}]}
    config = RunConfig.parse(
        {"robot": SMALL | {"max_speed": 0.5}, "perception": {"mode": "none"}, "movers": movers, "start": START}
    )
    mapper, goal, paths = Mapper(config.map, config.perception), np.array([5.2, 2, 1.2]), []
    pilot = Pilot(mapper.map, config.robot, config.planner, scene.bounds)
    with config.open_env(scene) as env:
        env.reset(seed=0)
        while np.linalg.norm(env.frame.T_world_body.position - goal) > 0.2:
            mapper.integrate(env.frame)
            pilot.observe(env.frame.time, env.frame.T_world_body)
            # It sets off half way through its take-off turn, with its back to the crate.
            if env.frame.time == 4.4 or not pilot.busy:
                paths.append(pilot.onward(pilot.routes().corners_to(goal)))
                pilot.fly(paths[-1], [(0.0, 0.0)])
            assert not any(env.step(pilot.command().to_action(config.robot))[2:4])
            assert env.frame.time < 40
        first, *_, last = (env.movers.distance(path.points).min() for path in paths)
    assert first < 0.05 < config.robot.radius < last


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ({"movers": {"furniture": [{"label": "bedd"}]}}, "did you mean 'bed'"),
        ({"movers": {"furniture": [{"label": "bed", "number": 1}]}}, "has 1 of 'bed'"),
        ({"movers": {"people": 1}, "sim": "pybullet"}, "builtin"),
    ],
)
def test_movers_that_cannot_be_had_are_refused(config, cause):
    with pytest.raises(InputError, match=cause):
        ExploreEnv(room(), **config)
