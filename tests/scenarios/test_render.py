import numpy as np

from tests.views import two_rooms, view

EYE = 0.5, 2.45, 1.2


def test_a_thing_casts_no_halo_on_the_wall_far_behind_it():
    bare = view(two_rooms(), EYE)
    seen = view(two_rooms(box=((1.2, 2.35, 1.1), (1.3, 2.55, 1.3))), EYE)
    behind = seen.depth == bare.depth
    assert 200 < np.count_nonzero(~behind) < 2000
    middle = np.s_[35:85, 64:96]
    assert np.array_equal(seen.colour[middle][behind[middle]], bare.colour[middle][behind[middle]])


def test_a_corner_is_darker_than_the_walls_that_meet_in_it():
    row = view(two_rooms(), (1.0, 1.0, 1.2), yaw=-0.75 * np.pi).colour[60].astype(int).sum(1)
    assert row[79] < row[70] - 20
    assert row[80] < row[89] - 20
