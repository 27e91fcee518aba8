"""A flight in the page, as it happens."""

import warnings
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from threading import Event
from time import sleep

from mavscout.agents import ignores_query
from mavscout.core.errors import InputError
from mavscout.episode import Episode
from mavscout.evaluation.recorder import Status
from mavscout.report.figures import ending_line
from mavscout.viewer.snapshot import EpisodeObserver, Snapshot
from mavscout.viewer.web.page import TICK, Page


class Live:
    """Shows a running flight in a `Page`, and passes the operator's redirects on to it.

    Give it to `run` as its `watch`. While the flight is paused or ahead of its speed, the call waits.
    """

    def __init__(self, page: Page, interrupt: Event | None = None) -> None:
        """Setting `interrupt` ends a wait."""
        self._page = page
        self._interrupt = interrupt or Event()
        self._observer = EpisodeObserver()
        self._has_begun = False
        self._has_failed = False
        self._requests: deque[str] = deque()
        """The redirects that the flight's thread has yet to read."""
        self._next_query: str | None = None
        """The last of them since this frame, which holds from the next."""
        self._refusal = ""
        """Why no more are taken."""
        page.document.on("redirect", lambda event: self._request(event.value))
        page.document.set("redirect", hidden=False)

    def __call__(self, episode: Episode) -> None:
        if not self._has_begun:
            self._has_begun = True
            episode.on_end(partial(self._end, episode))
        if not self._has_failed:
            with self._guarded():
                self._serve(episode)

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # such as a malformed `intent`, which must not cost the flight
            self._has_failed = True
            self._refuse("the view has failed")
            self._page.controls.show_state("The view has failed; the flight goes on")
            warnings.warn(f"the view has failed, and the flight goes on without it: {error!r}", stacklevel=1)

    def _serve(self, episode: Episode) -> None:
        page = self._page
        playback = self._page.playback
        self._observer.record(episode)
        self._next_query = None
        go = False
        while not go:
            if page.server.is_abandoned:
                playback.paused = False
            go = playback.may_go(episode.config.robot.step_time) or self._interrupt.is_set()
            while self._requests:  # after `may_go`, so that a redirect and then Step take effect in that order
                self._accept(episode, self._requests.popleft())
            page.controls.show_state("Paused" if playback.paused else "Flying", can_play=True)
            stage = playback.paused, self._next_query
            page.refresh(episode.stack.frame.time, lambda: self._snapshot(episode), not go, stage)
            if not go:
                sleep(TICK)
        if self._next_query is not None:
            self._redirect(episode, self._next_query)

    def _snapshot(self, episode: Episode) -> Snapshot:
        snapshot = self._observer.snapshot(episode)
        return snapshot if self._next_query is None else replace(snapshot, queries=(self._next_query,))

    def _end(self, episode: Episode, status: Status) -> None:
        self._refuse("the flight has ended")
        if not self._has_failed and status != "interrupted":
            with self._guarded():
                snapshot = partial(self._observer.snapshot, episode)
                self._page.refresh(None, lambda: replace(snapshot(), is_final=True), idle=True, stage=status)
        self._page.controls.show_state(f"{ending_line(status, episode.stack.ending)}. Saving")

    def _request(self, query: str) -> None:
        self._requests.append(query)
        if self._refusal:
            self._refuse(self._refusal)

    def _refuse(self, why: str) -> None:
        """The redirects that have not taken effect, and all later ones."""
        self._refusal = why
        self._page.document.set("redirect", hidden=True)
        if self._requests or self._next_query is not None:
            self._page.controls.notify(f"Not redirected: {why}.")

    def _accept(self, episode: Episode, query: str) -> None:
        try:
            self._next_query = episode.stack.search(query).text
        except InputError as error:
            notice = f"Not redirected: {error}."
        else:
            notice = f"Redirected to \u201c{self._next_query}\u201d at {episode.stack.frame.time:.1f} s."
            if ignores_query(type(episode.stack.agent)):
                notice += f" The map is searched for it, but {episode.config.agent} flies without regard to queries."
        self._page.controls.notify(notice)

    def _redirect(self, episode: Episode, query: str) -> None:
        try:
            episode.stack.mission.redirect(query)
        except InputError as error:
            self._page.controls.notify(f"Not redirected: {error}.")
