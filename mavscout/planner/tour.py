"""The search for the best tour: the rest of the last one, and some greedy ones, are improved by random changes."""

import numpy as np

from mavscout.core.kernel import kernel, lean
from mavscout.planner.legs import TIME, WORTH, Problem, Trace, fly_leg, hop, news_of, turn_between
from mavscout.planner.visibility import YAWS

_HORIZON = 3.0
"""Tours end after this many times the `patience`."""
_LOYALTY = 1.02
"""Another tour must be worth this much more than the one being flown, or the robot would dither."""
_HEAT = 0.004
"""The share of a tour's worth that a change may lose, at first."""
_RIVALS = 3


@lean
def _fly(problem: Problem, trace: Trace, first: int, count: int) -> int:
    """The legs from `first` on. Returns how many stops fall within the horizon."""
    for n in range(first, count):
        if trace.states[n, TIME] > _HORIZON * problem.patience:
            return n
        fly_leg(problem, trace, n)
    return count


@kernel
def _new_trace(problem: Problem) -> Trace:
    states = np.zeros((problem.most_stops + 2, 6))
    states[0, 2:5] = problem.start_velocity
    return Trace(
        np.zeros((problem.most_stops + 1, 2), np.int64),
        np.zeros((problem.most_stops + 2, len(problem.worths)), np.uint64),
        states,
    )


@lean
def _copy(source: Trace, target: Trace, first: int, count: int) -> None:
    """The stops from `first` on, and the states from before that one."""
    for n in range(first, count + 1):
        for column in range(2 if n < count else 0):
            target.stops[n, column] = source.stops[n, column]
        for word in range(source.seen.shape[1]):
            target.seen[n, word] = source.seen[n, word]
        for column in range(source.states.shape[1]):
            target.states[n, column] = source.states[n, column]


@lean
def _best_stop(
    problem: Problem, views: np.ndarray, trace: Trace, n: int, seen: np.ndarray, rng: np.random.Generator
) -> tuple[int, int]:
    """Of a sample of the views, the one with the most news for its time, after stop `n - 1`."""
    a, yaw = (trace.stops[n - 1, 0], float(trace.stops[n - 1, 1])) if n else (problem.start, problem.start_yaw)
    best, choice, stride = 0.0, (-1, 0), len(views) // 150 + 1
    for view in views[int(rng.random() * stride) :: stride]:
        place, facing = view // YAWS, view % YAWS
        time = max(problem.lengths[a, place] * problem.pace, abs(turn_between(yaw, facing)) * problem.yaw_time)
        rate = news_of(problem, place, facing, seen) / (time + 0.7)
        if rate > best:
            best, choice = rate, (place, facing)
    return choice


@lean
def _extend(problem: Problem, views: np.ndarray, trace: Trace, count: int, rng: np.random.Generator) -> int:
    while count < problem.most_stops and trace.states[count, TIME] < _HORIZON * problem.patience:
        place, yaw = _best_stop(problem, views, trace, count, trace.seen[count], rng)
        if place < 0:
            break
        trace.stops[count, 0], trace.stops[count, 1] = place, yaw
        fly_leg(problem, trace, count)
        count += 1
    return count


@lean
def _insert(stops: np.ndarray, count: int, n: int, place: int, yaw: int) -> int:
    for later in range(count, n, -1):
        stops[later, 0], stops[later, 1] = stops[later - 1, 0], stops[later - 1, 1]
    stops[n, 0], stops[n, 1] = place, yaw % YAWS
    return min(count + 1, len(stops) - 1)


@lean
def _remove(stops: np.ndarray, count: int, n: int) -> int:
    for later in range(n, count - 1):
        stops[later, 0], stops[later, 1] = stops[later + 1, 0], stops[later + 1, 1]
    return count - 1


@lean
def _nearby(problem: Problem, place: int, rng: np.random.Generator) -> int:
    """The nearest of some places drawn at random."""
    best, lengths = -1, problem.lengths[place]
    for _ in range(16):
        other = int(rng.random() * len(lengths))
        if other != place and (best < 0 or lengths[other] < lengths[best]):
            best = other
    return max(best, 0)


@lean
def _change(problem: Problem, views: np.ndarray, trace: Trace, count: int, rng: np.random.Generator) -> tuple[int, int]:
    """One random change of the stops. Returns the first that it touched, and how many there are now."""
    stops, kind = trace.stops, rng.random()
    n, other = int(rng.random() ** 1.5 * count), int(rng.random() * count)
    place, yaw, nudge = stops[n, 0], stops[n, 1], int(rng.random() * 7) - 3
    if kind < 0.15:
        stops[n, 1] = (yaw + (nudge or 1)) % YAWS
    elif kind < 0.42:
        stops[n, 0], stops[n, 1] = _nearby(problem, place, rng), (yaw + nudge // 2) % YAWS
    elif kind < 0.54 and count > 1:
        count = _remove(stops, count, n)
    elif kind < 0.68:
        a = stops[n - 1, 0] if n else problem.start
        count = _insert(stops, count, n, _nearby(problem, hop(problem, place, a), rng), yaw + 2 * nudge)
    elif kind < 0.76:
        place, yaw = _best_stop(problem, views, trace, n, trace.seen[max(other + 1, n)], rng)
        count = _insert(stops, count, n, place, yaw) if place >= 0 else count
    elif kind < 0.86:
        count = _insert(stops, _remove(stops, count, n), other, place, yaw)
    else:  # reverse a stretch: its places, its yaws, or both
        for step in range((abs(other - n) + 1) // 2):
            low, high = min(n, other) + step, max(n, other) - step
            for column in range(int(nudge == 3), 1 + (nudge > -2)):
                stops[low, column], stops[high, column] = stops[high, column], stops[low, column]
    return (min(n, other) if kind >= 0.76 else n), count


@kernel
def _improve(problem: Problem, views: np.ndarray, best: Trace, count: int, tries: int, rng: np.random.Generator) -> int:
    """Threshold accepting: a change may lose a little at first, and nothing by the end."""
    trial = _new_trace(problem)
    _copy(best, trial, 0, count)
    for attempt in range(tries if count else 0):
        first, changed = _change(problem, views, trial, count, rng)
        changed = _fly(problem, trial, first, changed)
        slack = _HEAT * max(1 - 1.5 * attempt / tries, 0) - 1e-6 * (changed >= count)
        if trial.states[changed, WORTH] >= best.states[count, WORTH] * (1 - slack - 1e-9):
            count = changed
            _copy(trial, best, first, count)
        else:
            _copy(best, trial, first, count)
    return count


@kernel
def best_tour(problem: Problem, views: np.ndarray, earlier: np.ndarray, tries: int, rng: np.random.Generator) -> Trace:
    """`views` are the ones worth a stop, as place * YAWS + yaw, and `earlier` is what remains of the last tour."""
    best = _new_trace(problem)
    best.stops[: len(earlier)] = earlier
    count = _extend(problem, views, best, _fly(problem, best, 0, len(earlier)), rng)
    count = _improve(problem, views, best, count, tries // 3, rng)
    for _ in range(_RIVALS):
        rival = _new_trace(problem)
        size = _improve(problem, views, rival, _extend(problem, views, rival, 0, rng), tries // 3 // _RIVALS, rng)
        if rival.states[size, WORTH] > _LOYALTY * best.states[count, WORTH]:
            best, count = rival, size
    count = _improve(problem, views, best, count, tries // 3, rng)
    return Trace(best.stops[:count], best.seen[: count + 1], best.states[: count + 1])
