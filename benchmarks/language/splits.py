"""The two halves of the benchmark. They were fixed before anything was tuned."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import yaml

DATA = Path(os.environ.get("MAVSCOUT_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))


class Request(NamedTuple):
    home: str
    kind: str
    text: str
    spec: str | list | dict
    """What answers it: see `truth.py`."""


class Flight(NamedTuple):
    home: str
    seed: int
    """Of the props' places."""

    @property
    def name(self):
        return f"{self.home}-{self.seed}"


@dataclass(frozen=True)
class Split:
    name: str
    homes: tuple[str, ...]
    seeds: tuple[int, ...]
    parity: int
    """It takes every other prop and NYU room, from this index on."""
    own_props: Path | None = None
    """A folder of GLB files to use in their place, with an `absent.yaml` like the split's own list."""

    def with_props(self, folder):
        return replace(self, name=f"{self.name}-{folder.name}", seeds=self.seeds[:1], own_props=folder)

    @property
    def flights(self):
        return [Flight(home, seed) for home in self.homes for seed in self.seeds]

    @property
    def props(self):
        """Their files, by label."""
        files = sorted((self.own_props or DATA / "props").glob("*.glb"), key=lambda path: path.stem)
        return {path.stem: path for path in (files if self.own_props else files[self.parity :: 2])}

    @property
    def requests(self):
        return [
            Request(home, kind, text, spec)
            for home, kinds in self._file["requests"].items()
            for kind, specs in kinds.items()
            for text, spec in specs.items()
        ]

    @property
    def absent(self):
        """For each absent thing, the label that it resembles, or None."""
        return _read(self.own_props / "absent.yaml") if self.own_props else self._file["absent"]

    def named(self, home):
        return self._file["named"].get(home, {})

    @cached_property
    def _file(self):
        return _read(Path(__file__).with_name(f"{self.name.partition('-')[0]}.yaml"))


def _read(path):
    return yaml.safe_load(path.read_text("utf-8"))


SPLITS = {
    "tuning": Split("tuning", ("apartment-2bed", "house-4bed"), seeds=(0,), parity=0),
    "held_out": Split("held_out", ("studio", "apartment-3bed", "house-attic"), seeds=(0,), parity=1),
}
