"""With real weights, which are downloaded on first use."""

import pytest

from mavscout.perception.config import PerceptionConfig, load_encoder
from mavscout.query.concept import grounder_of
from mavscout.query.language import parse
from mavscout.query.language.review import reviewed


def read(text):
    return reviewed(parse(text), text, grounder_of(load_encoder(PerceptionConfig())))


@pytest.mark.parametrize(
    "text",
    ["the red chair next to the window", "what is on the desk?", "find a boombox, then the sofa", "ein Stuhl im Flur"],
)
def test_a_sound_reading_stands(text):
    assert read(text) == parse(text)


@pytest.mark.parametrize(
    ("text", "name"),
    [("my uncle swears he put the teddy bear back", "teddy bear"), ("any three ladders will do", "ladders")],
)
def test_a_thing_is_taken_from_a_sentence_that_the_grammar_misreads_and_the_rest_is_named(text, name):
    request = read(text)
    ((target,),) = request.steps
    assert target.phrase == name
    assert request.ignored


def test_a_condition_that_names_nothing_is_set_aside():
    request = read("I wonder where the kettle has got to")
    ((target,),) = request.steps
    assert (target.phrase, target.relations) == ("kettle", ())
    assert "got to" in request.describe().partition("Not understood")[2]


def test_a_sentence_that_names_nothing_wanted_is_a_need():
    ((target,),) = read("where do the used towels go").steps
    assert target.is_purpose


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("my nephew's been asking about the xylophone, any sign of it?", ["xylophone"]),
        ("i have to water the lawn, where's the hose", ["hose"]),
        ("the microwave can wait, the printer first", ["printer", "microwave"]),
        ("1. kettle 2. printer", ["kettle", "printer"]),
        ("a round pendant lamp", ["round pendant lamp"]),
        ("a desk with a glass top and steel legs", ["desk"]),
    ],
)
def test_each_step_is_a_thing_that_was_asked_for(text, names):
    request = read(text)
    assert [[target.phrase for target in step] for step in request.steps] == [[name] for name in names]
    assert not request.caption
