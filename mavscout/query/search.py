"""Asking a map a question, in words or with a picture."""

import copy
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mavscout.core.errors import InputError
from mavscout.core.words import check_query
from mavscout.mapping.map import Map
from mavscout.mapping.segments.memory import Cells
from mavscout.perception.config import load_encoder
from mavscout.perception.encoder import Encoder
from mavscout.query import segments
from mavscout.query.concept import Concept, concept_of, grounder_of, literal_concept, picture_concept
from mavscout.query.finding import Finding, Findings
from mavscout.query.language import Request, Target, parse
from mavscout.query.language.actionable import actionable
from mavscout.query.language.grounding import BUILDINGS
from mavscout.query.language.review import reviewed
from mavscout.query.resolver import Resolver

_GUESSES = 3
_LEAST_GUESS = 0.02


class Search:
    """A request to a map. It follows the map: each call answers from the map as it stands."""

    def __init__(self, map: Map, what: str | np.ndarray, encoder: Encoder | None = None) -> None:
        """`what` is words, or an RGB picture. By default the `encoder` that made the map is loaded, once a process."""
        if map.encoder is None:
            raise InputError("this map holds geometry alone, made with perception.mode none; it cannot answer a query")
        self.map = map
        self.encoder = encoder or load_encoder(map.perception)
        """The model, to embed words and pictures of your own."""
        self.text = check_query(what) if isinstance(what, str) else "picture"
        self._picture = None if isinstance(what, str) else picture_concept(what, self.encoder)
        self._is_literal = map.perception.similarity == "cosine"
        self.request = self._parsed()
        """How the words were understood. `request.describe()` says so in a line, and names what was not."""
        self.concepts = self._concepts_of(self.request)

    def findings(self) -> Findings:
        """Those that reach `perception.threshold`, best first. For "this, then that" they come step by step."""
        return Findings(self.inquire()())

    def guesses(self) -> Findings:
        """The best few of those that do not."""
        threshold = self.map.perception.threshold
        weak = [finding for finding in self._resolving()() if _LEAST_GUESS <= finding.score < threshold]
        return Findings(sorted(weak, key=lambda finding: -finding.score)[:_GUESSES])

    def similarities(self) -> np.ndarray:
        """For each segment id: how much it looks like what is asked for, from 0 to 1. Relations play no part."""
        each = [segments.similarities(self.map, concept) for concept in self.concepts]
        return np.max(each, axis=0) if each else np.zeros(len(self.map.segments))

    def heat(self, points: np.ndarray) -> np.ndarray:
        """The similarity at (n, 3) points of the map's surface."""
        return np.asarray(self.similarities()[self.map.segments_at(points)])

    def cell_heat(self, cells: Cells) -> np.ndarray:
        """For one of CrossMaps' memories: each cell's similarity times its coherence."""
        heat = np.zeros(len(cells.points))
        for concept in self.concepts:
            embeddings = cells.embeddings
            heat = np.maximum(
                heat, embeddings @ concept.texts[0] if self._is_literal else concept.similarity(embeddings)
            )
        return np.asarray(heat * cells.coherence)

    def inquire(self) -> Callable[[], list[Finding]]:
        """Read the map now. The rest of `findings`, which may need the model, can run later and in any thread."""
        resolve = self._resolving()
        threshold = self.map.perception.threshold
        return lambda: [finding for finding in resolve() if finding.score >= threshold]

    def steps(self) -> list[list[Search]]:
        """For "this and this, then that": a search for each thing that must be found, step by step."""
        steps: list[list[list[Target]]] = []
        for step in self.request.steps:
            steps.append([])
            for target in step:
                if not (target.is_alternative and steps[-1]):
                    steps[-1].append([])
                steps[-1][-1].append(target)
        if sum(map(len, steps)) <= 1:
            return [[self]]
        return [[self._for_only(targets) for targets in step] for step in steps]

    @property
    def count(self) -> int:
        """How many were asked for, as in "two chairs"."""
        return max((target.count or 1 for step in self.request.steps for target in step), default=1)

    def _parsed(self) -> Request:
        if self._picture is not None:
            return Request(((Target(self.text),),))
        request = parse(self.text)
        if self.map.perception.mode != "model" or self._is_literal:
            return actionable(request, lambda phrase: phrase.lower() in BUILDINGS)
        grounder = grounder_of(self.encoder)
        steps = tuple(tuple(map(grounder.with_rooms, step)) for step in request.steps)
        return reviewed(actionable(replace(request, steps=steps), grounder.is_building), self.text, grounder)

    def _for_only(self, targets: list[Target]) -> Search:
        part = copy.copy(self)
        part.request = Request((tuple(targets),), caption=self.request.caption)
        part.concepts = self._concepts_of(part.request)
        return part

    def _concepts_of(self, request: Request) -> list[Concept]:
        return [self._concept(each.phrase, each.is_purpose) for step in request.steps for each in step if each.phrase]

    def _concept(self, phrase: str, is_purpose: bool) -> Concept:
        if self._picture is not None:
            return self._picture
        if self._is_literal:
            return literal_concept(phrase, self.encoder)
        return concept_of(phrase, is_purpose, self.encoder, self.request.caption)

    def _resolving(self) -> Callable[[], list[Finding]]:
        steps = [
            [Resolver(self.map, self.encoder, target, self._concept) for target in step] for step in self.request.steps
        ]

        def resolve() -> list[Finding]:
            found = ([finding for resolver in step for finding in resolver.findings] for step in steps)
            return [replace(each, query=self.text) for step in found for each in _merged(step)]

        return resolve


def _merged(findings: list[Finding]) -> list[Finding]:
    """Best first. A thing that answers under two names, as in "a sofa or a couch", is there once."""
    kept: list[Finding] = []
    for one in sorted(findings, key=lambda finding: -finding.score):
        others = (other for other in kept if other.name != one.name)
        if not any(other.box.contains(one.position) and one.box.contains(other.position) for other in others):
            kept.append(one)
    return kept
