"""The tables that sum a sweep up."""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, compress
from typing import NamedTuple

import numpy as np

from mavscout.report.figures import METRICS
from mavscout.report.tables import Table
from mavscout.sweep.conclusion import Ranking, lead_metric, rank, stops_at_finding, verdict
from mavscout.sweep.rows import Arm, Row
from mavscout.sweep.statistics import (
    MILESTONES,
    MIN_SAMPLES,
    SHARES,
    TIMES,
    Effect,
    compare,
    in_common,
    is_measured,
    paired,
    successes,
    values,
)

Groups = dict[str, dict[Arm, list[Row]]]
"""The scored rows, by subject and then by arm."""
_ALL_PAIRS_UP_TO = 5
"""With more agents than this, each is compared with the first only."""
_MEANS_NOTE = (
    'Means, with the best marked. "Never" counts as the duration, with how many got there in brackets. A failed '
    "episode counts as one that mapped and found nothing. RMSE is over the episodes that mapped some of the target."
)
_STANDINGS_NOTE = (
    "By the ratio of times, over the scenes, queries and seeds that every agent has flown. A difference is clear if "
    f"its interval leaves out 1, and it rests on at least {MIN_SAMPLES} combinations of scene and seed."
)
_PAIRS_NOTE = (
    "Paired by scene, query and seed. Times are geometric means of ratios, where under 1 is sooner; the rest are mean "
    "differences. Intervals are 95% bootstrap percentiles that resample scenes, then seeds."
)


class Summary(NamedTuple):
    verdict: str
    """Who won, in a sentence for each ranking."""
    main: list[Table]
    """The rankings, and the means for each query."""
    pairs: list[Table]
    """Each two arms by every metric: over all queries, and then for each."""


def grouped(rows: Sequence[Row]) -> Groups:
    groups: Groups = {}
    for row in rows:
        if row.scored:
            groups.setdefault(row.subject, {}).setdefault(row.arm, []).append(row)
    return groups


def summarise(groups: Groups, rank_by: Sequence[str] = ()) -> Summary:
    """Arms are ranked by each of these times, or else by the one that suits the mission."""
    if not groups:
        return Summary("No winner: no episode could be scored.", [], [])
    pooled: dict[Arm, list[Row]] = {}
    for arms in groups.values():
        for arm, rows in arms.items():
            pooled.setdefault(arm, []).extend(rows)
    common = in_common(pooled)
    leads = [metric for metric in rank_by if is_measured(_rows(pooled), metric)] or [lead_metric(_rows(pooled))]
    rankings = [rank(common, metric) for metric in leads]
    standings = _with_note([_standings(ranking, common) for ranking in rankings if ranking.others], _STANDINGS_NOTE)
    means = _with_note([_means(subject, arms, leads) for subject, arms in groups.items()], _MEANS_NOTE)
    pairs = list(_comparisons("All queries", pooled, leads)) if len(groups) > 1 else []
    pairs += [table for subject, arms in groups.items() for table in _comparisons(subject, arms, leads)]
    verdicts = dict.fromkeys(verdict(ranking, common) for ranking in rankings)
    return Summary(" ".join(verdicts), standings + means, _with_note(pairs, _PAIRS_NOTE))


def unscored_lines(rows: Sequence[Row]) -> list[str]:
    unscored = {(row.subject, row.cells["scene"]): row for row in rows if not (row.scored or row.failed)}
    return [f'"{subject}" in {scene} was {row.cells["note"]}.' for (subject, scene), row in unscored.items()]


def _with_note(tables: list[Table], note: str) -> list[Table]:
    """The note goes under the last one."""
    return tables[:-1] + [table._replace(note=note) for table in tables[-1:]]


def _standings(ranking: Ranking, arms: dict[Arm, list[Row]]) -> Table:
    metric, best, others = ranking
    body = [[str(best), _mean(arms[best], metric), "", "", ""]]
    for arm, effect in others.items():
        against = [*_effect_cells(metric, effect), "yes" if arm in ranking.beaten else "no"] if effect else ["-"] * 3
        body.append([str(arm), _mean(arms[arm], metric), *against])
    title = METRICS[metric].title
    header = ["agent", title, "against the first", "95% interval", "clearly slower"]
    marked = {(0, 1)} if _best(arms, metric) else set()
    return Table(f"Ranking by {title}", header, body, marked=frozenset(marked))


def _means(subject: str, arms: dict[Arm, list[Row]], leads: list[str]) -> Table:
    metrics = [*_metrics(arms, leads), *(["false_findings"] if _rows(arms)[0].cells["query"] else [])]
    body = [
        [str(arm), *(_mean(rows, name) for name in metrics), str(len(rows)), str(sum(row.failed for row in rows))]
        for arm, rows in arms.items()
    ]
    header = ["agent", *(METRICS[name].title for name in metrics), "episodes", "failed"]
    marked = ((row, column) for column, name in enumerate(metrics, 1) for row in _best(arms, name))
    return Table(subject, header, body, marked=frozenset(marked))


def _best(arms: dict[Arm, list[Row]], metric: str) -> list[int]:
    """The indices of the arms whose means read as the best one does. There are none if all do."""
    if not _ranks(arms, metric):
        return []
    means = {index: mean for index, rows in enumerate(arms.values()) if (mean := _mean_value(rows, metric)) is not None}
    best = (max if metric in SHARES else min)(means.values(), default=0.0)
    show = METRICS[metric].format
    winners = [index for index, mean in means.items() if show(mean) == show(best)]
    return winners if len(winners) < len(means) else []


def _ranks(arms: dict[Arm, list[Row]], metric: str) -> bool:
    """Whether the metric is a fair measure of these arms."""
    return metric in ("time_to_find", "false_findings") or not stops_at_finding(_rows(arms))


def _comparisons(subject: str, arms: dict[Arm, list[Row]], leads: list[str]) -> Iterator[Table]:
    for arm, reference in _compared_pairs(list(arms)):
        rows, partners = paired(arms[arm], arms[reference])
        body = []
        for metric in _metrics(arms, leads):
            if effect := compare(rows, partners, metric):
                complete = ~np.isnan(values(rows, metric) + values(partners, metric))
                means = [_mean(list(compress(side, complete)), metric) for side in (rows, partners)]
                better = _clearly_better(metric, effect) if _ranks(arms, metric) else "-"
                body.append([METRICS[metric].title, str(effect.pairs), *means, *_effect_cells(metric, effect), better])
        if body:
            header = ["", "pairs", "A", "B", "A against B", "95% interval", "clearly better"]
            yield Table(f"{subject}: A is {arm}, B is {reference}", header, body)


def _clearly_better(metric: str, effect: Effect) -> str:
    if not effect.is_clear:
        return "neither"
    is_greater = effect.value > (1 if metric in TIMES else 0)
    return "A" if is_greater == (metric in SHARES) else "B"


def _compared_pairs(arms: list[Arm]) -> Iterator[tuple[Arm, Arm]]:
    """Agents against those before them under the same settings, and an agent's settings against its first."""
    few = len({arm.agent for arm in arms}) <= _ALL_PAIRS_UP_TO
    for reference, arm in combinations(arms, 2):
        if arm.variant == reference.variant and (few or reference.agent == arms[0].agent):
            yield arm, reference
        if arm.agent == reference.agent and reference.variant == arms[0].variant:
            yield arm, reference


def _metrics(arms: dict[Arm, list[Row]], leads: list[str]) -> list[str]:
    """Those that rank come first. The time to finish and the share of the volume say little about a target."""
    rows = _rows(arms)
    has_target = bool(rows[0].cells["target"])
    applies = {
        "time_to_half": has_target,
        "time_to_find": bool(rows[0].cells["query"]),
        "time_to_finish": not has_target,
        "volume_seen": not has_target,
    }
    others = [metric for metric in (*TIMES, *SHARES, "rmse") if applies.get(metric, True) and is_measured(rows, metric)]
    return list(dict.fromkeys([*leads, *others]))


def _rows(arms: dict[Arm, list[Row]]) -> list[Row]:
    return list(chain(*arms.values()))


def _mean_value(rows: Sequence[Row], metric: str) -> float | None:
    measured = values(rows, metric)
    if np.isnan(measured).all():
        return None
    mean = float(np.nanmean(measured))
    return round(mean, 1) if metric == "false_findings" else mean


def _mean(rows: Sequence[Row], metric: str) -> str:
    if (mean := _mean_value(rows, metric)) is None:
        return "-"
    text = METRICS[metric].format(mean)
    if metric in MILESTONES:
        return f"{text} ({successes(rows, metric)}/{len(rows)})"
    known = np.count_nonzero(~np.isnan(values(rows, metric)))
    return text if known == len(rows) else f"{text} ({known}/{len(rows)})"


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
