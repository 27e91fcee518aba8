"""All that defines an episode."""

from pathlib import Path
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from mavscout.agents import load_agent
from mavscout.agents.mission import MissionConfig
from mavscout.evaluation.drift import DriftConfig
from mavscout.scenarios.load import is_generated
from mavscout.slam.config import SlamConfig
from mavscout.tasks.config import TaskConfig


class RunConfig(TaskConfig):
    agent: str = "scout"
    """`scout`, `findanything`, `frontier`, `random`, an entry point's name, or `module:Class`."""
    options: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """Parameters of an agent of your own, which finds them in its briefing."""
    mission: MissionConfig = MissionConfig()
    seed: int = Field(0, ge=0)
    """Of the agent's draws, the sensor's noise and a random start."""
    poses: Literal["truth", "drift", "slam"] = "truth"
    """Where the mapper's and the agent's poses come from: `truth`, a model of `drift`, or `slam`."""
    drift: DriftConfig = DriftConfig()
    slam: SlamConfig = SlamConfig()
    initial_map: str | None = None
    """A saved map, or the folder that holds one, to start from."""

    @field_validator("agent")
    @classmethod
    def _is_known(cls, name: str) -> str:
        load_agent(name)
        return name

    @model_validator(mode="after")
    def _mission_has_queries(self) -> Self:
        mission = self.mission
        if mission.queries and self.perception.mode == "none":
            raise ValueError("a mission's queries need perception.mode `model` or `oracle`")
        if mission.then and not (self.query or mission.also):
            raise ValueError("mission.then needs a `query` to come after")
        if mission.until != "explored" and not (self.query or mission.queries):
            raise ValueError(f"mission.until: {mission.until} needs a query")
        return self

    @property
    def labels(self) -> dict[str | None, str]:
        """The ground-truth label that each query is scored against. A `target` without a query is under None."""
        return {query: query for query in self.mission.queries} | ({self.query: self.scored} if self.scored else {})

    def with_absolute_paths(self) -> Self:
        """So that the saved config reruns the episode from any folder."""
        paths = {"scene": None if is_generated(self.scene) else self.scene, "initial_map": self.initial_map}
        return self.model_copy(
            update={key: str(Path(path).expanduser().absolute()) for key, path in paths.items() if path}
        )
