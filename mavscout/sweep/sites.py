"""A site is what flights in one scene share: the scene, its ground truth and its starts. It is prepared once.

It travels to the workers as bytes, so that they need none of the user's files.
"""

import pickle
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from mavscout.config import RunConfig
from mavscout.env.explore import ExploreEnv
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.truth import Subject, Truth
from mavscout.mapping.files import MAP_FILE, load_map
from mavscout.scenarios.load import is_generated, load_scene
from mavscout.scenarios.scene import Scene, Start
from mavscout.sweep.starts import hidden_starts

_SITES_KEPT = 8
"""By each worker."""


@dataclass(eq=False)
class Site:
    scene: str | Scene
    """A generated one travels as its name."""
    initial_map: bytes | None = None
    samples: dict[str | None, list[Subject]] = field(default_factory=dict)


class Prepared(NamedTuple):
    site: bytes
    starts: dict[int, Start]
    unscored: dict[str, str]


def read_site(config: RunConfig) -> Site:
    """The files that a config names."""
    site = Site(config.scene)
    if not is_generated(config.scene):
        site.scene = replace(load_scene(config.scene, config.up, config.scale))  # without its caches
    if config.initial_map:
        load_map(path := Path(config.initial_map))
        site.initial_map = (path / MAP_FILE if path.is_dir() else path).read_bytes()
    return site


def prepare(packed: bytes, config: RunConfig, targets: Sequence[str], seeds: Sequence[int]) -> Prepared:
    """Sample the ground truth, and draw a start for each seed."""
    with open_env(pickle.loads(packed), config) as env:
        truth = Truth(env.scene, env.reachable, config.robot.camera.model, config.evaluation)
        unscored = Scorer(truth, targets).unscored
        subjects = [subject for target in targets for subject in truth.target(target)]
        starts = hidden_starts(env.scene, env.reachable, config.robot, subjects, seeds)
    return Prepared(pickle.dumps(replace(pickle.loads(packed), samples=truth.samples)), starts, unscored)


def open_env(site: Site, config: RunConfig) -> ExploreEnv:
    """The site keeps the loaded scene for the next flight."""
    env = config.open_env(site.scene)
    site.scene = env.scene
    return env


@lru_cache(_SITES_KEPT)
def unpack(packed: bytes) -> Site:
    return pickle.loads(packed)
