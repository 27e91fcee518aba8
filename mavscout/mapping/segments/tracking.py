"""Matching a frame's proposals with the map's segments, as finely as possible (FindAnything, section III-D)."""

import numpy as np

LEAST_SHARE = 0.0005
"""Of the image: a smaller proposal is dropped."""
INSIDE = 0.8
LARGER = 1.2
LEAST_IOU = 0.25


def track(proposals: np.ndarray, rendered: np.ndarray, next_id: int, oversegment: bool = True) -> np.ndarray:
    """The segment id of each pixel, or 0. New segments are numbered from `next_id`.

    A rendered segment that lies within a proposal keeps its pixels, so a wheel survives a proposal for the whole
    car. The rest of a proposal takes the id that it overlaps best, or a new one, so a car can still lose a wheel.
    Without `oversegment`, a proposal takes the id that covers most of it, so segments only ever grow.
    """
    old_ids, old = np.unique(rendered, return_inverse=True)
    shape = proposals.max() + 1, len(old_ids)
    overlap = np.bincount((proposals * shape[1] + old).ravel(), minlength=shape[0] * shape[1]).reshape(shape)
    proposal_sizes, old_sizes = overlap.sum(1, keepdims=True), overlap.sum(0)
    least = LEAST_SHARE * proposals.size

    kept = (overlap > INSIDE * old_sizes) & (old_sizes < LARGER * proposal_sizes) & (old_ids > 0)
    iou = overlap / (proposal_sizes + old_sizes - overlap) * (old_ids > 0)
    if not oversegment:
        kept, iou = np.zeros_like(kept), overlap / np.maximum(proposal_sizes, 1) * (old_ids > 0)
    usable = (proposal_sizes[:, 0] >= least) & (np.arange(shape[0]) > 0)
    matched = iou.max(1) > LEAST_IOU
    new = usable & ~matched & ((overlap * ~kept).sum(1) >= least)
    rest = np.where(matched, old_ids[iou.argmax(1)], new * (next_id - 1 + np.cumsum(new)))
    return (np.where(kept, old_ids, rest[:, None]) * usable[:, None]).astype(np.int32)[proposals, old]
