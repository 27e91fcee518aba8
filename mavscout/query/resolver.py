"""Answering a target from a map: find its kind of thing, and weigh each finding by the target's conditions."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from itertools import compress, product

import numpy as np
from scipy.special import expit

from mavscout.core.mesh import Box
from mavscout.mapping.map import Map
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.perception.encoder import Encoder
from mavscout.query.concept import Concept
from mavscout.query.detection.candidates import Candidate
from mavscout.query.detection.detector import CROPS, LIKELY, UNCHECKED, Detector, best_fit
from mavscout.query.detection.suppression import stacked
from mavscout.query.finding import CropView, Finding
from mavscout.query.graph import relations
from mavscout.query.graph.inventory import Inventory
from mavscout.query.graph.rooms import rooms_of
from mavscout.query.language import Relation, Target

ConceptOf = Callable[[str, bool], Concept]
"""From a phrase, and whether it tells a use."""
_RUNNER_UP = 0.1
"""What is left of the score of one that loses to the nearest, the largest, or one in the usual room."""
_ANCHOR_CROPS = 1
"""Shown to the model for each anchor."""
_LEAST_ANCHOR = 0.15
"""Whoever names an anchor says that it is there, so the best finding of it counts in full from this score on."""
_REACH = 2.0
"""No relation but "nearest" and "between" holds across a wider gap (m)."""
_CONTRAST = 2.0
"""Two phrases that differ in one word have nearly the same logit, so the difference counts this many times."""
_PART_CONTRAST = 1.0
"""The same for a phrase that adds a part."""
_WHOLE = np.array([0, 0, 1, 1])


class Resolver:
    """It reads what a target needs of the map when it is made. `findings` can run later and in any thread."""

    def __init__(self, map: Map, encoder: Encoder, target: Target, concept_of: ConceptOf, crops: int = CROPS) -> None:
        self._target = target
        self._concept_of = concept_of
        self._concept = concept_of(target.phrase, target.is_purpose) if target.phrase else None
        self._is_room = self._concept is not None and self._concept.is_room
        self._can_look = map.perception.mode == "model"
        self._keyframes = KeyframeIndex(map)
        self._robot = _robot_position(map)
        if self._is_room or target.relations or target.storey is not None or target.usual_room:
            self._rooms = rooms = rooms_of(map, encoder)
            self._room_at = cache(lambda *position: rooms.plan.room_at(np.array([position]))[0])
        if self._concept is None:
            self._inventory = Inventory.of(map, encoder)
        elif not self._is_room:
            self._detector = Detector(map, self._concept, crops)
        self._fallback = None
        if self._concept is not None and (other := self._concept.fallback) is not None:
            self._fallback = Resolver(map, encoder, target, partial(_instead, other, concept_of), crops)
        self._anchors = {
            anchor: Resolver(map, encoder, anchor, concept_of, _ANCHOR_CROPS)
            for relation in target.relations
            for anchor in relation.anchors
        }

    @cached_property
    def findings(self) -> list[Finding]:
        """Best first, with no threshold."""
        target = self._target
        findings = [replace(each, score=each.score * self._meets(each)) for each in self._kind]
        if target.usual_room is not None:
            findings = self._preferring(findings, target.usual_room)
        for relation in target.relations:
            if relation.kind in ("nearest", "farthest"):
                sign = 1 if (relation.kind == "nearest") != relation.negated else -1
                findings = _only_least(findings, [sign * self._distance(each.box, relation) for each in findings])
        if target.size is not None:
            sign = 1 if target.size == "smallest" else -1
            findings = _only_least(findings, [sign * np.linalg.norm(each.box.size) for each in findings])
        if self._fallback is not None and not any(finding.score >= LIKELY for finding in findings):
            findings += self._fallback.findings
        return _ranked(findings)

    @cached_property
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
        return self._holds(candidate.box, candidate.position, lambda relation: float(not relation.negated)) > _RUNNER_UP

    def _meets(self, finding: Finding) -> float:
        """The probability that it meets all of the target's conditions."""
        holds = self._holds(finding.box, finding.position, partial(self._shown_with, finding))
        return float(holds * (1 - self._shown_as(finding, self._target.excluded, _CONTRAST)))

    def _holds(self, box: Box, position: np.ndarray, shown_with: Callable[[Relation], float]) -> float:
        """The probability that something there meets the target's relations, and is on its storey."""
        holds = 1.0 if self._target.storey is None else float(self._is_on_storey(position))
        for relation in self._target.relations:
            if relation.kind not in ("nearest", "farthest"):
                related = self._related(box, position, relation)
                if relation.kind == "with" and not self._is_room:
                    related = max(related, shown_with(relation))
                holds *= 1 - related if relation.negated else related
        return holds

    def _shown_with(self, finding: Finding, relation: Relation) -> float:
        """What a thing is "with" may be a part of it, and no object of its own: a bed with a striped cover."""
        shown = self._shown_as(finding, self._with_parts(relation), _PART_CONTRAST)
        return shown if relation.negated else min(shown / self._best_shown[relation], 1)

    def _with_parts(self, relation: Relation) -> list[str]:
        parts = " and ".join(anchor.phrase for anchor in relation.anchors)
        return [f"{self._target.phrase} with {parts}"] if parts else []

    @cached_property
    def _best_shown(self) -> dict[Relation, float]:
        likely = [finding for finding in self._kind if finding.score >= LIKELY]
        return {
            relation: best_fit([self._shown_as(each, self._with_parts(relation), _PART_CONTRAST) for each in likely])
            for relation in self._target.relations
            if relation.kind == "with"
        }

    def _shown_as(self, finding: Finding, phrases: Sequence[str], contrast: float) -> float:
        """The probability that one of the phrases describes its crop, and not just the target's own."""
        if not phrases or self._concept is None or not self._can_look:
            return 0.0
        if finding.embedding is None:
            return UNCHECKED
        embeddings = finding.embedding[None]
        best = max(self._concept_of(phrase, False).odds(embeddings)[0] for phrase in phrases)
        return float(expit(contrast * np.log(best / self._concept.odds(embeddings)[0])))

    def _preferring(self, findings: list[Finding], room: str) -> list[Finding]:
        """If a likely one is in such a room, the others lose."""
        positions = np.array([finding.position for finding in findings]).reshape(-1, 3)
        inside = self._rooms.probability_at(positions, self._concept_of(room, False).texts[0]) >= LIKELY
        if not any(finding.score >= LIKELY for finding in compress(findings, inside)):
            return findings
        shares = np.where(inside, 1.0, _RUNNER_UP).tolist()
        return [replace(each, score=each.score * share) for each, share in zip(findings, shares, strict=True)]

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
        if anchor._is_room and anchor._concept is not None and (kind == "in" or (kind == "with" and not self._is_room)):
            is_such = self._rooms.probability_at(position[None], anchor._concept.texts[0])[0]
            return min(float(is_such) / LIKELY, 1) * anchor._holds(box, position, lambda relation: 0.0)
        best = 0.0
        for other in anchor._near(box):
            holds_it = self._is_room and not anchor._is_room and kind == "with"
            is_other = not np.array_equal(position, other.position)
            related = 1.0 if holds_it else is_other * relations.BINARY[kind](box, other.box)
            related *= min(other.score / anchor._sure, 1) ** 2
            needs_room = holds_it or not (self._is_room or anchor._is_room)
            if related > best and (not needs_room or self._share_room(position, other.position)):
                best = related
        return best

    def _share_room(self, one: np.ndarray, other: np.ndarray) -> bool:
        first, second = self._room_at(*one), self._room_at(*other)
        return bool(first == second or min(first, second) < 0)

    def _distance(self, box: Box, relation: Relation) -> float:
        """To the nearest anchor (m)."""
        if not relation.anchors:
            return float(box.distance(self._robot))
        gaps = [relations.gaps(box, self._anchors[anchor]._likely_boxes) for anchor in relation.anchors]
        return float(np.fmin.reduce(np.concatenate(gaps), initial=np.nan))

    @cached_property
    def _sure(self) -> float:
        """The score from which a finding counts as an anchor in full."""
        return float(np.clip(max((finding.score for finding in self.findings), default=0), _LEAST_ANCHOR, LIKELY))

    @cached_property
    def _likely(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.score >= self._sure]

    @cached_property
    def _likely_boxes(self) -> Box:
        return stacked([finding.box for finding in self._likely])

    def _near(self, box: Box) -> list[Finding]:
        """Those within reach of a box that could count as anchors."""
        findings, boxes = self._possible
        return list(compress(findings, relations.gaps(box, boxes) < _REACH))

    @cached_property
    def _possible(self) -> tuple[list[Finding], Box]:
        findings = [finding for finding in self.findings if finding.score >= self._sure / 4]
        return findings, stacked([finding.box for finding in findings])


def _instead(concept: Concept, concept_of: ConceptOf, phrase: str, is_purpose: bool) -> Concept:
    return concept if phrase == concept.name else concept_of(phrase, is_purpose)


def _ranked(findings: list[Finding]) -> list[Finding]:
    return sorted(findings, key=lambda finding: -finding.score)


def _only_least(findings: list[Finding], costs: list[float]) -> list[Finding]:
    """Of the likely ones, that with the least cost keeps its score. It is NaN without an anchor."""
    likely = [index for index, finding in enumerate(findings) if finding.score >= LIKELY and not np.isnan(costs[index])]
    winner = min(likely, key=costs.__getitem__, default=None)
    return [
        each if index == winner else replace(each, score=each.score * _RUNNER_UP) for index, each in enumerate(findings)
    ]


def _robot_position(map: Map) -> np.ndarray:
    """Where it is, or in a saved map where it last looked."""
    if map.frame is not None:
        return map.frame.T_world_camera.position
    return map.T_world_keyframe(map.keyframes[-1]).position if map.keyframes else np.zeros(3)
