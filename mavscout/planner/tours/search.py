"""The search for the best tour: the last one, the coverage path's and a greedy one are improved by random changes."""

from enum import IntEnum

import numpy as np

from mavscout.core.kernel import kernel, lean
from mavscout.planner.tours.legs import TIME, Problem, Trace, fly_leg, gain_of, hop, profit, turn_between
from mavscout.planner.tours.visibility import YAWS

_HORIZON = 2.0
"""Tours end after this many times the `patience`."""
_HYSTERESIS = 0.1
"""Another tour must have this much more profit than the one being flown, or the robot would dither (s)."""
_TEMPERATURE = 0.05
"""What a change may lose, at first (s)."""


class Move(IntEnum):
    """A change to a tour."""

    TURN = 0
    SHIFT = 1
    REMOVE = 2
    INSERT_NEARBY = 3
    INSERT_BEST = 4
    RELOCATE = 5
    REVERSE = 6


_CHANCES = {
    Move.TURN: 0.15,
    Move.SHIFT: 0.27,
    Move.REMOVE: 0.12,
    Move.INSERT_NEARBY: 0.14,
    Move.INSERT_BEST: 0.08,
    Move.RELOCATE: 0.10,
    Move.REVERSE: 0.14,
}
_CUMULATIVE_CHANCES = np.cumsum([_CHANCES[move] for move in Move])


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
        np.zeros((problem.most_stops + 2, len(problem.utilities)), np.uint64),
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
    """Of a sample of the views, the one with the most gain for its time, after stop `n - 1`."""
    a, yaw = (trace.stops[n - 1, 0], float(trace.stops[n - 1, 1])) if n else (problem.start, problem.start_yaw)
    best, choice, stride = 0.0, (-1, 0), len(views) // 150 + 1
    for view in views[int(rng.random() * stride) :: stride]:
        place, facing = view // YAWS, view % YAWS
        time = max(problem.lengths[a, place] * problem.pace, abs(turn_between(yaw, facing)) * problem.yaw_time)
        rate = gain_of(problem, place, facing, seen) / (time + 0.7)
        if rate > best:
            best, choice = rate, (place, facing)
    return choice


@lean
def _extend(problem: Problem, views: np.ndarray, trace: Trace, count: int, rng: np.random.Generator) -> int:
    """Add stops greedily. Returns how many of all give the most profit."""
    while count < problem.most_stops and trace.states[count, TIME] < _HORIZON * problem.patience:
        place, yaw = _best_stop(problem, views, trace, count, trace.seen[count], rng)
        if place < 0:
            break
        trace.stops[count, 0], trace.stops[count, 1] = place, yaw
        fly_leg(problem, trace, count)
        count += 1
    best = min(count, 1)
    for n in range(2, count + 1):
        best = n if profit(problem, trace, n) > profit(problem, trace, best) else best
    return best


@lean
def _follow(problem: Problem, places: np.ndarray, trace: Trace) -> int:
    """A stop at each of some places, with the yaw that shows the most."""
    for n in range(len(places)):
        best = -1.0
        for yaw in range(YAWS):
            gain = gain_of(problem, places[n], yaw, trace.seen[n])
            if gain > best:
                best, trace.stops[n, 0], trace.stops[n, 1] = gain, places[n], yaw
        fly_leg(problem, trace, n)
    return len(places)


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
def _draw_move(rng: np.random.Generator) -> int:
    draw, move = rng.random(), 0
    while move < Move.REVERSE and draw >= _CUMULATIVE_CHANCES[move]:
        move += 1
    return move


@lean
def _change(problem: Problem, views: np.ndarray, trace: Trace, count: int, rng: np.random.Generator) -> tuple[int, int]:
    """One random change of the stops. Returns the first that it touched, and how many there are now."""
    stops = trace.stops
    move = _draw_move(rng)
    n = int(rng.random() ** 1.5 * count)  # the first stops matter most
    other = int(rng.random() * count)
    nudge = int(rng.random() * 7) - 3
    place, yaw = stops[n, 0], stops[n, 1]
    if move == Move.TURN:
        stops[n, 1] = (yaw + (nudge or 1)) % YAWS
    elif move == Move.SHIFT:
        stops[n, 0], stops[n, 1] = _nearby(problem, place, rng), (yaw + nudge // 2) % YAWS
    elif move == Move.REMOVE and count > 1:
        count = _remove(stops, count, n)
    elif move == Move.REMOVE or move == Move.INSERT_NEARBY:  # the last stop is never removed
        a = stops[n - 1, 0] if n else problem.start
        n += other == 0  # now and then after this stop, so that a tour can grow at its end
        count = _insert(stops, count, n, _nearby(problem, hop(problem, place, a), rng), yaw + 2 * nudge)
    elif move == Move.INSERT_BEST:
        place, yaw = _best_stop(problem, views, trace, n, trace.seen[max(other + 1, n)], rng)
        count = _insert(stops, count, n, place, yaw) if place >= 0 else count
    elif move == Move.RELOCATE:
        count = _insert(stops, _remove(stops, count, n), other, place, yaw)
    else:  # reverse a stretch: its places, its yaws, or both
        for step in range((abs(other - n) + 1) // 2):
            low, high = min(n, other) + step, max(n, other) - step
            for column in range(int(nudge == 3), 1 + (nudge > -2)):
                stops[low, column], stops[high, column] = stops[high, column], stops[low, column]
    return (min(n, other) if move == Move.RELOCATE or move == Move.REVERSE else n), count


@kernel
def _improve(problem: Problem, views: np.ndarray, best: Trace, count: int, tries: int, rng: np.random.Generator) -> int:
    """Threshold accepting: a change may lose a little at first, and nothing by the end."""
    trial = _new_trace(problem)
    _copy(best, trial, 0, count)
    for attempt in range(tries if count else 0):
        first, changed = _change(problem, views, trial, count, rng)
        changed = _fly(problem, trial, first, changed)
        slack = _TEMPERATURE * max(1 - 1.5 * attempt / tries, 0) - (1e-4 if changed >= count else -1e-6)
        if profit(problem, trial, changed) >= profit(problem, best, count) - slack:
            count = changed
            _copy(trial, best, first, count)
        else:
            _copy(best, trial, first, count)
    return count


@kernel
def best_tour(
    problem: Problem, views: np.ndarray, earlier: np.ndarray, guide: np.ndarray, tries: int, rng: np.random.Generator
) -> Trace:
    """`views` are the ones worth a stop, as place * YAWS + yaw.

    `earlier` is what remains of the last tour, and `guide` the places that the coverage path goes by.
    """
    best = _new_trace(problem)
    best.stops[: len(earlier)] = earlier
    count = _extend(problem, views, best, _fly(problem, best, 0, len(earlier)), rng)
    count = _improve(problem, views, best, count, tries // 3, rng)
    for is_guided in (True, False):
        rival = _new_trace(problem)
        if is_guided:
            size = _follow(problem, guide[: problem.most_stops], rival)
        else:
            size = _extend(problem, views, rival, 0, rng)
        size = _improve(problem, views, rival, size, tries // 6, rng)
        if size and (not count or profit(problem, rival, size) > profit(problem, best, count) + _HYSTERESIS):
            best, count = rival, size
    count = _improve(problem, views, best, count, tries // 3, rng)
    return Trace(best.stops[:count], best.seen[: count + 1], best.states[: count + 1])
