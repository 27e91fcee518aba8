"""What may be a thing of some kind, with the evidence that the map already holds for it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import logit

from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.query.concept import Concept
from mavscout.query.detection.index import ObjectIndex
from mavscout.query.detection.views import best_views
from mavscout.query.detection.votes import Blob, votes_at
from mavscout.query.finding import CropView, Finding

_MOST_OBJECTS = 60
"""For one query, and as many more for each thousand that the map has."""
_VIEWS = 2
_LEAST_VOTE = 1e-3


@dataclass(eq=False)
class Candidate:
    points: np.ndarray
    position: np.ndarray
    views: list[CropView]
    """Best first."""
    evidence: dict[str, float]
    """By the names in `calibration.py`."""
    embedding: np.ndarray | None = None
    """Of its crops."""
    score: float = 0.0
    fits: float = 1.0
    """`Concept.fits`: the share of its probability that its attributes leave it."""

    @cached_property
    def box(self) -> Box:
        return Box.around(self.points)

    def finding(self, name: str) -> Finding:
        return Finding(name, self.position, self.box, self.score, self.views[0], name, self.embedding)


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
        _of_object(index, row, small_margin=margins[row], small_lead=leads[row], vote=_log_odds(vote))
        for row, vote in zip(rows, means, strict=True)
    ]


def _of_object(index: ObjectIndex, row: int, **evidence: float) -> Candidate:
    crops, points = index.crops[row], index.points[row].astype(float)
    evidence |= {"sightings": np.log(index.sightings[row]), "size": _size(points)}
    views = [index.view(crop) for crop in crops[:_VIEWS]]
    return Candidate(points, Box.around(points).centre, views, evidence, crops[0].embedding)


def of_blob(index: KeyframeIndex, blob: Blob) -> Candidate:
    evidence = {"blob_vote": _log_odds(blob.score), "cells": np.log(len(blob.votes)), "size": _size(blob.points)}
    return Candidate(blob.points, blob.position, best_views(index, blob, _VIEWS), evidence, score=blob.score)


def _log_odds(vote: float) -> float:
    return float(logit(np.clip(vote, _LEAST_VOTE, 1 - _LEAST_VOTE)))


def _size(points: np.ndarray) -> float:
    return float(np.log(np.linalg.norm(np.ptp(points, axis=0)) + 0.1))
