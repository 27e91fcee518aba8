"""Means, success rates, paired comparisons and percentile bands. Failures and "never" are counted, not dropped."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.stats import bootstrap

from mavscout.report.bands import Band
from mavscout.sweep.rows import Arm, Row

MILESTONES = ("time_to_half", "time_to_90", "time_to_find", "time_to_98", "time_to_finish")
TIMES = ("mean_time_to_map", *MILESTONES)
SHARES = ("completeness_observable", "completeness", "volume_seen")
RESAMPLES = 2000
MIN_SAMPLES = 6
"""With fewer scenes and seeds, chance alone makes all of them favour one side more often than once in twenty."""
_MIN_TIME = 0.1
"""In a ratio, a shorter time counts as this (s): a target may be found in the first frame."""
_NOTHING = 1e-9
"""A smaller effect is an error of rounding."""
_BATCH = 500_000
"""Values resampled at a time."""


class Effect(NamedTuple):
    """The result of a paired comparison: a ratio for times, and a difference for other metrics."""

    value: float
    interval: tuple[float, float] | None
    """95%. None if there is only one scene and seed to resample."""
    pairs: int
    samples: int
    """How many combinations of scene and seed the pairs come from."""
    is_clear: bool
    """Whether there are enough of those, and the interval leaves out "no difference"."""


def values(rows: Sequence[Row], metric: str) -> np.ndarray:
    """A time that never came is the duration, and a failed flight mapped nothing. Other gaps are NaN."""
    measured = np.array([row.cells[metric] for row in rows], float)
    if metric in TIMES:
        measured = np.where(np.isnan(measured), [row.duration for row in rows], measured)
    elif metric in SHARES:
        measured = np.nan_to_num(measured)
    return np.where([metric in row.unmeasured for row in rows], np.nan, measured)


def is_measured(rows: Sequence[Row], metric: str) -> bool:
    """By any flight that did not fail, if there is one."""
    return not all(metric in row.unmeasured for row in [row for row in rows if not row.failed] or rows)


def successes(rows: Sequence[Row], milestone: str) -> int:
    """How many got there. `time_to_half` is a mean over instances: one of them must have been half mapped."""
    times = np.array([row.cells[milestone] for row in rows], float)
    limits = np.array([row.duration for row in rows]) - 1e-6 if milestone == "time_to_half" else np.inf
    return int((times < limits).sum())


def paired(rows: Sequence[Row], references: Sequence[Row]) -> tuple[list[Row], list[Row]]:
    """The rows that have a reference with the same scene, query and seed, and those references in the same order."""
    partners = {_pairing(row): row for row in references}
    matched = [row for row in rows if _pairing(row) in partners]
    return matched, [partners[_pairing(row)] for row in matched]


def in_common(arms: dict[Arm, list[Row]]) -> dict[Arm, list[Row]]:
    """Each arm's rows of those scenes, queries and seeds that every arm has. An unfinished sweep has others."""
    shared = set.intersection(*({_pairing(row) for row in rows} for rows in arms.values()))
    return {arm: [row for row in rows if _pairing(row) in shared] for arm, rows in arms.items()}


def compare(rows: Sequence[Row], partners: Sequence[Row], metric: str) -> Effect | None:
    """For a time, the geometric mean of row / partner; otherwise the mean of row - partner. None without a pair."""
    ours, theirs = values(rows, metric), values(partners, metric)
    is_ratio = metric in TIMES
    effects = np.log(np.maximum(ours, _MIN_TIME) / np.maximum(theirs, _MIN_TIME)) if is_ratio else ours - theirs
    known = ~np.isnan(effects)
    if not known.any():
        return None
    scenes = np.array([row.cells["scene"] for row in rows])[known]
    seeds = np.array([row.cells["seed"] for row in rows])[known]
    untransform = np.exp if is_ratio else np.asarray
    ends = interval(effects[known], scenes, seeds)
    samples = len(set(zip(scenes, seeds, strict=True)))
    return Effect(
        value=float(untransform(effects[known].mean())),
        interval=None if ends is None else tuple(untransform(ends).tolist()),
        pairs=int(known.sum()),
        samples=samples,
        is_clear=ends is not None and samples >= MIN_SAMPLES and (ends[0] > _NOTHING or ends[1] < -_NOTHING),
    )


def interval(effects: np.ndarray, scenes: np.ndarray, seeds: np.ndarray) -> tuple[float, float] | None:
    """The 95% interval of the mean effect, by a hierarchical bootstrap: scenes, and then the seeds in each.

    A cell is one scene and seed. Its queries stay together.
    """
    scenes, seeds = (np.unique(labels, return_inverse=True)[1] for labels in (scenes, seeds))
    cells, cell_of = np.unique(scenes * (seeds.max() + 1) + seeds, return_inverse=True)
    if len(cells) < 2:
        return None
    sums = np.bincount(cell_of, effects)
    counts = np.bincount(cell_of)
    sizes = np.bincount(cells // (seeds.max() + 1))  # cells in each scene
    if len(sizes) == 1:  # one scene: its seeds are the outer level
        sizes = np.ones(len(cells), int)
    firsts = np.cumsum(sizes) - sizes
    rng = np.random.default_rng(0)

    def mean(groups: np.ndarray, axis: int) -> np.ndarray:
        """Over the resampled scenes, each with its cells resampled in turn. Smaller scenes are padded and masked."""
        size = sizes[groups, None]
        drawn = firsts[groups, None] + (rng.random((*groups.shape, sizes.max())) * size).astype(int)
        used = np.arange(sizes.max()) < size
        return sums[drawn].sum((-2, -1), where=used) / counts[drawn].sum((-2, -1), where=used)

    batch = max(_BATCH // (len(sizes) * sizes.max()), 1)
    groups = (np.arange(len(sizes)),)
    low, high = bootstrap(
        groups, mean, n_resamples=RESAMPLES, batch=batch, method="percentile", rng=rng
    ).confidence_interval
    return float(low), float(high)


def band(rows: Sequence[Row], metric: str, points: int) -> Band:
    """The 10th, 50th and 90th percentiles over time. An RMSE counts once something of the target is mapped."""
    nothing = [0.0 if metric in SHARES else None] * points
    curves = np.array([row.curves.get(metric, nothing) for row in rows], float)
    curves[[metric in row.unmeasured for row in rows]] = np.nan
    levels = np.full((3, points), np.nan)
    measured = ~np.isnan(curves).all(0)
    if measured.any():
        levels[:, measured] = np.nanpercentile(curves[:, measured], (10, 50, 90), axis=0)
    return Band(np.linspace(0, rows[0].duration, points), *levels)


def _pairing(row: Row) -> tuple[str, str, int]:
    return row.cells["scene"], row.subject, row.cells["seed"]
