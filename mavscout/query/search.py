"""Asking a map a question, in words or with a picture."""

from collections.abc import Callable
from functools import partial
from weakref import WeakKeyDictionary

import numpy as np

from mavscout.core.arrays import grown
from mavscout.core.errors import InputError
from mavscout.mapping.map import Map
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.mapping.segments.memory import Cells
from mavscout.perception.config import load_encoder
from mavscout.perception.encoder import Encoder, unit
from mavscout.perception.evidence import Evidence
from mavscout.perception.vocabulary import WORDS, word_odds
from mavscout.query.crops import Crops, Look, best_looks, seen_together
from mavscout.query.finding import Finding, Findings
from mavscout.query.objects import Candidate, candidates
from mavscout.query.rooms import places
from mavscout.query.similarity import Query, shows_a_place

_LOOKS = 3
_LOOK_DOUBT = 0.15
"""A look of this quality that says no, so that one poor look cannot confirm an object."""
_TOUCHING = 0.3
"""A lesser candidate this near to an object's box (m) is a part of it."""
_ODDS: WeakKeyDictionary[Evidence, tuple[np.ndarray, np.ndarray]] = WeakKeyDictionary()
"""Each map's `word_odds`, and how often each segment had changed when they were worked out."""


class Search:
    """A question to a map. It follows the map: each call answers from the map as it stands."""

    def __init__(self, map: Map, what: str | np.ndarray, encoder: Encoder | None = None) -> None:
        """`what` is words, or an RGB picture. By default the `encoder` that made the map is loaded, once a process."""
        if map.encoder is None:
            raise InputError("this map holds geometry alone, made with perception.mode none; it cannot answer a query")
        self.map = map
        self.encoder = encoder = encoder or load_encoder(map.perception)
        """The model, to embed words and pictures of your own."""
        self._crops = Crops(map, encoder)
        self.query = Query(what, encoder, raw=map.perception.similarity == "cosine")
        self._looks_again = map.perception.second_look and map.perception.mode == "model"

    def similarities(self) -> np.ndarray:
        """For each segment id."""
        return self._similarities() * (shows_a_place(self._odds()) if self.query.is_place else 1)

    def hints(self) -> np.ndarray:
        """(2, ids): how much each segment looks like a place where the query belongs, and like any place."""
        return self.query.hints(self._odds()) * (self.map.segments["weights"] > 0)

    def heat(self, points: np.ndarray) -> np.ndarray:
        """The similarity at (n, 3) points of the map's surface."""
        return self.similarities()[self.map.segments_at(points)]

    def cell_heat(self, cells: Cells) -> np.ndarray:
        """For one of CrossMaps' memories: each cell's similarity times its coherence."""
        return np.maximum(self.query.similarity_of(cells.embeddings), 0) * cells.coherence

    def findings(self) -> Findings:
        """Best first."""
        return Findings(self.inquire()())

    def inquire(self) -> Callable[[], list[Finding]]:
        """Read the map now. The rest of `findings`, which may need the model, can run later and in any thread."""
        map, threshold = self.map, self.map.perception.threshold
        if not self.query.is_place:
            return partial(self._objects, candidates(map, self._similarities(), threshold), KeyframeIndex(map))
        found = places(map, self._similarities(), shows_a_place(self._odds()), threshold)
        whole = np.array([0, 0, 1, 1])
        return lambda: [Finding(self.query.text, *place[:3], map.keyframes[place.keyframe], whole) for place in found]

    def _objects(self, likely: list[Candidate], index: KeyframeIndex) -> list[Finding]:
        """Take the candidates from the weightiest: each is a part of an object found already, or gets its own look."""
        threshold = self.map.perception.threshold
        found: list[tuple[Candidate, Look, float]] = []
        for candidate in likely:
            if any(_is_part(index, candidate, whole) for whole, _, _ in found):
                continue
            looks = best_looks(index, candidate, _LOOKS)
            if looks and (score := self._score(candidate, looks)) >= threshold:
                found.append((candidate, self._clearest(looks), score))
        return [
            Finding(self.query.text, whole.position, whole.box, score, index.keyframes[look.keyframe], look.window)
            for whole, look, score in sorted(found, key=lambda entry: -entry[2])
        ]

    def _score(self, candidate: Candidate, looks: list[Look]) -> float:
        """The geometric mean of the segments' vote and the crops'."""
        if not self._looks_again:
            return candidate.score
        total = sum(look.quality for look in looks) + _LOOK_DOUBT
        best_case = candidate.score * (1 - _LOOK_DOUBT / total)
        for look in looks:
            if best_case < self.map.perception.threshold**2:  # the other looks could not save it
                break
            best_case -= candidate.score * (1 - self._verdict(look)) * look.quality / total
        return float(np.sqrt(max(best_case, 0)))

    def _clearest(self, looks: list[Look]) -> Look:
        return max(looks, key=self._verdict) if self._looks_again else looks[0]

    def _verdict(self, look: Look) -> float:
        return self.query.verdict(self._crops.embedding(look))

    def _similarities(self) -> np.ndarray:
        segments = self.map.segments
        cosines = segments["sums"] @ self.query.embedding / (segments["lengths"] + np.float32(1e-20))
        return self.query.similarity(cosines, self._odds()) * (segments["weights"] > 0)

    def _odds(self) -> np.ndarray:
        """A hundred words against every segment is most of a query's work, and no query changes the outcome."""
        segments, count = self.map.segments, len(self.map.segments)
        odds, updates = _ODDS.get(segments, (np.zeros((0, len(WORDS)), np.float32), np.zeros(0, np.int64)))
        if len(odds) < count:
            odds, updates = _ODDS[segments] = grown(odds, 2 * count), grown(updates, 2 * count)
        stale = np.flatnonzero(updates[:count] != segments["updates"] + 1)
        odds[stale], updates[stale] = (
            # In float64, or rounding would depend on which rows are worked out together, and so on who asked when.
            word_odds(unit(segments["sums"][stale].astype(float)), self.encoder),
            segments["updates"][stale] + 1,
        )
        return odds[:count]


def _is_part(index: KeyframeIndex, part: Candidate, whole: Candidate) -> bool:
    box = whole.box
    near = box.distance(part.position) <= 2 * _TOUCHING and box.distance(part.points).min() <= _TOUCHING
    return bool(near) and seen_together(index, whole, part)
