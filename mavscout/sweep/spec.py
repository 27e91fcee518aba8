"""A sweep's file: the scenes, queries, agents and seeds to cross, and any of an episode's keys."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StrictInt, TypeAdapter, ValidationError, field_validator, model_validator

from mavscout.config import RunConfig
from mavscout.core.config import Config
from mavscout.core.errors import InputError, unknown
from mavscout.core.settings import assign, gather
from mavscout.core.words import Words

EXPERIMENTS = Path(__file__).with_name("experiments")
MAX_ROWS = 100_000
MAX_ARMS = 200
"""Agents times variants: a report compares them all."""
_PLURALS = {"scene": "scenes", "query": "queries", "agent": "agents", "seed": "seeds"}
_SWEEP_KEYS = (*_PLURALS.values(), "targets", "timeout", "rank_by", "paths")
_MAX_DEPTH = 4
"""An episode's keys are nested no deeper than this."""
Time = Literal["mean_time_to_map", "time_to_half", "time_to_90", "time_to_find", "time_to_98", "time_to_finish"]
PATH_TIMES: list[Time] = ["time_to_98", "time_to_finish"]
"""Those that a camera's path alone gives."""


class QuerySpec(Config):
    """A query, and the label that it is scored against."""

    query: Words | None = None
    target: Words | None = None


class Sweep(Config):
    """An experiment: every combination of its scenes, queries, agents, seeds and `axes` is flown."""

    name: str
    scenes: list[str] = Field(["home"], min_length=1)
    queries: list[QuerySpec] = Field([QuerySpec()], min_length=1)
    agents: list[str] = Field(["frontier", "findanything"], min_length=1)
    seeds: list[Annotated[StrictInt, Field(ge=0)]] = Field([0], min_length=1)
    timeout: float = Field(300.0, gt=0, le=86400)
    """An episode that makes no frame for this long has hung (s of wall time)."""
    rank_by: list[Time] = Field(default_factory=list)
    """The times that the report leads with, if not the one that suits the mission."""
    paths: dict[str, str] = Field(default_factory=dict)
    """Other planners' camera paths: by each one's name, a TUM file's, in which `{scene}` and `{seed}` are filled in."""
    fixed: dict[str, Any] = Field(default_factory=dict)
    """The values that all episodes share, by `key.path`."""
    axes: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)
    """The values to sweep, by `key.path`."""
    folder: Path = Path()
    """Where a scene is looked for if it is not in the current folder."""

    @field_validator("seeds", mode="before")
    @classmethod
    def _from_count(cls, seeds: Any) -> Any:
        if isinstance(seeds, list):
            return seeds
        with suppress(ValidationError):
            count = TypeAdapter(int).validate_python(seeds)
            if not isinstance(seeds, bool) and 0 < count <= MAX_ROWS:
                return list(range(count))
        raise ValueError(f"give a list, or a count from 1 to the limit of {MAX_ROWS:,} (got {seeds!r:.60})")

    @field_validator("queries", mode="before")
    @classmethod
    def _as_specs(cls, queries: Any) -> Any:
        if None in _listed(queries) and len(_listed(queries)) > 1:
            raise ValueError("the list has an empty entry")
        return [query if isinstance(query, dict | QuerySpec) else {"query": query} for query in _listed(queries)]

    @field_validator("scenes", "agents", "rank_by", mode="before")
    @classmethod
    def _one_or_many(cls, names: Any) -> Any:
        return _listed(names)

    @model_validator(mode="after")
    def _check_lists(self) -> Self:
        lists = {name: getattr(self, name) for name in _PLURALS.values()} | self.axes
        rows = math.prod(map(len, lists.values()))
        if rows > MAX_ROWS:
            raise ValueError(f"this sweep has {rows:,} rows, past the limit of {MAX_ROWS:,}")
        arms = math.prod(map(len, [self.agents, *self.axes.values()]))
        if arms > MAX_ARMS:
            raise ValueError(f"this sweep compares {arms:,} agents and settings, past the limit of {MAX_ARMS}")
        for name, values in lists.items():
            if len(set(map(repr, values))) < len(values):
                raise ValueError(f"{name} holds the same entry twice")
        return self

    @model_validator(mode="after")
    def _check_comparisons(self) -> Self:
        has_query = all(ask.query for ask in self.queries)
        has_targets = [bool(ask.query or ask.target or self.fixed.get("target")) for ask in self.queries]
        if ("time_to_find" in self.rank_by and not has_query) or (
            "time_to_half" in self.rank_by and not all(has_targets)
        ):
            raise ValueError("rank_by: time_to_find needs queries, and time_to_half needs queries or targets")
        if not self.paths:
            return self
        if any(has_targets):
            raise ValueError("paths are scored for the whole scene; leave out queries and targets")
        if not set(self.rank_by) <= set(PATH_TIMES):
            raise ValueError(f"with paths, rank_by takes only {' and '.join(PATH_TIMES)}")
        for name, pattern in self.paths.items():
            if name in self.agents:
                raise ValueError(f"{name} is the name of an agent, and of paths")
            if len(self.scenes) > 1 and "{scene}" not in pattern:
                raise ValueError(f"paths.{name} needs {{scene}} in it, since there are several scenes")
        return self

    @property
    def leading_times(self) -> list[Time]:
        """None, if the mission is to decide."""
        return list(dict.fromkeys(self.rank_by or (PATH_TIMES if self.paths else [])))

    @property
    def variants(self) -> list[dict[str, Any]]:
        """Every choice of one value from each axis."""
        return [dict(zip(self.axes, values, strict=True)) for values in product(*self.axes.values())]

    @property
    def draws_starts(self) -> bool:
        """Whether each seed gets a start out of sight of the targets, as it does without `start` or `paths`."""
        return not self.paths and not any(path.partition(".")[0] == "start" for path in self.fixed | self.axes)


def read_sweep(
    source: str | Path, base: Path | None = None, settings: Iterable[str] = (), agents: Sequence[str] = ()
) -> Sweep:
    """Read a YAML file, or a shipped experiment by its name.

    Its keys override those of the file `base`, and `key.path=value` `settings` override both. `agents` are added.
    """
    file = _locate(source)
    written = gather(file, [], {})
    if not written:
        raise InputError(f"{file} is empty; a sweep lists scenes, queries, agents and seeds")
    keys = _merged([gather(base, [], {}), written, gather(None, settings, {})])
    own = {name: keys.pop(name) for name in _SWEEP_KEYS if name in keys}
    if targets := own.pop("targets", None):
        if own.get("queries") not in (None, [None]):
            raise InputError("give `queries` or `targets`; to pair them, write `- {query: a nap, target: bed}`")
        own["queries"] = [{"target": target} for target in _listed(targets)]
    axes = {path: values for path, values in keys.items() if _is_axis(path, values)}
    if "target" in axes:
        raise InputError("target takes one label; list several as `targets`, or `- {query: a nap, target: bed}`")
    fixed = {path: value for path, value in keys.items() if path not in axes}
    data = {"name": file.stem, "folder": file.parent, "fixed": fixed, "axes": axes, **own}
    listed = Sweep.parse(data).agents
    return Sweep.parse(data | {"agents": list(dict.fromkeys([*listed, *agents]))})


def nested(keys: dict[str, Any]) -> dict[str, Any]:
    """From `{"a.b": 1}` to `{"a": {"b": 1}}`."""
    data: dict[str, Any] = {}
    for path, value in keys.items():
        assign(data, path, value)
    return data


def _locate(source: str | Path) -> Path:
    path = Path(source).expanduser()
    shipped = {file.stem: file for file in sorted(EXPERIMENTS.glob("*.yaml"))}
    if not path.is_file() and str(source) not in shipped:
        raise InputError(f"{source}: no such sweep; give a YAML file, or one of {', '.join(shipped)}")
    return path if path.is_file() else shipped[str(source)]


def _merged(layers: list[dict[str, Any]]) -> dict[str, Any]:
    """By `key.path`. A later layer's key replaces the same one, and any that contains it or that it contains."""
    keys: dict[str, Any] = {}
    for layer in layers:
        for name in "scenes", "queries", "agents", "targets":
            text = layer.get(name)
            if isinstance(text, str) and "," in text:
                raise InputError(f"{name}: put a list in brackets, as in [a, b], and one name with a comma in ['a, b']")
        for path, value in _flattened(_in_plural(layer)):
            keys = {old: kept for old, kept in keys.items() if not _overlap(old, path)} | {path: value}
    return keys


def _in_plural(layer: dict[str, Any]) -> dict[str, Any]:
    """Check the keys, and turn an episode's `scene`, `query`, `agent` and `seed` into a sweep's lists."""
    known = [*_SWEEP_KEYS, *RunConfig.model_fields]
    for key in map(str, layer):
        if key.partition(".")[0] not in known or ("." in key and key.partition(".")[0] in (*_SWEEP_KEYS, *_PLURALS)):
            raise InputError(unknown("key", key, known))
        if _PLURALS.get(key, "") in layer:
            raise InputError(f"give `{key}` or `{_PLURALS[key]}`, not both")
    return {_PLURALS.get(key, key): _listed(value) if key in _PLURALS else value for key, value in layer.items()}


def _flattened(data: dict[str, Any], parents: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    for key, value in data.items():
        if isinstance(value, dict) and len(parents) < _MAX_DEPTH and (parents or key not in _SWEEP_KEYS):
            yield from _flattened(value, (*parents, str(key)))
        else:
            yield ".".join((*parents, str(key))), value


def _overlap(a: str, b: str) -> bool:
    return a.startswith(f"{b}.") or b.startswith(f"{a}.")


def _is_axis(path: str, value: Any) -> bool:
    """A list is swept, unless it is one value of a key that takes a list, such as `start.position`."""
    if not isinstance(value, list):
        return False
    try:
        RunConfig.model_validate(nested({path: value[0]}) if value else {})
    except ValidationError as error:
        return not any(fault["type"] in ("tuple_type", "list_type") for fault in error.errors())
    return True


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
