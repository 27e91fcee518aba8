"""What an agent is given, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol, runtime_checkable

import numpy as np

from mavscout.core.frame import Frame
from mavscout.core.mesh import Box
from mavscout.core.robot import Command, Robot, Stop
from mavscout.mapping.map import Map
from mavscout.perception.encoder import Encoder
from mavscout.planner.config import PlannerConfig
from mavscout.planner.intent import Intent
from mavscout.planner.pilot import Pilot
from mavscout.query.search import Search


@dataclass(frozen=True)
class Briefing:
    """All that an agent is told."""

    map: Map
    """Each frame is in it before the agent is asked to act."""
    searches: Sequence[Search]
    """That map's answers to what is being looked for now. It is a live view: read it at each plan."""
    robot: Robot
    """Its size, limits and camera."""
    bounds: Box | None
    """The box to stay in."""
    planner: PlannerConfig
    """The config's `planner`."""
    rng: np.random.Generator
    """Draw from this alone, and the seed repeats the flight."""
    options: Mapping[str, Any] = field(default_factory=dict)
    """The config's `options`: parameters of your own."""
    encoder: Encoder | None = None
    """The model behind the map's embeddings, to embed words and pictures of your own."""


class Agent(Protocol):
    """A policy. It may also be `Piloted`, `Inspecting` or `Intending`.

    A class that sets `ignores_query = True` is given no search, and in a sweep flies once for all queries.
    """

    def __init__(self, briefing: Briefing) -> None: ...

    def act(self, frame: Frame) -> Command | Stop:
        """Called at each frame, once it is in the map."""


@runtime_checkable
class Piloted(Protocol):
    """An agent that the stack can bring home, for `mission.return_home`."""

    pilot: Pilot


@runtime_checkable
class Inspecting(Protocol):
    """An agent that knows when it has seen all of what matches, for `mission.until: mapped`."""

    @property
    def inspected(self) -> float:
        """The time of its last plan that had no more to see of that (s)."""


@runtime_checkable
class Intending(Protocol):
    """An agent whose plans the viewer can draw."""

    @property
    def intent(self) -> Intent | None:
        """Of its latest plan."""
