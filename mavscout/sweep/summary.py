"""The tables that sum a sweep up."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations, compress

import numpy as np

from mavscout.report.figures import METRICS
from mavscout.report.tables import Table
from mavscout.sweep.rows import Arm, Row
from mavscout.sweep.statistics import MILESTONES, SHARES, TIMES, Effect, compare, paired, successes, values

Groups = dict[str, dict[Arm, list[Row]]]
"""The scored rows, by subject and then by arm."""
_ALL_PAIRS_UP_TO = 5
"""With more agents than this, each is compared with the first only."""
_MEANS_NOTE = (
    'Means. "Never" counts as the duration, with how many got there in brackets. A failed episode counts as one that '
    "mapped and found nothing. RMSE is over the episodes that mapped some of the target."
)
_PAIRS_NOTE = (
    "Paired by scene, query and seed. Times are geometric means of ratios, where under 1 is sooner; the rest are mean "
    "differences. Intervals are 95% bootstrap percentiles that resample scenes, then seeds."
)


def grouped(rows: Sequence[Row]) -> Groups:
    groups: Groups = {}
    for row in rows:
        if row.scored:
            groups.setdefault(row.subject, {}).setdefault(row.arm, []).append(row)
    return groups


def tables(groups: Groups) -> tuple[list[Table], list[Table]]:
    """The main ones: means by query, and comparisons over all queries. Then the comparisons for each query."""
    pooled: dict[Arm, list[Row]] = {}
    for arms in groups.values():
        for arm, rows in arms.items():
            pooled.setdefault(arm, []).extend(rows)
    means = _with_note([_means(subject, arms) for subject, arms in groups.items()], _MEANS_NOTE)
    by_query = [table for subject, arms in groups.items() for table in _comparisons(subject, arms)]
    if len(groups) == 1:
        return means + _with_note(by_query, _PAIRS_NOTE), []
    return means + _with_note(list(_comparisons("All queries", pooled)), _PAIRS_NOTE), by_query


def remarks(rows: Sequence[Row]) -> list[str]:
    """How the rows ended, and what could not be scored."""
    endings = ", ".join(f"{count} {status}" for status, count in Counter(r.cells["status"] for r in rows).items())
    unscored = {(row.subject, row.cells["scene"]): row for row in rows if not (row.scored or row.failed)}
    lines = [f'"{subject}" in {scene} was {row.cells["note"]}.' for (subject, scene), row in unscored.items()]
    return [f"{len(rows)} rows: {endings}.", *lines]


def _with_note(tables: list[Table], note: str) -> list[Table]:
    """The note goes under the last one."""
    return tables[:-1] + [table._replace(note=note) for table in tables[-1:]]


def _means(subject: str, arms: dict[Arm, list[Row]]) -> Table:
    metrics = [*_metrics(arms), *(["false_findings"] if _first(arms).cells["query"] else [])]
    body = [
        [str(arm), str(len(rows)), str(sum(row.failed for row in rows)), *(_mean(rows, name) for name in metrics)]
        for arm, rows in arms.items()
    ]
    return Table(subject, ["agent", "episodes", "failed", *(METRICS[name].title for name in metrics)], body)


def _comparisons(subject: str, arms: dict[Arm, list[Row]]) -> Iterator[Table]:
    for arm, reference in _compared_pairs(list(arms)):
        rows, partners = paired(arms[arm], arms[reference])
        body = []
        for metric in _metrics(arms):
            if effect := compare(rows, partners, metric):
                complete = ~np.isnan(values(rows, metric) + values(partners, metric))
                means = [_mean(list(compress(side, complete)), metric) for side in (rows, partners)]
                body.append([METRICS[metric].title, str(effect.pairs), *means, *_effect_cells(metric, effect)])
        if body:
            header = ["", "pairs", "A", "B", "A against B", "95% interval"]
            yield Table(f"{subject}: A is {arm}, B is {reference}", header, body)


def _compared_pairs(arms: list[Arm]) -> Iterator[tuple[Arm, Arm]]:
    """Agents against those before them under the same settings, and an agent's settings against its first."""
    few = len({arm.agent for arm in arms}) <= _ALL_PAIRS_UP_TO
    for reference, arm in combinations(arms, 2):
        if arm.variant == reference.variant and (few or reference.agent == arms[0].agent):
            yield arm, reference
        if arm.agent == reference.agent and reference.variant == arms[0].variant:
            yield arm, reference


def _metrics(arms: dict[Arm, list[Row]]) -> list[str]:
    cells = _first(arms).cells
    lacking = {"time_to_half": not cells["target"], "time_to_find": not cells["query"]}
    return [metric for metric in (*SHARES, "rmse", *TIMES) if not lacking.get(metric)]


def _first(arms: dict[Arm, list[Row]]) -> Row:
    return next(iter(arms.values()))[0]


def _mean(rows: Sequence[Row], metric: str) -> str:
    measured = values(rows, metric)
    known = measured[~np.isnan(measured)]
    if not len(known):
        return "-"
    mean = round(float(known.mean()), 1) if metric == "false_findings" else known.mean()
    text = METRICS[metric].format(mean)
    if metric in MILESTONES:
        return f"{text} ({successes(rows, metric)}/{len(rows)})"
    return text if len(known) == len(rows) else f"{text} ({len(known)}/{len(rows)})"


def _effect_cells(metric: str, effect: Effect) -> tuple[str, str]:
    """Its value and its interval, as text."""
    scale = 1 if metric in TIMES else 100
    if metric in TIMES:
        form = ".2f"
        unit = "x"
    elif metric == "rmse":
        form = "+.2f"
        unit = " cm"
    else:
        form = "+.1f"
        unit = " points"
    ends = " to ".join(format(scale * end, form) for end in effect.interval or ())
    return format(scale * effect.value, form) + unit, ends or "-"
