"""Progress on standard error, and Ctrl-C."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

_LOADING = "Loading (the first run also downloads the model and compiles kernels)"
_LOG_EVERY = 10.0
"""Seconds between lines when standard error is not a terminal."""


@contextmanager
def deferred_interrupt() -> Iterator[Event]:
    """The first Ctrl-C, or a request to terminate, sets an event so that the work can end tidily; the next aborts."""
    event = Event()

    def handle(*_: object) -> None:
        if event.is_set():
            raise KeyboardInterrupt
        event.set()
        print("Stopping, and saving what there is. Press Ctrl-C again to abort.", file=sys.stderr)

    previous = {number: signal.signal(number, handle) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield event
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def progress() -> Iterator[Callable[[str, float], None]]:
    """A function that shows a line and the share that is done."""
    console = Console(stderr=True)
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(
        *columns, console=console, transient=True, refresh_per_second=4, disable=not console.is_terminal
    ) as bar:
        task, logged = bar.add_task(_LOADING, total=None), -_LOG_EVERY

        def show(line: str, share: float) -> None:
            nonlocal logged
            bar.update(task, description=line, completed=min(share, 0.999), total=1)
            if not console.is_terminal and monotonic() - logged >= _LOG_EVERY:
                logged = monotonic()
                print(line, file=sys.stderr, flush=True)

        yield show
