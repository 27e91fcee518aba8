"""Finding the things of one kind: gather candidates, verify the likeliest, and keep one for each thing."""

from collections.abc import Callable

from mavscout.mapping.map import Map
from mavscout.mapping.segments.keyframe_index import KeyframeIndex
from mavscout.query import segments
from mavscout.query.concept import Concept
from mavscout.query.detection.calibration import score
from mavscout.query.detection.candidates import Candidate, from_objects, of_blob
from mavscout.query.detection.suppression import completed, distinct
from mavscout.query.detection.views import embed_views
from mavscout.query.detection.votes import blobs

_LEAST_VOTE = 0.25
"""Of a blob. It is fixed, so that no score depends on the threshold."""
_LEAST_COSINE = 0.24
"""Likewise, for raw cosines."""
_VERIFIED = 6, 10
"""How many crops a query shows to the model at full size, without attributes and with them."""
_DOUBTFUL = 0.002
"""A candidate with less probability is not worth verifying."""
_RUNNER_UP = 0.3
"""A second candidate for one thing is worth verifying as much as a first with this share of its probability."""
_UNCHECKED = 0.4


class Detector:
    """It reads the map when it is made. `detect`, which may need the model, can run later and in any thread."""

    def __init__(self, map: Map, concept: Concept) -> None:
        perception = map.perception
        self._concept = concept
        self._is_calibrated = perception.mode == "model" and perception.similarity == "probability"
        self._verifies = self._is_calibrated and perception.second_look
        similarities = segments.similarities(map, concept)
        self._blobs = blobs(map, similarities, _LEAST_COSINE if perception.similarity == "cosine" else _LEAST_VOTE)
        self._keyframes = KeyframeIndex(map)
        self._objects = from_objects(map, concept, similarities) if self._is_calibrated else []

    def detect(self, wanted: Callable[[Candidate], bool] = lambda candidate: True) -> list[Candidate]:
        """Best first, with no threshold. Only the `wanted` candidates compete, such as those in one room."""
        candidates = self.candidates(wanted)
        return completed(distinct(candidates), candidates)

    def candidates(self, wanted: Callable[[Candidate], bool] = lambda candidate: True) -> list[Candidate]:
        """All that were considered, with their scores."""
        candidates = [of_blob(self._keyframes, blob) for blob in self._blobs] + self._objects
        candidates = [candidate for candidate in candidates if candidate.views and wanted(candidate)]
        if not self._is_calibrated:
            return candidates
        score(candidates)
        if self._verifies:
            self._verify(_worth_verifying(candidates)[: _VERIFIED[self._concept.has_attributes]])
            score(candidates)
        for candidate in candidates:
            candidate.fits = self._fits(candidate)
            candidate.score *= candidate.fits
        return candidates

    def _verify(self, candidates: list[Candidate]) -> None:
        """Show the model each one's best crop at full size."""
        concept = self._concept
        embeddings = embed_views([candidate.views[0] for candidate in candidates], concept.encoder)
        margins, leads = concept.margin(embeddings), concept.lead(embeddings)
        for candidate, embedding, margin, lead in zip(candidates, embeddings, margins, leads, strict=True):
            candidate.evidence |= {"margin": margin, "lead": lead}
            candidate.embedding = embedding

    def _fits(self, candidate: Candidate) -> float:
        """Only a crop at full size tells attributes well. Without one, they are in doubt."""
        if "margin" in candidate.evidence and candidate.embedding is not None:
            return float(self._concept.fits(candidate.embedding[None])[0])
        return _UNCHECKED if self._verifies and self._concept.has_attributes else 1.0


def _worth_verifying(candidates: list[Candidate]) -> list[Candidate]:
    """The best of each thing, and then the runners-up."""
    likely = [candidate for candidate in candidates if candidate.score > _DOUBTFUL]
    firsts = distinct(likely)
    seconds = distinct([candidate for candidate in likely if candidate not in firsts])
    return sorted(firsts + seconds, key=lambda each: -each.score * (1 if each in firsts else _RUNNER_UP))
