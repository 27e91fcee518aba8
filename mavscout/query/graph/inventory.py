"""What is in a map when nobody has asked for anything: its objects, each under the noun that fits it best."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.perception import shell
from mavscout.perception.encoder import Encoder
from mavscout.perception.nouns import nouns
from mavscout.perception.vocabulary import embed_nouns, odds_of
from mavscout.query.concept import concept_of, grounder_of
from mavscout.query.detection.candidates import Candidate, of_object
from mavscout.query.detection.index import ObjectIndex
from mavscout.query.detection.suppression import distinct
from mavscout.query.detection.views import embed_views
from mavscout.query.finding import Finding

_SAME_BOX = 0.2
_PADDING = 0.1
"""m."""


class Inventory:
    """It reads the map when it is made. After that any thread may ask it."""

    def __init__(self, map: Map, encoder: Encoder) -> None:
        self._encoder = encoder
        self._index = ObjectIndex.of(map, encoder)

    def things(self, wanted: Callable[[Candidate], bool] = lambda candidate: True) -> list[Finding]:
        """Best first, with no threshold. The model looks at each object that is `wanted`."""
        candidates = [of_object(self._index, row) for row in range(len(self._index))]
        candidates = [candidate for candidate in candidates if wanted(candidate)]
        embeddings = embed_views([candidate.views[0] for candidate in candidates], self._encoder)
        if not candidates:
            return []
        all_odds = odds_of(embeddings, embed_nouns(self._encoder), self._encoder) * ~grounder_of(self._encoder).rooms
        names = {}
        for candidate, embedding, odds in zip(candidates, embeddings, all_odds, strict=True):
            name = nouns()[odds.argmax()]
            if name.rpartition(" ")[2] not in shell.WORDS:
                candidate.score = float(odds[list(concept_of(name, False, self._encoder).allies)].sum() / odds.sum())
                candidate.embedding = embedding
                names[candidate] = name
        return [each.finding(names[each]) for each in _distinct(names)]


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
