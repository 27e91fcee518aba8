"""Props asked for by name, and things that are not there."""

from judging import judged
from tables import grouped, print_table, share


def score(workspace):
    rows = [row for flight in workspace.split.flights for row in _rows(workspace, flight)]
    workspace.save("props", rows)
    table = [[name, *_figures(group)] for name, group in (grouped(rows, "map") | {"all": rows}).items()]
    print_table(["map", "first finding right", "absent reported", "of near misses", "of the others"], table)


def _rows(workspace, flight):
    truth = workspace.truth(flight)
    for label in workspace.split.props:
        if props := truth.resolve(label):
            row = judged(workspace.ask(flight.name, label.replace("_", " ")), truth, label)
            yield {"kind": "present", "observable": truth.is_observable(props[0])} | row
    for text, resembles in workspace.split.absent.items():
        row = judged(workspace.ask(flight.name, text), truth, [])
        is_near_miss = resembles and truth.resolve(resembles)
        yield {"kind": "near miss" if is_near_miss else "absent"} | row | {"right": not row["findings"]}


def _figures(rows):
    def reported(*kinds):
        return share(bool(row["findings"]) for row in rows if row["kind"] in kinds)

    right = share(row["right"] for row in rows if row["kind"] == "present")
    return right, reported("near miss", "absent"), reported("near miss"), reported("absent")
