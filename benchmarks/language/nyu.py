"""Photographs of real rooms, from NYU Depth V2, with the labels of Silberman et al.

A finding is true within 0.5 m of its class's points. Recall is over the rooms where the class fills 3% of the picture.
"""

from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy.spatial.transform import Rotation
from splits import DATA
from tables import grouped, print_table, ratio, share
from truth import REACH

from mavscout.runs import RecordingConfig, map_recording

RECORDING = DATA / "sequences" / "nyu_rooms"
CLASSES = {"bed": 1, "chair": 4, "picture": 8, "sofa": 9, "table": 10, "television": 11, "window": 13}
INTRINSICS = 518.86, 519.47, 325.58, 253.74
DEPTH_SCALE = 1000
FILLS = 0.03


class Room(NamedTuple):
    number: int
    """From 0. The room's frames have timestamps from this many seconds on."""
    photograph: str
    points: dict[str, np.ndarray]
    """By class: (n, 3) in the world frame."""
    shares: dict[str, float]
    """By class: of the picture."""


def rooms(split):
    return [load_room(number) for number in sorted(_lines("depth.txt"))[split.parity :: 2]]


@cache
def load_room(number):
    _, path = _lines("depth.txt")[number][0].split()
    pose = np.array(_lines("groundtruth.txt")[number][0].split()[1:], float)
    depth = np.asarray(Image.open(RECORDING / path)) / DEPTH_SCALE
    labels = np.asarray(Image.open(RECORDING / path.replace("depth", "labels")))
    fx, fy, cx, cy = INTRINSICS
    v, u = np.indices(depth.shape)
    in_camera = np.stack([(u - cx) / fx * depth, (v - cy) / fy * depth, depth], axis=-1)
    in_world = (in_camera @ Rotation.from_quat(pose[3:]).as_matrix().T + pose[:3]).astype(np.float32)
    points = {name: in_world[(labels == index) & (depth > 0)] for name, index in CLASSES.items()}
    shares = {name: float(np.mean(labels == index)) for name, index in CLASSES.items()}
    return Room(number, _lines("rgb.txt")[number][0].split()[1], points, shares)


def room_of(position):
    """The number of the one whose camera is nearest."""
    cameras = {number: np.array(lines[0].split()[1:4], float) for number, lines in _lines("groundtruth.txt").items()}
    return min(cameras, key=lambda number: np.linalg.norm(cameras[number] - position))


def is_true(position, name):
    points = load_room(room_of(position)).points[name]
    return bool((np.linalg.norm(points - position, axis=1) <= REACH).any())


def write_half(split, folder):
    """A recording of the split's rooms alone, each in its own place."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ("rgb", "depth"):
        (folder / name).unlink(missing_ok=True)
        (folder / name).symlink_to((RECORDING / name).resolve())
    for name in ("rgb.txt", "depth.txt", "groundtruth.txt"):
        kept = [line for number, lines in _lines(name).items() if number % 2 == split.parity for line in lines]
        (folder / name).write_text("\n".join(kept) + "\n")
    return folder


def score(workspace):
    if not (workspace.folder / "nyu" / "result.json").exists():
        half = write_half(workspace.split, workspace.folder / "nyu_rooms")
        config = RecordingConfig.parse({"sequence": {"intrinsics": INTRINSICS, "depth_scale": DEPTH_SCALE}})
        map_recording(half, config, workspace.folder / "nyu")
    rows = [_row(workspace, name) for name in CLASSES]
    workspace.save("nyu", rows)
    table = [[name, *_figures(group)] for name, group in (grouped(rows, "text") | {"all": rows}).items()]
    print_table(["class", "precision", "recall"], table)


def _row(workspace, name):
    row = workspace.ask("nyu", name)
    for key in ("findings", "weak"):
        row[key] = [f | {"room": room_of(f["position"]), "true": is_true(f["position"], name)} for f in row[key]]
    counted = {room.number for room in rooms(workspace.split) if room.shares[name] >= FILLS}
    found = counted & {finding["room"] for finding in row["findings"] if finding["true"]}
    return row | {"rooms_found": sorted(found), "rooms_missed": sorted(counted - found)}


def _figures(rows):
    found = sum(len(row["rooms_found"]) for row in rows)
    missed = sum(len(row["rooms_missed"]) for row in rows)
    return share(finding["true"] for row in rows for finding in row["findings"]), ratio(found, found + missed)


@cache
def _lines(name):
    """Of one of the recording's lists, by room."""
    by_room = {}
    for line in (RECORDING / name).read_text().splitlines():
        by_room.setdefault(int(float(line.split()[0])), []).append(line)
    return by_room
