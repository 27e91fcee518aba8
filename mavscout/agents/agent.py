"""What an agent is given, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import Any, NamedTuple, Protocol

import numpy as np

from mavscout.core.frame import Frame
from mavscout.core.mesh import Box
from mavscout.core.robot import Command, Robot
from mavscout.mapping.map import Map
from mavscout.mapping.search import Search
from mavscout.planner.config import PlannerConfig


@dataclass(frozen=True)
class Briefing:
    map: Map
    """Each frame is in it before the agent is asked to act."""
    searches: Sequence[Search]
    """That map's answers to what is being looked for now. It may change in flight: read it at each plan."""
    robot: Robot
    bounds: Box | None
    """The box to stay in."""
    planner: PlannerConfig
    rng: np.random.Generator
    """Draw from this alone, and the seed repeats the flight."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The config's `options`: parameters of your own."""


class Stop(Enum):
    COMPLETE = "complete"
    """Nothing is left to see."""
    STUCK = "stuck"
    """The robot cannot move."""


class Intent(NamedTuple):
    """What an agent means to do, for those who watch."""

    path: np.ndarray
    """(n, 3)."""
    candidates: np.ndarray
    """(m, 3): the views that it last compared..."""
    yaws: np.ndarray
    utilities: np.ndarray
    """...and their worth, in a unit of its own."""


class Agent(Protocol):
    """A class that sets `ignores_query = True` is given no search, and in a sweep flies once for all queries.

    It may also have an `intent`, a `pilot` that can fly it home, and `inspected`. See docs/agents.md.
    """

    def __init__(self, briefing: Briefing) -> None: ...

    def act(self, frame: Frame) -> Command | Stop: ...
