"""From a config to a finished run folder."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from threading import Event
from typing import Any, NamedTuple

from mavscout.config import RunConfig
from mavscout.env.explore import ExploreEnv
from mavscout.episode import fly
from mavscout.evaluation.recorder import Recorder
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.truth import Truth
from mavscout.perception.config import load_models
from mavscout.runs.folder import claim_folder, write_run
from mavscout.scenarios.load import is_generated

RESULT_FORMAT = 1


class Run(NamedTuple):
    folder: Path
    result: dict[str, Any]
    """As in `result.json`."""


def run(
    config: RunConfig,
    out: Path | str | None = None,
    *,
    force: bool = False,
    watch: Callable[[Recorder], None] = lambda recorder: None,
    interrupt: Event | None = None,
) -> Run:
    """Fly an episode and write its folder: `out`, or a new one under `runs/`. Only `force` overwrites a result.

    `watch` is called at each frame. Setting `interrupt` ends the flight, which is still scored and saved.
    """
    if not is_generated(config.scene):
        config = config.model_copy(update={"scene": str(Path(config.scene).expanduser().absolute())})
    with ExploreEnv(labels=config.perception.mode == "oracle", **config.env) as env:
        name = "-".join(filter(None, [Path(env.scene.name).stem, config.query, config.agent]))
        with claim_folder(out, name, force) as folder:
            outcome = fly(config, env, _prepare(config, env), watch, interrupt or Event())
            result = {"format": RESULT_FORMAT, **outcome.result, "run": _provenance(config, env, outcome.map.encoder)}
            write_run(folder, config, outcome, result)
    return Run(folder, result)


def _prepare(config: RunConfig, env: ExploreEnv) -> Scorer:
    """Ground truth and the model each take seconds, so they load side by side."""
    target = config.target or config.query

    def scorer() -> Scorer:
        truth = Truth(env.scene, env.reachable, config.robot.camera.model, config.evaluation)
        return Scorer(truth, [target] if target else [])

    with ThreadPoolExecutor(1) as thread:
        prepared = thread.submit(scorer)
        load_models(config.perception)
        return prepared.result()


def _provenance(config: RunConfig, env: ExploreEnv, encoder: str | None) -> dict[str, Any]:
    return {
        "mavscout": version("mavscout"),
        "scene": env.scene.name,
        "scene_warnings": list(env.scene.warnings),
        **config.model_dump(include={"query", "agent", "seed", "duration", "sim", "poses"}),
        "perception": config.perception.mode,
        "encoder": encoder,
        "depth_noise": config.noise.enabled,
    }
