import random

import pytest

from mavscout.perception.nouns import nouns
from mavscout.query.language import Relation, Request, Target, parse
from tests.query.language.notation import cases, written


@pytest.mark.parametrize(("text", "meaning"), cases("requests.txt"))
def test_a_request_is_understood(text, meaning):
    assert written(parse(text)) == meaning


def test_nine_in_ten_requests_that_came_after_the_grammar_are_understood():
    later = cases("later_requests.txt")
    assert sum(written(parse(text)) == meaning for text, meaning in later) >= 0.9 * len(later)


def test_a_bare_name_is_one_target_with_that_phrase():
    assert [name for name in nouns() if parse(name) != Request(((Target(name),),))] == []


def test_a_use_keeps_its_words_without_its_place():
    kitchen = Relation("in", (Target("kitchen"),))
    assert parse("Find something to sit on in the kitchen").steps == (
        (Target("something to sit on", is_purpose=True, relations=(kitchen,)),),
    )


@pytest.mark.parametrize(
    ("text", "genitive"),
    [("la silla de la cocina", ("silla", "cocina")), ("厨房的椅子", ("椅子", "厨房")), ("cuarto de baño", None)],
)
def test_a_genitive_names_its_head_and_its_owner(text, genitive):
    assert parse(text).steps[0][0].genitive == genitive


def test_the_description_says_what_was_understood_and_names_what_was_not():
    request = parse("Find two red chairs upstairs, not in the hall, then the box behind the door")
    assert request.ignored == ("behind the door",)
    assert request.describe() == (
        'Looking for 2 "red chairs" not in "hall", upstairs; then "box". Not understood: "behind the door".'
    )


def test_any_jumble_of_words_is_read_to_its_end():
    draw = random.Random(0)
    texts = [text for text, _ in cases("requests.txt")]
    for pieces, space in [(" ".join(texts).split(), " "), ([c for c in "".join(texts) if c > "\u4e00"], "")]:
        for length in [*range(12)] * 30 + [300]:
            assert parse(space.join(draw.choices(pieces, k=length))).describe()


@pytest.mark.parametrize("text", ["a cup on " * 110, "not " * 240, "a box except " * 75, "桌子上的" * 240])
def test_deep_nesting_does_not_overflow_the_stack(text):
    assert parse(text).describe()
