"""The model of a tour: how long each leg takes, and what it shows.

A tour is a list of stops, each a place and a yaw. Between two, the robot flies and turns at once, so a leg takes as
long as the slower of the two. Its utility is that of the surface samples that it shows on the way: each
once, and the sooner the better. Utility is in seconds of flight saved, so its profit is that less its own time.
"""

from typing import NamedTuple

import numpy as np

from mavscout.core.kernel import inline, kernel, lean
from mavscout.planner.tours.roadmap import region_between
from mavscout.planner.tours.sets import worth_of
from mavscout.planner.tours.visibility import YAWS

UTILITY, TIME, WAIT = 0, 1, 5
"""Columns of a trace's states. Those between hold the velocity of arrival."""


class Problem(NamedTuple):
    """Yaws are in steps of a full turn over `YAWS`, and times in seconds."""

    sights: np.ndarray
    """(places, yaws, words): a bit for each surface sample that the view shows."""
    utilities: np.ndarray
    """(words,): the mean utility of each word's 64 samples."""
    places: np.ndarray
    regions: np.ndarray
    edges: np.ndarray
    lengths: np.ndarray
    hops: np.ndarray
    """The next place from one toward another, or -1 until it is needed."""
    start: int
    start_yaw: float
    start_velocity: np.ndarray
    """As a share of the greatest speed."""
    start_time: float
    pace: float
    """Seconds for a unit of length."""
    yaw_time: float
    """For a step."""
    reversal: float
    """The time that turning right around at full speed loses."""
    patience: float
    """What is seen this much later has 1 / e of the utility."""
    most_stops: int
    glance: float
    """How far the camera may point off the course in flight: half a turn or more, unless the pilot is cautious."""
    time_to_go: np.ndarray
    """From each place to where the flight goes on after the tour."""


class Trace(NamedTuple):
    """A tour, and how things stand before each of its stops and after the last."""

    stops: np.ndarray
    """(n, 2): a place and a yaw."""
    seen: np.ndarray
    states: np.ndarray
    """(n + 1, 6): the utility so far, the time, the velocity, and how long the last leg waited for its yaw."""


@inline
def gain_of(problem: Problem, place: int, yaw: int, seen: np.ndarray) -> float:
    """The utility of what a view shows beyond the set `seen`."""
    return worth_of(problem.utilities, problem.sights[place, yaw], seen)


@lean
def hop(problem: Problem, a: int, b: int) -> int:
    """The next place on the shortest way from `a` to `b`."""
    if problem.hops[a, b] < 0:
        edges, onward, best = problem.edges[a], problem.lengths[b], b
        if edges[b] > problem.lengths[a, b]:
            for via in range(len(edges)):
                if via != a and edges[via] + onward[via] == problem.lengths[a, b]:
                    best = via
                    break
        problem.hops[a, b] = best
    return problem.hops[a, b]


@inline
def _heading(places: np.ndarray, a: int, b: int) -> tuple[float, float, float]:
    x, y, z = places[b, 0] - places[a, 0], places[b, 1] - places[a, 1], places[b, 2] - places[a, 2]
    norm = np.sqrt(x * x + y * y + z * z) + 1e-9
    return x / norm, y / norm, z / norm


@inline
def turn_between(start: float, end: float) -> float:
    return (end - start + 1.5 * YAWS) % YAWS - YAWS / 2


@inline
def _course(places: np.ndarray, a: int, b: int) -> float:
    return np.arctan2(places[b, 1] - places[a, 1], places[b, 0] - places[a, 0]) * YAWS / (2 * np.pi)


@inline
def _beyond(turn: float, free: float) -> float:
    return turn - min(max(turn, -free), free)


@inline
def _turned(turn: float, time: float, yaw_time: float) -> float:
    """How much of a turn is made by this time after its start."""
    return turn - _beyond(turn, max(time, 0.0) / yaw_time)


@lean
def fly_leg(problem: Problem, trace: Trace, n: int) -> None:
    """From the state before stop `n` to the state after it."""
    stops, before, after, seen = trace.stops, trace.states[n], trace.states[n + 1], trace.seen[n + 1]
    a, yaw = (stops[n - 1, 0], float(stops[n - 1, 1])) if n else (problem.start, problem.start_yaw)
    b = stops[n, 0]
    turn = turn_between(yaw, stops[n, 1])
    utility, time = before[UTILITY], before[TIME]
    x, y, z = _heading(problem.places, a, hop(problem, a, b))
    # A change of velocity takes its size over the acceleration, and half of that time is lost.
    lag = problem.reversal / 2 * np.sqrt((x - before[2]) ** 2 + (y - before[3]) ** 2 + (z - before[4]) ** 2)
    lag += 0.0 if n else problem.start_time
    # A cautious robot first turns to its course, and only at the stop from its course to the stop's yaw.
    first = last_turn = 0.0
    if problem.glance < YAWS / 2 and a != b:
        first = _beyond(turn_between(yaw, _course(problem.places, a, hop(problem, a, b))), problem.glance)
        last_turn = _beyond(turn_between(_course(problem.places, hop(problem, b, a), b), stops[n, 1]), problem.glance)
        turn = turn_between(yaw + first, stops[n, 1] - last_turn)
    setting_off = abs(first) * problem.yaw_time
    lag += setting_off
    turning = abs(turn) * problem.yaw_time
    flight = problem.lengths[a, b] * problem.pace + lag
    arrival = max(flight, setting_off + turning)
    duration = max(arrival + abs(last_turn) * problem.yaw_time, 0.1)
    ticks = max(round(duration / problem.yaw_time), 1)
    decay = np.exp(-duration / ticks / problem.patience)
    discount = np.exp(-time / problem.patience)
    for word in range(len(seen)):
        seen[word] = trace.seen[n, word]
    here, passed, last = a, 0.0, -1
    for tick in range(1, ticks + 1):
        now, place = duration * tick / ticks, b
        if now < flight and tick < ticks:
            along, ahead = max(now - lag, 0) / problem.pace, hop(problem, here, b)
            while ahead != b and passed + problem.edges[here, ahead] < along:
                here, passed = ahead, passed + problem.edges[here, ahead]
                ahead = hop(problem, here, b)
            share = min((along - passed) / max(problem.edges[here, ahead], 1), 1.0)
            place = region_between(problem.regions, problem.places, here, ahead, share)
            place = place if place >= 0 else here if share < 0.5 else ahead
        turned = _turned(first, now, problem.yaw_time) + _turned(turn, now - setting_off, problem.yaw_time)
        facing = int(yaw + turned + _turned(last_turn, now - arrival, problem.yaw_time) + 2 * YAWS + 0.5) % YAWS
        discount *= decay
        if place * YAWS + facing != last:
            last = place * YAWS + facing
            utility += discount * gain_of(problem, place, facing, seen)
            sight = problem.sights[place, facing]
            for word in range(len(seen)):
                seen[word] |= sight[word]
    waited = arrival - flight + abs(last_turn) * problem.yaw_time
    speed = max(1 - waited / problem.reversal * 2, 0.0)
    x, y, z = _heading(problem.places, hop(problem, b, a), b)
    after[UTILITY], after[TIME], after[WAIT] = utility, time + duration, waited
    after[2], after[3], after[4] = speed * x, speed * y, speed * z


@inline
def profit(problem: Problem, trace: Trace, count: int) -> float:
    """Of the first `count` stops: their utility, less the time that they and the way on take, discounted alike."""
    time = trace.states[count, TIME] + problem.time_to_go[trace.stops[count - 1, 0] if count else problem.start]
    return trace.states[count, UTILITY] - problem.patience * (1 - np.exp(-time / problem.patience))


@kernel
def gains(problem: Problem) -> np.ndarray:
    """(places, yaws): what each view would show by itself."""
    nothing, shown = np.zeros(len(problem.utilities), np.uint64), np.zeros((len(problem.places), YAWS))
    for view in range(shown.size):
        shown[view // YAWS, view % YAWS] = gain_of(problem, view // YAWS, view % YAWS, nothing)
    return shown
