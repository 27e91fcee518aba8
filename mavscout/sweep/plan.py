"""From a sweep to its flights."""

import pickle
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from mavscout.agents import ignores_query, load_agent
from mavscout.config import RunConfig
from mavscout.scenarios.load import is_generated
from mavscout.scenarios.scene import Start
from mavscout.sweep.fingerprints import agent_digest, code_digest, content_digest, digest
from mavscout.sweep.scenes import read_bundle
from mavscout.sweep.spec import Sweep, nested

_NOT_OF_THE_SCENE = {
    "query": True, "target": True, "agent": True, "options": True, "seed": True, "duration": True, "poses": True,
    "drift": True, "slam": True, "imu": True, "mission": True, "noise": True,
    "map": True, "perception": True, "planner": True,
    "evaluation": {"interval", "threshold"},
}  # fmt: skip
"""Flights that differ only in these share their ground truth and their starts."""


class PackedScene(NamedTuple):
    """A scene as it was read, before its ground truth is prepared."""

    digest: str
    """Of its contents, and of the keys that its ground truth depends on."""
    packed: bytes
    """The pickled `SceneBundle`."""
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Setup:
    """What is flown once for each seed."""

    scene: str
    """As the sweep names it."""
    variant: dict[str, Any]
    """The swept values, by `key.path`."""
    configs: list[RunConfig]
    """One for each row that the flight gives: they differ in query and target alone."""
    source: PackedScene = field(repr=False)
    key: str
    """Changes with anything that the results depend on."""

    @cached_property
    def title(self) -> str:
        first = self.configs[0]
        words = [Path(self.scene).stem, first.agent.rpartition(":")[2], first.query if len(self.configs) == 1 else ""]
        return "-".join(re.findall(r"[A-Za-z0-9]+", " ".join(filter(None, words))))[:60]


class Flight(NamedTuple):
    """One episode to fly: the unit of work, and of resuming."""

    setup: Setup
    seed: int

    @property
    def name(self) -> str:
        return f"{self.setup.title}-{self.seed}-{self.setup.key}"

    def configs(self, start: Start | None) -> list[RunConfig]:
        """A config that reruns each of its rows. Without a `start`, they keep their own."""
        update = {"seed": self.seed} | ({"start": start} if start else {})
        return [config.model_copy(update=update) for config in self.setup.configs]


def plan(sweep: Sweep) -> list[Flight]:
    """Seed by seed, so that a sweep that is stopped early has whole pairs."""
    setups = list(_setups(sweep))
    return [Flight(setup, seed) for seed in sweep.seeds for setup in setups]


def _setups(sweep: Sweep) -> Iterator[Setup]:
    combinations = [
        (scene, variant, agent, _configs(sweep, {"scene": locate(scene, sweep.folder), "agent": agent} | variant))
        for scene, variant, agent in product(sweep.scenes, sweep.variants, sweep.agents)
    ]
    sources: dict[str, PackedScene] = {}
    code = {agent: [code_digest(), agent_digest(agent)] for agent in sweep.agents}
    for scene, variant, agent, configs in combinations:
        scene_keys = configs[0].model_dump_json(exclude=_NOT_OF_THE_SCENE)  # type: ignore[arg-type]
        if scene_keys not in sources:
            sources[scene_keys] = _pack(configs[0], scene_keys)
        source = sources[scene_keys]
        hidden_targets = sorted({config.scored or "" for config in configs}) if sweep.draws_starts else None
        for group in _by_flight(configs, agent):
            dumps = [config.model_dump(mode="json") for config in group]
            yield Setup(scene, variant, group, source, digest(dumps, source.digest, hidden_targets, code[agent]))


def _pack(config: RunConfig, scene_keys: str) -> PackedScene:
    bundle = read_bundle(config)
    warnings = () if isinstance(bundle.scene, str) else bundle.scene.warnings
    return PackedScene(digest(scene_keys, content_digest(bundle)), pickle.dumps(bundle), warnings)


def _by_flight(configs: list[RunConfig], agent: str) -> list[list[RunConfig]]:
    """Configs with the same query share a flight. So do all, if the agent ignores the query."""
    flies_once = ignores_query(load_agent(agent))
    groups: dict[str | None, list[RunConfig]] = {}
    for config in configs:
        groups.setdefault(None if flies_once else config.query, []).append(config)
    return list(groups.values())


def _configs(sweep: Sweep, keys: dict[str, Any]) -> list[RunConfig]:
    queries = [query.model_dump(exclude_none=True) for query in sweep.queries]
    return [RunConfig.parse(nested(sweep.fixed | keys | query)).with_absolute_paths() for query in queries]


def locate(name: str, folder: Path) -> str:
    """A file is looked for in the current folder, and then in the sweep's."""
    beside = folder / name
    return str(beside) if not is_generated(name) and not Path(name).exists() and beside.exists() else name
