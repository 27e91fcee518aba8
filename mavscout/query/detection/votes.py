"""Candidates from segments: all that have covered a place vote on it, across submaps, and places that agree join up."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from mavscout.core.cells import cell_keys
from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.mapping.segments.footprint import CUBE

_PRIOR_WEIGHT = 0.15
"""A vote of this weight against every query, so that one poor view cannot carry a place."""
_EXTENT = 0.6
"""An object reaches as far as the votes stay above this share of its peak."""
_UPHELD = 0.4
_LEAST_CELLS = 3
_MOST = 200
"""Blobs for one query."""


class Blob(NamedTuple):
    """Connected cells whose votes are high."""

    points: np.ndarray
    votes: np.ndarray
    ids: np.ndarray
    """The segments that speak for it."""
    score: float
    """The vote at its peak."""

    @property
    def box(self) -> Box:
        return Box.around(self.points)

    @property
    def position(self) -> np.ndarray:
        return np.average(self.points, axis=0, weights=self.votes)


def blobs(map: Map, similarities: np.ndarray, least: float) -> list[Blob]:
    """Those with a score of at least `least`, by score and, a little, by size."""
    cell = CUBE * map.config.voxel
    likely = map.footprint(similarities >= _EXTENT * least)
    present = map.volume.read("segments", likely.points) > 0  # what has been seen to be gone has no vote
    keys = np.unique(cell_keys(likely.points[present], cell))
    if not len(keys):
        return []
    voters, cells = map.footprint_in(keys)
    votes = (
        map.vote(keys, similarities, _PRIOR_WEIGHT)
        if map.perception.fusion == "confidence"
        else map.vote(keys, similarities)
    )
    points = np.empty((len(keys), 3))
    points[cells] = voters.points
    # A segment that other views outvote nearly everywhere is wrong where they did not look, too.
    ours, theirs = (
        np.bincount(voters.ids, values, len(similarities)) for values in (similarities[voters.ids], votes[cells])
    )
    upheld = theirs / np.maximum(ours, 1e-9)
    in_cell = csr_array((np.ones(len(cells), bool), (cells, voters.ids)), (len(keys), len(similarities)))
    found = []
    for members in _peaks(points, votes, least, 1.9 * cell)[:_MOST]:
        ids = np.unique(in_cell[members].indices)
        ids = ids[similarities[ids] >= _EXTENT * least]
        if (upheld[ids] >= _UPHELD).any():
            found.append(Blob(points[members], votes[members], ids, float(np.percentile(votes[members], 90))))
    found = [blob for blob in found if blob.score >= least]
    return sorted(found, key=lambda blob: -blob.score * len(blob.votes) ** 0.15)


def votes_at(map: Map, similarities: np.ndarray, points: np.ndarray) -> np.ndarray:
    """At (n, 3) points. Where no segment lies, it is NaN."""
    keys, cells = np.unique(cell_keys(points, CUBE * map.config.voxel), return_inverse=True)
    votes, turnout = map.vote(keys, np.column_stack([similarities, np.ones(len(similarities))])).T
    return np.where(turnout > 0.5, votes, np.nan)[cells]


def _peaks(points: np.ndarray, votes: np.ndarray, least: float, reach: float) -> list[np.ndarray]:
    """Connected places, each cut back to the parts near its own peak: that frees an object from the floor and walls
    around it, which the model half takes for it."""
    likely = np.flatnonzero(votes >= _EXTENT * least)
    groups = _components(points, likely, reach)
    cores = [group[votes[group] >= _EXTENT * np.percentile(votes[group], 95)] for group in groups]
    return sorted(
        _components(points, np.concatenate([likely[:0], *cores]), reach), key=lambda group: -votes[group].sum()
    )


def _components(points: np.ndarray, members: np.ndarray, reach: float) -> list[np.ndarray]:
    pairs = KDTree(points[members]).query_pairs(reach, output_type="ndarray")
    _, labels = connected_components(coo_array((np.ones(len(pairs)), pairs.T), (len(members),) * 2), directed=False)
    groups = np.split(members[np.argsort(labels, kind="stable")], np.bincount(labels).cumsum()[:-1])
    return [group for group in groups if len(group) >= _LEAST_CELLS]
