"""The covering path problem with prizes: the places, in order, whose flight time and unseen worth have the least sum.

It is solved by ruin and recreate (Schrimpf et al. 2000): some stops are taken out, the best ones are put in, and the
order is mended by 2-opt and Or-opt. A path begins at the robot's place, and may end anywhere.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import inline, kernel, lean
from mavscout.planner.tours.sets import worth_of

_MOST_STOPS = 96
_MOST_RUINED = 8
_LEAST_RATE = 0.5
"""A stop that shows this share of its detour is tried, as it may share the detour with others."""
_SWAP, _AROUND = 0.3, 0.35
"""The chances that a round swaps two stretches, and that it takes out the stops around one."""
_TEMPERATURE = 2.0
"""What a change may lose, at first (s)."""


class Covering(NamedTuple):
    sights: np.ndarray
    """(places, words): a bit for each sample that can be seen from the place."""
    worths: np.ndarray
    """(words,): the mean worth of each word's 64 samples (s)."""
    times: np.ndarray
    """(places + 1, places + 1), symmetric. The last is the path's open end, which costs nothing to reach."""
    dwell: float
    """What each stop costs (s)."""


@kernel
def best_path(
    problem: Covering, earlier: np.ndarray, rounds: int, loyalty: float, rng: np.random.Generator
) -> np.ndarray:
    """`earlier` is the start and what remains of the last path, which another must beat by `loyalty` (s)."""
    path = np.full(_MOST_STOPS + 2, len(problem.sights))
    path[: len(earlier)] = earlier
    seen = np.empty(len(problem.worths), np.uint64)
    count = _mend(problem, path, len(earlier), seen, rng)
    profit = _profit(problem, path, count, seen)
    best, most = path[:count].copy(), profit + loyalty
    trial = path.copy()
    for round_ in range(rounds):
        trial[:] = path
        size = _mend(problem, trial, _ruin(problem, trial, count, rng), seen, rng)
        gained = _profit(problem, trial, size, seen)
        if gained > profit - _TEMPERATURE * (1 - round_ / rounds):
            path[:], count, profit = trial, size, gained
        if gained > most:
            best, most = trial[:size].copy(), gained
    return best


@lean
def _profit(problem: Covering, path: np.ndarray, count: int, seen: np.ndarray) -> float:
    seen[:] = 0
    profit = 0.0
    for n in range(1, count):
        profit += _see(problem, path[n], seen) - problem.times[path[n - 1], path[n]] - problem.dwell
    return profit


@inline
def _see(problem: Covering, place: int, seen: np.ndarray) -> float:
    sight = problem.sights[place]
    worth = worth_of(problem.worths, sight, seen)
    for word in range(len(seen)):
        seen[word] |= sight[word]
    return worth


@inline
def _detour(times: np.ndarray, before: int, place: int, after: int) -> float:
    return times[place, before] + times[place, after] - times[before, after]


@inline
def _remove(path: np.ndarray, count: int, n: int) -> int:
    for later in range(n, count):
        path[later] = path[later + 1]
    return count - 1


@inline
def _insert(path: np.ndarray, count: int, n: int, place: int) -> int:
    for later in range(count, n - 1, -1):
        path[later + 1] = path[later]
    path[n] = place
    return count + 1


@inline
def _reverse(path: np.ndarray, first: int, last: int) -> None:
    for step in range((last - first + 1) // 2):
        path[first + step], path[last - step] = path[last - step], path[first + step]


@lean
def _ruin(problem: Covering, path: np.ndarray, count: int, rng: np.random.Generator) -> int:
    """Swap two stretches of the path, or take out a stretch, or the stops around one."""
    if count < 2:
        return count
    first = 1 + int(rng.random() ** 1.5 * (count - 1))  # the first stops matter most
    kind = rng.random()
    if kind < _SWAP:
        middle = first + int(rng.random() * (count - first))
        last = middle + int(rng.random() * (count - middle))
        _reverse(path, first, middle)
        _reverse(path, first, last)
        return count
    centre = path[first]
    for _ in range(min(1 + int(rng.random() * _MOST_RUINED), count - first)):
        nearest = first
        for n in range(1, count if kind < _SWAP + _AROUND else 0):
            if problem.times[centre, path[n]] < problem.times[centre, path[nearest]] or nearest >= count:
                nearest = n
        count = _remove(path, count, nearest)
    return count


@kernel
def _mend(problem: Covering, path: np.ndarray, count: int, seen: np.ndarray, rng: np.random.Generator) -> int:
    count = _recreate(problem, path, count, seen, rng)
    while _two_opt(problem.times, path, count) or _or_opt(problem.times, path, count):
        pass
    return _prune(problem, path, count)


@kernel
def _recreate(problem: Covering, path: np.ndarray, count: int, seen: np.ndarray, rng: np.random.Generator) -> int:
    """Put in the place that shows the most for its detour, until all is seen. `_prune` takes out what does not pay."""
    _profit(problem, path, count, seen)
    places = np.arange(len(problem.sights))
    left = len(places)
    while left and count < _MOST_STOPS:
        best, choice, kept = 0.0, (-1, 0), 0
        for place in places[:left]:
            worth = worth_of(problem.worths, problem.sights[place], seen)
            if worth <= problem.dwell:
                continue
            least, at = np.inf, 0
            for n in range(count):
                detour = _detour(problem.times, path[n], place, path[n + 1])
                if detour < least:
                    least, at = detour, n + 1
            rate = worth / (max(least, 0.0) + problem.dwell)
            if rate > _LEAST_RATE:
                places[kept], kept = place, kept + 1
                rate *= 0.6 + rng.random()
                if rate > best:
                    best, choice = rate, (place, at)
        left = kept
        if left:
            _see(problem, choice[0], seen)
            count = _insert(path, count, choice[1], choice[0])
    return count


@kernel
def _prune(problem: Covering, path: np.ndarray, count: int) -> int:
    """Take out each stop whose own worth is less than its detour, from the last to the first."""
    before = np.zeros((count + 1, len(problem.worths)), np.uint64)
    for n in range(1, count):
        for word in range(before.shape[1]):
            before[n + 1, word] = before[n, word] | problem.sights[path[n], word]
    after = before[0]
    for n in range(count - 1, 0, -1):
        for word in range(len(after)):
            before[n, word] |= after[word]
        worth = worth_of(problem.worths, problem.sights[path[n]], before[n])
        if worth < _detour(problem.times, path[n - 1], path[n], path[n + 1]) + problem.dwell:
            count = _remove(path, count, n)
        else:
            _see(problem, path[n], after)
    return count


@lean
def _two_opt(times: np.ndarray, path: np.ndarray, count: int) -> bool:
    """Reverse the stretches that shorten the path. Returns whether there was one."""
    changed = False
    for first in range(1, count):
        for last in range(first + 1, count):
            a, b, c, d = path[first - 1], path[first], path[last], path[last + 1]
            if times[a, c] + times[b, d] < times[a, b] + times[c, d] - 1e-3:
                _reverse(path, first, last)
                changed = True
    return changed


@lean
def _or_opt(times: np.ndarray, path: np.ndarray, count: int) -> bool:
    """Move the stops that are better placed elsewhere. Returns whether there was one."""
    changed = False
    for n in range(1, count):
        place = path[n]
        least, at = _detour(times, path[n - 1], place, path[n + 1]) - 1e-3, 0
        for other in range(count):
            if other != n and other != n - 1 and _detour(times, path[other], place, path[other + 1]) < least:
                least, at = _detour(times, path[other], place, path[other + 1]), other + 1
        if at:
            _insert(path, _remove(path, count, n), at - (at > n), place)
            changed = True
    return changed
