"""`--poses mono` against the truth: python benchmarks/video.py still|movers|ghosts FOLDER [FILM or VARIANT ...]

FOLDER keeps the films and the networks' answers, so only a first run pays for those. Times are CPU seconds.
"""

import hashlib
import sys
from functools import cache
from pathlib import Path
from unittest.mock import patch

import numpy as np
from common import DATA, print_table, scene_of
from scipy.spatial import KDTree
from video_walks import KITCHEN, RATE, WALKS, camera_of, film

from mavscout.core.pose import Pose
from mavscout.datasets import open_film
from mavscout.datasets.poses import from_rows
from mavscout.evaluation.trajectories import align_positions, pose_errors
from mavscout.mapping.config import MapConfig
from mavscout.mapping.files import load_map
from mavscout.mapping.mapper import Mapper
from mavscout.perception.config import PerceptionConfig
from mavscout.runs import RecordingConfig, map_recording, open_search
from mavscout.scenarios.load import load_scene
from mavscout.slam.mono.config import MonoConfig
from mavscout.slam.mono.estimator import MonoEstimator
from mavscout.slam.mono.flow import DisFlow
from mavscout.slam.mono.networks import Networks, load_networks
from mavscout.slam.mono.surfaces import dense_depth, frame_of, to_world

FOLDER = Path(sys.argv[2])
REAL = {KITCHEN: 525.0, DATA / "sequences" / "rgbd_dataset_freiburg1_rpy": 517.3}
CROWDED = [(name, 1) for name in (*WALKS, "kitchen")]
UNNAMED = {"movable": ()}
VARIANTS = {
    "default": {},
    "no-embedding": {"embedding_weight": 0},
    **{f"huber-{scale}": {"kernel": "huber", "kernel_scale": scale} for scale in (0.25, 0.75, 2)},
    "unnamed": UNNAMED,
    "unnamed-no-embedding": UNNAMED | {"embedding_weight": 0},
    "unnamed-no-rigidity": UNNAMED | {"rigidity": False},
    "unnamed-cauchy": UNNAMED | {"kernel": "cauchy"},
    **{f"unnamed-huber-{scale}": UNNAMED | {"kernel": "huber", "kernel_scale": scale} for scale in (0.25, 0.75, 2)},
}


@cache
def real_networks():
    return load_networks(MonoConfig(), PerceptionConfig())


class Remembered:
    def depth(self, colour):
        return self._answer("depth", colour, lambda: real_networks().depth.depth(colour))

    def embed(self, colour):
        return self._answer("embed", colour, lambda: real_networks().embedder.embed(colour))

    def movable(self, colour):
        return self._answer("mov", colour, lambda: real_networks().movers.movable(colour))

    def _answer(self, kind, colour, compute):
        if not (path := FOLDER / f"{kind}-{hashlib.sha1(colour.tobytes()).hexdigest()}.npy").exists():
            np.save(path, compute().astype(np.float16))
        return np.load(path).astype(np.float32)


def networks(config, *_, **__):
    return Networks(Remembered(), Remembered(), DisFlow(), Remembered() if config.movable else None)


def filmed(name, seed):
    """The file, the true track and the people's pixels."""
    if not (path := FOLDER / f"{name}-{seed}.mp4").with_suffix(".npz").exists():
        film(name, seed, path)
    truth = np.load(path.with_suffix(".npz"))
    return path, {n / RATE: Pose.from_matrix(pose) for n, pose in enumerate(truth["poses"])}, truth["masks"]


def read_track(path):
    rows = np.loadtxt(path)
    return dict(zip(rows[:, 0].tolist(), map(Pose.from_matrix, from_rows(rows[:, 1:])), strict=True))


def still():
    """The whole command, on colour alone."""
    config = RecordingConfig.parse({"poses": "mono", "sequence": {"colour_only": True}})
    for name in [each for each in (*WALKS, *REAL) if Path(each).name in sys.argv[3:] or not sys.argv[3:]]:
        path, truth, _ = filmed(name, 0) if name in WALKS else (name, None, None)
        with patch("mavscout.runs.videos.load_networks", networks):
            folder, result = map_recording(path, config, FOLDER / f"map-{path.stem}", force=True)
        poses, track = result["poses"], read_track(folder / "estimate.tum")
        truth = truth or read_track(folder / "trajectory.tum")
        errors, world = pose_errors(track, truth, "similarity"), align_positions(track, truth, "similarity")
        length = np.linalg.norm(np.diff([pose.position for pose in truth.values()], axis=0), axis=1).sum()
        tilt = np.mean([track[time].rotation[2] @ truth[time].rotation[2] for time in truth if time in track])
        row = [
            path.stem,
            f"{length:.1f} m, {poses['tracked']} of {result['frames']} frames, {poses['keyframes']} keyframes",
            f"{poses['intrinsics'][0] / (REAL.get(name) or camera_of(name).fx) - 1:+.1%}",
            f"{100 * errors['ate']:.1f} cm, {errors['ate'] / length:.2%}",
            f"{np.degrees(errors['rotation_error']):.1f}",
            f"{1 / errors['scale'] - 1:+.0%}",
            "-" if name == KITCHEN else f"{np.degrees(np.arccos(tilt)):.1f}",  # its poses know no vertical
        ]
        if name in WALKS:
            scene = load_scene(scene_of(name))
            gaps = scene.proximity.distance(world.apply(load_map(folder).mesh().vertices))
            row.append(f"median {100 * np.median(gaps):.0f} cm")
            for label in ("bed", "sofa"):
                places = world.apply(np.reshape([f.position for f in open_search(folder, label).findings()], (-1, 3)))
                gaps = np.min([each.box.distance(places) for each in scene.instances if each.label == label], axis=0)
                row.append(f"{label}: {' '.join('true' if gap < 0.5 else 'false' for gap in gaps) or 'none'}")
        yield [*row, ", ".join(f"{stage} {seconds:.1f}" for stage, seconds in poses["cpu_seconds"].items())]


def estimated(path, config):
    """Runs are paired: all take the keyframes that the defaults pick."""
    estimator, picked = MonoEstimator(config, networks(config)), path.with_suffix(".keyframes.txt")
    if picked.exists():
        times = set(np.loadtxt(picked))
        estimator._is_due = lambda span: span.frames[-1][0] in times
    elif config != MonoConfig():
        estimated(path, MonoConfig())
        return estimated(path, config)
    for frame in open_film(path, pixels=config.pixels):
        estimator.add(frame)
    np.savetxt(picked, [keyframe.time for keyframe in estimator.graph.keyframes] + estimator.times[-1:])
    estimator.finish()
    return estimator


def movers():
    """ATE (cm) on each film, with the frames tracked if some are lost, and the geometric mean."""
    films = [filmed(*each) for each in CROWDED]
    yield ["covered", *(f"{masks.mean():.0%}" for _, _, masks in films)]
    for variant in sys.argv[3:] or VARIANTS:
        row, errors = [], []
        for path, truth, _ in films:
            track = estimated(path, MonoConfig(**VARIANTS[variant])).trajectory()
            errors.append(100 * pose_errors(track, truth, "similarity")["ate"])
            row.append(f"{errors[-1]:.1f}" + f" ({len(track)} of {len(truth)})" * (len(track) < len(truth)))
        yield [variant, *row, f"{np.exp(np.mean(np.log(errors))):.1f}"]


def ghosts():
    """Of the points where keyframes put people, the share within 5 cm of the mesh: as mapped, and with all pixels."""
    for name, seed in CROWDED:
        (path, _, masks), config = filmed(name, seed), MonoConfig()
        graph = estimated(path, config).graph
        world, row = to_world(graph.keyframes, graph.camera, config), [path.stem]
        frames = [frame_of(keyframe, graph.camera, world, config) for keyframe in graph.keyframes]
        depths = [dense_depth(keyframe) * np.float32(world.scale) for keyframe in graph.keyframes]
        whole = [
            frame.shot._replace(depth=depth).at(frame.T_world_camera)
            for frame, depth in zip(frames, depths, strict=True)
        ]
        people, kept = [], []
        for frame, masked in zip(whole, frames, strict=True):
            mask = masks[round(frame.time * RATE)]
            people.append(frame.T_world_camera.apply((frame.camera.rays * frame.depth[..., None])[1::3, 1::3][mask]))
            kept.append(np.isfinite(masked.depth[1::3, 1::3][mask]))
        for used in (frames, whole):
            mapper = Mapper(MapConfig(), PerceptionConfig(mode="none"))
            for frame in used:
                mapper.integrate(frame)
            gaps, _ = KDTree(mapper.map.mesh().vertices).query(np.vstack(people)[::5], distance_upper_bound=0.05)
            row.append(f"{np.isfinite(gaps).mean():.1%}")
        yield [*row, f"{np.concatenate(kept).mean():.1%}"]


HEADINGS = {
    still: ["film", "path", "focal length", "ATE", "rotation (deg)", "scale", "tilt (deg)", "mesh, findings and times"],
    movers: ["variant", *(f"{name} {seed}" for name, seed in CROWDED), "mean"],
    ghosts: ["film", "in the mesh", "with all pixels", "people's pixels that are mapped"],
}

if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    table = {each.__name__: each for each in HEADINGS}[sys.argv[1]]
    print_table(HEADINGS[table], [])
    for row in table():
        print("|", " | ".join(row), "|", flush=True)
