"""With real weights, which are downloaded on first use."""

import pytest

from mavscout.perception.config import PerceptionConfig, load_encoder
from mavscout.query.concept import grounder_of
from mavscout.query.language import Relation, Target, parse
from mavscout.query.language.grounding import Grounder, Meaning
from tests.query.language.notation import cases


@pytest.fixture(scope="module")
def encoder():
    return load_encoder(PerceptionConfig(model="hf-hub:timm/ViT-B-16-SigLIP2"))


@pytest.fixture(scope="module")
def grounder(encoder):
    return grounder_of(encoder)


def of_kind(kind):
    pairs = [(text.partition(": "), names) for text, names in cases("meanings.txt")]
    return [(phrase, names.split(", ")) for (own, _, phrase), names in pairs if own == kind]


def is_among(phrase, names):
    return any(phrase == name or phrase.endswith(f" {name}") for name in names)


@pytest.mark.parametrize(
    ("phrase", "name"),
    [("shoe", "shoe"), ("Beds", "bed"), ("shelves", "shelf"), ("glasses", "glasses"), ("hamster", "hamster")],
)
def test_an_english_name_is_itself_in_the_singular(grounder, phrase, name):
    assert grounder.meaning(phrase) == Meaning({name: 1.0})


def test_attributes_are_kept(grounder):
    assert grounder.meaning("red chairs") == Meaning({"red chair": 1.0}, genus="chair")
    assert list(grounder.meaning("红色的沙发").phrases) == ["红色的沙发"]


def test_a_room_with_an_attribute_is_a_room(grounder):
    assert grounder.meaning("yellow kitchen").is_room
    assert not grounder.meaning("kitchen table").is_room


def test_a_foreign_name_is_joined_by_its_translation(grounder):
    assert grounder.meaning("冰箱").phrases == {"冰箱": 1.0, "refrigerator": 1.0}
    assert list(grounder.meaning("企鹅").phrases) == ["企鹅"]


@pytest.mark.parametrize(
    ("text", "name"), [("où est le pain ?", "bread"), ("Wo ist mein Hut?", "hat"), ("trova il cane", "dog")]
)
def test_a_word_is_read_in_the_language_of_its_sentence(grounder, text, name):
    request = parse(text)
    ((target,),) = request.steps
    assert name in grounder.meaning(target.phrase, caption=request.caption).phrases


def test_a_general_name_is_joined_by_its_kinds(grounder):
    phrases = grounder.meaning("furniture").phrases
    assert {"furniture", "chair", "bed"} <= set(phrases)
    assert not {"dog", "bedroom"} & set(phrases)


def test_rooms_are_told_from_things(grounder):
    assert [phrase for phrase, _ in of_kind("room") if not grounder.meaning(phrase).is_room] == []
    assert [phrase for phrase, _ in of_kind("name") if grounder.meaning(phrase).is_room] == []


def test_a_use_leads_to_what_serves_it_and_not_to_its_topic(grounder):
    phrases = grounder.meaning("something to drain the pasta", is_purpose=True).phrases
    assert "colander" in list(phrases)[:2]
    assert not {"pasta", "spaghetti"} & set(phrases)


def test_three_in_four_uses_have_a_right_thing_among_their_first_five(grounder):
    found = [
        any(is_among(phrase, names) for phrase in list(grounder.meaning(use, is_purpose=True).phrases)[:5])
        for use, names in of_kind("use")[::4]
    ]
    assert sum(found) >= 0.75 * len(found)


def test_a_use_leads_to_all_that_serves_it(grounder):
    assert {"chair", "sofa", "bench", "stool"} <= set(grounder.meaning("something to sit on", is_purpose=True).phrases)
    assert {"chair", "stool"} <= set(grounder.meaning("可以坐的东西", is_purpose=True).phrases)


def test_without_the_language_model_a_use_is_answered_with_a_warning(encoder, monkeypatch, tmp_path):
    monkeypatch.setattr("mavscout.perception.affordances.MODEL", str(tmp_path))
    with pytest.warns(UserWarning, match="cannot load the model"):
        assert "bed" in Grounder(encoder).meaning("somewhere to sleep", is_purpose=True).phrases


def test_an_owner_that_is_a_room_means_in(grounder):
    def read(text):
        return grounder.with_rooms(parse(text).steps[0][0])

    assert read("la silla de la cocina") == Target("silla", relations=(Relation("in", (Target("cocina"),)),))
    assert read("стул на кухне").relations == (Relation("in", (Target("кухне"),)),)
    assert read("la porte du four").phrase == "porte du four"


def test_a_room_before_a_noun_says_where_the_thing_usually_is(grounder):
    assert grounder.with_rooms(Target("bedroom window")) == Target("window", usual_room="bedroom")
    assert grounder.with_rooms(Target("kitchen scale")) == Target("kitchen scale", usual_room="kitchen")
    assert grounder.with_rooms(Target("living room")) == Target("living room")


def test_a_rare_name_is_joined_by_its_usual_synonym(grounder):
    assert "refrigerator" in grounder.meaning("icebox").phrases


def test_a_name_of_both_a_room_and_a_thing_may_be_either(grounder):
    assert grounder.meaning("closet").may_be_thing
    assert not grounder.meaning("bathroom").may_be_thing
