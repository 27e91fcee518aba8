"""What English names are kinds of, as their definitions say, and their singulars."""

import re
from collections import defaultdict
from functools import cache
from itertools import chain

from mavscout.perception.nouns import definitions, is_known, names_a_thing, nouns_of_kind

BREADTH = 3
"""Definitions are read for this many times the common nouns."""
_QUANTIFIER = re.compile(r"^(\(.*?\) )?((an? |any |one )?(\w+ )?(piece|article|item|kind|type|any|one) of )?")
_CONTINUES = "of|for|with|that|which|in|on|to|from|by|as|where|having"
_GENUS = re.compile(rf"([a-z]+)(?:$|[;,]| \(| (?:made |worn |\w+ed |\w+ing )?(?:{_CONTINUES}|an?|the)\b)")
"""The last word of a definition's first noun phrase."""
_MANY_MEMBERS = 50
_MANY_KINDS = 20
_KINDS_PER_COMPOUND = 5
_MENTIONS = 3
"""A general name of two words, such as "musical instrument", is in this many definitions."""
_PLURALS = ("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe")


def singular(phrase: str) -> str:
    """With its last word in the singular, unless the plural is a name of its own, as "glasses" is."""
    *attributes, noun = phrase.split(" ")
    if is_known(phrase) or is_known(noun):
        return phrase
    forms = [noun.removesuffix(plural) + ending for plural, ending in _PLURALS if noun.endswith(plural)]
    return " ".join([*attributes, next(chain(filter(is_known, forms), filter(names_a_thing, forms)), noun)])


def direct_kinds(word: str) -> set[str]:
    """The names that are defined as a `word`."""
    return _direct_kinds().get(word, set())


def kinds_of_general(name: str) -> set[str]:
    """The kinds of a general name such as "furniture", and their kinds. A name such as "chair" has none.

    A general word defines many names and is part of few: there is an "easy chair", but no "easy furniture".
    """
    if len(members := nouns_of_kind(name)) >= _MANY_MEMBERS:
        return set(members)
    word = name.rpartition(" ")[2]
    direct = direct_kinds(word)
    if len(direct) < _MANY_KINDS:
        return set()
    compounds = sum(other.endswith(f" {word}") for other in definitions(BREADTH))
    mentions = sum(name in sense for kind in direct for sense in definitions(BREADTH)[kind])
    if compounds * _KINDS_PER_COMPOUND > len(direct) or mentions < _MENTIONS:
        return set()
    return direct.union(*map(direct_kinds, direct))


@cache
def _direct_kinds() -> dict[str, set[str]]:
    kinds = defaultdict(set)
    for name, senses in definitions(BREADTH).items():
        for sense in senses:
            if genus := _GENUS.search(_QUANTIFIER.sub("", sense)):
                kinds[genus[1]].add(name)
    return dict(kinds)
