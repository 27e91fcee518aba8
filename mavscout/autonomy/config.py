"""The parameters of the autonomy stack."""

from typing import Self

from pydantic import Field, field_validator, model_validator

from mavscout.agents import load_agent
from mavscout.autonomy.mission import MissionConfig
from mavscout.core.config import Config
from mavscout.core.robot import Robot
from mavscout.core.words import Words
from mavscout.mapping.config import MapConfig
from mavscout.perception.config import PerceptionConfig
from mavscout.planner.config import PlannerConfig


class PipelineConfig(Config):
    """The part of the stack that every policy shares."""

    query: Words | None = None
    """What to look for, in words."""
    map: MapConfig = MapConfig()
    perception: PerceptionConfig = PerceptionConfig()
    planner: PlannerConfig = PlannerConfig()

    @model_validator(mode="after")
    def _query_has_perception(self) -> Self:
        if self.query is not None and self.perception.mode == "none":
            raise ValueError("a query needs perception.mode `model` or `oracle`; use `target` to score without one")
        return self

    def check_robot(self, robot: Robot) -> None:
        """Refuse a robot that these parameters cannot map with, or fly safely."""
        self.map.check_range(robot.camera.far)
        self.planner.check_safety(robot, self.map.voxel)


class StackConfig(PipelineConfig):
    """All that defines a `Stack`, under the same keys as in an episode's config."""

    agent: str = "scout"
    """`scout`, `findanything`, `frontier`, `random`, an entry point's name, or `module:Class`."""
    options: dict[str, bool | int | float | str] = Field(default_factory=dict)
    """Parameters of an agent of your own, which finds them in its briefing."""
    mission: MissionConfig = MissionConfig()
    seed: int = Field(0, ge=0)
    """Of the agent's draws, the sensor's noise and a random start."""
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
