"""The baselines' utilities, against the formulas of their papers."""

import numpy as np
import pytest

from mavscout import Robot, Stack
from mavscout.core.pose import wrap
from tests.views import tour, two_rooms

SCENE = two_rooms(bed=((0.2, 0.2, 0), (1.8, 1.0, 0.6)))
ROBOT = Robot(max_speed=0.6, max_yaw_rate=0.5)


def candidates(agent):
    stack = Stack({"agent": agent, "query": "bed", "perception": {"mode": "oracle", "latency": 0}}, ROBOT)
    for frame in tour(SCENE, (1.5, 2.0, 1.2)):
        stack.observe(frame)
    stack.agent.planner.observe(stack.frame)
    viewer, viewpoints, utilities = stack.agent.planner.propose()
    lengths = viewer.routes.lengths(np.array([viewpoint.position for viewpoint in viewpoints]))
    turns = np.abs(wrap(np.array([viewpoint.yaw for viewpoint in viewpoints]) - stack.frame.T_world_body.yaw))
    gains = np.array([viewpoint.gain for viewpoint in viewpoints])
    assert len(viewpoints) == 20
    assert 0 < (lengths / 0.6 > turns / 0.5).sum() < 20
    return stack.agent, viewpoints, utilities, gains / np.maximum(np.maximum(lengths / 0.6, turns / 0.5), 0.2)


def test_frontier_divides_the_gain_by_the_slower_of_flying_and_turning():
    _, _, utilities, expected = candidates("frontier")
    assert utilities == pytest.approx(expected)


def test_findanything_weights_that_by_the_similarity_in_a_cube_and_by_half_of_beta_elsewhere():
    agent, viewpoints, utilities, plain = candidates("findanything")
    weights = utilities / plain
    at_the_bed = weights > 0.15
    assert at_the_bed.any()
    assert weights[at_the_bed] == pytest.approx(agent.matches[at_the_bed])
    assert weights[~at_the_bed] == pytest.approx(0.15 / 2)
    positions = np.array([viewpoint.position for viewpoint in viewpoints])
    assert SCENE.instances[-1].box.distance(positions[at_the_bed]).max() < 1.4
