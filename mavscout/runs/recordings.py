"""From a recorded sequence to a folder with its map."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from threading import Event
from time import perf_counter
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from mavscout import __version__
from mavscout.autonomy import Stack, StackConfig
from mavscout.core.config import Config
from mavscout.core.errors import InputError
from mavscout.core.interruption import ErrorGuard
from mavscout.core.threads import serial_blas
from mavscout.datasets import SequenceConfig
from mavscout.mapping.config import MapConfig
from mavscout.perception.config import PerceptionConfig
from mavscout.report.page import map_report
from mavscout.runs.feeds import Feed, GivenPoses, SlamPoses, Tracks
from mavscout.runs.files import write_map, write_result, write_scene_graph, write_trajectories
from mavscout.runs.folder import RESULT_FORMAT, Run, result_folder
from mavscout.slam.config import SlamConfig
from mavscout.slam.mono.config import MonoConfig

_PERCEPTION: dict[str, dict[str, float]] = {
    "keyframes": {"distance": 0.25, "angle": 0.25, "novelty": 0.0},
    "objects": {"sightings": 1},
}
"""A recording is often a short look at one desk, and nothing waits for the model, so more is shown to it."""


class RecordingConfig(Config):
    sequence: SequenceConfig = SequenceConfig()
    poses: Literal["given", "slam", "mono"] = "given"
    """Where the mapper's poses come from."""
    slam: SlamConfig = SlamConfig()
    mono: MonoConfig = MonoConfig()
    map: MapConfig = MapConfig()
    perception: PerceptionConfig = PerceptionConfig()

    @model_validator(mode="before")
    @classmethod
    def _shows_the_model_more(cls, data: Any) -> Any:
        if isinstance(data, dict) and isinstance(perception := data.get("perception", {}), dict):
            parts = {name: perception.get(name, {}) for name in _PERCEPTION}
            changed = {name: _PERCEPTION[name] | part for name, part in parts.items() if isinstance(part, dict)}
            return data | {"perception": perception | changed}
        return data

    @model_validator(mode="after")
    def _needs_no_labels(self) -> Self:
        if self.perception.mode == "oracle":
            raise ValueError("a recording has no true labels: perception.mode must be `model` or `none`")
        return self

    @model_validator(mode="after")
    def _range_is_within_limits(self) -> Self:
        self.map.check_range(self.sequence.far or 0)
        return self

    @model_validator(mode="after")
    def _film_keys_need_mono(self) -> Self:
        if self.poses != "mono" and (self.sequence.start or self.sequence.end or self.sequence.colour_only):
            raise ValueError("sequence.start, sequence.end and sequence.colour_only need --poses mono")
        return self


def map_recording(
    sequence: Path | str,
    config: RecordingConfig | None = None,
    out: Path | str | None = None,
    *,
    force: bool = False,
    watch: Callable[[int, int], None] = lambda done, total: None,
    interrupt: Event | None = None,
    inputs: Sequence[Path | str] = (),
) -> Run:
    """Map a recording with an episode's stack. `watch` is told how many frames are done, of how many.

    The other arguments, and what becomes of an error on the way, are as for `run`.
    """
    config = config or RecordingConfig()
    feed = _open_feed(Path(sequence), config)
    config.map.check_range(feed.far)
    folder = result_folder(out, feed.name, force, inputs=[sequence, *inputs], config=config.to_yaml())
    guard = ErrorGuard()
    with serial_blas(), folder as draft:
        stack = Stack(StackConfig(map=config.map, perception=config.perception), None, estimator=feed.localises_with)
        done = 0
        started = perf_counter()
        with guard:
            for done, _ in enumerate(feed.into(stack), 1):
                watch(done, len(feed))
                if interrupt is not None and interrupt.is_set():
                    break
        with guard:
            stack.finish()
        tracks = Tracks({})
        with guard:
            tracks = feed.finish()
        with guard:
            stack.finish()  # a video is only mapped as its feed finishes
        map = stack.map
        mesh = map.mesh()
        if not len(mesh.faces):
            guard.raise_unsaved()
            raise InputError(f"{sequence} shows no surface within {feed.far:g} m; is --depth-scale right?")
        result = {
            "format": RESULT_FORMAT,
            "status": "complete" if done == len(feed) else "interrupted",
            "frames": done,
            "skipped": feed.skipped,
            "keyframes": len(map.keyframes),
            "segments": int(np.count_nonzero(map.segments["weights"])),
            "surface": float(mesh.areas.sum()),
            "wall_seconds": perf_counter() - started,
            **({} if tracks.summary is None else {"poses": tracks.summary}),
            **({"origin": list(tracks.origin)} if any(tracks.origin) else {}),
            "run": {
                "mavscout": __version__,
                "sequence": feed.name,
                "layout": feed.layout,
                "poses": config.poses,
                "perception": config.perception.mode,
                "encoder": map.encoder,
            },
        }
        guard.annotate(result, interrupt)
        write_trajectories(draft.staging, tracks.given, tracks.estimate or {})
        write_map(draft.staging, map, mesh)
        write_scene_graph(draft.staging, map, result, guard)
        write_result(
            draft.staging, config, partial(map_report, map, mesh, tracks.given, tracks.estimate or {}), result, guard
        )
        draft.is_interrupted = result["status"] == "interrupted"
    saved = Run(draft.folder, result)
    guard.raise_saved(saved)
    return saved


def _open_feed(path: Path, config: RecordingConfig) -> Feed:
    if config.poses == "mono":
        from mavscout.runs.videos import MonoPoses  # slow to import

        return MonoPoses(path, config.sequence, config.mono, config.perception)
    if config.poses == "slam":
        return SlamPoses(path, config.sequence, config.slam)
    return GivenPoses(path, config.sequence)
