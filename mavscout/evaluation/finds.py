"""Scoring what a query found over a flight."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mavscout.evaluation.metrics import match_findings
from mavscout.evaluation.truth import Subject

History = dict[float, np.ndarray]
"""The (n, 3) findings that stood at each time, best first."""


def score_finds(history: History, subjects: Sequence[Subject]) -> dict[str, Any]:
    true = match_findings(next(reversed(history.values())), subjects)
    return {
        "time_to_find": next((time for time, found in history.items() if match_findings(found, subjects).any()), None),
        "false_findings": int((~true).sum()),
        "true_findings": int(true.sum()),
    }
