"""All that defines an episode, and how it is read from a YAML file and from `key.path=value` settings."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator
from ruamel.yaml import YAML, YAMLError

from mavscout.agents import load_agent
from mavscout.agents.mission import MissionConfig
from mavscout.core.errors import InputError
from mavscout.evaluation.drift import DriftConfig
from mavscout.slam.config import SlamConfig
from mavscout.tasks.config import TaskConfig

MAX_CONFIG_BYTES = 1 << 20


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


def gather(file: Path | None, settings: Iterable[str], options: Mapping[str, Any]) -> dict[str, Any]:
    """A file's keys, overridden by `key.path=value` settings, and those by the options that are not None."""
    data = {} if file is None else _read(file)
    for setting in settings:
        path, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"--set takes key.path=value; got {setting!r}")
        assign(data, path, _parse(text, f"--set {path}") if text.strip() else "")
    return data | {key: value for key, value in options.items() if value is not None}


def assign(data: dict[str, Any], path: str, value: Any) -> None:
    """Set `key.path` in nested dicts. Those on the way are copied, since YAML's aliases share them."""
    *parents, key = (word.strip() for word in path.split("."))
    for parent in parents:
        data[parent] = dict(data[parent]) if isinstance(data.get(parent), dict) else {}
        data = data[parent]
    data[key] = value


def _read(file: Path) -> dict[str, Any]:
    if not file.is_file():
        raise InputError(f"{file}: no such config file")
    if file.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{file} is larger than a config's limit of {MAX_CONFIG_BYTES >> 20} MiB")
    data = _parse(file.read_bytes(), str(file))
    if not isinstance(data, dict | None):
        raise InputError(f"{file} must hold `key: value` lines")
    return data or {}


def _parse(text: str | bytes, source: str) -> Any:
    try:
        return YAML(typ="safe", pure=True).load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        cause = f"line {mark.line + 1}: {getattr(error, 'problem', '')}" if mark else error
        raise InputError(f"{source} is not valid YAML: {cause}") from None
