import numpy as np

from mavscout.slam.place_recognition import PlaceIndex


def test_places_are_told_apart_however_much_they_have_in_common():
    rng, places = np.random.default_rng(4), PlaceIndex()
    assert places.search(np.ones(64)) == []
    embeddings = 10 + rng.normal(size=(40, 64))
    for keyframe, embedding in enumerate(embeddings):
        places.add(keyframe, embedding)
    (best, similarity), (_, next_best), *_ = places.search(embeddings[7] + rng.normal(0, 0.3, 64))
    assert best == 7
    assert similarity > next_best + 0.3
    assert {keyframe for keyframe, _ in places.search(embeddings[7], before=5)} == set(range(5))
