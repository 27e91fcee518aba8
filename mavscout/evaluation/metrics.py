"""Times from curves, and findings against instances. See docs/metrics.md."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import linear_sum_assignment

from mavscout.evaluation.truth import Subject


def time_to(level: float, times: np.ndarray, values: np.ndarray) -> float | None:
    """When a curve, linear between its points, first reaches `level`; None if it never does."""
    if not (values >= level).any():
        return None
    after = int(np.argmax(values >= level))
    return float(np.interp(level, values[after - 1 : after + 1], times[after - 1 : after + 1]) if after else times[0])


def mean_time_to_map(times: np.ndarray, values: np.ndarray, duration: float) -> float:
    """The integral of 1 - value over the duration. The last value holds to the end."""
    return float(np.trapezoid(1 - values, times) + (1 - values[-1]) * max(duration - times[-1], 0))


def match_findings(positions: np.ndarray, subjects: Sequence[Subject]) -> np.ndarray:
    """Which of (n, 3) findings, best first, are true: as many as can be, with no two on one instance."""
    true = np.zeros(len(positions), bool)
    if len(positions) and subjects:
        fits = np.column_stack([subject.found_by(positions) for subject in subjects])
        preference = 1 - np.arange(len(positions))[:, None] / (len(positions) ** 2 + 1)
        findings, instances = linear_sum_assignment(fits * preference, maximize=True)
        true[findings] = fits[findings, instances]
    return true
