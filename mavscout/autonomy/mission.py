"""What the drone is looking for at each time, and when it has done enough."""

from collections.abc import Sequence
from itertools import chain, zip_longest
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from mavscout.core.config import Config
from mavscout.core.errors import InputError
from mavscout.core.mesh import Box
from mavscout.core.words import Words, check_query
from mavscout.mapping.map import Map
from mavscout.query.search import Search

MAX_QUERIES = 100
_ASK_EVERY = 1.0
"""s."""


class Change(Config):
    time: float = Field(ge=0)
    """When the operator speaks (s)."""
    query: Words
    """What to look for from then on, in place of all that was asked for before."""


class Bounds(Config):
    low: tuple[float, float, float]
    """The least x, y and z (m)."""
    high: tuple[float, float, float]
    """The greatest (m)."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if not np.less(self.low, self.high).all():
            raise ValueError("low must be less than high on every axis")
        return self


class MissionConfig(Config):
    also: tuple[Words, ...] = Field((), max_length=MAX_QUERIES)
    """More to look for, at the same time as `query`."""
    then: tuple[Words, ...] = Field((), max_length=MAX_QUERIES)
    """What to look for afterwards, one by one: each begins when all before it have been found."""
    changes: tuple[Change, ...] = Field((), max_length=MAX_QUERIES)
    """New queries at set times, as in `[{time: 30, query: sofa}]`."""
    until: Literal["explored", "found", "mapped"] = "explored"
    """The flight ends when nothing is left to see, when each query is found, or when its findings are mapped too."""
    count: int = Field(1, ge=1)
    """How many findings a query needs to count as found."""
    bounds: Bounds | None = None
    """A box to stay in, as in `{low: [0, 0, 0], high: [8, 5, 2.5]}`. The scene's own box always holds."""
    return_home: bool = False
    """Fly back to the start at the end, and turn back early enough to be there within `duration`."""

    @property
    def queries(self) -> list[str]:
        return [*self.also, *self.then, *(change.query for change in self.changes)]

    def within(self, box: Box | None) -> Box | None:
        """What the mission's bounds and another box have in common."""
        if self.bounds is None:
            return box
        if box is None:
            return Box(np.array(self.bounds.low), np.array(self.bounds.high))
        return Box(np.maximum(box.low, self.bounds.low), np.minimum(box.high, self.bounds.high))

    def check_start(self, position: np.ndarray, clearance: float) -> None:
        if self.bounds and not Box(*np.array([self.bounds.low, self.bounds.high])).grown(-clearance).contains(position):
            raise InputError(f"mission.bounds must hold the start, {position.round(2).tolist()}, by {clearance:g} m")


class Goals(Sequence[Search]):
    """A read-only, live view of what a mission is looking for now."""

    def __init__(self, mission: Mission) -> None:
        self._mission = mission

    def __len__(self) -> int:
        return len(self._mission.searches)

    def __getitem__(self, index: Any) -> Any:
        return self._mission.searches[index]


class Mission:
    """The queries that stand at each time. Its times count from the first frame."""

    def __init__(self, query: str | None, config: MissionConfig, map: Map) -> None:
        self._config = config
        self._map = map
        self.asked: dict[str, Search] = {}
        """Every query so far, by its words."""
        self.searches: tuple[Search, ...] = ()
        """Those that stand now."""
        self.changes = sorted(config.changes, key=lambda change: change.time)
        """The config's and the operator's: as `mission.changes`, they repeat the flight."""
        self.until = config.until
        self.is_done = False
        self._waiting = list(config.then)
        self._steps: list[list[Search]] = []
        """What the standing queries ask for later, as in "the sofa, then the bed"."""
        self._changes_made = 0
        self._time = 0.0
        self._next_check = 0.0
        self._counts: list[int] = []
        self._counted_at = 0.0
        """When the number of findings last changed."""
        self._look_for(*filter(None, [query, *config.also]))

    def redirect(self, query: str) -> None:
        """Look for this from the next frame on."""
        if self._map.encoder is None:
            raise InputError("a query needs perception.mode `model` or `oracle`")
        if len(self.changes) >= MAX_QUERIES:
            raise InputError(f"a flight takes at most {MAX_QUERIES} changes of its query")
        # Just after this frame's time, so that a rerun also makes the change at the next frame.
        self.changes.append(Change(time=round(self._time + 1e-3, 6), query=check_query(query)))
        self.changes.sort(key=lambda change: change.time)

    def advance(self, time: float, inspected: float) -> None:
        """Call it at each frame. `inspected` is when the agent last found no more to see of what matches."""
        self._time = time
        for change in self.changes[self._changes_made :]:
            if change.time <= time + 1e-6:
                self._look_for(change.query)
                self._waiting = []
                self._changes_made += 1
        if self.is_done or time < self._next_check or (self.until == "explored" and not (self._waiting or self._steps)):
            return
        self._next_check = time + _ASK_EVERY
        counts = [len(search.findings()) for search in self.searches]
        if counts != self._counts:
            self._counts = counts
            self._counted_at = time
        needed = [max(self._config.count, search.count) for search in self.searches]
        is_found = bool(counts) and np.greater_equal(counts, needed).all()
        if is_found and (self.until != "mapped" or inspected >= self._counted_at):
            if self._steps:
                self._begin(self._steps.pop(0))
            elif self._waiting:
                self._look_for(self._waiting.pop(0))
            else:
                self.is_done = self._changes_made == len(self.changes)

    def _look_for(self, *queries: str) -> None:
        for query in queries:
            if query not in self.asked:
                self.asked[query] = Search(self._map, query)
        each = [self.asked[query].steps() for query in dict.fromkeys(queries)]
        steps = [list(chain(*together)) for together in zip_longest(*each, fillvalue=[])]
        self._steps = steps[1:]
        self._begin(steps[0] if steps else [])

    def _begin(self, searches: list[Search]) -> None:
        self.searches = tuple(searches)
        self.is_done = False
        self._next_check = self._time + _ASK_EVERY
        self._counts = []
