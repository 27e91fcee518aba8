"""mAcc and f-mIoU of our recipe, its ablations and the paper's recipe, on the same keyframes.

    python benchmarks/semantics.py CACHE [RECIPE ...]

The paper's recipe takes about ten minutes a home; maps are kept in CACHE.
"""

import json
import sys
import time
from functools import cache
from itertools import islice
from pathlib import Path

import numpy as np
from common import flight, print_table, scene_of

from mavscout.core.frame import Frame
from mavscout.core.pose import Pose
from mavscout.core.robot import Robot
from mavscout.env.sensors import DepthNoise, measure_depth
from mavscout.evaluation.semantics import score_labels
from mavscout.mapping.config import MapConfig
from mavscout.mapping.files import load_map, save_map
from mavscout.mapping.mapper import Mapper
from mavscout.perception.config import CLIP, PerceptionConfig, load_encoder
from mavscout.perception.keyframes import KeyframeConfig, KeyframeSelector
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.render import Renderer

HOMES = "apartment-2bed", "apartment-3bed"
KEYFRAMES = 100
RECIPES = {
    "default": ({}, {}),
    "no-fusion": ({}, {"fusion": "first"}),
    "no-oversegmentation": ({}, {"oversegment": False}),
    "monolithic": ({"submap_keyframes": 10**9}, {}),
    "no-shell": ({}, {"shell": 0}),
    "clip": ({}, {"model": CLIP}),
    "paper": ({}, {"preset": "paper"}),
}


@cache
def keyframes(home, folder):
    """Their poses are kept, so that every recipe gets the same frames whenever it is run."""
    path, camera = folder / f"{home}-poses.npy", Robot().camera.model
    if not path.exists():
        chosen = islice(filter(KeyframeSelector(KeyframeConfig()).accepts, flight(home)), KEYFRAMES)
        np.save(path, [frame.T_world_camera.matrix for frame in chosen])
    renderer, frames = Renderer(load_scene(scene_of(home))), []
    for second, pose in enumerate(map(Pose.from_matrix, np.load(path))):
        view = renderer.render(camera, pose)
        frames.append(Frame(second, view.colour, measure_depth(view.depth, camera, DepthNoise(), None), camera, pose))
    return frames


def build(home, recipe, path):
    """Saves the map, and beside it the CPU seconds that a keyframe took."""
    geometry, perception = RECIPES[recipe]
    config = MapConfig(submap_frames=1, submap_overlap=0, **geometry)
    frames, mapper = (
        keyframes(home, path.parent),
        Mapper(config, PerceptionConfig(keyframes={"distance": 0, "novelty": 0}, **perception)),
    )
    mapper.integrate(frames[0])  # loads the kernels
    mapper.finish()
    started = time.process_time()
    for frame in frames[1:]:
        mapper.integrate(frame)
    mapper.finish()
    path.with_suffix(".json").write_text(json.dumps((time.process_time() - started) / (len(frames) - 1)))
    save_map(mapper.map, path)


def measure(home, recipe, folder):
    path = folder / f"{home}-{recipe}.npz"
    if not path.exists():
        build(home, recipe, path)
    map = load_map(path)
    score = score_labels(map, load_encoder(map.perception), load_scene(scene_of(home)))
    return 100 * score.mean_accuracy, 100 * score.weighted_iou, json.loads(path.with_suffix(".json").read_text())


def main(folder, *recipes):
    Path(folder).mkdir(exist_ok=True)
    rows = []
    for recipe in recipes or RECIPES:
        accuracy, iou, seconds = np.mean([measure(home, recipe, Path(folder)) for home in HOMES], axis=0)
        rows.append([recipe, f"{accuracy:.1f}", f"{iou:.1f}", f"{seconds:.2f}"])
    print_table(["recipe", "mAcc", "f-mIoU", "CPU s a keyframe"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
