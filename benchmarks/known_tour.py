"""A quick flight that sees 98% of a scene's volume, planned with the true map known. An estimate, and not a bound.

Views lie on a lattice of places and yaws. A greedy set cover picks some, and simulated annealing orders them. A second
annealing moves, adds and drops views, and counts all that is seen on the way between them. The flight is then scored
like any other path.

A leg takes as long as its length or its turn needs at the limits. Acceleration is only allowed for, by a delay at each
view at which the direction changes. That flatters it, and so do flying blind and passing 0.1 m from walls. The lattice
and the local search count against it.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from mavscout.core.kernel import kernel
from mavscout.core.pose import Pose
from mavscout.evaluation.volume import EXPLORED
from mavscout.scenarios.reachable import SPARE

_SPACING = np.array([0.5, 0.5, 1.0])
_LONGEST_EDGE = 1.25
_YAWS = 16
_SAMPLES = 6400
_ORDERING_STEPS, _REFINING_STEPS = 300_000, 1_500_000
_PRICE = 4000.0
"""Of falling short of the share to be seen, in seconds for the whole volume."""
_REPAIRS = 8
"""The tour is fitted to a part of the samples. If its flight falls short on them all, it is fitted to see more."""


class Lattice(NamedTuple):
    places: np.ndarray
    """(n, 3). The first is the nearest to the start."""
    distances: np.ndarray
    """(n, n), along shortest paths."""
    toward: np.ndarray
    """(n, n): `toward[goal, place]` is the next place on the way."""
    neighbours: np.ndarray
    """(n, k): the nearest places."""
    sights: np.ndarray
    """(n, yaws, words): a bit for each sample that is in sight."""
    samples: int
    speed: float
    acceleration: float
    yaw_rate: float


def known_tour(truth, robot, seed=0):
    """The camera's track."""
    lattice = _lattice(truth, robot)
    first = [0, round(truth.scene.start.yaw / (2 * np.pi) * _YAWS) % _YAWS]
    views = _anneal(lattice, np.array([first, *_set_cover(lattice)]), 0.0, _ORDERING_STEPS, 3.0, seed)
    share = EXPLORED + 0.001
    views = _anneal(lattice, views, share, _REFINING_STEPS, 2.0, seed)
    for _ in range(_REPAIRS):
        shortfall = EXPLORED - truth.volume.coverage(truth.scene, _track(lattice, views, robot)).share()
        if shortfall <= 0:
            break
        share += 0.001 + shortfall / 2
        views = _anneal(lattice, views, share, _REFINING_STEPS // 10, 0.2, seed)
    return _track(lattice, views, robot)


def _lattice(truth, robot):
    scene = truth.scene
    start = np.array(scene.start.position)
    clearance = robot.radius + SPARE
    low, high = ((corner - start) / _SPACING for corner in scene.bounds.grown(-clearance))
    cells = np.stack(np.meshgrid(*map(np.arange, np.ceil(low), np.floor(high) + 1, strict=True)), -1).reshape(-1, 3)
    places = start + _SPACING * cells[np.abs(cells).sum(1).argsort(kind="stable")]
    places = places[np.isinf(scene.proximity.distance(places, clearance))]
    a, b = KDTree(places).query_pairs(_LONGEST_EDGE, output_type="ndarray").T
    along = np.linspace(places[a], places[b], 12)
    is_clear = np.isinf(scene.proximity.distance(along.reshape(-1, 3), clearance)).reshape(12, -1).all(0)
    lengths = np.linalg.norm(places[a] - places[b], axis=1)
    graph = coo_array((lengths[is_clear], (a[is_clear], b[is_clear])), (len(places),) * 2).tocsr()
    reached = np.isfinite(dijkstra(graph, directed=False, indices=0))
    distances, toward = dijkstra(graph[reached][:, reached], directed=False, return_predecessors=True)
    neighbours = distances.argpartition(24, axis=1)[:, :24].copy()
    places = places[reached]
    points = truth.volume.points[:_SAMPLES]
    sights = np.array([_sights(scene, place, points, robot) for place in places])
    limits = robot.max_speed, robot.max_acceleration, robot.max_yaw_rate
    return Lattice(places, distances, toward, neighbours, sights, len(points), *limits)


def _sights(scene, place, points, robot):
    camera = robot.camera.model
    near = np.flatnonzero(np.linalg.norm(points - place, axis=1) < camera.far * np.linalg.norm(camera.rays[0, 0]))
    near = near[scene.rays.visible(place, points[near])]
    seen = np.zeros((_YAWS, _SAMPLES), bool)
    for yaw in range(_YAWS):
        pose = Pose.from_yaw(place, 2 * np.pi * yaw / _YAWS) @ robot.T_body_camera
        seen[yaw, near] = camera.sees(pose.inverse().apply(points[near]))
    return np.packbits(seen, axis=1).view(np.uint64)


def _set_cover(lattice):
    """Rows of a place and a yaw."""
    sights = lattice.sights.reshape(-1, lattice.sights.shape[2])
    seen = np.zeros_like(sights[0])
    while np.bitwise_count(seen).sum() < EXPLORED * lattice.samples:
        gains = np.bitwise_count(sights & ~seen).sum(1)
        if not gains.any():
            return
        seen |= sights[gains.argmax()]
        yield divmod(gains.argmax(), _YAWS)


@kernel
def _anneal(lattice, views, share, steps, heat, seed):
    """With no share to be seen, only the order changes. `heat` is the first temperature (s)."""
    np.random.seed(seed)  # noqa: NPY002
    cost = _cost(lattice, views, share)
    for step in range(steps):
        changed = _changed(lattice, views, share == 0)
        changed_cost = _cost(lattice, changed, share)
        if changed_cost < cost - heat * 0.02 ** (step / steps) * np.log(np.random.random()):  # noqa: NPY002
            views, cost = changed, changed_cost
    return views


@kernel
def _changed(lattice, views, is_order_only):
    """By one random move. The start stays."""
    draw = np.random.randint
    changed = views.copy()
    i, j = draw(1, len(views)), draw(1, len(views))
    first, end = min(i, j), max(i, j) + 1
    move = draw(0, 2 if is_order_only else 10)
    if move == 0:  # 2-opt, which may also turn its views round
        changed[first:end] = views[first:end][::-1]
        changed[first:end, 1] += _YAWS // 2 * (not is_order_only and draw(0, 2) == 1)
    elif move == 1:  # two runs of views change places
        middle = draw(first, end)
        changed[first:end] = np.concatenate((views[middle:end], views[first:middle]))
    elif move == 2 and len(views) > 2:
        changed = np.concatenate((views[:i], views[i + 1 :]))
    else:  # a view, or a new copy of it, is shifted or turned
        if move == 3:
            changed = np.concatenate((views[: i + 1], views[i:]))
            i += draw(0, 2)
        for _ in range(draw(0, 3)):
            changed[i, 0] = lattice.neighbours[changed[i, 0], draw(0, lattice.neighbours.shape[1])]
        changed[i, 1] += draw(-2, 3)
    changed[:, 1] %= _YAWS
    return changed


@kernel
def _cost(lattice, views, share):
    time = 0.0
    for leg in range(1, len(views)):
        time += _leg_time(lattice, views, leg)
    return time + _PRICE * max(share - _seen(lattice, views), 0.0) if share else time


@kernel
def _leg_time(lattice, views, leg):
    """To view number `leg`. Turning back at full speed loses speed / acceleration, and a gentler corner less."""
    before, place, goal = views[max(leg - 2, 0), 0], views[leg - 1, 0], views[leg, 0]
    corner = 0.5 * (place != goal)  # from a halt, or to one
    if before != place and place != goal:
        back, on = lattice.toward[before, place], lattice.toward[goal, place]
        dot = 0.0
        for axis in range(3):
            here = lattice.places[place, axis]
            dot += (lattice.places[back, axis] - here) * (lattice.places[on, axis] - here)
        corner = (1 + dot / (lattice.distances[place, back] * lattice.distances[place, on])) / 2
    elif before != place:
        corner = 0.5
    flying = lattice.distances[goal, place] / lattice.speed + corner * lattice.speed / lattice.acceleration
    return max(flying, abs(_turn(views, leg)) * 2 * np.pi / _YAWS / lattice.yaw_rate)


@kernel
def _turn(views, leg):
    return (views[leg, 1] - views[leg - 1, 1] + _YAWS // 2) % _YAWS - _YAWS // 2


@kernel
def _seen(lattice, views):
    """The share, from every place on the way. The yaw turns evenly along each leg."""
    seen = lattice.sights[views[0, 0], views[0, 1]].copy()
    for leg in range(1, len(views)):
        place, goal = views[leg - 1, 0], views[leg, 0]
        length = lattice.distances[goal, place]
        while True:
            place = lattice.toward[goal, place] if place != goal else goal
            yaw = round(views[leg, 1] - _turn(views, leg) * lattice.distances[goal, place] / (length + 1e-9)) % _YAWS
            for word in range(len(seen)):
                seen[word] |= lattice.sights[place, yaw, word]
            if place == goal:
                break
    unseen = 0
    for word in seen:
        word = ~word
        while word:
            word &= word - np.uint64(1)
            unseen += 1
    return (_SAMPLES - unseen) / lattice.samples


def _track(lattice, views, robot):
    """Each leg at an even pace, with a pose for each frame."""
    yaw = views[0, 1]
    knots = [(0.0, *lattice.places[0], yaw)]
    for leg, (place, goal) in enumerate(pairwise(views[:, 0]), 1):
        duration = _leg_time(lattice, views, leg)
        arrival = knots[-1][0] + duration
        length = lattice.distances[goal, place]
        yaw += _turn(views, leg)
        while place != goal and (place := lattice.toward[goal, place]) != goal:
            left = lattice.distances[goal, place] / length
            knots.append((arrival - left * duration, *lattice.places[place], yaw - left * _turn(views, leg)))
        knots.append((arrival, *lattice.places[goal], yaw))
    stamps, *columns = np.array(knots).T
    times = np.arange(0, stamps[-1] + robot.step_time, robot.step_time)
    states = np.column_stack([np.interp(times, stamps, column) for column in columns])
    poses = [Pose.from_yaw(state[:3], 2 * np.pi * state[3] / _YAWS) @ robot.T_body_camera for state in states]
    return dict(zip(times.tolist(), poses, strict=True))
