"""Maps of a flight's first seconds, in which most things have not been seen yet. A mission acts on such findings."""

from judging import judged
from labels import SEVEN
from tables import grouped, print_table, share

from mavscout.config import RunConfig
from mavscout.runs import run

DURATIONS = 6, 15, 30
"""s."""


def name_of(flight, duration):
    return f"{flight.name}-{duration}"


def score(workspace):
    rows = []
    for flight in workspace.split.flights:
        for duration in DURATIONS:
            _fly(workspace, flight, duration)
            for text in SEVEN:
                answer = workspace.ask(name_of(flight, duration), text)
                rows.append({"duration": duration} | judged(answer, workspace.truth(flight), text.replace(" ", "_")))
    workspace.save("early", rows)
    groups = grouped(rows, "duration") | {"all": rows}
    table = [[name, share(each["true"] for row in group for each in row["findings"])] for name, group in groups.items()]
    print_table(["after, s", "precision over the seven queries"], table)


def _fly(workspace, flight, duration):
    folder = workspace.folder / name_of(flight, duration)
    if not (folder / "result.json").exists():
        settings = {"scene": str(workspace.scene(flight)), "seed": flight.seed, "duration": duration}
        run(RunConfig.parse(settings | {"query": "bed", "noise": {"enabled": True}}), folder)
