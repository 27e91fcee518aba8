"""Submaps against one monolithic map, once round a ring of corridors 112 m long, under `--poses drift`.

    python benchmarks/slam_loop.py

Every map gets the same frames, and is aligned rigidly by its trajectory before it is scored.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import trimesh
from common import print_table

from mavscout import Stack
from mavscout.core.frame import Frame
from mavscout.core.pose import T_BODY_CAMERA, Pose
from mavscout.core.robot import CameraConfig
from mavscout.env.sensors import DepthNoise, measure_depth
from mavscout.evaluation.drift import Drift, DriftConfig
from mavscout.evaluation.trajectories import align_map
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.render import Renderer

SIDES, WIDTH, HEIGHT, STEP, SEEDS = (36.0, 20.0), 3.0, 2.6, 0.3, range(5)
VARIANTS = {
    "submaps, with loop closure": ({}, {}),
    "monolithic, with loop closure": ({"monolithic": True}, {}),
    "monolithic, without": ({"monolithic": True}, {"loops": False}),
}


def ring():
    boxes = [[(-gap, -gap, 0), (SIDES[0] + gap, SIDES[1] + gap, HEIGHT)] for gap in (WIDTH / 2, -WIDTH / 2)]
    with TemporaryDirectory() as folder:
        trimesh.util.concatenate([trimesh.creation.box(bounds=box) for box in boxes]).export(
            path := Path(folder, "ring.stl")
        )
        return load_scene(str(path))


def frames(scene):
    """Along the middle, turning on the spot at the corners, and 6 m past the start."""
    camera, renderer, rng, poses, at = CameraConfig().model, Renderer(scene), np.random.default_rng(0), [], np.zeros(2)
    for leg, length in enumerate([*SIDES, *SIDES, 6.0]):
        yaw = leg * np.pi / 2
        poses += [Pose.from_yaw((*at, 1.3), turn) for turn in np.linspace(yaw - np.pi / 2, yaw, 10)] * (leg > 0)
        for _ in range(count := round(length / STEP)):
            at = at + length / count * np.array([np.cos(yaw), np.sin(yaw)])
            poses.append(Pose.from_yaw((*at, 1.3), yaw))
    for index, pose in enumerate(body @ T_BODY_CAMERA for body in poses):
        depth = measure_depth(renderer.render(camera, pose).depth, camera, DepthNoise(enabled=True), rng)
        yield Frame(index / 5, None, depth, camera, pose)


def rmse(scene, frames, seed, map, drift):
    truth = {frame.time: frame.T_world_camera for frame in frames}
    estimator = Drift(DriftConfig(**drift), iter(truth.values()).__next__, np.random.default_rng(seed))
    stack = Stack({"map": map, "perception.mode": "none"}, None, estimator=estimator)
    for frame in frames:
        stack.observe(frame)
    stack.localiser.finish(lambda track: align_map(track, truth))
    return np.sqrt(np.mean(scene.proximity.distance(stack.map.mesh().sample(30, np.random.default_rng(0))[0]) ** 2))


if __name__ == "__main__":
    scene = ring()
    flown = list(frames(scene))
    errors = ((name, [100 * rmse(scene, flown, seed, *keys) for seed in SEEDS]) for name, keys in VARIANTS.items())
    heading = "mesh RMSE (cm)", *(f"seed {seed}" for seed in SEEDS), "mean"
    print_table(heading, ([name, *np.round([*row, np.mean(row)], 1)] for name, row in errors))
