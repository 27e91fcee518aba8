"""The CPU time of each command that is not a flight, on a small and a large input, start-up included.

    python benchmarks/commands.py [FOLDER]

The inputs are flown first, which takes a minute. A FOLDER keeps them for the next time. Run it twice after a change
of the kernels, since compiling counts.
"""

import os
import subprocess
import sys
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory
from time import sleep

import psutil
from common import DATA, print_table, scene_of

from mavscout.sweep.plan import plan
from mavscout.sweep.spec import read_sweep
from mavscout.sweep.store import Store

COMMAND = [sys.executable, "-m", "mavscout"]
STUDIO, OFFICE = scene_of("studio"), DATA / "worlds" / "office"
ORACLE, GEOMETRY = ["--set", "perception.mode=oracle"], ["--set", "perception.mode=none"]
FLIGHTS = {
    "small": [STUDIO, "--duration", 5, "--record", *ORACLE],
    "large": [OFFICE, "--duration", 300, "--record", *ORACLE],
    "model": [STUDIO, "--duration", 10],
}
SWEEPS = {
    "10 rows": ["agents=[frontier, scout]", "queries=bed", "scenes=home:1", "seeds=5", "duration=1"],
    "10,000 rows": ["agents=[frontier, scout]", f"scenes={[f'home:{n}' for n in range(25)]}", "seeds=100"],
}


def cpu_seconds(*arguments):
    before = sum(os.times()[2:4])
    subprocess.run([*COMMAND, *map(str, arguments)], check=True, capture_output=True)
    return sum(os.times()[2:4]) - before


def until_idle(result):
    """`mavscout view`, until the replay is ready for a tab."""
    with psutil.Popen(
        [*COMMAND, "view", result, "--port", "0"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as page:
        assert page.stdout.readline().startswith(b"View:")
        before = 0.0
        while (used := sum(page.cpu_times()[:2])) > before + 0.05:
            before = used
            sleep(1)
        page.kill()
    return used


def sweep_arguments(folder, rows):
    return ["sweep", "quick", "--out", folder / rows, *(word for key in SWEEPS[rows] for word in ("--set", key))]


def prepare(folder):
    """The large sweep is not flown: the small one's flights are filed under its names."""
    for name, arguments in FLIGHTS.items():
        if not (folder / name / "result.json").exists():
            cpu_seconds("run", *arguments, "--agent", "frontier", "--out", folder / name)
    cpu_seconds(*sweep_arguments(folder, "10 rows"))
    small, large = (Store(folder / rows) for rows in SWEEPS)
    records = cycle([small.read(name) for name in sorted(small.names())])
    with large.locked():
        for flight, record in zip(plan(read_sweep("quick", settings=SWEEPS["10,000 rows"])), records, strict=False):
            large.save(flight.name, record | {"rows": record["rows"] * len(flight.setup.configs)}, {}, "")


def timings(folder):
    """Each command's name, and its small and large input with their seconds."""

    prepare(folder)
    small, large, out = folder / "small", folder / "large", ["--force", "--out"]
    sizes = {"a studio, flown for 5 s": (small, STUDIO), "a 49 m office, flown for 300 s": (large, OFFICE)}
    yield (
        "scene",
        [
            (size.partition(",")[0], cpu_seconds("scene", scene, *out, folder / "a.png"))
            for size, (_, scene) in sizes.items()
        ],
    )
    yield (
        "eval",
        [(size, cpu_seconds("eval", run / "mesh.ply", "--truth", scene)) for size, (run, scene) in sizes.items()],
    )
    yield "query", [(size, cpu_seconds("query", run, "chair")) for size, (run, _) in sizes.items()]
    yield "query", [("a studio, with the model", cpu_seconds("query", folder / "model", "chair"))]
    maps = [(size, run / "sequence") for size, (run, _) in sizes.items()]
    yield "map", [(size, cpu_seconds("map", frames, *GEOMETRY, *out, folder / "map")) for size, frames in maps]
    yield "view", [(size, until_idle(run)) for size, (run, _) in sizes.items()]
    yield (
        "sweep --report-only",
        [(rows, cpu_seconds(*sweep_arguments(folder, rows), "--report-only")) for rows in SWEEPS],
    )


def measure(folder=None):
    """As the parts of speed.py do: the work, its seconds, and no peer."""
    with TemporaryDirectory() as scratch:
        for command, inputs in timings(Path(folder or scratch)):
            for name, seconds in inputs:
                yield f"`{command}`: {name}", seconds, None, 0


if __name__ == "__main__":
    print_table(["work", "CPU s"], ((work, f"{seconds:.1f}") for work, seconds, *_ in measure(*sys.argv[1:])))
