"""Finding the things of one kind: gather candidates, verify the likeliest, and keep one for each thing."""

from collections.abc import Callable
from itertools import islice

from mavscout.mapping.map import Map
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.query import segments
from mavscout.query.concept import Concept
from mavscout.query.detection.calibration import THING_WEIGHTS, logistic, score, thing_features
from mavscout.query.detection.candidates import Candidate, from_objects, of_blob, segment_embeddings
from mavscout.query.detection.suppression import completed, distinct
from mavscout.query.detection.views import embed_views
from mavscout.query.detection.votes import blobs

_LEAST_VOTE = 0.25
"""Of a blob. It is fixed, so that no score depends on the threshold."""
_LEAST_COSINE = 0.24
"""Likewise, for raw cosines."""
CROPS = 4
"""How many a request shows to the model at full size. They take most of its time."""
DOUBTFUL = 0.002
"""A candidate with less probability is neither verified nor weighed."""
_LEAST_SCORE = 0.02
"""A thing with less is not returned."""
_RUNNER_UP = 0.3
"""A second candidate for one thing is worth verifying as much as a first with this share of its probability."""
LIKELY = 0.4
"""A thing with this score competes to be the one that a description means."""
_LEAST_FIT = 0.5
"""Unless the best fits less well than this."""
UNCHECKED = 0.4
"""The probability of an attribute that no crop has shown."""


class Detector:
    """It reads the map when it is made. `detect`, which may need the model, can run later and in any thread."""

    def __init__(self, map: Map, concept: Concept, crops: int = CROPS) -> None:
        perception = map.perception
        self._concept = concept
        self._crops = crops
        self._is_calibrated = perception.mode == "model" and perception.similarity == "probability"
        self._verifies = self._is_calibrated and perception.second_look
        similarities = segments.similarities(map, concept)
        self._blobs = blobs(map, similarities, _LEAST_COSINE if perception.similarity == "cosine" else _LEAST_VOTE)
        self._blob_segments = segment_embeddings(map, [blob.points for blob in self._blobs])
        self._keyframes = KeyframeIndex(map)
        self._objects = from_objects(map, concept, similarities) if self._is_calibrated else []

    def detect(self, wanted: Callable[[Candidate], bool] = lambda candidate: True) -> list[Candidate]:
        """Best first, whatever the threshold. Only the `wanted` candidates compete, such as those in one room."""
        candidates = self.candidates(wanted)
        things = completed(distinct(candidates), candidates)
        if not self._is_calibrated:
            return [thing for thing in things if thing.look()]
        things = [thing for thing in things if thing.score > DOUBTFUL]
        for thing, features in zip(things, thing_features(things, self._concept), strict=True):
            thing.score = logistic(features, THING_WEIGHTS)
        best = best_fit([thing.fits for thing in things if thing.score >= LIKELY])
        for thing in things:
            thing.fits = min(thing.fits / best, 1)
        things = [thing for thing in things if thing.score * thing.fits > _LEAST_SCORE and thing.look()]
        return sorted(things, key=lambda thing: -thing.score * thing.fits)

    def candidates(self, wanted: Callable[[Candidate], bool] = lambda candidate: True) -> list[Candidate]:
        """All that were considered, with their scores."""
        candidates = [of_blob(self._keyframes, *each) for each in zip(self._blobs, self._blob_segments, strict=True)]
        candidates += self._objects
        candidates = [candidate for candidate in candidates if wanted(candidate)]
        if not self._is_calibrated:
            return candidates
        score(candidates)
        if self._verifies:
            self._verify(list(islice((each for each in _worth_verifying(candidates) if each.look()), self._crops)))
            score(candidates)
        for candidate in candidates:
            candidate.fits = self._fits(candidate)
        return candidates

    def _verify(self, candidates: list[Candidate]) -> None:
        """Show the model each one's best crop at full size."""
        concept = self._concept
        embeddings = embed_views([candidate.view for candidate in candidates], concept.encoder)
        margins, leads = concept.margin(embeddings), concept.lead(embeddings)
        for candidate, embedding, margin, lead in zip(candidates, embeddings, margins, leads, strict=True):
            candidate.evidence |= {"margin": margin, "lead": lead}
            candidate.embedding = embedding
            candidate.opinions.append(embedding)

    def _fits(self, candidate: Candidate) -> float:
        """Only a crop tells attributes well. Without one, they are in doubt."""
        if candidate.embedding is not None:
            return float(self._concept.fits(candidate.embedding[None])[0])
        return UNCHECKED if self._verifies and self._concept.has_attributes else 1.0


def best_fit(fits: list[float]) -> float:
    """What to divide the fits of a description by: it is meant to tell things of a kind apart, so the best will do."""
    return max([*fits, _LEAST_FIT])


def _worth_verifying(candidates: list[Candidate]) -> list[Candidate]:
    """The best of each thing, and then the runners-up."""
    likely = [candidate for candidate in candidates if candidate.score > DOUBTFUL]
    firsts = distinct(likely)
    shares = dict.fromkeys(firsts, 1.0)
    shares |= dict.fromkeys(distinct([candidate for candidate in likely if candidate not in shares]), _RUNNER_UP)
    return sorted(shares, key=lambda each: -each.score * shares[each])
