"""`mavscout query`."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from mavscout.cli.options import ConfigFile, Json, Settings, print_findings, print_guesses
from mavscout.core.errors import InputError


def query(
    folder: Annotated[Path, Argument(metavar="DIR", help="The folder of a run or of a mapped recording.")],
    text: Annotated[str | None, Argument(help="What to find, in words: a thing, a part, a room or a use.")] = None,
    picture: Annotated[Path | None, Option(metavar="FILE", help="A picture of it, in place of words.")] = None,
    list_all: Annotated[bool, Option("--list", help="Say what is where, in place of finding one thing.")] = False,
    as_json: Json = False,
    out: Annotated[Path | None, Option(metavar="DIR", help="Where answers go. [default: DIR/queries]")] = None,
    config: ConfigFile = None,
    settings: Settings = None,
) -> None:
    """Ask a saved map where something is."""
    from mavscout.core.settings import gather
    from mavscout.core.words import check_query
    from mavscout.runs.questions import open_scene_graph, open_search, read_picture, write_answer

    if (text is not None) + (picture is not None) + list_all != 1:
        raise InputError("say what to look for in words, with --picture or with --list, one of the three")
    if list_all:
        graph = open_scene_graph(folder, gather(config, settings or [], {}))
        print(json.dumps(graph, indent=2) if as_json else "\n".join(_outline(graph)))
        return
    what = read_picture(picture) if picture else check_query(text or "")
    search = open_search(folder, what, gather(config, settings or [], {}))
    parent = out or (folder if folder.is_dir() else folder.parent) / "queries"
    findings = search.findings()
    guesses = [] if findings or as_json else search.guesses()
    if not as_json:  # at once, since the pictures of a large map take seconds
        print_findings(search.text, [finding.to_json() for finding in findings])
        print_guesses([guess.to_json() for guess in guesses])
    if text is not None and (search.request.ignored or not as_json):
        print(search.request.describe(), file=sys.stderr if as_json else sys.stdout)
    answer, listed = write_answer(parent, search, findings, guesses)
    print(json.dumps(listed, indent=2) if as_json else f"Report: {answer / 'report.html'}")


def _outline(graph: dict[str, Any]) -> Iterator[str]:
    """The scene graph as indented lines."""
    things = graph["objects"]
    supports = {
        each["object"]: things[each["other"]]["name"] for each in graph["relations"] if each["relation"] == "on"
    }

    def contents(room: int | None) -> Iterator[str]:
        for thing in things:
            if thing["room"] == room:
                on = f", on the {supports[thing['id']]}" if thing["id"] in supports else ""
                yield f"    {_line(thing)}{on}"

    for storey in graph["storeys"]:
        yield f"Storey {storey['id']}, with its floor at {storey['floor']:z.1f} m"
        for room in graph["rooms"]:
            if room["storey"] == storey["id"]:
                yield f"  {_line(room)}, {room['area']:.0f} m²"
                yield from contents(room["id"])
    if outside := list(contents(None)):
        yield from ("In no room", *outside)
    if not things:
        yield "No object is named. A map has objects if a model made it with perception.objects.enabled."


def _line(node: dict[str, Any]) -> str:
    x, y, z = node["position"]
    return f"{node['name']} at ({x:z.1f}, {y:z.1f}, {z:z.1f}), score {node['score']:.2f}"
