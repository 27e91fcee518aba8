"""Answering a target from a map: find its kind of thing, and weigh each finding by the target's conditions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import product

import numpy as np
from scipy.special import expit

from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.perception.encoder import Encoder
from mavscout.query.concept import Concept
from mavscout.query.detection.candidates import Candidate
from mavscout.query.detection.detector import Detector
from mavscout.query.detection.views import embed_views
from mavscout.query.finding import CropView, Finding
from mavscout.query.graph import relations
from mavscout.query.graph.inventory import Inventory
from mavscout.query.graph.rooms import rooms_of
from mavscout.query.language import Relation, Target

ConceptOf = Callable[[str, bool], Concept]
"""From a phrase, and whether it tells a use."""
_LIKELY = 0.4
"""A finding with this score counts as an anchor in full, and competes to be the nearest or the largest."""
_RUNNER_UP = 0.1
"""What is left of the score of one that loses there."""
_MOST_EXCLUDED = 10
"""So many findings are looked at for what they must not be."""
_CONTRAST = 2.0
"""Two phrases that differ in one word have nearly the same logit, so the difference counts this many times."""
_WHOLE = np.array([0, 0, 1, 1])


class Resolver:
    """It reads what a target needs of the map when it is made. `resolve` can run later and in any thread."""

    def __init__(self, map: Map, encoder: Encoder, target: Target, concept_of: ConceptOf) -> None:
        self._target = target
        self._concept_of = concept_of
        self._concept = concept_of(target.phrase, target.is_purpose) if target.phrase else None
        self._is_room = self._concept is not None and self._concept.is_room
        self._can_look = map.perception.mode == "model"
        self._keyframes = KeyframeIndex(map)
        self._robot = _robot_position(map)
        if self._is_room or target.relations or target.storey is not None:
            self._rooms = rooms_of(map, encoder)
        if self._concept is None:
            self._inventory = Inventory.of(map, encoder)
        elif not self._is_room:
            self._detector = Detector(map, self._concept)
        self._anchors = {
            anchor: Resolver(map, encoder, anchor, concept_of) for each in target.relations for anchor in each.anchors
        }

    @cached_property
    def findings(self) -> list[Finding]:
        """Best first, with no threshold."""
        target = self._target
        findings = [
            replace(each, score=each.score * self._holds(each.box, each.position, each.view)) for each in self._kind()
        ]
        findings = self._without_excluded(_ranked(findings))
        for relation in target.relations:
            if relation.kind in ("nearest", "farthest"):
                sign = 1 if (relation.kind == "nearest") != relation.negated else -1
                findings = _only_least(findings, [sign * self._distance(each.box, relation) for each in findings])
        if target.size is not None:
            sign = 1 if target.size == "smallest" else -1
            findings = _only_least(findings, [sign * np.linalg.norm(each.box.size) for each in findings])
        return _ranked(findings)

    def _kind(self) -> list[Finding]:
        if self._concept is None:
            return self._inventory.things(self._may_hold)
        name = self._concept.name
        if not self._is_room:
            return [candidate.finding(name) for candidate in self._detector.detect(self._may_hold)]
        findings = []
        for position, box, score, number, _ in self._rooms.find(self._concept.texts[0]):
            keyframe = self._keyframes.keyframes[number]
            view = CropView(keyframe.picture, _WHOLE, self._keyframes.T_world_camera(keyframe))
            findings.append(Finding(name, position, box, score, view, name, keyframe.embedding))
        return findings

    def _may_hold(self, candidate: Candidate) -> bool:
        return self._holds(candidate.box, candidate.position) > _RUNNER_UP

    def _holds(self, box: Box, position: np.ndarray, view: CropView | None = None) -> float:
        """The probability that something there meets the target's relations, and is on its storey."""
        holds = 1.0 if self._target.storey is None else float(self._is_on_storey(position))
        for relation in self._target.relations:
            if relation.kind not in ("nearest", "farthest"):
                related = self._related(box, position, relation)
                if relation.kind == "with" and not self._is_room:
                    if view is None:  # it may yet show in the picture
                        continue
                    related = max(related, self._shown_with(view, relation))
                holds *= 1 - related if relation.negated else related
        return holds

    def _shown_with(self, view: CropView, relation: Relation) -> float:
        """What a thing is "with" may be a part of it, and no object of its own: a bed with a striped cover."""
        if self._concept is None or not self._can_look:
            return 0.0
        phrases = [f"{self._concept.name} with {anchor.phrase}" for anchor in relation.anchors]
        return float(1 - self._preferred(self._concept, phrases, [view])[0]) if phrases else 0.0

    def _preferred(self, own: Concept, others: Sequence[str], views: list[CropView]) -> np.ndarray:
        """For each view: the probability that the target's own phrase describes it, and none of the others."""
        embeddings = embed_views(views, own.encoder)
        best = np.max([self._concept_of(phrase, False).odds(embeddings) for phrase in others], axis=0)
        return np.asarray(expit(_CONTRAST * np.log(own.odds(embeddings) / best)))

    def _is_on_storey(self, position: np.ndarray) -> bool:
        storey, wanted = self._rooms.plan.storey_at(position[None])[0], self._target.storey
        return bool(storey > 0 if wanted == "up" else storey == (0 if wanted == "down" else wanted))

    def _related(self, box: Box, position: np.ndarray, relation: Relation) -> float:
        anchors = [self._anchors[anchor] for anchor in relation.anchors]
        if not anchors:
            return relations.BINARY.get(relation.kind, relations.next_to)(box, Box(self._robot, self._robot))
        if relation.kind == "between":
            pairs = product(anchors[0]._likely, anchors[-1]._likely)
            return max((relations.between(box, a.box, b.box) for a, b in pairs if a is not b), default=0.0)
        return max(self._related_to(box, position, relation.kind, anchor) for anchor in anchors)

    def _related_to(self, box: Box, position: np.ndarray, kind: str, anchor: Resolver) -> float:
        if anchor._is_room and anchor._concept is not None and kind == "in":
            is_such = self._rooms.probability_at(position[None], anchor._concept.texts[0])[0]
            return min(float(is_such) / _LIKELY, 1) * anchor._holds(box, position)
        best = 0.0
        for other in anchor.findings:
            shares_room = self._share_room(position, other.position)
            if self._is_room and not anchor._is_room and kind == "with":
                related = float(shares_room)
            elif shares_room or self._is_room or anchor._is_room:
                related = relations.BINARY[kind](box, other.box) * (not np.array_equal(position, other.position))
            else:
                related = 0.0
            best = max(best, related * min(other.score / _LIKELY, 1) ** 2)
        return best

    def _share_room(self, one: np.ndarray, other: np.ndarray) -> bool:
        first, second = self._rooms.plan.room_at(np.array([one, other]))
        return bool(first == second or min(first, second) < 0)

    def _distance(self, box: Box, relation: Relation) -> float:
        """To the nearest anchor (m)."""
        if not relation.anchors:
            return float(box.distance(self._robot))
        others = [other for anchor in relation.anchors for other in self._anchors[anchor]._likely]
        return min((relations.gap(box, other.box) for other in others), default=np.nan)

    @property
    def _likely(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.score >= _LIKELY]

    def _without_excluded(self, findings: list[Finding]) -> list[Finding]:
        """An excluded phrase tells against a finding as far as it fits its picture better than the target's own."""
        if not self._target.excluded or self._concept is None or not self._can_look:
            return findings
        findings = findings[:_MOST_EXCLUDED]
        allowed = self._preferred(self._concept, self._target.excluded, [finding.view for finding in findings])
        return [replace(each, score=each.score * float(share)) for each, share in zip(findings, allowed, strict=True)]


def _ranked(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.score)


def _only_least(findings: list[Finding], costs: list[float]) -> list[Finding]:
    """Of the likely ones, that with the least cost keeps its score. It is NaN without an anchor."""
    likely = [
        index for index, finding in enumerate(findings) if finding.score >= _LIKELY and not np.isnan(costs[index])
    ]
    winner = min(likely, key=costs.__getitem__, default=None)
    return [
        each if index == winner else replace(each, score=each.score * _RUNNER_UP) for index, each in enumerate(findings)
    ]


def _robot_position(map: Map) -> np.ndarray:
    """Where it is, or in a saved map where it last looked."""
    if map.frame is not None:
        return map.frame.T_world_camera.position
    return map.T_world_keyframe(map.keyframes[-1]).position if map.keyframes else np.zeros(3)
