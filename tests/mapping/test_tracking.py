import numpy as np

from mavscout.mapping.segments.tracking import track


def image(**regions):
    """100 x 100, from `n<id>=(top, bottom, left, right)` in order."""
    ids = np.zeros((100, 100), np.int32)
    for name, (top, bottom, left, right) in regions.items():
        ids[top:bottom, left:right] = int(name[1:])
    return ids


CAR, WHEEL = (20, 70, 10, 90), (55, 70, 20, 35)


def test_a_proposal_keeps_the_id_that_it_overlaps_and_a_new_one_gets_the_next():
    ids = track(image(n1=(0, 50, 0, 50), n2=(60, 90, 60, 90)), image(n7=(0, 50, 10, 60)), 20)
    np.testing.assert_array_equal(ids, image(n7=(0, 50, 0, 50), n20=(60, 90, 60, 90)))


def test_a_wheel_survives_a_proposal_for_the_whole_car():
    rendered = image(n3=CAR, n4=WHEEL)
    np.testing.assert_array_equal(track(image(n1=CAR), rendered, 20), rendered)


def test_a_wheel_splits_off_a_car_unless_told_not_to():
    proposals = image(n1=CAR, n2=WHEEL)
    np.testing.assert_array_equal(track(proposals, image(n3=CAR), 20), image(n3=CAR, n20=WHEEL))
    np.testing.assert_array_equal(track(proposals, image(n3=CAR), 20, oversegment=False), image(n3=CAR))


def test_a_speck_is_dropped():
    assert not track(image(n1=(0, 2, 0, 2)), image(), 20).any()
