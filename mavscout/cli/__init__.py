"""The command line. Commands import the library only when they run, which keeps `--help` instant."""

import gc
import io
import sys
from typing import Annotated

import typer

from mavscout import __version__
from mavscout.cli.evaluate import evaluate
from mavscout.cli.map import map_sequence
from mavscout.cli.query import query
from mavscout.cli.run import run
from mavscout.cli.scene import scene
from mavscout.cli.streams import lasting_streams
from mavscout.cli.sweep import sweep
from mavscout.cli.view import view
from mavscout.core.errors import InputError

app = typer.Typer(
    help="A simulated drone explores a building, maps it, and goes for what you ask for in words.",
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command("run")(run)
app.command("sweep")(sweep)
app.command("eval")(evaluate)
app.command("map")(map_sequence)
app.command("query")(query)
app.command("view")(view)
app.command("scene")(scene)


@app.callback(invoke_without_command=True)
def _version(version: Annotated[bool, typer.Option("--version", help="Print the version and exit.")] = False) -> None:
    if version:
        print("mavscout", __version__)
        raise typer.Exit


def main(arguments: list[str] | None = None) -> None:
    """Bad input exits with 2 and one line."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a query may have letters that the terminal's encoding lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    gc.set_threshold(200_000)  # at the default, searching torch's objects for cycles takes a fifth of the start-up
    with lasting_streams():
        try:
            sys.exit(app(arguments or sys.argv[1:] or ["--help"], prog_name="mavscout", standalone_mode=False) or 0)
        except (InputError, OSError, typer.TyperException) as error:
            print("error:", " ".join(_cause(error).split()), file=sys.stderr)
            sys.exit(2)


def _cause(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return error.format_message() if hasattr(error, "format_message") else str(error)
