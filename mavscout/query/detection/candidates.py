"""What may be a thing of some kind, with the evidence that the map already holds for it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial

import numpy as np
from scipy.sparse import csr_array
from scipy.special import logit

from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.perception.encoder import unit
from mavscout.query.concept import Concept
from mavscout.query.detection.index import ObjectIndex
from mavscout.query.detection.views import best_view
from mavscout.query.detection.votes import Blob, votes_at
from mavscout.query.finding import CropView, Finding

_MOST_OBJECTS = 60
"""For one query, and as many more for each thousand that the map has."""
_LEAST_VOTE = 1e-3


@dataclass(eq=False)
class Candidate:
    points: np.ndarray
    position: np.ndarray
    look: Callable[[], CropView | None]
    """Gives its best view. For a blob that takes a search through keyframes, which most blobs never need."""
    evidence: dict[str, float]
    """By the names in `calibration.py`."""
    opinions: list[np.ndarray]
    """Unit embeddings of it: of the segments on it, of its small crops, and of a crop at full size."""
    embedding: np.ndarray | None = None
    """Of its best crop."""
    score: float = 0.0
    fits: float = 1.0
    """`Concept.fits`: the share of its probability that its attributes leave it."""

    @cached_property
    def box(self) -> Box:
        return Box.around(self.points)

    @property
    def view(self) -> CropView:
        view = self.look()
        assert view is not None
        return view

    def finding(self, name: str) -> Finding:
        return Finding(name, self.position, self.box, self.score * self.fits, self.view, name, self.embedding)


def from_objects(
    map: Map, concept: Concept, similarities: np.ndarray, rows: list[int] | None = None
) -> list[Candidate]:
    """Those at some `rows` of the index, or else those whose small crops match best."""
    index = ObjectIndex.of(map, concept.encoder)
    if not len(index):
        return []
    margins = np.maximum.reduceat(concept.margin(index.embeddings, index.totals), index.starts)
    leads = np.maximum.reduceat(concept.lead(index.embeddings), index.starts)
    if rows is None:
        rows = np.argsort(-(margins + leads), kind="stable")[: _MOST_OBJECTS * (1 + len(index) // 1000)].tolist()
    votes = votes_at(map, similarities, index.points[rows].reshape(-1, 3)).reshape(len(rows), -1)
    means = np.nansum(votes, 1) / np.maximum(np.isfinite(votes).sum(1), 1)
    return [
        _of_object(index, row, segments, small_margin=margins[row], small_lead=leads[row], vote=_log_odds(vote))
        for row, segments, vote in zip(rows, segment_embeddings(map, index.points[rows]), means, strict=True)
    ]


def segment_embeddings(map: Map, groups: Sequence[np.ndarray] | np.ndarray) -> np.ndarray:
    """For each group of (n, 3) points: the mean embedding of the segments there, as a unit vector, or else 0."""
    ids, columns = np.unique(map.segments_at(np.concatenate([np.zeros((0, 3)), *groups])), return_inverse=True)
    rows = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    counts = csr_array(((ids[columns] > 0).astype(np.float32), (rows, columns)), (len(groups), len(ids)))
    return unit(counts @ unit(map.segments["sums"][ids]))


def _of_object(index: ObjectIndex, row: int, segments: np.ndarray, **evidence: float) -> Candidate:
    crops, points = index.crops[row], index.points[row].astype(float)
    evidence |= {"sightings": np.log(index.sightings[row]), "size": _size(points)}
    opinions = [unit(np.sum([crop.embedding for crop in crops], axis=0, dtype=np.float32))]
    opinions += [segments] if segments.any() else []
    return Candidate(
        points, Box.around(points).centre, partial(index.view, crops[0]), evidence, opinions, crops[0].embedding
    )


def of_blob(index: KeyframeIndex, blob: Blob, segments: np.ndarray) -> Candidate:
    evidence = {"blob_vote": _log_odds(blob.score), "cells": np.log(len(blob.votes)), "size": _size(blob.points)}
    look = cache(partial(best_view, index, blob))
    return Candidate(blob.points, blob.position, look, evidence, [segments], score=blob.score)


def _log_odds(vote: float) -> float:
    return float(logit(np.clip(vote, _LEAST_VOTE, 1 - _LEAST_VOTE)))


def _size(points: np.ndarray) -> float:
    return float(np.log(np.linalg.norm(np.ptp(points, axis=0)) + 0.1))
