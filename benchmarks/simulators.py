"""One scene, agent and seed on each simulator that is installed, as a Markdown table.

python benchmarks/simulators.py ../shared/data/homes/studio.glb
python benchmarks/simulators.py ../shared/data/homes/studio.glb --triangles 5000000 --sims builtin
"""

import argparse
import json
import resource
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter
from typing import get_args

import numpy as np
import trimesh

from mavscout.config import RunConfig
from mavscout.core.mesh import Mesh
from mavscout.env.explore import ExploreEnv
from mavscout.env.simulator import SimulatorError
from mavscout.env.simulators import SimulatorName, check_installed
from mavscout.runs import run
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.mesh_files import write_mesh
from mavscout.scenarios.render import Renderer

TURN = 42
"""Steps that make one full turn."""
COLUMNS = (
    "simulator | start-up (s) | step (ms) | depth error, 99th percentile (mm) | pixels within 1 cm | episode | "
    "collisions | completeness | observable completeness | times real time"
)


def sensing(scene: str, sim: str) -> list[str]:
    """A turn on the spot. Depth is compared with the built-in renderer's at the pose that the simulator reports."""
    began = perf_counter()
    with ExploreEnv(scene, sim=sim) as env:
        env.reset(seed=0)
        start_up, renderer, times, errors = perf_counter() - began, Renderer(env.scene), [], []
        for _ in range(TURN):
            began = perf_counter()
            env.step(np.array([0, 0, 0, 1]))
            times.append(perf_counter() - began)
            frame = env.frame
            truth = renderer.render(frame.camera, frame.T_world_camera).depth
            in_range = (truth > frame.camera.near) & (truth < frame.camera.far)
            errors.append(np.abs(np.nan_to_num(frame.depth, posinf=frame.camera.far) - truth)[in_range])
    error = np.concatenate(errors)
    return [
        f"{start_up:.1f}",
        f"{1000 * np.median(times):.1f}",
        f"{1000 * np.percentile(error, 99):.3f}",
        f"{np.mean(error < 0.01):.3%}",
    ]


def episode(scene: str, sim: str, seed: int) -> list[str]:
    config = {"scene": scene, "sim": sim, "seed": seed, "agent": "frontier", "perception": {"mode": "none"}}
    with TemporaryDirectory() as folder:
        result = run(RunConfig.parse(config), Path(folder, "run")).result
    return [
        f"{result['status']}, {result['sim_seconds']:.0f} s",
        str(result["collisions"]),
        f"{result['scene']['completeness']:.1%}",
        f"{result['scene']['completeness_observable']:.1%}",
        f"{result['sim_seconds'] / result['wall_seconds']:.1f}",
    ]


def as_scan(name: str, triangles: int, folder: Path) -> str:
    """The scene as one coloured PLY mesh, its largest faces split until it has about this many."""
    scene = load_scene(name)
    vertices, faces = scene.mesh.vertices, scene.mesh.faces
    while len(faces) < triangles:
        areas = Mesh(vertices, faces).areas
        large = np.flatnonzero(areas > areas.max() / 4)[: (triangles - len(faces)) // 3 + 1]
        vertices, faces = trimesh.remesh.subdivide(vertices, faces, large)
    write_mesh(folder / "scan.ply", Mesh(vertices, faces, (255 * (vertices % 1)).astype(np.uint8)))
    (folder / "scan.json").write_text(json.dumps({"start": scene.start and scene.start.model_dump()}))
    return str(folder / "scan.ply")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scene", nargs="?", default="home")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--sims", nargs="+", choices=get_args(SimulatorName), default=get_args(SimulatorName))
    parser.add_argument("--triangles", type=int, help="fly in a copy of the scene that has this many")
    arguments = parser.parse_args()
    episode(arguments.scene, "builtin", arguments.seed)  # so that no row pays for compiling kernels
    with TemporaryDirectory() as folder:
        scene = as_scan(arguments.scene, arguments.triangles, Path(folder)) if arguments.triangles else arguments.scene
        print(f"| {COLUMNS} |", "|---" * (COLUMNS.count("|") + 1) + "|", sep="\n")
        for sim in arguments.sims:
            try:
                check_installed(sim)
            except SimulatorError as error:
                print(f"skipped: {error}", file=sys.stderr)
                continue
            print(f"| {' | '.join([sim, *sensing(scene, sim), *episode(scene, sim, arguments.seed)])} |", flush=True)
    print(f"Peak memory of this process: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f} GiB")


if __name__ == "__main__":
    main()
