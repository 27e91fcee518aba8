"""A step with a 320 x 240 RGB-D frame, and a whole episode, against PyBullet's own renderer and Gazebo.

PyBullet only draws, without textures. Gazebo only simulates, by the commands of the same flight.
"""

from threading import Event
from time import perf_counter

import numpy as np
import pybullet
from common import scene_of

from mavscout.config import RunConfig
from mavscout.env.explore import ExploreEnv
from mavscout.episode import Episode
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.truth import Truth

CONFIG = RunConfig(scene=scene_of("house-4bed"), query="bed")
STEPS = 100


def episode(config):
    """The wall time for each frame, the commands, and the camera's poses."""
    actions, poses = [], []
    with config.open_env() as env:
        scorer = Scorer(Truth(env.scene, env.reachable, config.robot.camera.model, config.evaluation), ["bed"])
        step = env.step
        env.step = lambda action: actions.append(action) or step(action)
        outcome = Episode(config, env, scorer).fly(lambda _: poses.append(env.frame.T_world_camera), Event())
    return outcome.result["wall_seconds"] / len(actions), actions, poses


def replay(sim, actions):
    """Without feedback the flight strays, so it is timed only until it hits something."""
    with ExploreEnv(CONFIG.scene, sim=sim) as env:
        env.reset(seed=0)
        times = [perf_counter()]
        for action in actions:
            collided = env.step(action)[2]
            times.append(perf_counter())
            if collided:
                break
    return np.diff(times).mean()


def tiny_renderer(poses):
    pybullet.connect(pybullet.DIRECT)
    triangles = ExploreEnv(CONFIG.scene).scene.mesh.triangles
    for part in np.array_split(triangles, len(triangles) // 10_000 + 1):
        corners = part.reshape(-1, 3).tolist()
        shape = pybullet.createVisualShape(pybullet.GEOM_MESH, vertices=corners, indices=list(range(len(corners))))
        pybullet.createMultiBody(0, baseVisualShapeIndex=shape)
    lens, started = pybullet.computeProjectionMatrixFOV(73.74, 4 / 3, 0.1, 5), perf_counter()
    for pose in poses:
        view = pybullet.computeViewMatrix(pose.position, pose.position + pose.rotation[:, 2], -pose.rotation[:, 1])
        pybullet.getCameraImage(320, 240, view, lens, flags=pybullet.ER_NO_SEGMENTATION_MASK)
    return (perf_counter() - started) / len(poses)


def measure():
    episode(CONFIG.model_copy(update={"duration": 10}))  # compiles the kernels
    whole, actions, poses = episode(CONFIG)
    ours, gazebo = (replay(sim, actions[:STEPS]) for sim in ("builtin", "gazebo"))
    yield "a simulator step", ours, "PyBullet", tiny_renderer(poses[:STEPS:5])
    yield "a simulator step", ours, "Gazebo", gazebo
    yield f"a whole episode of {len(actions)} frames, for each", whole, "Gazebo", gazebo
