"""Who won a sweep, by the metric that suits its mission, and what ended its flights."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from mavscout.report.figures import METRICS, cause_of
from mavscout.sweep.rows import Arm, Row
from mavscout.sweep.statistics import MILESTONES, MIN_SAMPLES, Effect, compare, paired, successes

_MAX_NAMED = 4
"""More rivals than this are counted in a sentence, and not named."""
_MILESTONES_IN_WORDS = {
    "time_to_half": "mapped half of its target",
    "time_to_90": "mapped 90% of the surface",
    "time_to_find": "found its target",
    "time_to_98": "saw 98% of the volume",
    "time_to_finish": "finished",
}


class Ranking(NamedTuple):
    """By a time, over all queries."""

    metric: str
    best: Arm
    others: dict[Arm, Effect | None]
    """Each one's time over the best one's, from the quickest. None if there is no episode to compare by."""

    @property
    def beaten(self) -> list[Arm]:
        """Those that are clearly slower than the best."""
        return [arm for arm, effect in self.others.items() if effect and effect.is_clear]


def stops_at_finding(rows: Sequence[Row]) -> bool:
    """If so, a slower agent has longer to map, and nothing but the time to find ranks agents."""
    return any(row.until == "found" and row.cells["query"] for row in rows)


def lead_metric(rows: Sequence[Row]) -> str:
    return "time_to_find" if stops_at_finding(rows) else "mean_time_to_map"


def rank(arms: dict[Arm, list[Row]], metric: str) -> Ranking:
    """The arms must have the same episodes, or the order would depend on which they are compared with."""

    def against(reference: Arm) -> dict[Arm, Effect | None]:
        effects = {arm: compare(*paired(rows, arms[reference]), metric) for arm, rows in arms.items()}
        return dict(sorted(effects.items(), key=lambda item: item[1].value if item[1] else float("inf")))

    baseline = next(iter(arms))
    best = next(iter(against(baseline)))
    return Ranking(metric, best, {arm: effect for arm, effect in against(best).items() if arm != best})


def verdict(ranking: Ranking, arms: dict[Arm, list[Row]]) -> str:
    """One sentence."""
    metric, best, others = ranking
    title = METRICS[metric].title
    effects = {arm: effect for arm, effect in others.items() if effect}
    if not effects:
        return f"No winner: there is nothing to compare {best} with."
    if metric in MILESTONES and not any(successes(rows, metric) for rows in arms.values()):
        return f"No winner: no flight {_MILESTONES_IN_WORDS[metric]}."
    runner_up, closest = next(iter(effects.items()))
    lead = f"{1 - 1 / closest.value:.0%}"
    beaten = ranking.beaten
    if len(beaten) == len(others):
        rival = f"the next best, {runner_up}" if len(others) > 1 else runner_up
        return f"{best} won: its {title} was clearly the shortest, {lead} less than that of {rival}."
    ahead = f"{best} and {runner_up} were level" if lead == "0%" else f"{best} took {lead} less time than {runner_up}"
    if max(effect.samples for effect in effects.values()) < MIN_SAMPLES:
        return f"No clear winner on {title}: {ahead}, but it takes {MIN_SAMPLES} scenes or seeds to tell."
    close = [arm for arm in others if arm not in beaten]
    rest = f"clearly beat {_named(beaten, 'and')}, but not {_named(close, 'or')}" if beaten else "clearly beat no other"
    return f"No clear winner on {title}: {ahead}; {best} {rest}."


def endings(rows: Sequence[Row]) -> list[str]:
    """What ended the episodes, and what that does to the figures."""
    causes = Counter("it failed" if row.failed else cause_of(row.cells["status"], row.ending) for row in rows)
    counts = "; ".join(f"in {'all' if count == len(rows) else count}, {cause}" for cause, count in causes.most_common())
    lines = [f"What ended the {len(rows)} episodes: {counts}."]
    if stops_at_finding(rows):
        lines.append(
            "Flights were set to stop at their first finding, true or false, unless more were asked for. A slower "
            "agent then has longer to map, so the figures of mapping do not rank the agents, and are not marked."
        )
    elif any(row.until == "mapped" for row in rows):
        lines.append("Flights were set to stop once what they had found was mapped.")
    return lines


def _named(arms: list[Arm], joint: str) -> str:
    return f" {joint} ".join(map(str, arms)) if len(arms) <= _MAX_NAMED else f"{len(arms)} others"
