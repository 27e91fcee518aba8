"""Time: how fast a flight may go, and how much of its time the page may take."""

from collections.abc import Callable, Hashable
from time import monotonic
from typing import NamedTuple

import numpy as np

_MAX_CATCH_UP = 0.5
"""A flight that falls behind its speed makes up for no more than this (s)."""


class Playback:
    """Pause, single step and speed, as a multiple of real time.

    The page's threads set `paused` and `speed` and call `step`. The flight's thread asks `may_go`.
    """

    def __init__(self, speed: float = np.inf, paused: bool = False) -> None:
        self.speed = speed
        self.paused = paused
        self._steps_requested = self._steps_taken = 0
        self._released_at = monotonic()

    def step(self) -> None:
        """Pause, after one more frame."""
        self.paused = True
        self._steps_requested += 1

    def may_go(self, seconds: float) -> bool:
        """Whether it is time for the next frame, which comes so many simulated seconds after the last."""
        now = monotonic()
        if self.paused:
            self._released_at = now
            go = self._steps_taken < self._steps_requested
            self._steps_taken += go
            return go
        self._steps_taken = self._steps_requested
        due = self._released_at + seconds / self.speed
        if now >= due:
            self._released_at = max(due, now - _MAX_CATCH_UP)
        return now >= due


class _Inputs(NamedTuple):
    version: Hashable
    options: Hashable


class ThrottledTask:
    """A job that is redone when its data has a new version, but takes no more than a share of a busy flight's time."""

    def __init__(self, share: float, min_interval: float) -> None:
        """`min_interval` is the least time between two turns (s)."""
        self._share = share
        self._min_interval = min_interval
        self._done: _Inputs | None = None
        self._ended_at = self._duration = 0.0

    def offer(self, job: Callable[[], None], version: Hashable, options: Hashable, idle: bool) -> None:
        """Run the job if it is due. New `options` make it due at once, and the share does not apply while `idle`."""
        if self._done is not None and self._done.options == options:
            # A first turn that had to compile its kernels must not stop the page for minutes.
            rest = (
                self._min_interval
                if idle
                else np.clip(self._duration / self._share, self._min_interval, 30 * self._min_interval)
            )
            if self._done.version == version or monotonic() < self._ended_at + rest:
                return
        started = monotonic()
        job()
        self._done = _Inputs(version, options)
        self._ended_at = monotonic()
        self._duration = self._ended_at - started
