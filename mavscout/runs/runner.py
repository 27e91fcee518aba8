"""From a config to a finished run folder."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from threading import Event
from typing import Any

from mavscout import __version__
from mavscout.config import RunConfig
from mavscout.core.errors import InputError
from mavscout.core.interruption import UNGUARDED, ErrorGuard
from mavscout.core.threads import serial_blas
from mavscout.datasets import SequenceWriter
from mavscout.env.explore import ExploreEnv
from mavscout.episode import Episode
from mavscout.evaluation.recorder import Outcome
from mavscout.evaluation.scorer import Scorer
from mavscout.evaluation.truth import Truth
from mavscout.mapping.files import MAP_FILE
from mavscout.perception.config import load_models
from mavscout.runs import manifest
from mavscout.runs.folder import RESULT_FORMAT, Run, result_folder
from mavscout.runs.timeline import TimelineRecorder
from mavscout.scenarios.load import is_generated


def run(
    config: RunConfig,
    out: Path | str | None = None,
    *,
    force: bool = False,
    record: bool = False,
    watch: Callable[[Episode], None] = lambda episode: None,
    interrupt: Event | None = None,
    inputs: Sequence[Path | str] = (),
) -> Run:
    """Fly an episode and write its folder: `out`, or a new one under `runs/`. Only `force` overwrites a result.

    `record` also saves the frames. `watch` is called at each frame. Setting `interrupt` ends the flight, which is
    still scored and saved, but replaces no result. `inputs` are files that must not be replaced, such as the
    config's; the scene and the initial map never are.

    An error in flight ends it likewise, and is raised once the result is saved, with that as its `saved_run`.
    """
    config = config.with_absolute_paths()
    guard = ErrorGuard()
    with ExitStack() as stack:
        env = config.open_env()
        stack.callback(_close, env, guard)
        name = "-".join(filter(None, [Path(env.scene.name).stem, config.query, config.agent]))
        writes = manifest.RESULT + (manifest.SEQUENCE if record else ())
        read = [*inputs, *_inputs(config)]
        draft = stack.enter_context(
            result_folder(out, name, force, writes=writes, inputs=read, config=config.to_yaml())
        )
        writer = stack.enter_context(SequenceWriter(draft.staging / "sequence")) if record else None
        timeline = TimelineRecorder()

        def at_each_frame(episode: Episode) -> None:
            if writer is not None:
                writer.write(env.frame)
            timeline.record(episode.stack)
            watch(episode)

        episode = Episode(config, env, _prepare(config, env))
        outcome = fly(episode, at_each_frame, interrupt or Event(), guard)
        config = _with_redirects(config, episode)
        result = {"format": RESULT_FORMAT, **outcome.result, "run": _provenance(config, env, outcome.map.encoder)}
        guard.annotate(result, interrupt)
        from mavscout.runs.files import write_run  # only now, since the first frame need not wait for matplotlib

        write_run(draft.staging, config, outcome, timeline.finish(outcome), result, guard)
        draft.is_interrupted = result["status"] == "interrupted"
    saved = Run(draft.folder, result)
    guard.raise_saved(saved)
    return saved


def fly(episode: Episode, watch: Callable[[Episode], None], interrupt: Event, guard: ErrorGuard) -> Outcome:
    """What there is of a flight. Its error is left in `guard`, unless nothing is worth saving: then it is raised."""
    try:
        outcome = episode.fly(watch, interrupt, guard)
    except Exception:
        guard.raise_unsaved()  # the error that came first
        raise
    is_bad_input = isinstance(guard.error, InputError | OSError) and len(outcome.truth) == 1
    if is_bad_input or not outcome.truth:
        guard.raise_unsaved()
    return outcome


def _with_redirects(config: RunConfig, episode: Episode) -> RunConfig:
    """With the operator's in it, the config repeats the flight. One that came too late for any frame is left out."""
    changes = tuple(
        change
        for change in episode.stack.mission.changes
        if change in config.mission.changes or change.time <= episode.recorder.time
    )
    return config.model_copy(update={"mission": config.mission.model_copy(update={"changes": changes})})


def _close(env: ExploreEnv, guard: ErrorGuard) -> None:
    """A simulator that has failed may fail to close, which must not hide its first error."""
    with guard if guard.error else UNGUARDED:
        env.close()


def _inputs(config: RunConfig) -> list[Path]:
    """The scene and the initial map. Either may be named by the folder that holds it."""
    named = {"mesh.ply": None if is_generated(config.scene) else config.scene, MAP_FILE: config.initial_map}
    return [path for file, given in named.items() if given for path in (Path(given), Path(given, file))]


def _prepare(config: RunConfig, env: ExploreEnv) -> Scorer:
    """Ground truth and the model each take seconds, so they load side by side."""

    def scorer() -> Scorer:
        truth = Truth(env.scene, env.reachable, config.robot.camera.model, config.evaluation)
        return Scorer(truth, list(config.labels.values()))

    with serial_blas(), ThreadPoolExecutor(1) as thread:
        prepared = thread.submit(scorer)
        load_models(config.perception)
        return prepared.result()


def _provenance(config: RunConfig, env: ExploreEnv, encoder: str | None) -> dict[str, Any]:
    return {
        "mavscout": __version__,
        "scene": env.scene.name,
        "scene_warnings": list(env.scene.warnings),
        **config.model_dump(include={"query", "agent", "seed", "duration", "sim", "poses"}),
        "perception": config.perception.mode,
        "encoder": encoder,
        "depth_noise": config.noise.enabled,
    }
