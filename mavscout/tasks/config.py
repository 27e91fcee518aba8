"""The parameters of the autonomy stack and its surroundings, which episodes and learning tasks share."""

from typing import Any, Self

import numpy as np
from pydantic import model_validator

from mavscout.core.errors import InputError
from mavscout.env.config import EnvConfig
from mavscout.env.explore import ExploreEnv
from mavscout.evaluation.config import EvaluationConfig
from mavscout.mapping.config import MapConfig
from mavscout.mapping.grid import MAX_VOXELS
from mavscout.perception.config import PerceptionConfig
from mavscout.perception.query import Words
from mavscout.planner.config import PlannerConfig
from mavscout.planner.space import Bubble
from mavscout.scenarios.scene import Scene

MAX_VOXELS_IN_CLEARANCE = 14
MAX_BUBBLE = 1.5


class TaskConfig(EnvConfig):
    query: Words | None = None
    """What to look for, in words."""
    target: Words | None = None
    """The ground-truth label to score, if it is not the query itself."""
    map: MapConfig = MapConfig()
    perception: PerceptionConfig = PerceptionConfig()
    planner: PlannerConfig = PlannerConfig()
    evaluation: EvaluationConfig = EvaluationConfig()

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        voxel, clearance = self.map.voxel, self.robot.radius + self.planner.margin
        if self.query is not None and self.perception.mode == "none":
            raise ValueError("a query needs perception.mode `model` or `oracle`; use `target` to score without one")
        self.map.check_range(self.robot.camera.far)
        if clearance > MAX_VOXELS_IN_CLEARANCE * voxel:
            raise ValueError(f"map.voxel is too small: the limit is {MAX_VOXELS_IN_CLEARANCE} in radius + margin")
        if (radius := Bubble.at(np.zeros(3), clearance + voxel, self.robot.camera.model).radius) > MAX_BUBBLE:
            raise ValueError(
                f"the camera's vertical field of view is too narrow for a robot of this size: take-off would trust "
                f"unseen space {radius:.1f} m away, past the limit of {MAX_BUBBLE} m"
            )
        if self.planner.margin < voxel:
            raise ValueError(f"planner.margin must be at least map.voxel ({voxel} m), or paths may touch surfaces")
        return self

    @property
    def env(self) -> dict[str, Any]:
        """The environment's keyword arguments."""
        return {name: getattr(self, name) for name in EnvConfig.model_fields}

    @property
    def planning(self) -> PlannerConfig:
        """As agents get it. They are told whether things move, as an operator would tell them, and not where."""
        wary = self.movers.any if self.planner.wary is None else self.planner.wary
        return self.planner.model_copy(update={"wary": wary})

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
