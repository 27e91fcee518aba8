"""Calibration and query times, over the rows that the other steps have saved."""

from itertools import pairwise

import numpy as np
from tables import print_table, share

STEPS = "props", "requests", "nyu", "labels"
_EDGES = np.arange(11) / 10


def report(workspace):
    saved = {step: rows for step in STEPS if (rows := workspace.saved(step))}
    scored = {step: _scored(step, rows) for step, rows in saved.items()}
    scored["all"] = [finding for findings in scored.values() for finding in findings]
    print_table(["score", *(f"true, {step}" for step in scored)], [_bin(scored, *edges) for edges in pairwise(_EDGES)])
    times = [[step, *_times(rows)] for step, rows in saved.items()]
    print_table(["step", "warm queries", "median, s", "95th percentile, s", "longest, s"], times)


def _scored(step, rows):
    """Of a request only the first finding counts: later ones may answer its later steps."""
    most = 1 if step == "requests" else None
    return [finding for row in rows for finding in (row["weak"] or row["findings"])[:most]]


def _bin(scored, low, high):
    def holds(finding):
        return low <= finding["score"] < high or finding["score"] == high == 1

    shares = (share(finding["true"] for finding in filter(holds, findings)) for findings in scored.values())
    return [f"{low:.1f} to {high:.1f}", *shares]


def _times(rows):
    """Of `open_search` and `findings` together, but for a step's first question to each map."""
    seconds = [row["seconds"] for before, row in pairwise(rows) if before["map"] == row["map"]]
    return len(seconds), *(f"{value:.2f}" for value in np.percentile(seconds, [50, 95, 100]))
