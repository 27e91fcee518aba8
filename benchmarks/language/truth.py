"""What is in a scene, and which of it answers a request.

A spec is a label, a list of labels, or a mapping whose keys all hold. A label is an object's or a room's, or one of a
split's `named` instances.

    is: LABELS          in: SPEC          next_to: SPEC       on_top_of: SPEC     under: SPEC
    with: SPEC          not: SPEC         nearest: SPEC       storey: upstairs | downstairs
    count: N            (how many were asked for; it selects nothing)
"""

from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import numpy as np
from scipy.optimize import linear_sum_assignment
from splits import SPLITS

from mavscout.core.robot import Robot
from mavscout.evaluation.observable import observable
from mavscout.scenarios.load import load_scene
from mavscout.scenarios.reachable import Reachable

STRUCTURE = {"wall", "floor", "ceiling", "roof", "other", ""}
"""Labels that nobody asks for."""
REACH = 0.5
"""A finding within this distance of an object's box is true (m)."""
BESIDE = 0.5
"""The widest gap between things that are next to each other (m)."""
RESTING = 0.1
"""The most that a thing's bottom and its support's top differ (m)."""
UPSTAIRS = 1.5
"""The lowest floor that is upstairs (m)."""
OBSERVABLE = 0.05
"""An object is observable if this share of its surface is."""
_SAMPLES = 200
_AROUND = 0.3 * np.array([(0, 0, 0), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
"""Where to look for an object's room, in order: a window's centre is in the wall (m)."""


@dataclass(frozen=True, eq=False)
class Thing:
    """An object or a room."""

    label: str
    box: object
    room: object
    """The scene's room that it is, or is in; None outdoors."""
    instance: int | None
    """Its index in the scene's instances; None for a room."""

    @property
    def is_room(self):
        return self.instance is None

    def found_by(self, positions):
        """Which of (n, 3) findings would be true for it."""
        return self.room.contains(positions) if self.is_room else self.box.distance(positions) <= REACH

    def gap(self, other):
        """Between the two boxes (m)."""
        apart = np.maximum(self.box.low - other.box.high, other.box.low - self.box.high)
        return np.linalg.norm(np.maximum(apart, 0))

    def __str__(self):
        return f"{self.label} at {self.box.centre.round(1).tolist()}"


def _is_in(thing, room):
    return thing.room is room.room


def _is_next_to(thing, other):
    return thing.room is other.room and thing.gap(other) <= BESIDE


def _is_on(thing, support):
    foot = np.append(thing.box.centre[:2], thing.box.low[2])
    return support.box.distance(foot) <= RESTING and foot[2] >= support.box.high[2] - RESTING


_RELATIONS = {
    "in": _is_in,
    "with": lambda room, thing: _is_in(thing, room),
    "next_to": _is_next_to,
    "on_top_of": _is_on,
    "under": lambda support, thing: _is_on(thing, support),
}


class SceneTruth:
    def __init__(self, scene, named):
        self.scene = scene
        self.objects = [self._object(index) for index in range(len(scene.instances))]
        self.rooms = [Thing(room.label, room.box, room, None) for room in scene.rooms]
        self.things = self.objects + self.rooms
        self._named = {
            name: [self._at(label, centre) for centre in centres] for name, (label, *centres) in named.items()
        }

    def resolve(self, spec):
        """The things that answer a spec, observable or not."""
        things = self.things
        spec = spec if isinstance(spec, dict) else {"is": spec}
        for key, value in spec.items():
            if key not in ("nearest", "count"):
                things = self._select(things, key, value)
        if "nearest" in spec:
            anchors = self.resolve(spec["nearest"])
            return [min(things, key=lambda thing: min(map(thing.gap, anchors)))]
        return things

    def is_true(self, position, spec):
        return bool(match([position], self.resolve(spec))[0])

    def is_observable(self, thing):
        """Whether the default robot can enter a room, or see an object from a place that it can reach."""
        if thing.is_room:
            return bool(thing.room.contains(self._reachable.points).any())
        mesh = self.scene.mesh.select(self.scene.face_instances == thing.instance)
        points, _ = mesh.sample(_SAMPLES / mesh.areas.sum(), np.random.default_rng(0))
        return bool(observable(points, self.scene, self._reachable, Robot().camera.model).mean() >= OBSERVABLE)

    def label_at(self, position):
        """Of the nearest object: what a false finding is on."""
        nearest = min(self.objects, key=lambda thing: (thing.box.distance(np.array(position)), thing.box.size.prod()))
        return nearest.label

    def _select(self, things, key, value):
        if key == "is":
            labels = [value] if isinstance(value, str) else value
            named = [thing for label in labels for thing in self._named.get(label, [])]
            return [thing for thing in things if thing.label in labels or thing in named]
        if key == "storey":
            upstairs = {"upstairs": True, "downstairs": False}[value]
            return [thing for thing in things if thing.room and (thing.room.floor > UPSTAIRS) == upstairs]
        others = self.resolve(value)
        if key == "not":
            return [thing for thing in things if thing not in others]
        holds = _RELATIONS[key]
        return [thing for thing in things if any(holds(thing, other) for other in others if other is not thing)]

    def _object(self, index):
        instance = self.scene.instances[index]
        rooms = (self.scene.rooms[room] for room in self.scene.room_at(instance.box.centre + _AROUND) if room >= 0)
        return Thing(instance.label, instance.box, next(rooms, None), index)

    def _at(self, label, centre):
        (thing,) = (t for t in self.objects if t.label == label and np.linalg.norm(t.box.centre - centre) < 0.15)
        return thing

    @cached_property
    def _reachable(self):
        return Reachable(self.scene, self.scene.start.position, Robot().radius + 0.1)


@cache
def load_truth(path):
    """Of a scene's file. A test home, as `HOME.glb` or `HOME-SEED.glb`, gets its named instances."""
    homes = ((split, home) for split in SPLITS.values() for home in split.homes)
    named = next((split.named(home) for split, home in homes if Path(path).stem.startswith(home)), {})
    return SceneTruth(load_scene(str(path)), named)


def match(positions, things):
    """Which findings, best first, are true: as many as can be, with no two on one thing."""
    positions = np.array(positions, float).reshape(-1, 3)
    true = np.zeros(len(positions), bool)
    if len(positions) and things:
        fits = np.column_stack([thing.found_by(positions) for thing in things])
        preference = 1 - np.arange(len(positions))[:, None] / (len(positions) ** 2 + 1)
        rows, columns = linear_sum_assignment(fits * preference, maximize=True)
        true[rows] = fits[rows, columns]
    return true
