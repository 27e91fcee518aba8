"""All that defines an episode."""

from pathlib import Path
from typing import Literal, Self

from mavscout.autonomy.config import StackConfig
from mavscout.evaluation.drift import DriftConfig
from mavscout.scenarios.load import is_generated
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

    def with_absolute_paths(self) -> Self:
        """So that the saved config reruns the episode from any folder."""
        paths = {"scene": None if is_generated(self.scene) else self.scene, "initial_map": self.initial_map}
        return self.model_copy(
            update={key: str(Path(path).expanduser().absolute()) for key, path in paths.items() if path}
        )
