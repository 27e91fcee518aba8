"""Time: how fast a flight may go, and how much of its time the page may take."""

from collections.abc import Callable, Hashable
from time import monotonic

import numpy as np

_CATCH_UP = 0.5
"""A flight that falls behind its speed makes up for no more than this (s)."""


class Playback:
    """The page's threads set `paused` and `speed` and call `step`; the flight's thread asks `may_go`."""

    def __init__(self, speed: float = np.inf, paused: bool = False) -> None:
        self.speed, self.paused = speed, paused
        self._asked = self._stepped = 0
        self._went = monotonic()

    def step(self) -> None:
        """Pause, after one more frame."""
        self.paused, self._asked = True, self._asked + 1

    def may_go(self, seconds: float) -> bool:
        """Whether it is time for the next frame, which comes so many simulated seconds after the last."""
        now = monotonic()
        if self.paused:
            self._went, go = now, self._stepped < self._asked
            self._stepped += go
            return go
        self._stepped, due = self._asked, self._went + seconds / self.speed
        if now >= due:
            self._went = max(due, now - _CATCH_UP)
        return now >= due


class ThrottledTask:
    """A job that is redone when its subject has moved on, but takes no more than a share of a busy flight's time."""

    def __init__(self, share: float, pause: float) -> None:
        """`pause` is the least time between two turns (s)."""
        self._share, self._pause = share, pause
        self._done: tuple[Hashable, Hashable] | None = None
        self._ended = self._took = 0.0

    def offer(self, job: Callable[[], None], subject: Hashable, options: Hashable, idle: bool) -> None:
        """A change in the operator's `options` is served at once. Time is free while the flight is `idle`."""
        if self._done is not None and self._done[1] == options:
            # A first turn that had to compile its kernels must not stop the page for minutes.
            rest = self._pause if idle else np.clip(self._took / self._share, self._pause, 30 * self._pause)
            if self._done[0] == subject or monotonic() < self._ended + rest:
                return
        started = monotonic()
        job()
        self._done, self._ended = (subject, options), monotonic()
        self._took = self._ended - started
