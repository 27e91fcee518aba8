import numpy as np

from mavscout.query.detection.calibration import THING_WEIGHTS, logistic, thing_features
from mavscout.query.detection.candidates import Candidate
from mavscout.query.detection.suppression import distinct


def candidate(low, high, score, advantage=0.0, **evidence):
    corners = np.array([low, high], float)
    return Candidate(corners, corners.mean(0), lambda: None, evidence, [np.array([advantage])], score=score)


class FirstComponent:
    def advantage(self, embeddings):
        return embeddings[:, 0]


def scores(things):
    return [logistic(features, THING_WEIGHTS) for features in thing_features(things, FirstComponent())]


def test_the_ends_of_one_large_thing_are_one_finding_even_if_one_sticks_out_of_its_blob():
    head, foot = candidate((0, 0, 0), (0.2, 1.4, 1), 0.95), candidate((1.9, 0, 0.3), (2.1, 1.4, 1.4), 0.9)
    whole = candidate((0, 0, 0), (2, 1.4, 0.6), 0.7, blob_vote=1.5)
    other = candidate((3, 0, 0), (5, 1.4, 0.6), 0.8)
    assert distinct([whole, foot, other, head]) == [head, other]


def test_a_thing_that_a_rival_noun_fits_better_falls_below_the_threshold():
    best = candidate((0, 0, 0), (2, 1, 0.9), 0.95, advantage=2)
    alike, rival = (candidate((3, 0, 0), (4, 1, 0.9), 0.8, advantage) for advantage in (2, -2))
    assert scores([best, alike])[1] > 0.4 > scores([best, rival])[1]


def test_a_score_does_not_grow_with_the_size_of_the_map():
    things = [candidate((3 * n, 0, 0), (3 * n + 1, 1, 1), 0.8) for n in range(100)]
    assert scores(things)[:10] == scores(things[:10])
