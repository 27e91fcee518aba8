"""A second opinion on the grammar's reading of an English sentence. No grammar knows every way of asking.

A sound reading names things, so words that name none are set aside as not understood. If no target is left, the
language model says what is wanted: a thing that the sentence mentions, or else whatever serves it as a need.
"""

import re
from dataclasses import replace
from itertools import groupby, pairwise, product

from mavscout.perception.nouns import is_known
from mavscout.perception.vocabulary import PLACES
from mavscout.query.language.grounding import Grounder
from mavscout.query.language.lexicon import load_lexicon
from mavscout.query.language.request import Request, Target
from mavscout.query.language.taxonomy import singular

_LEAST_WORDS = 4
"""A shorter text is a name, however odd."""
_OF_A_CLAUSE = {"subject", "copula", "relative"}
_MOST_WORDS = 2
"""Of a name in the dictionary."""


def reviewed(request: Request, text: str, grounder: Grounder) -> Request:
    words = _words(text)
    if request.caption or not "".join(words).isascii() or len(words) < _LEAST_WORDS or not request.steps:
        return request
    review = _Review(grounder)
    targets = [target for step in request.steps for target in step]
    if any(map(review.is_sound, targets)):
        steps = tuple(filter(None, (tuple(filter(None, map(review.kept, step))) for step in request.steps)))
        return replace(request, steps=steps, ignored=review.beside(request.ignored))
    name = grounder.wanted(text, [part for thing in _things_in(words) for part in _parts(thing)])
    if name is None:
        return replace(request, steps=((Target(text, is_purpose=True),),), ignored=())
    holder = next((target for target in targets if name in " ".join(_words(target.phrase))), None)
    target = review.narrowed(holder or Target(text), name)
    return replace(request, steps=((target,),), ignored=review.beside(request.ignored if holder else ()))


class _Review:
    """It keeps what it has set aside."""

    def __init__(self, grounder: Grounder) -> None:
        self._grounder = grounder
        self._ignored: list[str] = []

    def beside(self, ignored: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(filter(None, dict.fromkeys([*ignored, *self._ignored])))

    def is_sound(self, target: Target) -> bool:
        """A name has no word of a clause, no second noun phrase but after a preposition, and ends in a thing."""
        if target.is_purpose or not target.phrase:
            return target.is_purpose or target.count is None
        roles = [load_lexicon("en").roles.get(word, set()) for word in target.phrase.lower().split()]
        runs_on = any("determiner" in own and not before for before, own in pairwise(roles))
        is_clause = any(own & _OF_A_CLAUSE for own in roles)
        return not runs_on and not is_clause and self._grounder.names_something(target.phrase)

    def kept(self, target: Target) -> Target | None:
        if self.is_sound(target):
            return self._with_sound_anchors(target)
        if len(things := _things_in(_words(target.phrase))) == 1:
            return self.narrowed(target, things[0])
        self._ignored.append(target.phrase)
        return None

    def narrowed(self, target: Target, name: str) -> Target:
        """To a name within its phrase."""
        before, _, after = " ".join(_words(target.phrase)).partition(name)
        self._ignored += [before.strip(), after.strip()]
        return self._with_sound_anchors(replace(target, phrase=name))

    def _with_sound_anchors(self, target: Target) -> Target:
        sound = tuple(relation for relation in target.relations if all(map(self.is_sound, relation.anchors)))
        self._ignored += [each.describe().replace('"', "") for each in target.relations if each not in sound]
        return replace(target, relations=sound)


def _words(text: str) -> list[str]:
    return re.findall(r"[\w'-]+", text.lower())


def _parts(name: str) -> list[str]:
    """Each word and each pair of words."""
    return name.split() + [" ".join(pair) for pair in pairwise(name.split())]


def _things_in(words: list[str]) -> list[str]:
    """The names of things and rooms among them. Names that adjoin are one: "teddy bear"."""
    is_named = [False] * len(words)
    for start, length in product(range(len(words)), range(1, _MOST_WORDS + 1)):
        name = singular(" ".join(span := words[start : start + length]))
        if is_known(name) or name in PLACES:
            is_named[start : start + length] = [True] * len(span)
    runs = groupby(zip(words, is_named, strict=True), key=lambda pair: pair[1])
    return [" ".join(word for word, _ in run) for named, run in runs if named]
