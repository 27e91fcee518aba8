"""What a thousand resets leave behind: memory, open files, threads and processes.

    python benchmarks/resets.py [RESETS]

Each reset is followed by a step. The camera is small, since a leak does not need a large one to show. An episode's own
map varies in size, so the medians of the second and of the last tenth of the resets are compared.
"""

import gc
import sys

import gymnasium
import numpy as np
import psutil
from common import print_table

ROBOT = {"max_yaw_rate": 4, "camera": {"width": 64, "height": 48, "rate": 2}}
EXPLORE = {"id": "mavscout/Explore-v0", "robot": ROBOT, "start": "random", "labels": True}
CHOOSE = {"id": "mavscout/NextBestView-v0", "robot": ROBOT, "start": "random", "duration": 3}
CHOOSE |= {"query": "bed", "perception": {"mode": "oracle"}, "evaluation": {"scene_samples": 1000}}


def resets(count, keys):
    with gymnasium.make(**keys) as env:
        for seed in range(count):
            env.reset(seed=seed)
            env.step(env.action_space.sample())
            yield


def scenes(count):
    """An environment keeps its scene, so each building is a new one."""
    for layout in range(count):
        yield from resets(1, EXPLORE | {"scene": f"home:{layout}", "start": "scene"})


def held():
    process = psutil.Process()
    return process.memory_info().rss >> 20, process.num_fds(), process.num_threads(), len(process.children(True))


def row(name, count, episodes):
    """No collection is forced between the readings, as none is in training."""
    gc.collect()
    tenths = np.array_split([held() for _ in episodes], 10)
    early, late = np.median(tenths[1], axis=0), np.median(tenths[-1], axis=0)
    return [name, count, *(f"{first:.0f} to {last:.0f}" for first, last in zip(early, late, strict=True))]


def rows(count):
    yield row("`Explore-v0`", count, resets(count, EXPLORE))
    yield row("`NextBestView-v0`", count, resets(count, CHOOSE))
    yield row("`Explore-v0`, a new building each time", count // 10, scenes(count // 10))


if __name__ == "__main__":
    print_table(["environment", "resets", "MiB", "files", "threads", "processes"], rows(int(*sys.argv[1:] or [1000])))
