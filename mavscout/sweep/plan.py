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
from mavscout.sweep.sites import read_site
from mavscout.sweep.spec import Sweep, nested

_NOT_OF_THE_SITE = {
    "query": True, "target": True, "agent": True, "options": True, "seed": True, "duration": True, "poses": True,
    "drift": True, "slam": True, "imu": True, "mission": True, "noise": True,
    "map": True, "perception": True, "planner": True,
    "evaluation": {"interval", "threshold"},
}  # fmt: skip
"""Flights that differ only in these share their ground truth and their starts."""


class Source(NamedTuple):
    """A site, before it is prepared."""

    digest: str
    packed: bytes
    warnings: tuple[str, ...]


@dataclass(frozen=True, eq=False)
class Setup:
    """What is flown once for each seed."""

    scene: str
    """As the sweep names it."""
    variant: dict[str, Any]
    configs: list[RunConfig]
    """One for each row that the flight gives: they differ in query and target alone."""
    source: Source = field(repr=False)
    key: str
    """Changes with anything that the results depend on."""

    @cached_property
    def title(self) -> str:
        first = self.configs[0]
        words = [Path(self.scene).stem, first.agent.rpartition(":")[2], first.query if len(self.configs) == 1 else ""]
        return "-".join(re.findall(r"[A-Za-z0-9]+", " ".join(filter(None, words))))[:60]


class Flight(NamedTuple):
    setup: Setup
    seed: int

    @property
    def name(self) -> str:
        return f"{self.setup.title}-{self.seed}-{self.setup.key}"

    def configs(self, start: Start | None) -> list[RunConfig]:
        """Each reruns one row. Without a `start`, theirs stands."""
        update = {"seed": self.seed} | ({"start": start} if start else {})
        return [config.model_copy(update=update) for config in self.setup.configs]


def plan(sweep: Sweep) -> list[Flight]:
    """Seed by seed, so that a sweep that is stopped early has whole pairs."""
    setups = list(_setups(sweep))
    return [Flight(setup, seed) for seed in sweep.seeds for setup in setups]


def _setups(sweep: Sweep) -> Iterator[Setup]:
    cells = [
        (scene, variant, agent, _configs(sweep, {"scene": _find(scene, sweep.folder), "agent": agent} | variant))
        for scene, variant, agent in product(sweep.scenes, sweep.variants, sweep.agents)
    ]
    sources: dict[str, Source] = {}
    code = {agent: [code_digest(), agent_digest(agent)] for agent in sweep.agents}
    for scene, variant, agent, configs in cells:
        if (site := configs[0].model_dump_json(exclude=_NOT_OF_THE_SITE)) not in sources:  # type: ignore[arg-type]
            files = read_site(configs[0])
            warnings = () if isinstance(files.scene, str) else files.scene.warnings
            sources[site] = Source(digest(site, content_digest(files)), pickle.dumps(files), warnings)
        avoided = sorted({config.scored or "" for config in configs}) if sweep.draws_starts else None
        flown: dict[str | None, list[RunConfig]] = {}
        for config in configs:
            flown.setdefault(None if ignores_query(load_agent(agent)) else config.query, []).append(config)
        for group in flown.values():
            key = digest(
                [config.model_dump(mode="json") for config in group], sources[site].digest, avoided, code[agent]
            )
            yield Setup(scene, variant, group, sources[site], key)


def _configs(sweep: Sweep, keys: dict[str, Any]) -> list[RunConfig]:
    asks = [ask.model_dump(exclude_none=True) for ask in sweep.queries]
    return [RunConfig.parse(nested(sweep.fixed | keys | ask)).with_absolute_paths() for ask in asks]


def _find(scene: str, folder: Path) -> str:
    beside = folder / scene
    return str(beside) if not is_generated(scene) and not Path(scene).exists() and beside.exists() else scene
