"""Every label of a split's homes, asked of each of its maps. Recall is over the observable instances."""

import numpy as np
from judging import judged, positions
from matplotlib.figure import Figure
from tables import grouped, print_table, ratio, share
from truth import STRUCTURE, match

SEVEN = "bed", "toilet", "sofa", "refrigerator", "fire extinguisher", "bathroom", "kitchen"
"""The queries that the first release was measured on."""


def score(workspace):
    kinds = _kinds(workspace)
    rows = [_row(workspace, flight, *entry) for flight in workspace.split.flights for entry in kinds.items()]
    workspace.save("labels", rows)
    by_label = grouped(rows, "text")
    seven = [row for row in rows if row["text"] in SEVEN]
    totals = grouped(rows, "kind") | {"the seven queries": seven}
    for groups in (by_label, grouped(seven, "text"), totals):
        print_table(["query", "precision", "recall"], [[name, *_figures(group)] for name, group in groups.items()])
    if workspace.low_threshold:
        _plot(totals).savefig(workspace.folder / "precision_recall.png", dpi=150)


def _kinds(workspace):
    """For each label but the props', "objects" or "rooms"."""
    truths = [workspace.truth(flight) for flight in workspace.split.flights]
    objects = {thing.label for truth in truths for thing in truth.objects} - STRUCTURE - set(workspace.split.props)
    rooms = {thing.label for truth in truths for thing in truth.rooms}
    return dict.fromkeys(sorted(objects), "objects") | dict.fromkeys(sorted(rooms), "rooms")


def _row(workspace, flight, label, kind):
    truth = workspace.truth(flight)
    row = judged(workspace.ask(flight.name, label.replace("_", " ")), truth, label)
    observable = [thing for thing in truth.resolve(label) if truth.is_observable(thing)]
    for findings in (row["findings"], row["weak"]):
        for finding, recalls in zip(findings, match(positions(findings), observable).tolist(), strict=True):
            finding["recalls"] = recalls
    return {"kind": kind, **row, "observable": len(observable)}


def _figures(rows):
    findings = [finding for row in rows for finding in row["findings"]]
    found = sum(finding["recalls"] for finding in findings)
    return share(finding["true"] for finding in findings), ratio(found, sum(row["observable"] for row in rows))


def _curve(rows, key):
    """Recall and precision after each finding, from the highest score down."""
    findings = sorted((finding for row in rows for finding in row[key]), key=lambda finding: -finding["score"])
    recall = np.cumsum([finding["recalls"] for finding in findings]) / sum(row["observable"] for row in rows)
    precision = np.cumsum([finding["true"] for finding in findings]) / np.arange(1, len(findings) + 1)
    return recall, precision


def _plot(groups):
    figure = Figure(figsize=(5, 4), layout="constrained")
    axes = figure.subplots()
    for name, rows in groups.items():
        (line,) = axes.plot(*_curve(rows, "weak"), label=name)
        recall, precision = _curve(rows, "findings")
        axes.plot(recall[-1:], precision[-1:], "o", color=line.get_color())
    axes.set(xlabel="recall", ylabel="precision", xlim=(0, 1.02), ylim=(0, 1.02), title="Dots: the default threshold")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower left")
    return figure
