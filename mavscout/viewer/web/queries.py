"""What the operator asks of the map."""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from mavscout.core.errors import InputError
from mavscout.mapping.map import Map
from mavscout.query.finding import Finding
from mavscout.query.search import Search
from mavscout.report.outline import outline_of
from mavscout.viewer.snapshot import Snapshot

NO_LANGUAGE = "this map holds geometry alone, made with perception.mode none"
_CACHE_SIZE = 16
"""How many searches are kept, each with the crops that it has shown to the model."""


class Answer(NamedTuple):
    """To one or more queries."""

    text: str
    understood: Sequence[str] = ()
    """How each was read."""
    findings: Sequence[Finding] = ()
    guesses: Sequence[Finding] = ()
    """For those that have no finding."""
    error: str = ""
    is_pending: bool = False
    """The map has not been searched yet."""
    is_hindsight: bool = False
    """It is the final map's, shown at an earlier time."""


class _Reading(NamedTuple):
    understood: str
    error: str


class QueryCache:
    """The searches of one map, by their text. They are the operator's own: the drone hears nothing of them."""

    def __init__(self, map: Map) -> None:
        self._map = map
        self._search = lru_cache(_CACHE_SIZE)(lambda text: Search(map, text))
        self._reading = lru_cache(16 * _CACHE_SIZE)(self._read)
        self._findings = lru_cache(_CACHE_SIZE)(lambda text, _: self._search(text).findings())
        self._guesses = lru_cache(_CACHE_SIZE)(lambda text, _: self._search(text).guesses())
        self._outline = lru_cache(1)(lambda _: outline_of(map))

    def similarities(self, text: str) -> np.ndarray | None:
        """None if the map cannot be asked that."""
        return None if self._reading(text).error else self._search(text).similarities()

    def outline(self) -> dict[str, Any]:
        return self._outline(self._map.revision)

    def answer(self, texts: Sequence[str], snapshot: Snapshot, may_search: bool) -> Answer:
        """What the drone had reported by then, and for other texts what the map says."""
        if self._map.encoder is None:
            return Answer("", error=NO_LANGUAGE)
        readings = {text: self._reading(text) for text in texts}
        unreported = [text for text in texts if text not in snapshot.findings]
        answer = Answer(", ".join(texts), [reading.understood for reading in readings.values() if not reading.error])
        if errors := [readings[text].error for text in unreported if readings[text].error]:
            return answer._replace(error=errors[0])
        if unreported and not may_search:
            return answer._replace(is_pending=True)
        is_past = snapshot.until < np.inf
        findings: list[Finding] = []
        guesses: list[Finding] = []
        for text in texts:
            found = self._found_by(text, snapshot) if text in unreported else snapshot.findings[text]
            findings += found
            if may_search and not (found or is_past or readings[text].error):
                guesses += self._guesses(text, self._map.revision)
        return answer._replace(findings=findings, guesses=guesses, is_hindsight=is_past and bool(unreported))

    def _found_by(self, text: str, snapshot: Snapshot) -> list[Finding]:
        findings = self._findings(text, self._map.revision)
        return [finding for finding in findings if snapshot.found_at(finding) <= snapshot.until]

    def _read(self, text: str) -> _Reading:
        try:
            return _Reading(self._search(text).request.describe(), "")
        except InputError as error:
            return _Reading("", str(error))
