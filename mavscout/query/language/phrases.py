"""Noun phrases in languages whose modifiers follow the noun: "the chair | in the kitchen | that is not red"."""

from dataclasses import replace
from typing import Literal, cast, get_args

from mavscout.query.language.lexicon import Lexicon
from mavscout.query.language.request import Kind, Relation, Size, Target
from mavscout.query.language.scanner import Scanner

_OPPOSITES: dict[str, Kind] = {"without": "with", "outside": "in", "far": "next_to"}
PREPOSITIONS = *get_args(Kind), *_OPPOSITES
LINKS = "stop", "comma", "then", "after", "before", "and", "or", "but"
_EXTREMES = "nearest", "farthest"
_MODIFIERS = "storey", "surface", "resumptive", "unsupported", "except", *get_args(Size), *PREPOSITIONS
_GLUE = "comma", "and", "but", "relative", "copula", "posture", "not"
_FILLERS = "polite", "tail", "copula"
_CLAUSE_ENDS = "stop", "comma", "then", "but", "aside"
_USE_LINKS = {
    "": ("use_link", "relative"),
    "light_noun": ("use_link", "relative", "for"),
    "something": ("use_link", "relative", "for", "to"),
}
_MAX_DEPTH = 8


class PhraseReader:
    def __init__(self, scanner: Scanner, lexicon: Lexicon) -> None:
        self.ignored: list[str] = []
        self._words = scanner
        self._lexicon = lexicon
        self._depth = 0

    def target(self) -> Target:
        """A noun phrase with all of its modifiers."""
        return self.modified(self._noun())

    def use(self, start: int) -> Target:
        """The rest of a use that began at `start`. A preposition is part of it unless it leads to a definite place."""
        words = self._words
        first = words.position
        while not self._at_end(*_CLAUSE_ENDS, "storey", *_EXTREMES) and not self._at_next_request():
            if words.position > first and self._at_definite_place():
                break
            words.take_word()
        return Target(words.since(start), is_purpose=True)

    def rest_of_clause(self, start: int) -> str:
        while not self._at_end(*_CLAUSE_ENDS) and not self._at_next_request():
            self._words.take_word()
        self._words.skip("copula")
        return self._words.since(start)

    def fronted(self, target: Target) -> Target:
        """With the places that come before the noun: "in the kitchen, a chair"."""
        words = self._words
        while role := words.peek("storey", "in", "on", "under", "next_to"):
            words.take(role)
            if role == "storey":
                target = replace(target, storey=self._lexicon.storeys[words.taken])
                continue
            words.skip("linker", "determiner")
            start = words.position
            while not self._at_boundary() and not words.peek("determiner", "number", "frame", "find", "something"):
                words.take_word()
                if not self._lexicon.has_articles:
                    break  # without articles, nothing marks where the place ends
            if place := words.since(start):
                target = target.related(Relation(cast(Kind, role), (Target(place),)))
        return target

    def modified(self, target: Target, within: str = "") -> Target:
        """With the modifiers that follow. For an anchor, `within` is its preposition."""
        words = self._words
        while True:
            start = words.position
            glue = self._glue()
            role = words.peek(*_MODIFIERS)
            if role == "in" and words.peek("in", "tail") == "tail" and self._at_end(*LINKS):
                words.take("tail")  # "in the house" is no condition
                return target
            if within and not _belongs_to_anchor(within, role, glue):
                changed = None
            elif role:
                changed = self._with_modifier(target, role, "not" in glue, start)
            else:
                changed = self._with_predicate(target, glue, start)
            if changed is None:
                words.position = start
                return target
            target = changed

    def _noun(self) -> Target:
        """The phrase, with the closed-class words that come before it."""
        words = self._words
        target = Target("")
        denied = ""
        while role := words.peek("determiner", "number", "storey", "not", *get_args(Size), *_EXTREMES):
            if role == "not" and not self._lexicon.adjective_first:
                break
            words.take(role)
            if role == "number":
                target = replace(target, count=self._lexicon.numbers[words.taken])
            elif role == "not":
                words.skip("determiner")
                denied = self._word()
            elif role != "determiner":
                target = self._with_superlative_or_storey(target, role)
        extreme = next((relation for relation in target.relations if relation.kind in _EXTREMES), None)
        if extreme and not self._lexicon.has_articles and words.take("toward"):
            target = replace(target, relations=(replace(extreme, anchors=(Target(self._word()),)),))
        target = self._with_phrase(target, ("toward",) if extreme else ())
        if extreme and words.take("toward"):
            target = replace(target, relations=(replace(extreme, anchors=self._anchors(extreme.kind)),))
        return target.excluding(self._qualified(target.phrase, denied)) if denied else target

    def _with_phrase(self, target: Target, ends: tuple[str, ...]) -> Target:
        """With the words up to the next modifier, or up to one of the roles in `ends`."""
        words = self._words
        start = words.position
        head = words.take("something", "light_noun")
        named_from = words.position if head == "something" else start
        owned = ""
        owner_from = 0
        while True:
            if words.position > start and self._take_use_link(head):
                return replace(target, phrase=self.use(start).phrase, is_purpose=True)
            if words.peek(*_MODIFIERS) == "surface":
                words.take("surface")
                continue
            if words.peek(*ends) or (self._at_boundary() and not self._joins_attributes(start)):
                break
            if not owned and words.peek("genitive"):
                owned = words.since(start)
                owner_from = words.after("genitive").position
            if not words.take("genitive", "linker"):
                words.take_word()
        if words.position == named_from:
            return target
        owner = words.since(owner_from)
        return replace(target, phrase=words.since(start), genitive=(owned, owner) if owned and owner else None)

    def _take_use_link(self, head: str) -> bool:
        """Whether a use follows: "to sit on", "that keeps food cold". The less the `head` says, the more words can."""
        words = self._words
        roles = _USE_LINKS[head]
        role = words.peek(*roles)
        ahead = words.after(*roles)
        if not role or ahead.is_done or ahead.peek(*LINKS):
            return False
        if role == "relative" and (self._opens_relative_clause() or (words.peek("comma") and not head)):
            return False
        if words.peek("toward") and ahead.peek("determiner"):
            return False  # as in "the door to the garden"
        return bool(words.take(role))

    def _word(self) -> str:
        start = self._words.position
        self._words.take_word()
        return self._words.since(start)

    def _joins_attributes(self, start: int) -> bool:
        """Whether a conjunction here is that of "black and white cat", where one side is a lone word."""
        if not self._words.peek("and", "or") or self._words.peek("and", "or", "then") == "then":
            return False
        ahead = PhraseReader(self._words.after("and", "or"), self._lexicon)
        begin = ahead._words.position
        if ahead._words.peek("determiner", "number", "something", "frame", "find", "go", "verb"):
            return False
        while not ahead._at_boundary():
            ahead._words.take_word()
        left = self._words.since(start).split()
        right = ahead._words.since(begin).split()
        if self._lexicon.adjective_first:
            return len(left) == 1 and len(right) > 1 and not left[0].endswith("s")
        return len(left) == 2 and len(right) == 1

    def _glue(self) -> set[str]:
        """Takes the words between a noun and its next modifier: ", which is not"."""
        words = self._words
        glue = set()
        while role := words.peek(*_MODIFIERS, "then", *_GLUE):
            if role not in _GLUE:
                break
            if role == "relative" and words.peek("comma") and not self._opens_relative_clause():
                role = "comma"
            glue.add(words.take(role))
        return glue

    def _opens_relative_clause(self) -> bool:
        """Whether a relative pronoun leads to a place, an attribute or a remark, and not to a use or a listed thing."""
        ahead = self._words.after("relative")
        return bool(ahead.peek(*_GLUE, *_MODIFIERS, "subject")) or self._ends_in_copula(ahead)

    def _ends_in_copula(self, words: Scanner) -> bool:
        ahead = words.copy()
        while not ahead.is_done and not ahead.peek(*LINKS):
            if ahead.take("copula"):
                return True
            ahead.take_word()
        return False

    def _with_modifier(self, target: Target, role: str, negated: bool, start: int) -> Target:
        words = self._words
        words.take(role)
        if role == "resumptive":
            return target
        if role == "except":
            excepted = self.modified(Target(""), "except") if words.peek(*_MODIFIERS) else None
            return self._with_exclusions(target, True) if excepted is None else _unlike(target, excepted)
        if role == "surface":
            phrase = f"{target.phrase} {words.taken}".strip()
            return target.excluding(phrase) if negated else replace(target, phrase=phrase)
        if role == "storey" and negated and (other := _other_storey(self._lexicon.storeys[words.taken])):
            return replace(target, storey=other)
        if role not in PREPOSITIONS and role != "unsupported" and not negated:
            target = self._with_superlative_or_storey(target, role)
            if role == "storey" or self._at_end(*LINKS) or not words.take("genitive"):
                return target
            role = "in"  # as in "la mesa más grande del salón"
        anchors = self._anchors(role) if role in (*PREPOSITIONS, "unsupported") else ()
        if role == "next_to" and not anchors and not negated:
            return target.related(Relation("nearest"))
        if role not in PREPOSITIONS or not (anchors or role in _EXTREMES):
            self.ignored.append(words.since(start))
            return target
        kind = _OPPOSITES.get(role, cast(Kind, role))
        return target.related(Relation(kind, anchors, negated != (role in _OPPOSITES)))

    def _with_superlative_or_storey(self, target: Target, role: str) -> Target:
        if role == "storey":
            return replace(target, storey=self._lexicon.storeys[self._words.taken])
        if role in _EXTREMES:
            return target.related(Relation(cast(Kind, role)))
        return replace(target, size=cast(Size, role))

    def _with_predicate(self, target: Target, glue: set[str], start: int) -> Target | None:
        """With what follows "not", "that is" or "that I", or None if the noun phrase ends here."""
        words = self._words
        if self._at_end(*LINKS):
            return target if glue and glue <= {"copula", "posture"} else None
        if "not" in glue:
            return self._with_exclusions(target, False)
        is_listed = bool(glue & {"comma", "and", "but"}) and "relative" not in glue
        if is_listed:
            return None
        if words.peek("subject", "aside") or "posture" in glue:
            words.take("aside")
            self.ignored.append(self.rest_of_clause(start))
            return target
        if glue and target.phrase and (attribute := self._noun().phrase):
            return replace(target, phrase=self._qualified(target.phrase, attribute))
        return None

    def _with_exclusions(self, target: Target, are_kinds: bool) -> Target:
        """With "red or blue", "the red one", "the one in the hall" or "a stool" ruled out."""
        words = self._words
        while True:
            is_kind = bool(words.peek("determiner")) or are_kinds
            start = words.position
            other = self._noun()
            attribute = self.without_pronoun(other.phrase)
            if attribute == "" or (is_kind and words.peek(*_MODIFIERS)):
                target = _unlike(target, self.modified(other, "except"))
            elif attribute is None and is_kind:
                target = target.excluding(other.phrase)
            else:
                target = target.excluding(self._qualified(target.phrase, attribute or other.phrase))
            if other.size or words.position == start:
                self.ignored.append(words.since(start))
            if not words.take("or", "nor"):
                return target

    def without_pronoun(self, phrase: str) -> str | None:
        """The "red" of "red one". None if the phrase has a noun of its own."""
        attribute, _, last = phrase.rpartition(" ")
        return attribute if not phrase or last.lower() in self._lexicon.entries["pronoun"] else None

    def _anchors(self, role: str) -> tuple[Target, ...]:
        words = self._words
        anchors: list[Target] = []
        self._depth += 1
        while True:
            words.skip("linker")
            if words.take("speaker") or self._at_end(*LINKS) or (role in _EXTREMES and self._at_boundary()):
                break
            anchor = self._noun()
            if self._depth < _MAX_DEPTH:
                anchor = self.modified(anchor, role)
            anchors += [anchor] if anchor.phrase else []
            lists_parts = role == "with" and not words.after("and").peek("definite", "find", "go", "verb", "frame")
            if lists_parts and words.peek("and", "then") == "and":
                words.take("and")
            elif not words.take("and" if role == "between" and len(anchors) == 1 else "or"):
                break
            words.take(role)
        self._depth -= 1
        return tuple(anchors)

    def _qualified(self, phrase: str, attribute: str) -> str:
        is_before = self._lexicon.adjective_first and not self._lexicon.roles.get(attribute.partition(" ")[0])
        return (f"{attribute} {phrase}" if is_before else f"{phrase} {attribute}").strip()

    def _at_boundary(self) -> bool:
        """Whether the noun ends here. A last word that looks like a preposition is part of it: "slip on"."""
        words = self._words
        role = words.peek(*_MODIFIERS)
        if role in PREPOSITIONS and role not in (*_EXTREMES, "next_to") and words.after(role).is_done:
            return False
        if role or (words.peek("posture") and words.after("posture").peek(*_MODIFIERS)):
            return True
        if words.peek("relative", "not", "nor", "copula", "subject"):
            return True
        return self._at_end(*LINKS, "aside")

    def _at_end(self, *ends: str) -> bool:
        """Whether only fillers, such as "please", come before one of `ends`."""
        ahead = self._words.copy()
        while not ahead.is_done and not ahead.peek(*ends):
            if not ahead.take(*_FILLERS):
                return False
        return True

    def _at_next_request(self) -> bool:
        ahead = self._words.after("and", "or")
        return ahead.position > self._words.position and bool(ahead.peek("determiner", "something", "find", "go"))

    def _at_definite_place(self) -> bool:
        words = self._words
        role = words.peek(*_MODIFIERS)
        ahead = words.after(*_MODIFIERS)
        if role in ("next_to", "unsupported", "except"):
            return True
        if role in ("in", "on") and not self._lexicon.has_articles:
            return not ahead.is_done
        return role in ("in", "on", "under") and bool(ahead.peek("definite") or words.peek("contraction"))


def _belongs_to_anchor(within: str, role: str, glue: set[str]) -> bool:
    """In "a lamp on the table by the sofa" it is the table that is by the sofa, but a room is by nothing."""
    if glue & {"comma", "and", "but"} or ("not" in glue and "relative" not in glue):
        return False
    if within == "except":
        return bool(role)
    if "relative" in glue:
        return within != "in" and role != "storey"
    if within == "in":
        return role in ("with", "without", *get_args(Size))
    return within not in ("with", "without", "between") and role not in ("storey", "except", "")


def _unlike(target: Target, other: Target) -> Target:
    """With the places of `other` ruled out."""
    target = target.related(*(replace(relation, negated=not relation.negated) for relation in other.relations))
    return target if other.storey is None else replace(target, storey=_other_storey(other.storey))


def _other_storey(storey: str | int) -> Literal["up", "down"] | None:
    return "down" if storey == "up" else "up" if storey in ("down", 0) else None
