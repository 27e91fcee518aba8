"""`scout` against FALCON's own flights in two of FALCON's arenas, beside a flight with the map known.

    python benchmarks/arenas.py OUT [--seeds N] [--workers N] [--arenas ...] [--limits stated flown] [--agents ...]

It resumes: OUT keeps each path and its figures, and an agent's flights are made anew once mavscout's code has changed.
`scout` flies with the limits that FALCON states, and with those that it really flies to. Every path is scored as
`mavscout eval` scores it. The figure with the map known is an estimate, and not a bound: see `known_tour.py`.
A generated arena, such as `maze:3`, may be named too, and has no ratios.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product
from pathlib import Path
from time import thread_time
from typing import NamedTuple

import numpy as np
from common import DATA, print_table
from known_tour import known_tour
from scipy.stats import gmean

from mavscout import Stack, Stop
from mavscout.config import RunConfig
from mavscout.core.files import write_files
from mavscout.core.threads import serial_blas
from mavscout.evaluation.loading import load_truth
from mavscout.evaluation.paths import read_path, score_path
from mavscout.runs.files import trajectory_files
from mavscout.scenarios.load import is_generated
from mavscout.sweep.fingerprints import code_digest
from mavscout.sweep.spec import nested, read_sweep

ARENAS = ("complex_office", "duplex_office")
LIMITS = {"stated": {}, "flown": {"robot.max_speed": 2.8, "robot.max_acceleration": 3.7, "robot.max_yaw_rate": 1.7}}
"""Over the settings of `mavscout sweep arenas`."""
FALCON, KNOWN = "FALCON", "map known"
TIMES = ("time_to_98", "time_to_finish")
HEADING = [
    *("arena", "planner", "limits", "to 98%, s", "/ FALCON", "to finish, s", "/ FALCON", "seen", "path, m"),
    *("m/s", "m/s2", "rad/s", "least clearance, cm", "plan, ms", "not complete"),
]
KEY = """
Times are means, with the range over seeds; "never" counts as the duration. Speed, acceleration, yaw rate and a plan's
CPU time are 95th percentiles, of the seed with the highest; "seen" is the least.
Clearance is that of a sphere of 0.15 m."""


class Job(NamedTuple):
    arena: str
    planner: str
    limits: str = "stated"
    seed: int = 0

    @property
    def config(self):
        scene = self.arena if is_generated(self.arena) else str(DATA / "arenas" / f"{self.arena}.stl")
        agent = {} if self.planner in (FALCON, KNOWN) else {"agent": self.planner}
        keys = read_sweep("arenas").fixed | LIMITS[self.limits] | agent
        return RunConfig.parse(nested(keys | {"scene": scene, "up": "z", "seed": self.seed}))

    def folder(self, out):
        code = [] if self.planner in (FALCON, KNOWN) else [code_digest()]
        return out / "-".join(map(str, [*self, *code])).replace(":", "-").replace(" ", "-")


def fly(config):
    """The camera's track, what ended it, and the agent's CPU time in each frame in which it planned (ms)."""
    track = {}
    plans = []
    with config.open_env() as env, serial_blas():
        env.reset(seed=config.seed)
        stack = Stack(config.stack, config.robot, env.scene.bounds, duration=config.duration)
        status = None
        while True:
            track[env.frame.time] = env.frame.T_world_camera
            if status:
                return track, status, plans
            stack.observe(env.frame)
            intent = stack.agent.intent
            started = thread_time()
            command = stack.act()
            if stack.agent.intent is not intent:
                plans.append(1000 * (thread_time() - started))
            if isinstance(command, Stop):
                return track, command.value, plans
            _, _, collided, out_of_time, _ = env.step(command.to_action(config.robot))
            status = "collision" if collided else "timeout" if out_of_time else None


@cache
def warm_up(planner):
    """Loading a kernel is not planning."""
    fly(Job("maze:0", planner).config.model_copy(update={"duration": 15.0}))


def measure(job, out):
    folder = job.folder(out)
    if (folder / "score.json").exists():
        return json.loads((folder / "score.json").read_text())
    config = job.config
    truth = load_truth(config, config.evaluation)
    status = "complete"
    plans = []
    if job.planner == FALCON:
        track = read_path(DATA / "arenas" / f"{job.arena}.falcon.tum", truth, config.robot).track
    elif job.planner == KNOWN:
        track = known_tour(truth, config.robot)
    else:
        warm_up(job.planner)
        track, status, plans = fly(config)
    score, _ = score_path(track, truth, config.robot)
    score |= {"status": status, "plan_p95": np.percentile(plans, 95) if plans else None}
    score["time_to_98"] = score["time_to_98"] or config.duration
    score["time_to_finish"] = score["time_to_finish"] if status == "complete" else config.duration
    folder.mkdir(parents=True, exist_ok=True)
    write_files(folder, trajectory_files(track, {}) | {"score.json": json.dumps(score).encode()})
    print(*job, status, *(f"{score[time]:.0f} s" for time in TIMES), sep=", ", flush=True)
    return score


def row_of(job, scores, falcon):
    """`scores` has one entry a seed."""

    def column(name):
        return np.array([score[name] for score in scores], float)

    times = []
    for name in TIMES:
        spread = f" ({column(name).min():.0f} to {column(name).max():.0f})" if len(scores) > 1 else ""
        times += [f"{column(name).mean():.0f}{spread}", f"{gmean(column(name)) / falcon[name]:.2f}" if falcon else ""]
    flown = [f"{column(f'{name}_p95').max():.2f}" for name in ("speed", "acceleration", "yaw_rate")]
    if job.planner == KNOWN:  # it only has to reach 98%, and its corners are not rounded
        times[2:] = "", ""
        flown[1] = ""
    return [
        *(job.arena, job.planner, "" if job.planner == FALCON else job.limits, *times),
        *(f"{column('volume_seen').min():.1%}", f"{column('path_length').mean():.0f}", *flown),
        f"{100 * column('min_clearance').min():.1f}",
        f"{column('plan_p95').max():.0f}" if scores[0]["plan_p95"] else "",
        ", ".join(score["status"] for score in scores if score["status"] != "complete"),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("out", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--arenas", nargs="+", default=ARENAS)
    parser.add_argument("--limits", nargs="+", default=list(LIMITS), choices=LIMITS)
    parser.add_argument("--agents", nargs="*", default=["scout"])
    options = parser.parse_args()
    groups = []
    for arena in options.arenas:
        groups += [] if is_generated(arena) else [[Job(arena, FALCON)]]
        for limits, planner in product(options.limits, [*options.agents, KNOWN]):
            seeds = range(1 if planner == KNOWN else options.seeds)
            groups.append([Job(arena, planner, limits, seed) for seed in seeds])
    jobs = sorted((job for group in groups for job in group), key=lambda job: job.seed)
    with ProcessPoolExecutor(options.workers) as pool:
        scores = dict(zip(jobs, pool.map(measure, jobs, [options.out] * len(jobs)), strict=True))
    rows = [
        row_of(group[0], [scores[job] for job in group], scores.get(Job(group[0].arena, FALCON))) for group in groups
    ]
    print_table(HEADING, rows)
    print(KEY)


if __name__ == "__main__":
    main()
