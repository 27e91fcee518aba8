"""Requests as people make them, each asked of every map of its home."""

from judging import judged
from tables import grouped, print_table, share


def score(workspace):
    rows = [
        _row(workspace, flight, request)
        for flight in workspace.split.flights
        for request in workspace.split.requests
        if request.home == flight.home
    ]
    workspace.save("requests", rows)
    table = [[kind, *_figures(group)] for kind, group in (grouped(rows, "kind") | {"all": rows}).items()]
    print_table(["kind", "first finding right", "nothing found", "count right"], table)


def _row(workspace, flight, request):
    row = judged(workspace.ask(flight.name, request.text), workspace.truth(flight), request.spec)
    if request.kind == "count":
        row["count_right"] = _count_is_right(row, request.spec)
    return {"kind": request.kind, **row, "spec": request.spec}


def _count_is_right(row, spec):
    """Asked for two, the first two findings are true. Asked how many, there are as many findings as things."""
    if isinstance(spec, dict) and "count" in spec:
        return sum(finding["true"] for finding in row["findings"][: spec["count"]]) == spec["count"]
    return len(row["findings"]) == len(row["targets"])


def _figures(rows):
    right = share(row["right"] for row in rows)
    silent = share(not row["findings"] for row in rows)
    counted = share(row["count_right"] for row in rows if "count_right" in row)
    return right, silent, counted
