"""`mavscout sweep`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Exit, Option

from mavscout.cli.options import ConfigFile, Settings
from mavscout.core.errors import InputError

if TYPE_CHECKING:
    from mavscout.sweep.outputs import Report
    from mavscout.sweep.runner import Progress

_PIPED_WIDTH = 200


def sweep(
    file: Annotated[str, Argument(metavar="FILE.yaml", help="A sweep's file, or a shipped one: quick, paper, arenas.")],
    workers: Annotated[int | None, Option(metavar="N", help="Flights at a time. [default: one a core]")] = None,
    ray: Annotated[str | None, Option(metavar="ADDRESS", help="Fly on the Ray cluster at HOST:PORT.")] = None,
    agent: Annotated[list[str] | None, Option(metavar="NAME", help="Add an agent, as in my_module:MyAgent.")] = None,
    out: Annotated[Path | None, Option(metavar="DIR", help="The sweep's folder. [default: sweeps/NAME]")] = None,
    report_only: Annotated[bool, Option("--report-only", help="Fly nothing; report what has finished.")] = False,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Compare agents over scenes, queries and seeds. Run it again to resume."""
    from mavscout.cli.progress import deferred_interrupt
    from mavscout.sweep.outputs import NothingFlownError
    from mavscout.sweep.runner import report_sweep, run_sweep
    from mavscout.sweep.spec import read_sweep

    if workers is not None and workers < 1:
        raise InputError(f"--workers must be at least 1 (got {workers})")
    parsed = read_sweep(file, config, settings or [], agent or [])
    folder = out or Path("sweeps", parsed.name)
    if report_only:
        _summarise(report_sweep(parsed, folder))
        return
    if sys.stderr.isatty():
        print("Preparing (the first run also downloads the model and compiles kernels)", file=sys.stderr)
    with deferred_interrupt() as interrupt:
        try:
            report = run_sweep(parsed, folder, workers=workers, ray=ray, watch=_tell, interrupt=interrupt)
        except NothingFlownError:
            raise Exit(130) from None
    _summarise(report)
    if interrupt.is_set() or all(row.failed for row in report.rows):
        raise Exit(130 if interrupt.is_set() else 1)


def _tell(progress: Progress) -> None:
    print(f"[{progress.done}/{progress.total}] {progress.news}", file=sys.stderr, flush=True)


def _summarise(report: Report) -> None:
    from rich.box import SIMPLE_HEAD
    from rich.console import Console
    from rich.table import Column, Table

    width = None if sys.stdout.isatty() else _PIPED_WIDTH
    console = Console(markup=False, emoji=False, highlight=False, width=width)
    print(*report.remarks, sep="\n")
    for table in report.tables:
        table = table.transposed() if len(table.header) > 2 * len(table.rows) + 2 else table
        columns = [
            Column(title, justify="left" if side == "l" else "right", overflow="fold")
            for title, side in zip(table.header, table.sides, strict=True)
        ]
        grid = Table(*columns, box=SIMPLE_HEAD, show_edge=False, padding=(0, 1, 0, 0))
        for row in table.cells(str, "*%s")[1:]:
            grid.add_row(*row)
        console.print(f"\n{table.title}" + " (* is the best)" * bool(table.marked), style="bold")
        console.print(grid, *filter(None, [table.note]))
    if failed := [row.cells["log"] for row in report.rows if row.failed]:
        print(f"\n{len(failed)} rows failed; the same command tries them again. First log: {report.folder / failed[0]}")
    print(f"\nTable: {report.folder / 'episodes.csv'}\nReport: {report.folder / 'report.html'}")
