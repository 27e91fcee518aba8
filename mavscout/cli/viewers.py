"""The viewers of `mavscout run` and `mavscout view`: the page in the browser, and the video."""

import os
import sys
import webbrowser
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from math import inf
from pathlib import Path
from threading import Event, Thread
from typing import TYPE_CHECKING, Annotated, NamedTuple

from typer import Option

from mavscout.core.errors import InputError

if TYPE_CHECKING:
    from mavscout.config import RunConfig
    from mavscout.episode import Episode
    from mavscout.runs import Run
    from mavscout.viewer.web.page import Page

Host = Annotated[str | None, Option(metavar="ADDRESS", help="Where the page listens. [default: 127.0.0.1]")]
Port = Annotated[int | None, Option(metavar="N", help="The page's port. [default: the first free one from 8080]")]


class _PageOptions(NamedTuple):
    host: str | None
    port: int | None
    speed: float
    paused: bool


class Viewers(ExitStack):
    """A flight's page and its video, as far as they are asked for. The page lasts until this is closed."""

    def __init__(self, view: bool, speed: float | None, paused: bool, host: str | None, port: int | None) -> None:
        super().__init__()
        if not view and (paused or (speed, host, port) != (None, None, None)):
            raise InputError("--speed, --paused, --host and --port are for the page; add --view")
        if speed is not None and not speed > 0:
            raise InputError(f"--speed must be above 0 (got {speed:g}); --paused waits at the start")
        self._options = _PageOptions(host, port, speed or inf, paused) if view else None
        self._page: Page | None = None

    @contextmanager
    def watchers(
        self, config: RunConfig, video: Path | None, force: bool, interrupt: Event
    ) -> Iterator[list[Callable[[Episode], None]]]:
        """What to call at each frame. The video is written at the end of the block."""
        watchers: list[Callable[[Episode], None]] = []
        with ExitStack() as stack:
            if video is not None:
                from mavscout.viewer.film import Film

                watchers.append(stack.enter_context(Film(video, force, interrupt)))
            if self._options is not None:
                from mavscout.viewer.live import Live

                self._page = self.enter_context(open_page(f"{Path(config.scene).stem}, {config.agent}", *self._options))
                watchers.append(Live(self._page, interrupt))
            try:
                yield watchers
            except BaseException as error:
                if saved := getattr(error, "saved_run", None):
                    self.show_result(saved)
                raise

    def show_result(self, run: Run) -> None:
        """Replay it for as long as a tab is open. Of an interrupted flight, the page only says where it is saved."""
        page = self._page
        if page is None or not page.server.is_watched:
            return
        if run.result["status"] == "interrupted":
            from mavscout.report.figures import ENDINGS

            cause = run.result.get("error", ENDINGS["interrupted"])
            page.show_saved(run.folder, f"Interrupted: {cause}. Saved")
        else:
            from mavscout.viewer.replay.player import replay
            from mavscout.viewer.replay.saved_run import SavedRun

            sys.stdout.flush()
            with suppress(KeyboardInterrupt):
                print("The page stays up until its last tab is closed, or until Ctrl-C.", file=sys.stderr)
                replay(page, SavedRun(run.folder), stop=lambda: page.server.is_abandoned)


@contextmanager
def open_page(
    title: str, host: str | None, port: int | None, speed: float = inf, paused: bool = False
) -> Iterator[Page]:
    """Serve it and say where. From a terminal on a desktop, open it too."""
    from mavscout.viewer.web.pacing import Playback
    from mavscout.viewer.web.page import Page
    from mavscout.viewer.web.server import LOOPBACK, Server

    with closing(Server(LOOPBACK if host is None else host, port)) as server:
        page = Page(server, title, Playback(speed, paused))
        print(f"View: {server.url}", flush=True)
        if not server.is_private:
            print(f"Warning: the page has no password, and is open to all who can reach {host}.", file=sys.stderr)
        if sys.stdout.isatty() and (sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)):
            Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
        yield page
