"""Progress on standard error, and signals."""

import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeElapsedColumn
from typer import Exit

from mavscout.core.interruption import Interrupt

_CAUSES = {"SIGINT": None, "SIGTERM": "it was told to end (SIGTERM)", "SIGHUP": "its terminal was closed (SIGHUP)"}
_LOADING = "Loading (the first run also downloads the model and compiles kernels)"
_LOG_EVERY = 10.0
"""Seconds between lines when standard error is not a terminal."""


@contextmanager
def deferred_interrupt() -> Iterator[Interrupt]:
    """Ctrl-C, SIGTERM and SIGHUP set an event, so that the work can end tidily. A second of the first two aborts."""
    interrupt = Interrupt()

    def handle(number: int, _: object) -> None:
        name = signal.Signals(number).name
        if interrupt.is_set():
            if name == "SIGHUP":  # a closing terminal sends it, and so does its shell
                return
            raise KeyboardInterrupt
        interrupt.cause = _CAUSES[name]
        interrupt.set()
        with suppress(RuntimeError):  # the signal came in the middle of another print
            print("Stopping, and saving what there is. Press Ctrl-C again to abort.", file=sys.stderr)

    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # `nohup` ignores it
        numbers.append(signal.SIGHUP)
    previous = {number: signal.signal(number, handle) for number in numbers}
    try:
        yield interrupt
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)


@contextmanager
def reporting_saved_errors() -> Iterator[None]:
    """An error after which the work was saved is told in one line, and exits with 1."""
    try:
        yield
    except (Exception, SystemExit) as error:
        if (run := getattr(error, "saved_run", None)) is None:
            raise
        where = f"what there was is saved in {run.folder}, with the traceback in result.json"
        print(f"error: {run.result['error']}; {where}", file=sys.stderr)
        raise Exit(1) from None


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
