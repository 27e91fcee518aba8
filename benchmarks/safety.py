"""Seeded flights to their end, over buildings, hard shapes, robots, voxel sizes, noise, estimated poses and people.

    python benchmarks/safety.py OUT.jsonl --flights 1000
    python benchmarks/safety.py --only 17

A flight's number decides all about it. Each adds a line to OUT.jsonl, and those already there are not flown again, so
several processes can share the file, each with its own `--first`. A flight fails if it collides, comes nearer than 5 cm
to anything, or ends `complete` with under 90% of the observable surface mapped.
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from time import process_time

import numpy as np
from common import print_table
from hard_shapes import SHAPES, hard_shape

from mavscout import InputError, Stop
from mavscout.config import RunConfig
from mavscout.core.robot import LEAST_GAP
from mavscout.core.settings import nested
from mavscout.episode import Episode
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.trajectories import align_map
from mavscout.evaluation.truth import Truth
from mavscout.scenarios.generator import generate

LIMITS = [(1.5, 2.0, 0.75), (2.0, 3.0, 1.57), (2.8, 3.7, 1.7), (4.0, 6.0, 3.0)]
"""Speed, acceleration and yaw rate."""
LEAST_COMPLETENESS = 0.9


def draw(number, agent):
    """A flight's scene and settings."""
    rng = np.random.default_rng([number, 4])
    speed, acceleration, yaw_rate = LIMITS[rng.integers(len(LIMITS))]
    radius = float(rng.choice([0.1, 0.15, 0.22], p=[0.2, 0.65, 0.15]))
    poses = str(rng.choice(["truth", "drift", "slam"], p=[0.78, 0.18, 0.04]))
    is_building = poses == "slam" or rng.random() < 0.12
    name = "home" if is_building else str(rng.choice(list(SHAPES)))
    has_room = name in ("home", "poles", "door")
    width = 128 if poses == "slam" else int(rng.choice([80, 96]))
    settings = {
        "agent": agent,
        "seed": number,
        "poses": poses,
        "robot.radius": radius,
        "robot.max_speed": speed,
        "robot.max_acceleration": acceleration,
        "robot.max_yaw_rate": yaw_rate,
        "robot.camera.rate": 10 if poses == "slam" else int(rng.choice([2, 5, 10], p=[0.15, 0.7, 0.15])),
        "robot.camera.width": width,
        "robot.camera.height": width * 3 // 4,
        "map.voxel": float(rng.choice([0.05, 0.07, 0.1])),
        "noise.enabled": bool(rng.random() < 0.5),
        "movers.people": int(has_room and rng.random() < 0.25),
    }
    if is_building:
        return generate("home", number, area=60), settings | {"start": "random"}
    return hard_shape(name, rng, radius + 0.06 if rng.random() < 0.15 else 1.2), settings


def fly(number, agent):
    scene, settings = draw(number, agent)
    fixed = {"perception.mode": "none", "duration": 900, "evaluation.scene_samples": 2000}
    config = RunConfig.parse(nested(settings | fixed))
    row = {"number": number, "scene": scene.name, "settings": settings}
    with config.open_env(scene) as env:
        scorer = Scorer(Truth(scene, env.reachable, config.robot.camera.model, config.evaluation), [])
        stack = Episode(config, env, scorer).stack
        truth, nearest, status = {}, (np.inf, 0.0, []), None
        while status is None:
            truth[env.frame.time] = env.frame.T_world_camera
            if isinstance(command := stack.step(env.frame), Stop):
                status = command.value
                break
            _, _, collided, timed_out, info = env.step(command.to_action(config.robot))
            nearest = min(nearest, (info["clearance"], info["time"], env.frame.T_world_body.position.round(2).tolist()))
            status = "collision" if collided else "timeout" if timed_out else None
    if stack.localiser is not None:
        stack.localiser.finish(lambda track: align_map(track, truth))
    metrics, _ = scorer.finish(env.frame.time, config.duration, stack.map.mesh())
    return row | {
        "status": status,
        "completeness_within_10_cm": within_10_cm(stack, env, config),
        "seconds": env.frame.time,
        "completeness": metrics["completeness_observable"],
        "clearance": nearest[0],
        "nearest_at": nearest[1:],
        "openings": [opening.position.round(2).tolist() for opening in stack.openings],
    }


def within_10_cm(stack, env, config):
    """It tells a map that is coarse or bent from one that has something missing."""
    truth = Truth(
        env.scene, env.reachable, config.robot.camera.model, config.evaluation.model_copy(update={"threshold": 0.1})
    )
    return Scorer(truth, []).finish(env.frame.time, config.duration, stack.map.mesh())[0]["completeness_observable"]


def timed(number, agent):
    started = process_time()
    try:
        row = fly(number, agent)
    except InputError as error:
        row = {"number": number, "status": "refused", "why": str(error)}
    return row | {"cpu_seconds": round(process_time() - started, 1)}


def failure(row):
    if row["status"] == "collision":
        return "collision"
    if row.get("clearance", np.inf) < LEAST_GAP:
        return "nearer than 5 cm"
    if row["status"] == "complete" and row["completeness"] < LEAST_COMPLETENESS:
        return "complete under 90%"
    return None


def report(rows, agent):
    failures = Counter(map(failure, rows))
    counts = {"flights": len(rows)} | Counter(row["status"] for row in rows)
    counts |= {kind: failures[kind] for kind in ("collision", "nearer than 5 cm", "complete under 90%")}
    print_table(list(counts), [counts.values()])
    for row in filter(failure, rows):
        print(
            f"{failure(row)}: {row['scene']}, {100 * row['clearance']:.1f} cm, {row['completeness']:.1%} mapped "
            f"({row['completeness_within_10_cm']:.1%} within 10 cm): "
            f"python benchmarks/safety.py --agent {agent} --only {row['number']}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("out", nargs="?", type=Path, default=Path("safety.jsonl"))
    parser.add_argument("--flights", type=int, default=1000)
    parser.add_argument("--first", type=int, default=0)
    parser.add_argument("--agent", default="scout")
    parser.add_argument("--only", type=int, nargs="+", help="fly these, print all about them, and save nothing")
    args = parser.parse_args()
    if args.only:
        for number in args.only:
            print(json.dumps(timed(number, args.agent)), flush=True)
        return

    def saved():
        rows = map(json.loads, args.out.read_text().splitlines() if args.out.exists() else [])
        return {row["number"]: row for row in rows if row["agent"] == args.agent}

    for number in range(args.first, args.first + args.flights):
        if number not in saved():
            line = json.dumps(timed(number, args.agent) | {"agent": args.agent})
            with args.out.open("a") as file:
                file.write(line + "\n")
    report(list(saved().values()), args.agent)


if __name__ == "__main__":
    main()
