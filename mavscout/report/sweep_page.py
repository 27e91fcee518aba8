"""A sweep's `report.html`: one file that needs no network."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import jinja2

from mavscout.report.tables import Table

_MOST_FAILURES = 200


def sweep_report(
    name: str, lines: Sequence[str], tables: Sequence[Table], png: bytes, failures: Sequence[Mapping[str, Any]]
) -> str:
    """`failures` are rows of `episodes.csv`."""
    templates = jinja2.Environment(loader=jinja2.PackageLoader("mavscout.report", "."), autoescape=True)
    return templates.get_template("sweep.html").render(
        name=name,
        lines=lines,
        tables=tables,
        figure=base64.b64encode(png).decode(),
        failures=failures[:_MOST_FAILURES],
        more=len(failures[_MOST_FAILURES:]),
    )
