"""Scoring any planner's camera path in a scene. See docs/metrics.md."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.pose import Pose, Track
from mavscout.core.robot import Robot
from mavscout.datasets.poses import TUM_COLUMNS, from_rows, read_trajectory
from mavscout.env.config import EnvConfig
from mavscout.evaluation.config import EvaluationConfig
from mavscout.evaluation.loading import load_truth
from mavscout.evaluation.motion import min_clearance, motion_of, path_length, positions_of, thinned
from mavscout.evaluation.truth import Truth
from mavscout.evaluation.volume import Coverage
from mavscout.scenarios.reachable import no_start

SUFFIXES = (".tum", ".txt", ".csv", ".tsv")
_MAX_DURATION = 86400.0
"""s."""
_MAX_STEP = 2.0
"""The usual time between poses, past which it cannot be in seconds."""
_MOST_TILT = np.radians(50)
_UPRIGHT_SHARE = 0.75
"""Of a path's poses, this share must be within `_MOST_TILT` of upright."""
_CAMERA_UP = np.array([0.0, -1, 0])
_BODY_UP = np.array([0.0, 0, 1])
_OUTSIDE_SHARE = 0.2
_MOST_CROSSINGS = 4
"""With more of its poses outside the box, or more steps through a surface, a path is taken to be in another frame."""
_FRAME_HINT = "it must be in the scene's frame, in metres with Z up; `mavscout scene` shows that frame"


class CameraPath(NamedTuple):
    track: Track
    """The camera's poses, in seconds from the first."""
    warnings: list[str]


def evaluate_path(file: Path, env: EnvConfig, config: EvaluationConfig) -> dict[str, Any]:
    """Its metrics, its `curve` and its `warnings`, in `env.scene` and with the robot and camera of `env`."""
    truth = load_truth(env, config)
    track, warnings = read_path(file, truth, env.robot)
    metrics, coverage = score_path(track, truth, env.robot)
    times = np.append(np.arange(0, max(track), config.interval), max(track)).tolist()
    return metrics | {"curve": [{"time": time, **coverage.at(time)} for time in times], "warnings": warnings}


def score_path(track: Track, truth: Truth, robot: Robot) -> tuple[dict[str, Any], Coverage]:
    """It sees no more often than the camera takes frames."""
    if not truth.volume.size:
        raise no_start(truth.scene, robot.radius)
    coverage = truth.volume.coverage(truth.scene, thinned(track, robot.camera.rate))
    metrics = {
        **coverage.metrics(),
        "time_to_finish": max(track),
        "path_length": path_length(track),
        "min_clearance": min_clearance(track, truth.scene, robot),
        **motion_of(track)._asdict(),
    }
    return metrics, coverage


def read_path(file: Path, truth: Truth, robot: Robot) -> CameraPath:
    """A TUM trajectory of the camera or of the body, in any order and on any clock."""
    if not file.is_file():
        raise InputError(f"{file}: no such file")
    rows = _in_time_order(file, read_trajectory(file, remedy="put qw last"))
    times = (rows[:, 0] - rows[0, 0]).round(6).tolist()
    track = dict(zip(times, map(Pose.from_matrix, from_rows(rows[:, 1:])), strict=True))
    warnings = []
    if _is_upright(track, _BODY_UP):
        track = {time: pose @ robot.T_body_camera for time, pose in track.items()}
        warnings.append("its z axis points up, so it is taken for the body's path, with the camera looking along x")
    elif not _is_upright(track, _CAMERA_UP):
        raise InputError(
            f"{file}: the camera is not upright; each line must be `{TUM_COLUMNS}`, from the camera (x right, y down, "
            "z forward) or the body (x forward, y left, z up) to a world with Z up"
        )
    return CameraPath(track, warnings + _check_placement(file, positions_of(track), truth))


def _in_time_order(file: Path, rows: np.ndarray) -> np.ndarray:
    """Without lines that are written twice."""
    rows = np.unique(rows, axis=0)
    steps = np.diff(rows[:, 0])
    if not len(steps):
        raise InputError(f"{file} has only one pose")
    if not steps.all():
        raise InputError(f"{file} has two different poses at the time {rows[steps.argmin(), 0]:.6f}")
    if np.median(steps) > _MAX_STEP:
        raise InputError(f"{file}: its poses are {np.median(steps):g} apart in time; give the times in seconds")
    if steps.sum() > _MAX_DURATION:
        raise InputError(f"{file}: its times run from {rows[0, 0]:.3f} to {rows[-1, 0]:.3f} s, which is over a day")
    return rows


def _is_upright(track: Track, up: np.ndarray) -> bool:
    """Whether this axis of its poses mostly points up."""
    heights = np.array([pose.rotation[2] @ up for pose in track.values()])
    return bool((heights > np.cos(_MOST_TILT)).mean() >= _UPRIGHT_SHARE)


def _check_placement(file: Path, positions: np.ndarray, truth: Truth) -> list[str]:
    """Warnings about a path that strays a little. One that does not fit the scene is an error."""
    scene = truth.scene
    warnings = []
    if outside := 1 - scene.bounds.contains(positions).mean():
        low, high = (np.round(corner, 1).tolist() for corner in scene.bounds)
        warnings.append(f"{outside:.1%} of its poses are outside {scene.name}, which spans {low} to {high}")
    if crossings := np.count_nonzero(scene.rays.cast(positions[:-1], np.diff(positions, axis=0)).distance <= 1):
        warnings.append(f"{crossings} of its steps pass through a surface of {scene.name}")
    if outside > _OUTSIDE_SHARE or crossings > _MOST_CROSSINGS:
        raise InputError(f"{file}: {', and '.join(warnings)}; {_FRAME_HINT}")
    return warnings
