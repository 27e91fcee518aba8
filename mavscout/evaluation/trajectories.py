"""An estimated trajectory against the true one: alignments, ATE and RPE. See docs/slam.md."""

from typing import Any, Literal

import numpy as np
from scipy.spatial.transform import Rotation

from mavscout.core.pose import Pose, Track
from mavscout.slam.geometry import Similarity, fit, nearest_rotation

Alignment = Literal["rigid", "similarity"]

RPE_INTERVAL = 1.0
"""s."""
_LEVER = 1.0
"""m."""


def pose_errors(estimate: Track, truth: Track, alignment: Alignment = "rigid") -> dict[str, Any]:
    """Root mean squares (m, rad) over the times that both have; empty if those are fewer than two.

    Orientations have an alignment of their own: the positions of a camera that only turns cannot give one.
    """
    times, ours, true = _paired(estimate, truth)
    if len(times) < 2:
        return {}
    moved = fit(ours[:, :3, 3], true[:, :3, 3], alignment == "similarity")
    turns = true[:, :3, :3] @ ours[:, :3, :3].mT
    errors = {
        "alignment": alignment,
        "scale": moved.scale,
        "compared": len(times),
        "ate": _rms(np.linalg.norm(moved.apply(ours[:, :3, 3]) - true[:, :3, 3], axis=1)),
        "rotation_error": _rms(_angles(nearest_rotation(turns.sum(0)).T @ turns)),
    }
    ours[:, :3, 3] *= moved.scale
    later = np.searchsorted(times, times + RPE_INTERVAL - 1e-3)
    first = np.flatnonzero(np.append(times, np.inf)[later] - times < 1.5 * RPE_INTERVAL)
    steps = [np.linalg.inv(poses[first]) @ poses[later[first]] for poses in (true, ours)]
    slips = np.linalg.inv(steps[0]) @ steps[1]
    return errors | {
        "rpe_interval": RPE_INTERVAL,
        "rpe": _rms(np.linalg.norm(slips[:, :3, 3], axis=1)) if len(first) else None,
        "rpe_rotation": _rms(_angles(slips[:, :3, :3])) if len(first) else None,
    }


def align_positions(estimate: Track, truth: Track, alignment: Alignment = "rigid") -> Similarity:
    """From the estimate's world to the true one, as ATE has it."""
    _, ours, true = _paired(estimate, truth)
    return fit(ours[:, :3, 3], true[:, :3, 3], alignment == "similarity")


def align_map(estimate: Track, truth: Track) -> Pose:
    """From the estimate's world to the true one, for a map.

    Points on each camera's axes stand in for its position, or a straight flight would leave the map free to roll.
    """
    tips = np.vstack([_LEVER * np.hstack([np.eye(3), -np.eye(3)]), np.ones(6)])
    times, *both = _paired(estimate, truth)
    return fit(*((poses @ tips)[:, :3].mT.reshape(-1, 3) for poses in both)).pose if len(times) else Pose()


def _paired(estimate: Track, truth: Track) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    times = sorted(estimate.keys() & truth.keys())
    ours, true = (np.array([track[time].matrix for time in times]).reshape(-1, 4, 4) for track in (estimate, truth))
    return np.array(times), ours, true


def _angles(rotations: np.ndarray) -> np.ndarray:
    return Rotation.from_matrix(rotations).magnitude()


def _rms(values: np.ndarray) -> float:
    return float(np.sqrt(np.mean(values**2)))
