"""The options and the output that commands share."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

ConfigFile = Annotated[
    Path | None, Option("--config", metavar="FILE.yaml", help="Parameters, as in docs/parameters.md.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY.PATH=VALUE", help="Set one parameter. May be repeated.")
]
Target = Annotated[str | None, Option(metavar="LABEL", help="The objects or rooms to score.")]
Up = Annotated[str | None, Option(metavar="AXIS", help="The scene file's up axis: x, y, z, -x, -y or -z.")]
Scale = Annotated[float | None, Option(metavar="FACTOR", help="Multiplies the lengths in the scene's file.")]
Out = Annotated[Path | None, Option(metavar="DIR", help="The result's folder. [default: a new one in runs/]")]
Force = Annotated[bool, Option("--force", help="Replace what an earlier result wrote in --out, and nothing else.")]
Json = Annotated[bool, Option("--json", help="Print JSON.")]


def print_table(rows: list[list[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for title, *cells in rows:
        print(f"  {title:{widths[0]}}", *(cell.rjust(width + 2) for cell, width in zip(cells, widths[1:], strict=True)))


def print_findings(query: str, findings: list[dict[str, Any]]) -> None:
    from mavscout.report.figures import finding_line

    print(f'Findings for "{query}":' if findings else f'Nothing was found for "{query}".')
    for number, finding in enumerate(findings, 1):
        print(f"  {number}. {finding_line(finding)}")


def print_guesses(guesses: list[dict[str, Any]]) -> None:
    from mavscout.report.figures import finding_line

    for guess in guesses:
        print(f"  A guess, not a finding: {finding_line(guess)}")
