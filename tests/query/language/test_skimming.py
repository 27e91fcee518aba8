import random

import pytest

from mavscout.query.language.skimming import Skimmed
from tests.query.language.notation import cases

THINGS = {"kettle", "ladder", "oven", "garage", "shelf", "clock", "trash can", "lead", "point"}


def skim(text):
    return Skimmed(text, lambda word: word.lower() in THINGS)


@pytest.mark.parametrize(
    ("text", "understood"),
    [
        ("the ladder last, the kettle first", '"kettle"; then "ladder"'),
        ("see to the oven once you have done the clock", '"clock"; then "oven"'),
        ("get the oven, but the ladder before that", '"ladder"; then "oven"'),
        ("lead the way to that old trash can of ours", '"old trash can"'),
        ("the kettle's gone missing", '"kettle"'),
        ("not the oven, the kettle", '"kettle"'),
        ("point out the clock", '"clock"'),
        ("a ladder should be in the garage apparently", '"ladder" in "garage"'),
        ("the shelf the clock is standing on", '"shelf" with "clock"'),
        ("never mind the oven, a kettle or a clock", '"kettle" or "clock"'),
    ],
)
def test_things_are_read_with_their_conditions_in_the_order_in_which_they_are_wanted(text, understood):
    skimmed = skim(text)
    assert skimmed.request(skimmed.mentions).describe().startswith(f"Looking for {understood}.")


def test_what_is_left_out_is_named():
    skimmed = skim("grandpa hid the clock behind the oven")
    assert skimmed.request(skimmed.mentions).ignored == ("grandpa hid", "behind the oven")


def test_a_thing_that_is_only_told_of_is_not_asked_for():
    assert [each.is_asked for each in skim("the oven is broken, find the kettle").mentions] == [False, True]


def test_any_jumble_of_words_is_skimmed():
    draw = random.Random(0)
    words = " ".join(text for text, _ in cases("requests.txt") if text.isascii()).split() + [*sorted(THINGS)] * 30
    for length in [*range(14)] * 40 + [200]:
        skimmed = skim(" ".join(draw.choices(words, k=length)))
        assert not skimmed.mentions or skimmed.request(skimmed.mentions).steps
