"""A flat of two rooms that is flown in a second or two, and sweeps over it."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import trimesh

ROOT = Path(__file__).parents[2]
SMALL = {
    "perception": {"mode": "oracle"},
    "robot": {"camera": {"width": 64, "height": 48}, "max_yaw_rate": 3.0},
    "evaluation": {"scene_samples": 1500, "target_samples": 200},
}
_BOXES = {
    "floor": ((-0.1, -0.1, -0.1), (6.1, 4.1, 0)),
    "ceiling": ((-0.1, -0.1, 2.4), (6.1, 4.1, 2.5)),
    "wall.1": ((-0.1, -0.1, 0), (0, 4.1, 2.4)),
    "wall.2": ((6, -0.1, 0), (6.1, 4.1, 2.4)),
    "wall.3": ((0, -0.1, 0), (6, 0, 2.4)),
    "wall.4": ((0, 4, 0), (6, 4.1, 2.4)),
    "wall.5": ((2.9, 1.3, 0), (3.1, 4, 2.4)),
    "bed": ((3.3, 2.9, 0), (4.9, 3.9, 0.7)),
    "wardrobe": ((5.3, 3.0, 0), (5.9, 3.9, 1.9)),
}


def write_flat(folder, **changed):
    """The bed and the wardrobe are behind a wall, in the room with x > 3."""
    scene = trimesh.Scene()
    for name, corners in (_BOXES | changed).items():
        box = trimesh.creation.box(bounds=np.array(corners))
        box.vertices = box.vertices[:, [0, 2, 1]] * [1, 1, -1]  # glTF is Y up
        scene.add_geometry(box, node_name=name, geom_name=name)
    scene.export(path := folder / "flat.glb")
    path.with_suffix(".json").write_text(json.dumps({"start": {"position": [1.5, 2.5, 1.2], "yaw": 0}}))
    return path


def write_sweep(folder, **keys):
    """JSON is YAML."""
    if not (folder / "flat.glb").exists():
        write_flat(folder)
    usual = {"scenes": ["flat.glb"], "queries": ["bed", "wardrobe"], "seeds": 2, "duration": 14}
    (path := folder / "sweep.yaml").write_text(json.dumps(usual | SMALL | keys))
    return path


def read_rows(out):
    with (out / "episodes.csv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def start_command(*arguments, cwd, path=()):
    """`mavscout` in a process of its own, which tells of its progress on `.stderr`."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "mavscout", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [ROOT, *path]))},
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    )


def wait_for(process, words):
    lines = []
    for line in process.stderr:
        if words in line:
            return line
        lines.append(line)
    raise AssertionError(f"it ended without saying {words!r}: {''.join(lines)}")
