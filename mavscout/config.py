"""All that defines an episode."""

from pathlib import Path
from typing import Literal, Self

import numpy as np

from mavscout.autonomy.config import StackConfig
from mavscout.core.errors import InputError
from mavscout.env.explore import ExploreEnv
from mavscout.evaluation.drift import DriftConfig
from mavscout.planner.margins import clearance
from mavscout.scenarios.load import is_generated
from mavscout.scenarios.take_off import check_take_off
from mavscout.slam.config import SlamConfig
from mavscout.tasks.config import TaskConfig


class RunConfig(StackConfig, TaskConfig):
    """An episode: the scene, the robot, the stack and the scoring. `RunConfig.parse(dict)` validates one."""

    poses: Literal["truth", "drift", "slam"] = "truth"
    """Where the mapper's and the agent's poses come from: `truth`, a model of `drift`, or `slam`."""
    drift: DriftConfig = DriftConfig()
    slam: SlamConfig = SlamConfig()

    @property
    def labels(self) -> dict[str | None, str]:
        """The ground-truth label that each query is scored against. A `target` without a query is under None."""
        return {query: query for query in self.mission.queries} | ({self.query: self.scored} if self.scored else {})

    def check_start(self, env: ExploreEnv) -> None:
        """Refuse the start of an environment that has been reset, if the robot cannot take off there safely."""
        position = np.array(env.start.position)
        needed = clearance(self.robot, self.planner.margin)
        self.mission.check_start(position, needed)
        box = self.mission.within(env.scene.bounds)
        least_height = 2 * (needed + self.map.voxel)
        if box is not None and box.size[2] < least_height:
            raise InputError(
                f"the box to fly in is too low: {box.size[2]:.2f} m, where the robot needs {least_height:.2f} m; "
                "give the scene higher `bounds` in its .json, or set a smaller robot.radius"
            )
        check_take_off(env.scene, position, self.robot, self.map.voxel)

    def with_absolute_paths(self) -> Self:
        """So that the saved config reruns the episode from any folder."""
        paths = {"scene": None if is_generated(self.scene) else self.scene, "initial_map": self.initial_map}
        return self.model_copy(
            update={key: str(Path(path).expanduser().absolute()) for key, path in paths.items() if path}
        )
