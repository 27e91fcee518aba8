"""Fits the weights in `mavscout/query/detection/calibration.py` on the tuning split, and prints them.

    python benchmarks/language/calibrate.py OUT

OUT is the folder of `run.py`, with the tuning split's maps in it. Every label, prop and absent thing is asked of each
map. A candidate is true if it would be a true finding. `THING_WEIGHTS` suit the `WEIGHTS` that are in the package, so
run it again after changing those.
"""

import argparse
import json
from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import nyu
from scipy.optimize import minimize
from scipy.special import log_expit
from splits import SPLITS
from truth import STRUCTURE, load_truth

from mavscout import Search, load_map
from mavscout.query.detection.calibration import THING_WEIGHTS, WEIGHTS, features, kind_of, probability, thing_features
from mavscout.query.detection.detector import DOUBTFUL, Detector
from mavscout.query.detection.suppression import completed, distinct

SPLIT = SPLITS["tuning"]
_ROUNDS = 3
_PROP_WEIGHT = 2.0
"""A home has several of each piece of furniture and one of each prop, and people ask for both."""
_PHOTOGRAPH_WEIGHT = 2.0
"""They are few, and the only real pictures."""
_PENALTY = 1.0
"""On the square of each weight."""


class Question(NamedTuple):
    concept: object
    candidates: list
    answers: dict
    """For each candidate: the things that it would be a true finding of."""
    weight: float


def ask(map, text, things_at, weight=1.0):
    (concept,) = Search(map, text).concepts
    candidates = [] if concept.is_room else Detector(map, concept).candidates()
    return Question(concept, candidates, {each: things_at(each.position) for each in candidates}, weight)


def questions(out, scenes, own_props):
    yield from of_homes(out, scenes, SPLIT)
    if own_props:
        yield from of_homes(out, scenes, SPLIT.with_props(own_props))
    map = load_map(out / SPLIT.name / "nyu")
    for name in nyu.CLASSES:
        yield ask(map, name, lambda position, name=name: [object()] * nyu.is_true(position, name), _PHOTOGRAPH_WEIGHT)


def of_homes(out, scenes, split):
    for flight in split.flights:
        map = load_map(out / split.name / flight.name)
        truth = load_truth(scenes / split.name / f"{flight.name}.glb")
        for label in sorted({thing.label for thing in truth.objects} - STRUCTURE):
            if label in split.props or not split.own_props:
                weight = _PROP_WEIGHT if label in split.props else 1.0
                yield ask(map, label.replace("_", " "), partial(found_at, truth.resolve(label)), weight)
        for text in split.absent:
            yield ask(map, text, lambda position: [])


def found_at(things, position):
    return [thing for thing in things if thing.found_by(position[None])[0]]


def examples(asked, weights):
    """By kind: the features, truth and weight of what survives suppression. A second finding of a thing is left out."""
    by_kind = defaultdict(list)
    for _, candidates, answers, weight in asked:
        values = dict(zip(candidates, features([each.evidence for each in candidates]), strict=True))
        for candidate in candidates:
            candidate.score = probability(values[candidate], weights)
        found = set()
        for candidate in distinct(candidates):
            new = [thing for thing in answers[candidate] if thing not in found]
            found.update(new[:1])
            if new or not answers[candidate]:
                for kind in {kind_of(candidate.evidence), kind_of(candidate.evidence).removeprefix("verified ")}:
                    by_kind[kind].append((values[candidate], bool(new), weight))
    return by_kind


def thing_examples(asked):
    """The same for the second regression, from the scores that the package gives. A second finding is false."""
    for concept, candidates, answers, weight in asked:
        kept = [candidate for candidate in distinct(candidates) if candidate.score > DOUBTFUL]
        found = set()
        for candidate, values in zip(kept, thing_features(completed(kept, candidates), concept), strict=True):
            new = [thing for thing in answers[candidate] if thing not in found]
            found.update(new[:1])
            yield values, bool(new), weight


def fit(rows, names):
    values = np.array([[each[name] for name in names] for each, _, _ in rows])
    signs = np.array([1 if true else -1 for _, true, _ in rows])
    counts = np.array([weight for _, _, weight in rows])
    penalties = _PENALTY * (np.array(names) != "bias")
    best = minimize(lambda w: penalties @ w**2 - counts @ log_expit(signs * (values @ w)), np.zeros(len(names))).x
    return dict(zip(names, best.round(2).tolist(), strict=True))


def calibrated(asked):
    """What survives depends on the weights, so they are fitted in rounds."""
    weights = WEIGHTS
    for _ in range(_ROUNDS):
        by_kind = examples(asked, weights)
        weights = {kind: fit(by_kind[kind], list(names)) for kind, names in WEIGHTS.items()}
    return weights


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scenes", type=Path, help="as given to run.py")
    parser.add_argument("--props", type=Path, help="as given to a second run.py, whose maps then count too")
    arguments = parser.parse_args()
    asked = list(questions(arguments.out, arguments.scenes or arguments.out / "scenes", arguments.props))
    print("THING_WEIGHTS =", json.dumps(fit(list(thing_examples(asked)), list(THING_WEIGHTS))))
    print("WEIGHTS =", json.dumps(calibrated(asked), indent=4))


if __name__ == "__main__":
    main()
