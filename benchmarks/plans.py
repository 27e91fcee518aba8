"""How long `scout` takes over a plan, in a home and in a building ten times its size.

    python benchmarks/plans.py

The time is the agent's own CPU time in each frame in which it plans, over the first 600 s, with oracle perception.
"""

from time import thread_time

import numpy as np
from common import DATA, print_table, scene_of

from mavscout import Stack, Stop
from mavscout.config import RunConfig

SCENES = {
    "studio": scene_of("studio"),  # only to compile the kernels
    "house-4bed, 118 m2": scene_of("house-4bed"),
    "office, 49 x 22 m": str(DATA / "worlds" / "office" / "worlds" / "service.world"),
}
SETTINGS = {"query": "toilet", "perception": {"mode": "oracle"}, "robot": {"camera": {"width": 160, "height": 120}}}


def milliseconds(scene, duration):
    config = RunConfig.parse(SETTINGS | {"scene": scene, "duration": duration})
    times = []
    with config.open_env() as env:
        stack = Stack(config.stack, config.robot, env.scene.bounds)
        env.reset(seed=0)
        while True:
            stack.observe(env.frame)
            intent, started = stack.agent.intent, thread_time()
            command = stack.act()
            if stack.agent.intent is not intent:
                times.append(1000 * (thread_time() - started))
            if isinstance(command, Stop) or any(env.step(command.to_action(config.robot))[2:4]):
                return times


def main():
    (_, first), *others = SCENES.items()
    milliseconds(first, 20)
    flights = {name: milliseconds(scene, 600) for name, scene in others}
    rows = [[name, len(times), *np.percentile(times, (50, 95, 100)).round()] for name, times in flights.items()]
    print_table(["scene", "plans", "median, ms", "95th percentile", "longest"], rows)


if __name__ == "__main__":
    main()
