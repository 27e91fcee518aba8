"""`mavscout query`."""

import json
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mavscout.cli.options import ConfigFile, Json, Settings, print_findings
from mavscout.core.errors import InputError


def query(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of a run or of a mapped recording.")],
    text: Annotated[str | None, Argument(help="An object, a part or a room, in words.")] = None,
    picture: Annotated[Path | None, Option(metavar="FILE", help="A picture of it, in place of words.")] = None,
    as_json: Json = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where answers go. [default: DIR/queries]")] = None,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Ask a saved map where something is."""
    from mavscout.core.settings import gather
    from mavscout.core.words import check_query
    from mavscout.runs.questions import open_search, read_picture, write_answer

    if (text is None) == (picture is None):
        raise InputError("say what to look for in words or with --picture, one of the two")
    what = read_picture(picture) if picture else check_query(text or "")
    search = open_search(folder, what, gather(config, settings or [], {}))
    parent = out or (folder if folder.is_dir() else folder.parent) / "queries"
    findings = search.findings()
    if not as_json:  # at once, since the pictures of a large map take seconds
        print_findings(search.query.text, [finding.to_json() for finding in findings])
    answer, listed = write_answer(parent, search, findings)
    print(json.dumps(listed, indent=2) if as_json else f"Report: {answer / 'report.html'}")
