"""`scout` against the baselines with the real model and depth noise, beside what a known map would allow.

    python benchmarks/planners.py OUT [--fly ARM ...] [--workers N]

Each arm is a sweep of its own, which resumes; `--fly` with no arm only reports on the rows that are there. The arms
that get no query fly without the model, which they would never read.
"""

import argparse
import csv
import json
from functools import cache
from pathlib import Path

import numpy as np
from common import HOMES, print_table, scene_of
from known_map import KnownMap

from mavscout.config import RunConfig
from mavscout.core.settings import gather
from mavscout.sweep.rows import Arm, Row
from mavscout.sweep.runner import run_sweep
from mavscout.sweep.spec import Sweep
from mavscout.sweep.statistics import TIMES, compare, paired, values

SETS = {
    "homes": ([*map(scene_of, HOMES[1:]), "home:21"], ["bed", "bathroom"]),
    "office": (["office:21"], ["fire extinguisher", "kitchen"]),
}
ARMS = {
    "frontier": ("frontier", "target"),
    "findanything": ("findanything", "query"),
    "wordless": ("scout", "target"),
    "scout": ("scout", "query"),
}
CLAIMS = [
    *(("scout", "findanything", metric) for metric in ("time_to_half", "mean_time_to_map", "time_to_find")),
    *(("scout", "findanything", metric) for metric in ("completeness_observable", "rmse")),
    ("wordless", "frontier", "scene_time_to_90"),
    *(("scout", "wordless", metric) for metric in ("time_to_half", "mean_time_to_map")),
]


def fly(out, arm, workers):
    agent, asked = ARMS[arm]
    fixed = {"duration": 400, "noise.enabled": True, "perception.mode": "model" if asked == "query" else "none"}
    for name, (scenes, words) in SETS.items():
        queries = [{asked: word} for word in words]
        sweep = Sweep(name=arm, scenes=scenes, queries=queries, agents=[agent], seeds=3, fixed=fixed)
        run_sweep(sweep, out / f"{name}-{arm}", workers=workers, watch=lambda progress: print(progress.news))


def read(out, arm):
    rows = []
    for table in sorted(out.glob(f"*-{arm}/episodes.csv")):
        for cells in csv.DictReader(table.read_text().splitlines()):
            cells = {key: value or None for key, value in cells.items()} | {"config": table.parent / cells["config"]}
            cells["time_to_90"], cells["scene"] = cells["scene_time_to_90"], Path(cells["scene"]).stem
            rows.append(Row(cells["target"], Arm(arm, ""), float(cells["duration"]), True, cells, {}))
    return rows


def claims(arms):
    for ours, theirs, name in CLAIMS:
        metric, (rows, partners) = name.removeprefix("scene_"), paired(arms[ours], arms[theirs])
        scale = 1 if metric in TIMES else 100
        if estimate := compare(rows, partners, metric):
            means = (f"{scale * np.nanmean(values(some, metric)):.1f}" for some in (rows, partners))
            value, low, high = (f"{scale * number:.2f}" for number in (estimate.value, *estimate.interval))
            yield f"{ours} / {theirs}", name, *means, value, f"{low} to {high}"


@cache
def known_map(scene):
    return KnownMap(scene)


def limits(row):
    """The least mean time to reach each instance, the same in one flight, and this flight's SPL."""
    folder, config = row.cells["config"].parent, RunConfig.parse(gather(row.cells["config"], [], {}))
    lengths, tour = known_map(config.scene).lengths(config.start.position, row.subject)
    poses, found = np.loadtxt(folder / "trajectory.tum"), float(row.cells["time_to_find"] or np.inf)
    flown = np.linalg.norm(np.diff(poses[poses[:, 0] <= found, 1:4], axis=0), axis=1).sum()
    spl = np.isfinite(found) * min(lengths) / max(flown, min(lengths), 1e-9)
    robot = config.robot
    return *(
        np.mean(some) / robot.max_speed + robot.max_speed / robot.max_acceleration / 2 for some in (lengths, tour)
    ), spl


def by_scene(arms):
    for scene, target in sorted({(row.cells["scene"], row.subject) for row in arms["scout"]}):
        own = {
            arm: [row for row in rows if (row.cells["scene"], row.subject) == (scene, target)]
            for arm, rows in arms.items()
        }
        (alone, tour, spl), (*_, their_spl) = (
            np.mean([*map(limits, own[arm])], 0) for arm in ("scout", "findanything")
        )
        halves = (f"{values(rows, 'time_to_half').mean():.0f}" for rows in own.values())
        yield scene, target, *halves, f"{alone:.0f}", f"{tour:.0f}", f"{their_spl:.2f}", f"{spl:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--fly", nargs="*", choices=ARMS, default=ARMS)
    parser.add_argument("--workers", type=int)
    options = parser.parse_args()
    for arm in options.fly:
        fly(options.out, arm, options.workers)
    arms = {arm: read(options.out, arm) for arm in ARMS}
    for arm, rows in arms.items():
        statuses = [row.cells["status"] for row in rows]
        finds = {
            key: sum(int(row.cells[key] or 0) for row in rows)
            for key in ("instances", "true_findings", "false_findings")
        }
        print(arm, json.dumps({status: statuses.count(status) for status in set(statuses)} | finds))
    print_table(["arms", "metric", "mean", "mean", "ratio or difference", "95% interval"], claims(arms))
    if arms["scout"]:
        heading = ["scene", "target", *ARMS, "each alone", "one tour", "SPL: findanything", "SPL: scout"]
        print_table(heading, by_scene(arms))


if __name__ == "__main__":
    main()
