"""What each room of a floor plan is, as a field over its floor, so that an open plan can be several things.

A keyframe's whole picture tells rooms best, and its segments say where that picture lies. Each segment votes with its
own embedding and with those of the pictures that show it. A *site*, one point of a lattice over a room's floor,
averages the votes around it in that room, and the kinds of room compete for it by a softmax.
"""

from functools import lru_cache
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import shapely
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree
from scipy.special import softmax

from mavscout.core.cells import cell_keys
from mavscout.core.mesh import Box
from mavscout.mapping.map import Map, Revision
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.perception.encoder import Encoder, unit
from mavscout.perception.evidence import Evidence
from mavscout.perception.vocabulary import BLANKS, PLACES, embed_places
from mavscout.query.graph.floor_plan import FloorPlan, Room

_SPACING = 0.5
"""Of the sites (m)."""
_SIGMA = 1.5
"""Of the Gaussian by which a vote's weight falls with its distance from a site (m)."""
_PICTURE_WEIGHT = 0.6
"""The share of a vote that the whole pictures have. The segment's own embedding has the rest."""
_TELLS = np.array([word not in (*BLANKS, "empty room") for word in PLACES + BLANKS], np.float32)
"""Which words tell of a kind of room. Every room has walls, and looks empty from somewhere."""
_PRIOR_WEIGHT = 0.03
"""The evidence, in whole pictures, at which a site's probabilities are halved."""
_TEMPERATURE = 0.4
"""Of the softmax. It is below 1 because the mean of many views is surer than the one picture that the model expects."""
_SYNONYM = 0.4, 0.5
"""Over this range of likeness, the kind of room most like a phrase turns from its rival into another word for it."""
_OPEN_PLAN = 10.0, 20.0
"""Over this range of areas (m²), a room turns from one place into an open plan, whose parts may differ."""
_CORRIDOR_DOORS = 2, 4
"""Over this range of doors, a room turns into a corridor..."""
_CORRIDOR_AREA = 2.0, 3.0
"""...unless it has more than this range of areas for each (m²)."""
_APART = 1000.0
"""Rooms are laid this far apart (m) along an extra axis, so that a search for neighbours stays in one."""


class RoomMatch(NamedTuple):
    position: np.ndarray
    """(3,): inside the room, in the part of it that matches."""
    box: Box
    """Around that part."""
    score: float
    """The probability that it is such a room."""
    keyframe: int
    """The index of the keyframe that shows it best."""
    room: int
    """Its index in the plan."""


class Rooms:
    """It reads the map once, when it is made. After that any thread may ask it."""

    def __init__(self, map: Map, encoder: Encoder, plan: FloorPlan) -> None:
        self.plan = plan
        self._sharpness = encoder.sharpness / _TEMPERATURE
        self._kinds = embed_places(encoder)[: len(PLACES)]
        lattices = [_lattice(room) for room in plan.rooms]
        self._sites = np.concatenate([np.zeros((0, 3)), *lattices])
        self._site_rooms = np.repeat(np.arange(len(lattices)), [len(lattice) for lattice in lattices])
        self._tree = KDTree(_by_room(self._sites, self._site_rooms))
        votes = _votes(map, encoder, plan) if map.keyframes and plan.rooms else _Votes.none(encoder.dimensions)
        self._votes = votes
        near = self._tree.sparse_distance_matrix(KDTree(votes.places), 3 * _SIGMA, output_type="ndarray")
        falloff = np.exp(-0.5 * (near["v"] / _SIGMA) ** 2)
        self._kernel = csr_array((falloff, (near["i"], near["j"])), (len(self._sites), len(votes.places)))
        """(sites, votes)."""
        self._evidence = self._kernel @ votes.weights
        self._confidence = self._evidence / (self._evidence + _PRIOR_WEIGHT)
        self._logits = self._logits_of(self._kinds)
        self._passage = _passages(plan)[self._site_rooms]
        self._shares = softmax(self._logits, axis=1) * (1 - self._passage[:, None])
        """(sites, kinds)."""
        self._shares[:, PLACES.index("corridor")] += self._passage
        self._filled = lru_cache(maxsize=16)(self._fill)

    def names(self) -> list[tuple[str, float]]:
        """For each room of the plan: its likeliest kind, and the probability of that, averaged over its floor."""
        field = self._shares * self._confidence[:, None]
        rooms = _sums(self._site_rooms, len(self.plan.rooms))
        means = rooms @ field / rooms.sum(1)[:, None]
        return [(PLACES[mean.argmax()], float(mean.max())) for mean in means]

    def find(self, embedding: np.ndarray) -> list[RoomMatch]:
        """The matches for a phrase's unit embedding, best first.

        Each room that a keyframe shows has one, however poor. An open plan has one for each separate part that matches.
        """
        field = self._field(embedding)
        alike = np.flatnonzero((field >= self._peaks(field) / 2) & (self._evidence > 0))
        pairs = KDTree(self._tree.data[alike]).query_pairs(_SIGMA, output_type="ndarray")
        count, parts = connected_components(coo_array((np.ones(len(pairs)), tuple(pairs.T)), (len(alike),) * 2), False)
        cosines = self._votes.pictures @ embedding
        matches = [self._match(alike[parts == part], field, cosines) for part in range(count)]
        return sorted(matches, key=lambda match: -match.score)

    def probability_at(self, points: np.ndarray, embedding: np.ndarray) -> np.ndarray:
        """(n,): that each of (n, 3) points is in such a room. It is 0 outside all rooms."""
        field = self._filled(embedding.astype(np.float32).tobytes())
        rooms = self.plan.room_at(points)
        inside = rooms >= 0
        _, sites = self._tree.query(_by_room(points[inside], rooms[inside]))
        probabilities = np.zeros(len(points))
        probabilities[inside] = field[sites]
        return probabilities

    def _fill(self, embedding: bytes) -> np.ndarray:
        """The field, such that all of a small kitchen is the kitchen, and not only the end with the stove."""
        field = self._field(np.frombuffer(embedding, np.float32))
        openness = np.interp([room.area for room in self.plan.rooms], _OPEN_PLAN, (0, 1))[self._site_rooms]
        return np.asarray(openness * field + (1 - openness) * self._peaks(field))

    def _peaks(self, field: np.ndarray) -> np.ndarray:
        """For each site: the field's greatest value in its room."""
        peaks = np.zeros(len(self.plan.rooms))
        np.maximum.at(peaks, self._site_rooms, field)
        return np.asarray(peaks[self._site_rooms])

    def _logits_of(self, texts: np.ndarray) -> np.ndarray:
        """(sites, texts)."""
        sums = self._kernel @ (self._votes.embeddings @ texts.T)
        return np.asarray(self._sharpness * sums / (self._evidence[:, None] + 1e-12))

    def _field(self, embedding: np.ndarray) -> np.ndarray:
        """The phrase's probability at each site. A synonym among the kinds stands in for it, whatever its wording."""
        common = self._kinds.mean(0)
        likeness = unit(self._kinds - common) @ unit(embedding - common)
        synonymy = np.interp(likeness.max(), _SYNONYM, (0, 1))
        own = softmax(np.column_stack([self._logits_of(embedding[None]), self._logits]), axis=1)[:, 0]
        closest = self._shares[:, likeness.argmax()]
        return np.asarray(((1 - synonymy) * own + synonymy * closest) * self._confidence)

    def _match(self, sites: np.ndarray, field: np.ndarray, cosines: np.ndarray) -> RoomMatch:
        """Of some sites of one room, given the phrase's field and its cosine with each keyframe."""
        room = int(self._site_rooms[sites[0]])
        points = self._sites[sites]
        middle = np.average(points, axis=0, weights=field[sites] + 1e-12)
        site = sites[np.linalg.norm(points - middle, axis=1).argmin()]
        whole = self.plan.rooms[room].box
        margin = np.array([2 * _SPACING, 2 * _SPACING, np.inf])
        box = Box(np.maximum(points.min(0) - margin, whole.low), np.minimum(points.max(0) + margin, whole.high))
        shown = (self._kernel[[site]] @ self._votes.views).toarray()[0]
        keyframe = np.where(shown >= shown.max() / 2, cosines, -np.inf).argmax()
        return RoomMatch(self._sites[site], box, float(field[sites].max()), int(keyframe), room)


class _Votes(NamedTuple):
    """The segments in rooms, pooled in cells as wide as the sites' spacing."""

    places: np.ndarray
    """(votes, 3), as `_by_room` gives them."""
    views: csr_array
    """(votes, keyframes): the share of each picture that shows it."""
    weights: np.ndarray
    """(votes,): about how many telling pictures each is worth."""
    embeddings: np.ndarray
    """(votes, dimensions): the mean embedding times the weight."""
    pictures: np.ndarray
    """(keyframes, dimensions)."""

    @staticmethod
    def none(dimensions: int) -> _Votes:
        nothing = np.zeros((0, dimensions))
        return _Votes(np.zeros((0, 3)), csr_array((0, 0)), np.zeros(0), nothing, nothing)


def _passages(plan: FloorPlan) -> np.ndarray:
    """For each room: the probability that it is a corridor, by its doors. To the model, one shows only bare walls."""
    doors = np.bincount(np.array([door.rooms for door in plan.doors], int).ravel(), minlength=len(plan.rooms))
    areas = np.array([room.area for room in plan.rooms]) / np.maximum(doors, 1)
    return np.asarray(np.interp(doors, _CORRIDOR_DOORS, (0, 0.8)) * np.interp(areas, _CORRIDOR_AREA, (1, 0)))


def _votes(map: Map, encoder: Encoder, plan: FloorPlan) -> _Votes:
    ids, centroids = map.centroids(map.segments["weights"] > 0)
    rooms = plan.room_at(centroids)
    inside = rooms >= 0
    ids, rooms = ids[inside], rooms[inside]
    places = _by_room(centroids[inside], rooms)
    _, first, cells = np.unique(cell_keys(places / [1, 1, _APART / _SPACING], _SPACING), True, True)
    views = KeyframeIndex(map).views[ids]
    segments = unit(map.segments["sums"][ids])
    pictures = np.array([keyframe.embedding for keyframe in map.keyframes])
    # A picture speaks for a room as far as it shows that room: little for one that it glimpses through a door.
    in_room = (_sums(rooms, len(plan.rooms)) @ views).power(2)[rooms]
    by_pictures = _sums(cells, len(first)) @ (views * in_room) * _telling(pictures, encoder) * _PICTURE_WEIGHT
    by_segments = _sums(cells, len(first), views.sum(1) * _telling(segments, encoder) * (1 - _PICTURE_WEIGHT))
    return _Votes(
        places=places[first],
        views=_sums(cells, len(first)) @ views,
        weights=by_pictures.sum(1) + by_segments.sum(1),
        embeddings=by_pictures.astype(np.float32) @ pictures + by_segments.astype(np.float32) @ segments,
        pictures=pictures,
    )


def _telling(embeddings: np.ndarray, encoder: Encoder) -> np.ndarray:
    """(n,): the probability that each shows some kind of room, and not the bare walls that any room has."""
    odds = softmax(encoder.sharpness * embeddings @ embed_places(encoder).T, axis=1)
    return np.asarray(odds @ _TELLS)


def _sums(groups: np.ndarray, count: int, weights: np.ndarray | float = 1.0) -> csr_array:
    """(count, n): the matrix that sums n weighted rows by their groups."""
    return csr_array((np.ones(len(groups)) * weights, (groups, np.arange(len(groups)))), (count, len(groups)))


def _lattice(room: Room) -> np.ndarray:
    """(n, 3): the room's centre, and the points in line with it that are clear of the walls."""
    first = np.ceil((room.box.low - room.centre) / _SPACING)
    last = np.floor((room.box.high - room.centre) / _SPACING)
    steps = np.mgrid[first[0] : last[0] + 1, first[1] : last[1] + 1, 0:1].reshape(3, -1).T
    points = room.centre + _SPACING * steps
    inner = shapely.Polygon(room.polygon).buffer(-_SPACING / 2, join_style="mitre")
    return np.asarray(points[shapely.contains_xy(inner, points[:, 0], points[:, 1]) | ~steps.any(1)])


def _by_room(points: np.ndarray, rooms: np.ndarray) -> np.ndarray:
    """(n, 3): x, y, and a third coordinate that keeps rooms apart."""
    return np.column_stack([points[:, :2], rooms * _APART])


_ROOMS: WeakKeyDictionary[Evidence, tuple[Revision, Rooms]] = WeakKeyDictionary()


def rooms_of(map: Map, encoder: Encoder) -> Rooms:
    """They are worked out anew whenever the map has changed."""
    revision, rooms = _ROOMS.get(map.segments, (None, None))
    if rooms is None or revision != map.revision:
        rooms = Rooms(map, encoder, FloorPlan.of(map))
        _ROOMS[map.segments] = map.revision, rooms
    return rooms
