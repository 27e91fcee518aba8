"""Non-maximum suppression: one candidate for each thing."""

from dataclasses import replace

import numpy as np

from mavscout.core.mesh import Box
from mavscout.query.detection.candidates import Candidate

_SHARED = 0.1
"""Two candidates are one thing if this share of the smaller's box is in the other's..."""
_PADDING = 0.15
"""...each grown by this much (m)."""
_HELD = 0.2
"""So are two that each have this share in one sure blob: a bed's head and its foot."""


def distinct(candidates: list[Candidate]) -> list[Candidate]:
    """The best for each thing, best first."""
    ranked = sorted(candidates, key=lambda candidate: -candidate.score * candidate.fits)
    boxes = np.array([candidate.box.grown(_PADDING) for candidate in ranked]).reshape(-1, 2, 3)
    volumes = (boxes[:, 1] - boxes[:, 0]).prod(1)
    blobs = boxes[[_is_sure_blob(candidate) for candidate in ranked]]
    is_taken = np.zeros(len(blobs), bool)
    apart: list[int] = []
    kept = []
    for index, box in enumerate(boxes):
        if (_shared(box, boxes[apart]) > _SHARED * np.minimum(volumes[index], volumes[apart])).any():
            continue
        apart.append(index)
        holding = _shared(box, blobs) > _HELD * volumes[index]
        if not (holding & is_taken).any():
            kept.append(ranked[index])
        is_taken |= holding
    return kept


def completed(kept: list[Candidate], candidates: list[Candidate]) -> list[Candidate]:
    """Each takes in the sure blobs that hold it: the best crop of a bed may show only its head."""
    blobs = [candidate for candidate in candidates if _is_sure_blob(candidate)]
    boxes = stacked([blob.box for blob in blobs])
    wholes = []
    for candidate in kept:
        holding = [blobs[index].points for index in np.flatnonzero(boxes.distance(candidate.position) < _PADDING)]
        wholes.append(replace(candidate, points=np.concatenate([candidate.points, *holding])))
    return wholes


def stacked(boxes: list[Box]) -> Box:
    """With a row of corners for each."""
    return Box(*np.array(boxes).reshape(-1, 2, 3).swapaxes(0, 1))


def _shared(box: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The volume that a (2, 3) box has in common with each of (n, 2, 3) others."""
    return np.asarray(np.clip(np.minimum(box[1], others[:, 1]) - np.maximum(box[0], others[:, 0]), 0, None).prod(1))


def _is_sure_blob(candidate: Candidate) -> bool:
    return candidate.evidence.get("blob_vote", 0) > 0
