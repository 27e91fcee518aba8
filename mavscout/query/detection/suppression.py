"""Non-maximum suppression: one candidate for each thing."""

from dataclasses import replace

import numpy as np

from mavscout.query.detection.candidates import Candidate

_SHARED = 0.1
"""Two candidates are one thing if this share of the smaller's box is in the other's..."""
_PADDING = 0.15
"""...each grown by this much (m). So are two that lie this near to one sure blob: a bed's head and its foot."""


def distinct(candidates: list[Candidate]) -> list[Candidate]:
    """The best for each thing, best first."""
    ranked = sorted(candidates, key=lambda candidate: -candidate.score)
    boxes = np.array([candidate.box.grown(_PADDING) for candidate in ranked]).reshape(-1, 2, 3)
    volumes = (boxes[:, 1] - boxes[:, 0]).prod(1)
    blobs = boxes[[_is_sure_blob(candidate) for candidate in ranked]]
    is_taken = np.zeros(len(blobs), bool)
    apart: list[int] = []
    kept = []
    for index, (low, high) in enumerate(boxes):
        shared = np.clip(np.minimum(high, boxes[apart, 1]) - np.maximum(low, boxes[apart, 0]), 0, None).prod(1)
        if (shared > _SHARED * np.minimum(volumes[index], volumes[apart])).any():
            continue
        apart.append(index)
        position = ranked[index].position
        holding = ((blobs[:, 0] < position) & (position < blobs[:, 1])).all(1)
        if not (holding & is_taken).any():
            kept.append(ranked[index])
        is_taken |= holding
    return kept


def completed(kept: list[Candidate], candidates: list[Candidate]) -> list[Candidate]:
    """Each takes in the sure blobs that hold it: the best crop of a bed may show only its head."""
    blobs = [candidate for candidate in candidates if _is_sure_blob(candidate)]
    wholes = []
    for candidate in kept:
        holding = [blob.points for blob in blobs if blob.box.distance(candidate.position) < _PADDING]
        wholes.append(replace(candidate, points=np.concatenate([candidate.points, *holding])))
    return wholes


def _is_sure_blob(candidate: Candidate) -> bool:
    return candidate.evidence.get("blob_vote", 0) > 0
