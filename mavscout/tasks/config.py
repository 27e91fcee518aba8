"""The parameters of the autonomy stack and its surroundings, which episodes and learning tasks share."""

from typing import Any, Self

from pydantic import model_validator

from mavscout.autonomy.config import PipelineConfig, StackConfig
from mavscout.core.errors import InputError
from mavscout.core.words import Words
from mavscout.env.config import EnvConfig
from mavscout.env.explore import ExploreEnv
from mavscout.evaluation.config import EvaluationConfig
from mavscout.mapping.volumes.grid import MAX_VOXELS
from mavscout.scenarios.scene import Scene


class TaskConfig(PipelineConfig, EnvConfig):
    target: Words | None = None
    """The ground-truth label to score, if it is not the query itself."""
    evaluation: EvaluationConfig = EvaluationConfig()

    @model_validator(mode="after")
    def _robot_is_safe(self) -> Self:
        self.check_robot(self.robot)
        return self

    @property
    def env(self) -> dict[str, Any]:
        """The environment's keyword arguments."""
        return {name: getattr(self, name) for name in EnvConfig.model_fields}

    @property
    def stack(self) -> StackConfig:
        """The stack's keys. It is told whether things move, as an operator would tell it, and not where."""
        wary = self.movers.any if self.planner.wary is None else self.planner.wary
        keys = {name: value for name, value in self if name in StackConfig.model_fields}
        return StackConfig.parse(keys | {"planner": self.planner.model_copy(update={"wary": wary})})

    @property
    def scored(self) -> str | None:
        """The target, if there is one."""
        return self.target or self.query

    def open_env(self, scene: str | Scene | None = None, render_mode: str | None = None) -> ExploreEnv:
        """`scene` stands in for the config's own, which saves loading it again."""
        arguments: dict[str, Any] = self.env | {"scene": scene or self.scene}
        env = ExploreEnv(labels=self.perception.mode == "oracle", render_mode=render_mode, **arguments)
        if (voxels := (env.scene.bounds.size / self.map.voxel).prod()) > MAX_VOXELS:  # or the flight would end there
            env.close()
            raise InputError(
                f"{env.scene.name} spans {voxels:,.0f} voxels, past the limit of {MAX_VOXELS:,}; raise map.voxel"
            )
        return env
