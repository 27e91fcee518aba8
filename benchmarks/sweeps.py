"""How a sweep scales: two workers against one held to one core.

python benchmarks/sweeps.py [--seeds 3] [--duration 80] [--set KEY.PATH=VALUE]      (Linux)
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

from mavscout.sweep.plan import plan
from mavscout.sweep.spec import read_sweep

SWEEP = """
scenes: [home:1, home:2]
queries: [bed, bathroom]
agents: [frontier, findanything]
perception: {mode: oracle}
robot: {camera: {width: 160, height: 120}}
"""
WARM_UP = ["scenes=home:1", "seeds=1", "duration=30"]
CORES = sorted(os.sched_getaffinity(0))


def timed(file, out, settings, workers=2):
    """How long the whole command takes with a core for each worker (s)."""
    command = [sys.executable, "-m", "mavscout", "sweep", file, "--out", out, "--workers", str(workers)]
    command += [word for setting in settings for word in ("--set", setting)]
    os.sched_setaffinity(0, CORES[:workers])
    began = perf_counter()
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode or "rows failed" in done.stdout:
        sys.exit(done.stderr)
    return perf_counter() - began


def workers(file, options):
    settings = [f"seeds={options.seeds}", f"duration={options.duration}", *options.set]
    outs = {count: file.with_name(f"on-{count}") for count in (1, 2)}
    one, two = (timed(file, out, settings, count) for count, out in outs.items())
    tables = {(out / "episodes.csv").read_bytes() for out in outs.values()}
    flights = len(plan(read_sweep(file, settings=settings)))
    print(f"{flights} flights of {options.duration} s, start-up and report included")
    print(f"  one worker on one core: {one:.1f} s; two workers: {two:.1f} s; {one / two:.2f} times the throughput")
    print(f"  rows: {'identical' if len(tables) == 1 else 'DIFFERENT'}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--duration", type=int, default=80)
    parser.add_argument("--set", action="append", default=[])
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (file := Path(scratch, "sweep.yaml")).write_text(SWEEP)
        timed(file, file.with_name("warm"), WARM_UP + options.set)  # compiles the kernels
        workers(file, options)


if __name__ == "__main__":
    main()
