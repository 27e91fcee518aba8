"""Homes with props in them, and their maps. What is finished is kept."""

import subprocess
import sys

from splits import DATA
from tables import print_table

from mavscout.config import RunConfig
from mavscout.runs import run

SCATTER = DATA.parent / "tools" / "scatter"
"""The script that comes with the test data's props."""


def scatter(workspace):
    workspace.scenes.mkdir(parents=True, exist_ok=True)
    props = workspace.split.props.values()
    for flight in workspace.split.flights:
        scene = workspace.scene(flight)
        home = DATA / "homes" / f"{flight.home}.glb"
        if not scene.with_suffix(".json").exists():  # written last
            subprocess.run([sys.executable, SCATTER, home, scene, *props, "--seed", str(flight.seed)], check=True)


def fly(workspace):
    rows = []
    for flight in workspace.split.flights:
        if not (workspace.folder / flight.name / "result.json").exists():
            settings = {"scene": str(workspace.scene(flight)), "query": "bed", "noise": {"enabled": True}}
            run(RunConfig.parse(settings), workspace.folder / flight.name)
        result = workspace.saved(f"{flight.name}/result")
        mapped = f"{result['scene']['completeness_observable']:.1%}"
        rows.append(
            [flight.name, result["status"], round(result["sim_seconds"]), round(result["wall_seconds"]), mapped]
        )
    print_table(["flight", "status", "simulated, s", "wall, s", "observable mapped"], rows)
