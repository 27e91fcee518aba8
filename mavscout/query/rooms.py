"""Rooms from segments: each votes from the free space before it, and votes in sight of one another add up.

The model's features take on their surroundings, so a tile or a tap reads as "bathroom". Sight keeps two bathrooms
with a wall between them apart, and a view through a door counts for the room behind it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.mapping.volumes.grid import FREE
from mavscout.mapping.volumes.rays import in_sight

_STANDOFF = 0.35
"""m."""
_REACH = 1.5
"""Votes within this distance (m) decide on a place."""
_ROOM_SIZE = 3.5
"""A room takes all the votes in its sight within this distance (m)."""
_DOUBT = 1.2
"""A vote of this weight against every query, so that one glimpse is not enough."""
_MOST_SEEDS = 300


class Place(NamedTuple):
    position: np.ndarray
    box: Box
    score: float
    keyframe: int


def places(map: Map, similarities: np.ndarray, telling: np.ndarray, least: float) -> list[Place]:
    """Best first. A segment has a similarity among places, and a weight that says how much it tells of any."""
    if not (similarities * (telling > 0) > 0.5).any():
        return []
    ids, centroids = map.centroids(map.segments["weights"] > 0)
    views = KeyframeIndex(map).views[ids]
    points = _voting_points(map, centroids, views)
    weights = np.sqrt(views.sum(1)) * telling[ids] * (map.grid.state_at(points) == FREE)
    similarities = similarities[ids]
    votes = weights * similarities

    def around(index: int, reach: float) -> np.ndarray:
        near = np.flatnonzero(np.linalg.norm(points - points[index], axis=1) < reach)
        return near[in_sight(map.grid, points[near], points[index])]

    seeds = np.argsort(-votes * (similarities > 0.5), kind="stable")[:_MOST_SEEDS]
    groups = [around(seed, _REACH) for seed in seeds if votes[seed] > 0 and similarities[seed] > 0.5]
    found = []
    while groups:
        scores = [votes[group].sum() / (weights[group].sum() + _DOUBT) for group in groups]
        if max(scores) < least:
            break
        group = groups[int(np.argmax(scores))]
        position = np.average(points[group], axis=0, weights=(votes * similarities)[group])
        middle = group[np.linalg.norm(points[group] - position, axis=1).argmin()]
        room = np.union1d(group, around(middle, _ROOM_SIZE))
        box = Box.around(np.vstack([position, centroids[room[similarities[room] > 0.5]]]))
        found.append(Place(position, box, float(max(scores)), int((votes[group] @ views[group]).argmax())))
        votes[room] = 0
    return found


def _voting_points(map: Map, centroids: np.ndarray, views: csr_array) -> np.ndarray:
    """A step from each segment toward those who saw it, and where that is free, at mid height, over the furniture."""
    eyes = np.array([map.T_world_keyframe(keyframe).position for keyframe in map.keyframes])
    foci = np.array([map.submaps[keyframe.submap].T_world_submap.apply(keyframe.focus) for keyframe in map.keyframes])
    eyes, foci = (views @ values / views.sum(1)[:, None] for values in (eyes, foci))
    offsets = eyes - centroids
    points = centroids + offsets * np.minimum(_STANDOFF / (np.linalg.norm(offsets, axis=1, keepdims=True) + 1e-9), 0.5)
    raised = np.column_stack([points[:, :2], foci[:, 2]])
    return np.where(map.grid.state_at(raised)[:, None] == FREE, raised, points)
