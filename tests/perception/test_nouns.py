from mavscout.perception.nouns import definitions, nouns


def test_there_are_about_fifteen_hundred_distinct_names_of_one_or_two_words():
    assert 1200 <= len(set(nouns())) == len(nouns()) <= 1600
    assert all(name.islower() and len(name.split()) <= 2 for name in nouns())


def test_common_things_of_each_kind_are_named():
    assert {"chair", "bottle", "truck", "dog", "bread", "tree", "person", "living room"} <= set(nouns())


def test_rare_breeds_professions_and_the_most_general_words_are_not():
    assert not {"affenpinscher", "plumber", "device", "and"} & set(nouns())


def test_a_noun_has_the_definition_of_each_of_its_senses():
    assert any("rodent" in sense for sense in definitions()["mouse"])
    assert any("cursor" in sense for sense in definitions()["mouse"])
