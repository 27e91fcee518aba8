"""mavscout beside its peers, on the same work in the same run. Run it on a quiet machine.

    python benchmarks/speed.py [mapping] [scoring] [encoder] [simulators] [start]

Open3D and Gazebo use every core, and mavscout's kernels one, but for the map's ray cast;
`taskset -c 0` holds all to one.
"""

import importlib
import sys

PARTS = "mapping", "scoring", "encoder", "simulators", "start"


def rows(parts):
    for part in parts:
        for work, ours, peer, theirs in importlib.import_module(f"peers.{part}").measure():
            beside = [peer, f"{1000 * theirs:,.4g}", f"{theirs / ours:.1f}"] if peer else [""] * 3
            yield [work, f"{1000 * ours:,.4g}", *beside]


if __name__ == "__main__":
    print("| work | mavscout, ms | peer | its ms | times as fast |\n| --- | --- | --- | --- | --- |")
    for row in rows(sys.argv[1:] or PARTS):
        print("|", " | ".join(row), "|", flush=True)
