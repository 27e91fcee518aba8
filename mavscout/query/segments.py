"""How well each of a map's segments matches a concept. Heat maps, planners and votes all read this."""

from weakref import WeakKeyDictionary

import numpy as np

from mavscout.core.arrays import grown
from mavscout.mapping.map import Map
from mavscout.perception.encoder import Encoder, unit
from mavscout.perception.evidence import Evidence
from mavscout.perception.vocabulary import BLANKS, PLACES, embed_places, odds_of
from mavscout.query.concept import Concept, noun_odds

_ROWS_AT_ONCE = 2048
_ODDS: WeakKeyDictionary[Evidence, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()
"""For each map's segments: their `_odds`, and how often each had changed when those were worked out."""


def similarities(map: Map, concept: Concept) -> np.ndarray:
    """For each segment id: from 0 to 1, or the raw cosine if the map's `similarity` says so."""
    segments = map.segments
    embeddings = segments["sums"] / (segments["lengths"][:, None] + np.float32(1e-20))
    if map.perception.similarity == "cosine":
        values = embeddings @ concept.texts[0]
    elif concept.is_room:
        values = hints(map, concept)[0]
    else:
        values = concept.similarity(embeddings, _odds(segments, concept.encoder)[:, 0])
    return np.asarray(values * (segments["weights"] > 0))


def hints(map: Map, concept: Concept) -> np.ndarray:
    """(2, ids): how much each segment looks like a room where the concept belongs, and like any room."""
    if map.perception.similarity == "cosine":
        return np.zeros((2, len(map.segments)))
    odds = _odds(map.segments, concept.encoder)[:, 1:]
    return np.asarray(concept.rooms @ odds[:, : len(PLACES)].T / odds.sum(1) * (map.segments["weights"] > 0))


def _odds(segments: Evidence, encoder: Encoder) -> np.ndarray:
    """Of all nouns together, and then of each place and blank. This is most of the work, and no query changes it."""
    count = len(segments)
    odds, updates = _ODDS.get(segments, (np.zeros((0, 1 + len(PLACES + BLANKS))), np.zeros(0, np.int64)))
    if len(odds) < count:
        odds, updates = _ODDS[segments] = grown(odds, 2 * count), grown(updates, 2 * count)
    stale = np.flatnonzero(updates[:count] != segments["updates"] + 1)
    for first in range(0, len(stale), _ROWS_AT_ONCE):
        rows = stale[first : first + _ROWS_AT_ONCE]
        # In float64, or rounding would depend on which rows are worked out together, and so on who asked when.
        embeddings = unit(segments["sums"][rows].astype(float))
        odds[rows] = np.column_stack(
            [noun_odds(embeddings, encoder), odds_of(embeddings, embed_places(encoder), encoder)]
        )
        updates[rows] = segments["updates"][rows] + 1
    return np.asarray(odds[:count].astype(np.float32), float)
