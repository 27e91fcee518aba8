"""`--poses mono` against the truth: python benchmarks/video.py still|movers|ghosts FOLDER [FILM or VARIANT ...]

FOLDER keeps the films and the networks' answers, so only a first run pays for those. Times are CPU seconds.
"""

import hashlib
import sys
from functools import cache
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
from common import DATA, print_table, scene_of
from scipy import stats
from scipy.spatial import KDTree
from video_walks import DEVELOPMENT, HELD_OUT, KITCHEN, RATE, STILL, camera_of, shoot

from mavscout.core.pose import Pose
from mavscout.datasets import open_video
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
from mavscout.slam.mono.surfaces import dynamic_mask, frame_of, to_world

FOLDER = Path(sys.argv[2])
REAL = {KITCHEN: 525.0, DATA / "sequences" / "rgbd_dataset_freiburg1_rpy": 517.3}
WALKS = {film.place: film for film in STILL}
CROWDED = DEVELOPMENT + HELD_OUT
HUBER, UNNAMED = {"kernel": "huber", "weighting": False}, {"movable": ()}
VARIANTS = {
    "default": {},
    **{f"huber-{scale}": HUBER | {"kernel_scale": scale} for scale in (0.1, 0.25, 0.75, 2)},
    "shape-only": {"weighting": False},
    "height-only": {"kernel": "huber", "kernel_scale": 0.75},
    "embedding": {"embedding_weight": 0.1},
    "unnamed": UNNAMED,
    "unnamed-shape-only": UNNAMED | {"weighting": False},
    "unnamed-huber": UNNAMED | HUBER | {"kernel_scale": 0.25},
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


def filmed(film):
    """The file, the true track and the movers' pixels."""
    if not (path := FOLDER / f"{film.name}.mp4").with_suffix(".npz").exists():
        shoot(film, path)
    truth = np.load(path.with_suffix(".npz"))
    return path, {n / RATE: Pose.from_matrix(pose) for n, pose in enumerate(truth["poses"])}, truth["masks"]


def read_track(path):
    rows = np.loadtxt(path)
    return dict(zip(rows[:, 0].tolist(), map(Pose.from_matrix, from_rows(rows[:, 1:])), strict=True))


def still():
    """The whole command, on colour alone."""
    config = RecordingConfig.parse({"poses": "mono", "sequence": {"colour_only": True}})
    for name in [each for each in (*WALKS, *REAL) if Path(each).name in sys.argv[3:] or not sys.argv[3:]]:
        path, truth, _ = filmed(WALKS[name]) if name in WALKS else (name, None, None)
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
            f"{poses['depth_source']} {poses['triangulated']:.0%}, {poses['left_out']:.0%} left out",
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
        estimator._is_keyframe_due = lambda interval: interval.frames[-1].time in times
    elif config != MonoConfig():
        estimated(path, MonoConfig())
        return estimated(path, config)
    for frame in open_video(path, pixels=config.pixels):
        estimator.add(frame)
    np.savetxt(picked, [keyframe.time for keyframe in estimator.graph.keyframes] + estimator.times[-1:])
    estimator.finish()
    return estimator


def movers():
    """ATE (cm) on each film, with the frames lost if any, the geometric mean, and how much less the default's is."""
    films, logs = [filmed(film) for film in CROWDED], {}
    yield ["covered", *(f"{masks.mean():.0%}" for _, _, masks in films)]
    for variant in dict.fromkeys(["default", *(sys.argv[3:] or VARIANTS)]):
        row, errors = [], []
        for path, truth, _ in films:
            track = estimated(path, MonoConfig(**VARIANTS[variant])).trajectory()
            errors.append(100 * pose_errors(track, truth, "similarity")["ate"])
            row.append(f"{errors[-1]:.1f}" + f" (-{len(truth) - len(track)})" * (len(track) < len(truth)))
        logs[variant] = np.log(errors)
        ratios = logs["default"] - logs[variant]
        yield [variant, *row, f"{np.exp(logs[variant].mean()):.1f}", gain(ratios), gain(ratios[len(DEVELOPMENT) :])]


def gain(log_ratios):
    """With its 95% interval over the pairs, by Student's t."""
    half = stats.t.ppf(0.975, len(log_ratios) - 1) * stats.sem(log_ratios)
    return "{:.0%} ({:.0%} to {:.0%})".format(*1 - np.exp(log_ratios.mean() + np.array([0, half, -half])))


def meshed(frames):
    mapper = Mapper(MapConfig(), PerceptionConfig(mode="none"))
    for frame in frames:
        mapper.integrate(frame)
    return mapper.map.mesh()


def haunting(graph, masks, config):
    """The mesh, its ghostly faces, and the share of the clean mesh that it has: as mapped, and with all pixels.

    The clean mesh comes of the same poses and depths, without the movers' true pixels. A ghost lies within 10 cm of
    where a keyframe put a mover, and over 15 cm from the clean mesh, so that neither floors, walls nor drift count.
    """
    camera, world = graph.camera, to_world(graph.keyframes, graph.camera, config)

    def frames(left_out):
        return [frame_of(keyframe, camera, world, left_out(keyframe)) for keyframe in graph.keyframes]

    def true(keyframe, margin):
        mask = cv2.dilate(masks[round(keyframe.time * RATE)].astype(np.uint8), np.ones((2 * margin + 1,) * 2))
        return cv2.resize(mask, keyframe.grey.shape[::-1]) > 0

    clean, alone = meshed(frames(lambda k: true(k, 2))).vertices, frames(lambda k: ~true(k, 0))
    points = np.vstack([f.T_world_camera.apply((camera.rays * f.depth[..., None])[::4, ::4]) for f in alone])
    movers = KDTree(points[np.isfinite(points).all(2)])
    for left_out in (lambda k: dynamic_mask(k, camera, config), lambda k: np.zeros(k.grey.shape, bool)):
        mesh = meshed(frames(left_out))
        ghostly = KDTree(clean).query(centres := mesh.triangles.mean(1))[0] > 0.15
        ghostly[ghostly] = movers.query(centres[ghostly])[0] < 0.1
        yield mesh, ghostly, np.mean(KDTree(mesh.vertices).query(clean)[0] < 0.05)


def ghosts():
    for film in CROWDED:
        (path, _, masks), config = filmed(film), MonoConfig()
        yield [film.name, *(haunted(*each) for each in haunting(estimated(path, config).graph, masks, config))]


def haunted(mesh, ghostly, kept):
    return f"{mesh.areas @ ghostly:.2f} of {mesh.areas.sum():.0f}, {kept:.0%}"


HEADINGS = {
    still: ["film", "path", "focal length", "ATE", "rotation (deg)", "scale", "depth", "tilt (deg)", "the rest"],
    movers: ["variant", *(film.name for film in CROWDED), "mean", "the default's gain", "on those held out"],
    ghosts: ["film", "ghosts (m2), and the true surface kept", "with all pixels"],
}

if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    table = {each.__name__: each for each in HEADINGS}[sys.argv[1]]
    print_table(HEADINGS[table], [])
    for row in table():
        print("|", " | ".join(row), "|", flush=True)
