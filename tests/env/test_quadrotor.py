import numpy as np
import pytest

from mavscout.core.pose import Pose
from mavscout.core.robot import Command, Robot
from mavscout.env.quadrotor import Quadrotor
from mavscout.scenarios.scene import Start


@pytest.mark.parametrize("radius", [0.05, 0.15, 0.22, 0.6])
def test_any_size_keeps_to_its_velocity_while_it_jinks_and_swings_its_heading(radius):
    quadrotor = Quadrotor(Robot(radius=radius, max_speed=4, max_acceleration=6, max_yaw_rate=4))
    quadrotor.reset(Start(position=(0, 0, 1)))
    rng = np.random.default_rng(0)
    velocity = np.zeros(3)
    for step in range(200):
        change = rng.normal(size=3)
        velocity = 0.97 * velocity + 0.7 * change / np.linalg.norm(change)
        heading = Pose.from_yaw((0, 0, 0), -quadrotor.state.T_world_body.yaw)
        quadrotor.step(Command(heading.apply(velocity), 4 if step // 3 % 2 or step % 7 == 0 else -4))
        assert np.linalg.norm(quadrotor.state.velocity - quadrotor.reference.lagging) < 0.15
