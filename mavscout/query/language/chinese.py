"""Requests in Chinese, whose modifiers come before the noun and whose words have no spaces between them.

A function word of one character is also a part of many names, so it counts only beside another function word.
"""

import re
from dataclasses import replace
from functools import cache
from typing import cast

from mavscout.query.language.lexicon import load_lexicon
from mavscout.query.language.request import Kind, Relation, Request, Size, Target
from mavscout.query.language.steps import Clause, assemble

_HAN = re.compile("[\u4e00-\u9fff]")
_KANA_OR_HANGUL = re.compile("[\u3040-\u30ff\uac00-\ud7af]")
_LOCALISERS = "in", "on", "under", "above", "next_to", "between", "outside", "unsupported"
_PLACE = "{in}|{on}|{under}|{above}|{next_to}|{between}|{outside}|{unsupported}"
_SHORT_PLACE = "{short_in}|{short_on}|{short_under}|{short_next_to}"
_DE = "的"
"""Ends a modifier."""
_INSIDE = "里面"
_MAX_DEPTH = 8


def is_chinese(text: str) -> bool:
    return bool(_HAN.search(text)) and not _KANA_OR_HANGUL.search(text)


def parse_chinese(text: str) -> Request:
    text = re.sub(r"(?<![A-Za-z]) | (?![A-Za-z])", "", text)
    clauses: list[Clause] = []
    links: set[str] = set()
    for part in _pattern("({then}|{comma}|{stop})").split(text):
        if role := _role(part, "then", "comma", "stop"):
            links.add(role)
        elif part:
            clauses = _with_sentence(clauses, part, frozenset(links))
            links = set()
    return assemble(clauses)


def _with_sentence(clauses: list[Clause], text: str, links: frozenset[str]) -> list[Clause]:
    opening = _match("(?:{frame}|{find}|{go})*", text)
    body = _without("(?:{tail})+$", text[len(opening) :])
    if _match("{prohibition}|{aside}", body):
        return [*clauses, Clause(text, links=links, ignored=(text,))]
    if clauses and (denial := _match("{but}?{not}", body)):
        reader = _Reader()
        target = reader.denying(clauses[-1].target, body[len(denial) :])
        return [*clauses[:-1], replace(clauses[-1], target=target, ignored=(*clauses[-1].ignored, *reader.ignored))]
    if _has("{where_can}.", text):
        return [*clauses, Clause(text, Target(_without("(?:{particle})+$", text), True), links, is_asking=True)]
    if _match("{wish}.|{speaker}.+{changed}$", text) and not _has("{find}|{go}|{question}|{de}|{some}", text):
        return [*clauses, Clause(text, Target(text, is_purpose=True), links)]
    clause = Clause(
        text,
        links=links,
        is_asking=bool(opening) or _has("{question}", text),
        is_command=_has("{find}|{go}", opening),
        asks_what=_has("{what}", body),
        asks_how_many=_has("{how_many}", body),
    )
    for conjunction, part in _conjuncts(_noun_last(body)):
        reader = _Reader()
        target = reader.target(part)
        if conjunction:
            clause = replace(clause, links=frozenset({conjunction}), is_command=False)
        clauses = [*clauses, replace(clause, target=target, ignored=tuple(reader.ignored))]
    return clauses


def _noun_last(text: str) -> str:
    """Rewrites "at a place find X", "a place has X" and "X is at a place" as "the place's X"."""
    ending = f"(?:{_PLACE}|{_SHORT_PLACE}|{{storey}})"
    if found := _pattern("{at}?(.+?)(?:{find}|{has}{how_many}|{has_there})(.+)").fullmatch(text):
        place, noun = found.groups()
        is_marked = _has(f"{ending}$", place)
        if is_marked or not _has("{de}", place):
            return f"{place}{'' if is_marked else _INSIDE}{_DE}{noun}"
    if found := _pattern(f"(.+?)((?:{{not}}|{{un}})?{{at}}.*{ending})").fullmatch(text):
        return f"{found[2]}{_DE}{found[1]}"
    return _without("{has}?{how_many}", text)


def _conjuncts(text: str) -> list[tuple[str, str]]:
    """The things in a list, each with the role of the conjunction before it."""
    if _has("{between}", text) or _has("{to_do}", text):
        return [("", text)]
    first, *rest = _pattern("(?<=.)({and}|{or})(?=.)").split(text)
    return [("", first), *((_role(word, "and", "or"), part) for word, part in zip(rest[::2], rest[1::2], strict=True))]


class _Reader:
    """Peels a noun's modifiers off, the nearest to the noun first."""

    def __init__(self) -> None:
        self.ignored: list[str] = []
        self._depth = 0

    def target(self, text: str) -> Target:
        target = Target("")
        if found := _pattern("{at}?({storey}){short_in}?{de}?").search(text):
            target = replace(target, storey=load_lexicon("zh").storeys[found[1]])
            text = text[: found.start()] + text[found.end() :]
        target, text = _counted(target, text)
        if found := _pattern("{except}(.+?){apart}{de}?(.+)").fullmatch(text):
            other = self.target(found[2])
            return self.denying(replace(other, storey=target.storey, count=target.count), found[1])
        modifiers, noun = _split(text)
        target, noun = _counted(target, noun)
        return self._modified(_named(target, noun), modifiers)

    def denying(self, target: Target, text: str) -> Target:
        """With "red", "the one in the hall" or "a stool" ruled out."""
        text = _without("{determiner}$", text)
        modifiers, noun = _split(text)
        if modifiers and not noun:
            other = self._modified(Target(""), modifiers)
            if other.relations:
                return target.related(*(replace(one, negated=not one.negated) for one in other.relations))
        is_attribute = _has("{de}$", text)
        return target.excluding(text + target.phrase if is_attribute else text)

    def _modified(self, target: Target, text: str) -> Target:
        self._depth += 1
        while text := _without("{posture}?{de}?$", text):
            target, text = self._peeled(target, text)
        self._depth -= 1
        return target

    def _peeled(self, target: Target, text: str) -> tuple[Target, str]:
        """With the last modifier of `text`, and the text before that."""
        if self._depth < _MAX_DEPTH:
            if found := _pattern("(.*?)({largest}|{smallest})").fullmatch(text):
                return replace(target, size=cast(Size, _role(found[2], "largest", "smallest"))), found[1]
            if found := _pattern("(?:(.*?){from}(.+?)|(.*?))({nearest}|{farthest})").fullmatch(text):
                anchors = self._anchors(found[2] or "")
                kind = cast(Kind, _role(found[4], "nearest", "farthest"))
                return target.related(Relation(kind, anchors)), found[1] or found[3] or ""
            place = f"({_PLACE}|{_SHORT_PLACE})"
            found = _pattern(f"(.*?)({{un}}|{{not}})(?:{{at}}|(?<=是))(.+?){place}").fullmatch(text)
            found = found or _pattern(f"(?:(.*?){{at}})?()(.*?){place}").fullmatch(text)
            if found and (found[3] or _role(found[4], "next_to", "unsupported")):
                return self._placed(target, found), found[1] or ""
            if found := _pattern("(.*?)({un}?)({beside}|{with}|{without}|{at})(.+)").fullmatch(text):
                role = _role(found[3], "beside", "with", "without", "at")
                kinds: dict[str, Kind] = {"beside": "next_to", "at": "in"}
                negated = bool(found[2]) or role == "without"
                return target.related(Relation(kinds.get(role, "with"), self._anchors(found[4]), negated)), found[1]
            if found := _pattern("(.*?){not}(.+)").fullmatch(text):
                return target.excluding(found[2] + _DE + target.phrase), found[1]
            if not _has("{speaker}", text):
                return replace(target, phrase=text + _DE + target.phrase, genitive=(target.phrase, text)), ""
        self.ignored.append(text)
        return target, ""

    def _placed(self, target: Target, found: re.Match[str]) -> Target:
        role = _role(found[4], *_LOCALISERS, "short_in", "short_on", "short_under", "short_next_to")
        role = role.removeprefix("short_")
        anchor = _without("{de}$", found[3])
        if role == "unsupported":
            self.ignored.append(found[0][len(found[1] or "") :])
            return target
        if role == "on" and _pattern("{surface}").fullmatch(anchor) and not found[2]:
            return replace(target, phrase=anchor + found[4] + _DE + target.phrase)
        anchors = self._anchors(anchor)
        kind = "in" if role == "outside" else cast(Kind, role) if anchors else "nearest"
        return target.related(Relation(kind, anchors, bool(found[2]) != (role == "outside")))

    def _anchors(self, text: str) -> tuple[Target, ...]:
        if not text or _pattern("{speaker}").fullmatch(text):
            return ()
        return tuple(self.target(part) for _, part in _conjuncts(text))


def _split(text: str) -> tuple[str, str]:
    """The modifiers that the grammar knows, and the noun with its other attributes."""
    opener = "{beside}|{with}|{without}|{at}|{not}|{speaker}"
    modifier = (
        f".*(?:(?:{_PLACE}|{{largest}}|{{smallest}}|{{nearest}}|{{farthest}}){{posture}}?{{de}}?"
        f"|(?<=.)(?:{_SHORT_PLACE}){{posture}}?(?:{{de}}|$(?<=...))|(?<=..){{short_in}}(?=.))"
    )
    start = len(_match(modifier, text))
    if not _pattern("{to_do}").match(text, start):
        start += len(_match(f"{{un}}?(?:{opener}).+?{{de}}", text[start:]))
    return text[:start], text[start:]


def _counted(target: Target, text: str) -> tuple[Target, str]:
    """Without the determiners and the number at its start."""
    text = text[len(_match("(?:{determiner})*", text)) :]
    if found := _pattern("{determiner}?({number}){classifier}(.+)").fullmatch(text):
        return replace(target, count=load_lexicon("zh").numbers[found[1]]), found[2]
    return target, text


def _named(target: Target, noun: str) -> Target:
    if _pattern("{what}|{what}?{something}").fullmatch(noun):
        return target
    if _pattern("{to_do}.+|.+{de}(?:{something}|{light_noun})|(?:{something}|{light_noun}).+").fullmatch(noun):
        return replace(target, phrase=noun, is_purpose=True)
    owned = _pattern("(.+){de}(.+)").fullmatch(noun)
    return replace(target, phrase=noun, genitive=(owned[2], owned[1]) if owned else None)


def _role(text: str, *roles: str) -> str:
    return next((role for role in roles if text in load_lexicon("zh").entries[role]), "")


def _has(template: str, text: str) -> bool:
    return bool(_pattern(template).search(text))


def _without(template: str, text: str) -> str:
    return _pattern(template).sub("", text, count=1)


def _match(template: str, text: str) -> str:
    """The start of `text` that fits."""
    found = _pattern(template).match(text)
    return found[0] if found else ""


@cache
def _pattern(template: str) -> re.Pattern[str]:
    """A regular expression in which `{role}` stands for any entry of that role, the longest first."""

    def alternatives(reference: re.Match[str]) -> str:
        entries = sorted(load_lexicon("zh").entries[reference[1]], key=lambda entry: (-len(entry), entry))
        return f"(?:{'|'.join(map(re.escape, entries))})"

    return re.compile(re.sub(r"\{([a-z_]+)\}", alternatives, template))
