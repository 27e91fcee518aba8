"""What is in a map when nobody has asked for anything: its objects, each under the noun that fits it best."""

from collections import defaultdict
from collections.abc import Callable
from weakref import WeakKeyDictionary

import numpy as np

from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.mapping.objects.layer import Objects
from mavscout.perception import shell
from mavscout.perception.encoder import Encoder, unit
from mavscout.perception.nouns import nouns
from mavscout.perception.vocabulary import embed_nouns, odds_of
from mavscout.query import segments
from mavscout.query.concept import concept_of, grounder_of
from mavscout.query.detection.calibration import score
from mavscout.query.detection.candidates import Candidate, from_objects, segment_embeddings
from mavscout.query.detection.index import ObjectIndex
from mavscout.query.detection.suppression import distinct
from mavscout.query.finding import Finding

_SEGMENTS = 0.5
"""How much the segments on an object count in its naming, beside its crops."""
_LEAST_SHARE = 0.15
"""An object that no noun fits with this probability gets no name."""
_SAME_BOX = 0.2
_PADDING = 0.1
"""m."""


class Inventory:
    """It reads the map when it is made, and shows the model no picture. After that any thread may ask it."""

    def __init__(self, map: Map, encoder: Encoder) -> None:
        self._names: dict[Candidate, str] = {}
        for name, shares in _named(map, encoder).items():
            concept = concept_of(name, False, encoder)
            candidates = from_objects(map, concept, segments.similarities(map, concept), list(shares))
            score(candidates)
            for candidate, share in zip(candidates, shares.values(), strict=True):
                candidate.score *= share
                self._names[candidate] = name

    @staticmethod
    def of(map: Map, encoder: Encoder) -> Inventory:
        state = map.revision, map.perception.similarity
        if map.objects not in _INVENTORIES or _INVENTORIES[map.objects][0] != state:
            _INVENTORIES[map.objects] = state, Inventory(map, encoder)
        return _INVENTORIES[map.objects][1]

    def things(self, wanted: Callable[[Candidate], bool] = lambda candidate: True) -> list[Finding]:
        """Best first, with no threshold."""
        names = {candidate: name for candidate, name in self._names.items() if wanted(candidate)}
        return [each.finding(names[each]) for each in _distinct(names)]


_INVENTORIES: WeakKeyDictionary[Objects, tuple[object, Inventory]] = WeakKeyDictionary()


def _named(map: Map, encoder: Encoder) -> dict[str, dict[int, float]]:
    """For each noun: the rows of the objects that it fits best, each with its probability and that of its synonyms."""
    index = ObjectIndex.of(map, encoder)
    if not len(index):
        return {}
    on_segments = segment_embeddings(map, index.points)
    crops = unit(np.add.reduceat(index.embeddings, index.starts))
    blend = (crops + _SEGMENTS * on_segments) / (1 + _SEGMENTS)
    odds = odds_of(blend, embed_nouns(encoder), encoder) ** 2  # two opinions, multiplied
    odds *= ~grounder_of(encoder).rooms
    named: dict[str, dict[int, float]] = defaultdict(dict)
    for row, shares in enumerate(odds / odds.sum(1, keepdims=True)):
        name = nouns()[shares.argmax()]
        if shares.max() > _LEAST_SHARE and name.rpartition(" ")[2] not in shell.WORDS:
            named[name][row] = float(shares[list(concept_of(name, False, encoder).allies)].sum())
    return named


def _distinct(names: dict[Candidate, str]) -> list[Candidate]:
    """One for each thing of a name, and one name for each box. A cup on a table is within the table's, and stays."""
    groups = defaultdict(list)
    for candidate, name in names.items():
        groups[name.rpartition(" ")[2]].append(candidate)
    kept: list[Candidate] = []
    for candidate in sorted(
        (each for group in groups.values() for each in distinct(group)), key=lambda one: -one.score
    ):
        if all(_overlap(candidate.box, other.box) < _SAME_BOX for other in kept):
            kept.append(candidate)
    return kept


def _overlap(one: Box, other: Box) -> float:
    """Intersection over union."""
    one, other = one.grown(_PADDING), other.grown(_PADDING)
    shared = np.clip(np.minimum(one.high, other.high) - np.maximum(one.low, other.low), 0, None).prod()
    return float(shared / (one.size.prod() + other.size.prod() - shared))
