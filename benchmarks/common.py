"""What the benchmarks share: the test homes, frames from a flight, and tables."""

import os
import timeit
from pathlib import Path

import numpy as np

from mavscout import FrontierAgent, Stack, Stop
from mavscout.config import RunConfig

DATA = Path(os.environ.get("MAVSCOUT_TEST_DATA", Path(__file__).parents[2] / "shared" / "data"))
HOMES = ("studio", "apartment-2bed", "apartment-3bed", "house-4bed", "house-attic")


def scene_of(name):
    """A test home's file, or any other scene's name as it is."""
    return str(DATA / "homes" / f"{name}.glb") if name in HOMES else name


def flight(name, **settings):
    """The frames of a `frontier` flight, which needs no model."""
    config = RunConfig.parse({"scene": scene_of(name), "perception": {"mode": "none"}, **settings})
    with config.open_env() as env:
        stack = Stack(config.stack, config.robot, env.scene.bounds, policy=FrontierAgent)
        env.reset(seed=config.seed)
        while True:
            yield env.frame
            command = stack.step(env.frame)
            if isinstance(command, Stop) or any(env.step(command.to_action(config.robot))[2:4]):
                return


def seconds(job, rounds=5):
    """The median time of a call, after one to warm up."""
    return np.median(timeit.repeat(job, number=1, repeat=rounds + 1)[1:])


def print_table(heading, rows):
    """As Markdown."""
    for row in (heading, ["---"] * len(heading), *rows):
        print("|", " | ".join(map(str, row)), "|", flush=True)
