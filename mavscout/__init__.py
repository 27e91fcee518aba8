"""A drone that explores, maps, and goes for what you ask for in words. docs/api.md describes these names."""

from typing import TYPE_CHECKING

import gymnasium

from mavscout.core.lazy import lazy_names

if TYPE_CHECKING:
    from mavscout.agents import Agent, Briefing, FindAnythingAgent, FrontierAgent, RandomAgent, ScoutAgent
    from mavscout.autonomy import Stack, StackConfig
    from mavscout.config import RunConfig
    from mavscout.core.camera import Camera
    from mavscout.core.errors import InputError
    from mavscout.core.frame import Frame
    from mavscout.core.mesh import Box
    from mavscout.core.pose import Pose
    from mavscout.core.robot import Command, Robot, Stop
    from mavscout.mapping.files import load_map
    from mavscout.mapping.map import Map
    from mavscout.perception.encoder import Encoder
    from mavscout.query.finding import Finding
    from mavscout.query.search import Search
    from mavscout.runs.folder import Run
    from mavscout.runs.questions import open_scene_graph, open_search
    from mavscout.runs.recordings import map_recording
    from mavscout.runs.runner import run

__version__ = "0.1.0"
_HOMES = {
    "Stack": "autonomy",
    "StackConfig": "autonomy",
    "Robot": "core.robot",
    "Command": "core.robot",
    "Stop": "core.robot",
    "Frame": "core.frame",
    "Camera": "core.camera",
    "Pose": "core.pose",
    "Box": "core.mesh",
    "Map": "mapping.map",
    "load_map": "mapping.files",
    "Search": "query.search",
    "Finding": "query.finding",
    "open_search": "runs.questions",
    "open_scene_graph": "runs.questions",
    "Encoder": "perception.encoder",
    "Agent": "agents",
    "Briefing": "agents",
    "ScoutAgent": "agents",
    "FindAnythingAgent": "agents",
    "FrontierAgent": "agents",
    "RandomAgent": "agents",
    "RunConfig": "config",
    "run": "runs.runner",
    "map_recording": "runs.recordings",
    "Run": "runs.folder",
    "InputError": "core.errors",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


gymnasium.register("mavscout/Explore-v0", "mavscout.env.explore:ExploreEnv")
gymnasium.register("mavscout/NextBestView-v0", "mavscout.tasks.next_best_view:NextBestViewEnv")
