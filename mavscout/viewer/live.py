"""A flight in the page, as it happens."""

import warnings
from queue import SimpleQueue
from threading import Event
from time import sleep

from viser import ClientHandle

from mavscout.agents import ignores_query
from mavscout.core.errors import InputError
from mavscout.episode import Episode
from mavscout.viewer.snapshot import EpisodeObserver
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
        self._has_failed = False
        self._redirects: SimpleQueue[tuple[ClientHandle | None, str]] = SimpleQueue()
        page.controls.redirect.on_click(lambda event: self._redirects.put((event.client, page.controls.query.value)))

    def __call__(self, episode: Episode) -> None:
        try:
            if not self._has_failed:
                self._serve(episode)
        except Exception as error:  # such as a malformed `intent`, which must not cost the flight
            self._has_failed = True
            self._page.controls.show_waiting("The view has failed; the flight goes on")
            warnings.warn(f"the view has failed, and the flight goes on without it: {error!r}", stacklevel=1)

    def _serve(self, episode: Episode) -> None:
        page = self._page
        playback = self._page.playback
        go = False
        self._observer.record(episode)
        while not go:
            while not self._redirects.empty():
                self._redirect(episode, *self._redirects.get())
            if page.is_abandoned:
                playback.paused = False
            go = playback.may_go(episode.config.robot.step_time) or self._interrupt.is_set()
            state = "Paused" if playback.paused else "Flying"
            page.refresh(episode.stack.frame.time, state, lambda: self._observer.snapshot(episode), idle=not go)
            if not go:
                sleep(TICK)

    def _redirect(self, episode: Episode, tab: ClientHandle | None, query: str) -> None:
        try:
            episode.stack.mission.redirect(query)
        except InputError as error:
            title = "Not redirected"
            body = str(error)
        else:
            if ignores_query(type(episode.stack.agent)):
                title = "Noted"
                body = f"The map is searched for it, but `{episode.config.agent}` flies without regard to queries."
            else:
                title = "Redirected"
                body = f"From {episode.stack.frame.time:.1f} s on, the search is for \u201c{query.strip()}\u201d."
        if tab is not None and tab.client_id in self._page.server.get_clients():
            tab.add_notification(title, body, auto_close_seconds=5)
