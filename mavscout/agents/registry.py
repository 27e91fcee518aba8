"""From a name to an agent's class: a built-in one, an entry point, or `module:Class`."""

import pkgutil
import sys
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path

from mavscout.agents.agent import Agent
from mavscout.agents.findanything import FindAnythingAgent
from mavscout.agents.frontier import FrontierAgent
from mavscout.agents.random_walk import RandomAgent
from mavscout.agents.scout import ScoutAgent
from mavscout.core.errors import InputError, unknown

AGENTS: dict[str, type[Agent]] = {
    "scout": ScoutAgent,
    "findanything": FindAnythingAgent,
    "frontier": FrontierAgent,
    "random": RandomAgent,
}
ENTRY_POINTS = "mavscout.agents"


@cache
def load_agent(name: str) -> type[Agent]:
    """A module is looked for among the installed ones, and then in the current folder."""
    if name in AGENTS:
        return AGENTS[name]
    installed = {entry.name: entry.value for entry in entry_points(group=ENTRY_POINTS)}
    if name not in installed and ":" not in name:
        raise InputError(f"{unknown('agent', name, [*AGENTS, *installed])} (your own is module:Class)")
    reference = installed.get(name, name)
    if reference.partition(":")[0].endswith(".py") or "/" in reference:
        raise InputError(f"{name!r} names a file; name its module, as in my_folder.my_module:MyAgent")
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        agent = pkgutil.resolve_name(reference)
    except Exception as error:  # importing runs the user's code
        raise InputError(f"cannot load {name!r}: {type(error).__name__}: {error}") from error
    if not (isinstance(agent, type) and callable(getattr(agent, "act", None))):
        raise InputError(f"{name!r} is not an agent: that is a class with a method act(frame)")
    return agent


def ignores_query(agent: type[Agent]) -> bool:
    """Each class must say so itself: a subclass of `frontier` may well look at the query."""
    return bool(vars(agent).get("ignores_query", False))
