"""Depth integration, rendering and meshing at 640 x 480 and 5 cm, against Open3D's VoxelBlockGrid and OctoMap.

We fuse each frame into a submap and into the world's volume, free space included; Open3D keeps a band of four voxels
around surfaces. Each gets a fresh copy of the frame in its own format, outside the timing.
"""

from dataclasses import replace
from itertools import islice
from time import perf_counter

import numpy as np
import open3d
import pyoctomap
from common import DATA, flight, seconds

from mavscout.datasets import open_sequence
from mavscout.mapping.config import MapConfig
from mavscout.mapping.volumes.grid import Grid
from mavscout.mapping.volumes.integration import integrate
from mavscout.mapping.volumes.meshing import extract_mesh
from mavscout.mapping.volumes.raycast import render_volume
from mavscout.mapping.volumes.volume import Volume

FRAMES, ROUNDS = 400, 3
open3d.utility.set_verbosity_level(open3d.utility.VerbosityLevel.Error)


class Ours:
    def __init__(self, colour, frontiers=False):
        self._colour, self._config = colour, MapConfig()
        self._volumes = Volume(0.05), Volume(0.05)
        self._grid = Grid(self._volumes[1]) if frontiers else None

    def prepare(self, frame):
        return replace(frame, depth=frame.depth.copy(), colour=frame.colour.copy() if self._colour else None)

    def integrate(self, frame):
        integrate(self._volumes, frame, self._config)
        if self._grid:
            self._grid.update()

    def render(self, frame):
        return render_volume(self._volumes[1], frame.camera, frame.T_world_camera)

    def mesh(self):
        return extract_mesh(self._volumes[1])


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
        blocks = self._blocks(prepared)
        self._grid.integrate(blocks, *images, *[lens] * len(images), pose, 1000.0, 5.0, 4.0)

    def render(self, prepared):
        """Depth alone, among the blocks that the frame's own depth points it to."""
        _, lens, pose = prepared
        return self._grid.ray_cast(self._blocks(prepared), lens, pose, 640, 480, ["depth"], 1000.0, 0.1, 5.0, 1.0, 4.0)

    def mesh(self):
        return self._grid.extract_triangle_mesh(weight_threshold=1.0)

    def _blocks(self, prepared):
        images, lens, pose = prepared
        return self._grid.compute_unique_block_coordinates(images[0], lens, pose, 1000.0, 5.0, 4.0)


class OctoMap:
    def __init__(self):
        self._tree = pyoctomap.OcTree(0.05)

    def prepare(self, frame):
        return frame.points().astype(float), frame.T_world_camera.position

    def integrate(self, prepared):
        self._tree.insertPointCloud(*prepared, max_range=5.0, discretize=True)


def each(system, job, frames):
    """The mean time over the frames (s)."""
    total = 0.0
    for frame in frames:
        prepared, started = system.prepare(frame), perf_counter()
        getattr(system, job)(prepared)
        total += perf_counter() - started
    return total / len(frames)


def from_empty(makers, frames):
    return np.median([[each(make(), "integrate", frames) for make in makers] for _ in range(ROUNDS)], axis=0)


def measure():
    sources = {
        "rendered": flight("house-4bed", robot={"camera": {"width": 640, "height": 480}}),
        "real": open_sequence(DATA / "sequences" / "rgbd_dataset_freiburg1_rpy"),
    }
    for name, source in sources.items():
        frames = list(islice(source, FRAMES))
        makers = Ours, Open3D
        ours, theirs, upkept = from_empty([*(lambda m=m: m(False) for m in makers), lambda: Ours(False, True)], frames)
        yield f"{name} depth", ours, "Open3D", theirs
        yield f"{name} depth, with frontiers", upkept, "Open3D", theirs
        yield f"{name} depth, with frontiers", upkept, "OctoMap", each(OctoMap(), "integrate", frames[::20])
        ours, theirs = from_empty([lambda m=m: m(True) for m in makers], frames)
        yield f"{name} depth and colour", ours, "Open3D", theirs

        if name == "real":  # Open3D 0.20 can crash in casting rays through that map
            continue
        systems = [make(True) for make in makers]
        for system in systems:
            each(system, "integrate", frames)
            each(system, "render", frames[:1])
        ours, theirs = (each(system, "render", frames[::20]) for system in systems)
        yield f"{name} map: its depth and segments", ours, "Open3D", theirs
        yield f"{name} map: its mesh", seconds(systems[0].mesh), "Open3D", seconds(systems[1].mesh)
