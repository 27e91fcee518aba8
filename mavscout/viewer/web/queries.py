"""What the operator asks of the map."""

from functools import lru_cache

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.words import check_query
from mavscout.mapping.map import Map
from mavscout.query.finding import Finding
from mavscout.query.search import Search

NO_LANGUAGE = "this map holds geometry alone, made with perception.mode none"
_CACHE_SIZE = 16
"""How many searches are kept, each with the crops that it has shown to the model."""


class QueryCache:
    """The searches of one map, by their text. They are the operator's own: the drone hears nothing of them."""

    def __init__(self, map: Map) -> None:
        self._map = map
        self._search = lru_cache(_CACHE_SIZE)(self._open)
        self._findings = lru_cache(_CACHE_SIZE)(lambda text, *_: self._search(text).findings())
        self.error = lru_cache(_CACHE_SIZE)(self._error)
        """Why the map cannot be asked a text, or nothing if it can."""

    def _error(self, text: str) -> str:
        try:
            self._search(text)
        except InputError as error:
            return str(error)
        return ""

    def similarities(self, text: str) -> np.ndarray:
        return self._search(text).similarities()

    def findings(self, text: str) -> list[Finding]:
        return self._findings(text, self._map.revision)

    def _open(self, text: str) -> Search:
        if self._map.encoder is None:
            raise InputError(NO_LANGUAGE)
        return Search(self._map, check_query(text))
