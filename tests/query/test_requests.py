"""Requests with conditions, answered from a map of true labels."""

import pytest

from mavscout import Search
from tests.views import mapped, tour, two_rooms

THINGS = {
    "table": ((0.3, 0.2, 0), (1.4, 1.0, 0.7)),
    "lamp1": ((0.7, 0.5, 0.7), (1.0, 0.8, 1.1)),
    "lamp2": ((5.4, 2.4, 0), (5.8, 2.8, 1.3)),
    "chair1": ((1.6, 0.2, 0), (2.0, 0.6, 0.8)),
    "chair2": ((4.2, 0.2, 0), (4.9, 0.9, 1.0)),
}


@pytest.fixture(scope="module")
def map():
    return mapped(tour(two_rooms(**THINGS), (1.5, 2.4, 1.2), (2.4, 1.6, 1.0), (3.8, 2.2, 1.2), (5.3, 1.5, 1.0))).map


def names(findings):
    """Of the things that they lie in."""
    return [
        name
        for finding in findings
        for name, (low, high) in THINGS.items()
        if all(a - 0.1 <= x <= b + 0.1 for a, x, b in zip(low, finding.position, high, strict=True))
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("the chair in the bathroom", ["chair2"]),
        ("a chair that is not in the bathroom", ["chair1"]),
        ("the lamp on the table", ["lamp1"]),
        ("the table under the lamp", ["table"]),
        ("the chair next to the table", ["chair1"]),
        ("the lamp farthest from the table", ["lamp2"]),
        ("the chair nearest to me", ["chair2"]),
        ("the smallest chair", ["chair1"]),
        ("the table, then the chair in the bathroom", ["table", "chair2"]),
        ("is there a table in this apartment?", ["table"]),
        ("explore the house and find the table", ["table"]),
        ("look around and find the table", ["table"]),
        ("the table or the tables", ["table"]),
        ("a chair within 1 m of the table", ["chair1"]),
        ("the chair upstairs", []),
        ("the chair in the kitchen", []),
        ("the chair nearest to the piano", []),
    ],
)
def test_conditions_pick_the_right_one(map, text, expected):
    assert names(Search(map, text).findings()) == expected


def test_a_plural_finds_all_and_a_room_is_known_by_what_is_in_it(map):
    assert sorted(names(Search(map, "where are the chairs?").findings())) == ["chair1", "chair2"]
    assert len(Search(map, "the bedroom with a table").findings()) == 1
    assert Search(map, "the bathroom with a table").findings() == []


def test_what_cannot_be_acted_on_is_named(map):
    search = Search(map, "the chair behind the table")
    assert search.request.describe() == 'Looking for "chair". Not understood: "behind the table".'
    assert Search(map, "a chair 2 m from the table").request.ignored == ("the distance 2 m",)
    assert Search(map, "not orange").request.describe() == 'Looking for nothing. Not understood: "not orange".'


def test_what_falls_short_is_offered_as_a_guess(map):
    search = Search(map, "the smallest chair")
    assert names(search.guesses()) == ["chair2"]


def test_steps_hold_a_search_for_each_thing_that_must_be_found(map):
    steps = Search(map, "two chairs and a table, then a lamp or a sofa").steps()
    assert [[(len(each.concepts), each.count) for each in step] for step in steps] == [[(1, 2), (1, 1)], [(2, 1)]]
