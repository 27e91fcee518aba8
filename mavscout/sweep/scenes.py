"""What all flights in one scene share: the scene, its ground truth and its starts. It is prepared once.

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
from mavscout.evaluation.volume import FreeVolume
from mavscout.mapping.files import MAP_FILE, load_map
from mavscout.scenarios.load import is_generated, load_scene
from mavscout.scenarios.scene import Scene, Start
from mavscout.sweep.starts import hidden_starts

_BUNDLES_KEPT = 8
"""By each worker."""


@dataclass(eq=False)
class SceneBundle:
    """All that a worker needs of a scene."""

    scene: str | Scene
    """A generated one travels as its name."""
    initial_map: bytes | None = None
    """The contents of its file."""
    samples: dict[str | None, list[Subject]] = field(default_factory=dict)
    """The ground truth's surface samples, as `Truth.samples` holds them. `prepare` fills them in."""
    volume: FreeVolume | None = None
    """The same of its free volume."""


class PreparedScene(NamedTuple):
    """What `prepare` sends back."""

    packed: bytes
    """The pickled `SceneBundle`, with its samples."""
    starts: dict[int, Start]
    """By seed."""
    unscored: dict[str, str]
    """By label: why that target cannot be scored here."""


def read_bundle(config: RunConfig) -> SceneBundle:
    """Load the files that a config names."""
    bundle = SceneBundle(config.scene)
    if not is_generated(config.scene):
        bundle.scene = replace(load_scene(config.scene, config.up, config.scale))  # without its caches
    if config.initial_map:
        path = Path(config.initial_map)
        load_map(path)  # only to refuse a bad one before any flight
        bundle.initial_map = (path / MAP_FILE if path.is_dir() else path).read_bytes()
    return bundle


def prepare(packed: bytes, config: RunConfig, targets: Sequence[str], seeds: Sequence[int]) -> PreparedScene:
    """Sample the ground truth, and draw a start for each seed."""
    with open_env(pickle.loads(packed), config) as env:
        truth = Truth(env.scene, env.reachable, config.robot.camera.model, config.evaluation)
        unscored = Scorer(truth, targets).unscored
        subjects = [subject for target in targets for subject in truth.target(target)]
        starts = hidden_starts(env.scene, env.reachable, config.robot, subjects, seeds)
    bundle = replace(pickle.loads(packed), samples=truth.samples, volume=truth.volume)
    return PreparedScene(pickle.dumps(bundle), starts, unscored)


def open_env(bundle: SceneBundle, config: RunConfig) -> ExploreEnv:
    """The bundle keeps the loaded scene for the next flight."""
    env = config.open_env(bundle.scene)
    bundle.scene = env.scene
    return env


@lru_cache(_BUNDLES_KEPT)
def unpack(packed: bytes) -> SceneBundle:
    return pickle.loads(packed)
