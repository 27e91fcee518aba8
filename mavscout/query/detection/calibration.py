"""From a candidate's evidence to the probability that it is what was asked for, by logistic regression.

| evidence | meaning |
| --- | --- |
| `margin`, `lead` | `Concept.margin` and `Concept.lead` of its crops at full size, once it has been verified |
| `small_margin`, `small_lead` | the same of an object's small crops |
| `vote`, `blob_vote` | the log-odds of the segments' vote, over an object and at a blob's peak |
| `sightings` | the logarithm of how often an object was proposed |
| `cells`, `size` | the logarithms of a blob's count of cells, and of the diagonal of the box (m) |
| `relative_...` | that value less the greatest among the query's candidates: beside a real sofa, an armchair is none |

After suppression, a second regression weighs each thing in the light of the others:

| evidence | meaning |
| --- | --- |
| `own` | the log-odds of its best candidate |
| `advantage` | `Concept.advantage` of its crops and segments together: an armchair fits a rival of "sofa" better |
| `first` | 1 for the best thing, else 0 |
| `peers` | the logarithm of the expected number of true ones among the best five: some kinds come in numbers |
| `bulk` | the shortest side of the best thing (m) times its probability: a bulky kind is seen too well for doubt |

`benchmarks/language/calibrate.py` fits the weights.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit, logit

from mavscout.query.concept import Concept
from mavscout.query.detection.candidates import Candidate

Evidence = Mapping[str, float]
WEIGHTS: dict[str, dict[str, float]] = {
    "object": {
        "bias": 2.64,
        "small_margin": 0.46,
        "vote": 0.65,
        "sightings": -0.22,
        "size": -0.82,
        "relative_small_lead": 0.18,
    },
    "verified object": {
        "bias": 4.47,
        "margin": 0.74,
        "lead": -0.3,
        "vote": 0.38,
        "sightings": 0.35,
        "relative_small_lead": 0.02,
        "relative_vote": 0.21,
        "relative_lead": 0.28,
    },
    "blob": {"bias": -0.86, "blob_vote": 0.43, "cells": 0.37, "size": -0.28, "relative_blob_vote": 0.73},
    "verified blob": {"bias": -0.55, "margin": 0.07, "lead": 0.14, "blob_vote": 0.76, "relative_blob_vote": 1.18},
}
THING_WEIGHTS = {"bias": -0.75, "own": 0.62, "advantage": 0.31, "first": 1.21, "peers": 1.05, "bulk": -1.04}
_PEERS, _LEAST_PEERS = 5, 0.3
_MOST_BULK = 1.2
_CERTAINTY = 1e-4
_RELATIVE = "small_lead", "lead", "vote", "blob_vote"


def kind_of(evidence: Evidence) -> str:
    return "verified " * ("margin" in evidence) + ("blob" if "blob_vote" in evidence else "object")


def features(all_evidence: Sequence[Evidence]) -> list[Evidence]:
    """For all of a query's candidates: their evidence, and how far each falls short of the best."""
    best = {name: max((each[name] for each in all_evidence if name in each), default=0.0) for name in _RELATIVE}
    return [
        {"bias": 1.0, **each, **{f"relative_{name}": each[name] - best[name] for name in _RELATIVE if name in each}}
        for each in all_evidence
    ]


def score(candidates: Sequence[Candidate]) -> None:
    """Give each of a query's candidates its probability."""
    for candidate, values in zip(candidates, features([each.evidence for each in candidates]), strict=True):
        candidate.score = probability(values)


def probability(features: Evidence, weights: Mapping[str, Evidence] = WEIGHTS) -> float:
    return logistic(features, weights[kind_of(features)])


def thing_features(things: Sequence[Candidate], concept: Concept) -> list[Evidence]:
    """For what is left of a query's candidates after suppression, best first."""
    if not things:
        return []
    scores = np.array([thing.score for thing in things]).clip(_CERTAINTY, 1 - _CERTAINTY)
    advantages = concept.advantage(np.array([np.mean(thing.opinions, axis=0) for thing in things]))
    shared = {
        "bias": 1.0,
        "peers": np.log(np.sort(scores)[-_PEERS:].sum() + _LEAST_PEERS),
        "bulk": scores[0] * min(things[0].box.size.min(), _MOST_BULK),
    }
    return [
        shared | {"own": own, "advantage": advantage, "first": float(rank == 0)}
        for rank, (own, advantage) in enumerate(zip(logit(scores), advantages, strict=True))
    ]


def logistic(features: Evidence, weights: Evidence) -> float:
    return float(expit(sum(weight * features[name] for name, weight in weights.items())))
