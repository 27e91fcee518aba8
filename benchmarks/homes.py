"""Whole episodes in the five test homes and the default generated one.

    python benchmarks/homes.py OUT [FLIGHT ...]

Finished runs in OUT are kept, so it resumes, and `memories.py` reads their maps.
"""

import json
import sys
from pathlib import Path

from common import HOMES, print_table, scene_of

from mavscout.config import RunConfig
from mavscout.runs import run

FLIGHTS = {
    "frontier": {"agent": "frontier", "perception": {"mode": "none"}},
    "bed": {"agent": "findanything", "query": "bed", "map": {"memory": {"enabled": True}}},
    "bathroom": {"agent": "findanything", "query": "bathroom", "noise": {"enabled": True}},
}


def row(folder, home, flight):
    if not (folder / "result.json").exists():
        run(RunConfig.parse({"scene": scene_of(home), **FLIGHTS[flight]}), folder)
    result = json.loads((folder / "result.json").read_text())
    scene, target = result["scene"], result["targets"].get(flight)
    found = f"{target['true_findings']} of {target['instances']}, {target['false_findings']} false" if target else ""
    figures = (
        f"{scene['completeness_observable']:.1%}",
        f"{100 * scene['rmse']:.1f}",
        f"{100 * result['min_clearance']:.1f}",
    )
    return [home, flight, result["status"], f"{result['sim_seconds']:.0f}", *figures, found]


def main(out, *flights):
    rows = [
        row(Path(out, f"{home}-{flight}"), home, flight) for flight in flights or FLIGHTS for home in (*HOMES, "home")
    ]
    print_table(["home", "flight", "status", "s", "observable mapped", "RMSE, cm", "clearance, cm", "found"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
