"""Depth integration at 640 x 480 and 5 cm against Open3D's VoxelBlockGrid, frame by frame on the same frames.

    python benchmarks/integration.py

We fuse each frame into a submap and into the world's volume, free space included; Open3D keeps a band of four voxels
around surfaces. Each gets a fresh copy of the frame in its own format, outside the timing. We use one thread and
Open3D uses all; `taskset -c 0` holds both to one core.
"""

from dataclasses import replace
from itertools import islice
from time import perf_counter

import numpy as np
import open3d
from common import DATA, flight, print_table

from mavscout.datasets import open_sequence
from mavscout.mapping.config import MapConfig
from mavscout.mapping.integration import integrate
from mavscout.mapping.volume import Volume

FRAMES, ROUNDS = 500, 3


class Ours:
    def __init__(self, colour):
        self._colour, self._config = colour, MapConfig()
        self._volumes = Volume(0.05), Volume(0.05)

    def prepare(self, frame):
        return replace(frame, depth=frame.depth.copy(), colour=frame.colour.copy() if self._colour else None)

    def integrate(self, frame):
        integrate(self._volumes, frame, self._config)


class Open3D:
    def __init__(self, colour):
        self._count = count = 3 if colour else 2
        names, kinds = ("tsdf", "weight", "color")[:count], [open3d.core.float32] * count
        self._grid = open3d.t.geometry.VoxelBlockGrid(names, kinds, (1, 1, 3)[:count], 0.05, 8, 12_000)

    def prepare(self, frame):
        camera = frame.camera
        images = np.nan_to_num(1000 * frame.depth, posinf=0).astype(np.uint16), frame.colour.copy()
        lens = open3d.core.Tensor([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1.0]])
        pose = open3d.core.Tensor(frame.T_world_camera.inverse().matrix)
        return [open3d.t.geometry.Image(image) for image in images[: self._count - 1]], lens, pose

    def integrate(self, prepared):
        images, lens, pose = prepared
        blocks = self._grid.compute_unique_block_coordinates(images[0], lens, pose, 1000.0, 5.0, 4.0)
        self._grid.integrate(blocks, *images, *[lens] * len(images), pose, 1000.0, 5.0, 4.0)


def milliseconds(kind, frames, colour):
    """The mean over the frames, from an empty map."""
    system, total = kind(colour), 0.0
    for frame in frames:
        prepared, started = system.prepare(frame), perf_counter()
        system.integrate(prepared)
        total += perf_counter() - started
    return 1000 * total / len(frames)


def main():
    sources = {
        "rendered: house-4bed": flight("house-4bed", robot={"camera": {"width": 640, "height": 480}}),
        "real: TUM fr1_rpy": open_sequence(DATA / "sequences" / "rgbd_dataset_freiburg1_rpy"),
    }
    rows = []
    for name, source in sources.items():
        frames = list(islice(source, FRAMES))
        for colour in False, True:
            rounds = [[milliseconds(kind, frames, colour) for kind in (Ours, Open3D)] for _ in range(ROUNDS)]
            ours, theirs = np.median(rounds, axis=0)
            rows.append([name, "yes" if colour else "no", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}"])
    print_table(["frames", "colour", "mavscout, ms", "Open3D, ms", "ratio"], rows)


if __name__ == "__main__":
    main()
