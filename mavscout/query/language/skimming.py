"""Reads an English sentence by the things that it mentions, where the grammar cannot follow it word for word.

Each word gets a tag of one letter, and regular expressions over the tags pick out the noun phrases. Those are written
out plainly for the grammar, in the order in which they are wanted.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from mavscout.query.language.lexicon import load_lexicon
from mavscout.query.language.parser import normalised, parse_english
from mavscout.query.language.phrases import PREPOSITIONS
from mavscout.query.language.request import Request
from mavscout.query.language.scanner import Scanner

_ROLES = {
    "s": ("storey",),
    "E": ("after", "once"),
    "L": ("before",),
    "T": ("then",),
    "e": ("early",),
    "l": ("late",),
    "m": ("middle",),
    "|": ("stop", "comma", "but", "aside"),
    "N": ("prohibition",),
    "&": ("and", "or"),
    "h": ("how_many",),
    "d": ("determiner", "number", "largest", "smallest"),
    "v": ("auxiliary",),
    "x": ("subject", "speaker", "pronoun", "polite", "tail", "something", "unsupported", "what"),
    "p": PREPOSITIONS,
    "n": ("not",),
    "g": ("relative", "copula", "posture"),
    "r": ("particle",),
    "a": ("find", "go"),
    "f": ("linker",),
    "u": ("use_frame", "state"),
    "q": ("frame",),
}
"""By tag. Besides, `t` is a word that names a thing, and `o` any other. A capital letter opens a clause."""
_TAGS = {role: tag for tag, roles in _ROLES.items() for role in roles}
_CLAUSE = re.compile(r"[ELTN|]?[^ELTN|&]+|&[^ELTN|&]*")
_NAME = r"(?:d+s?[ot]*t|(?<![otdfrvx])s?[ot]{0,2}t(?![dr]))(?:fo?t)?"
"""Without a determiner, it may be a verb: "lead the way", "point out"."""
_CONDITION = rf"g*n?(?:p+f?{_NAME}|s)|g*nd*[ot]+"
_MENTION = re.compile(
    rf"(?P<name>{_NAME})(?:[gqavx]?(?P<held>{_NAME})[gvx]+p?$|[vxqa]*(?P<conditions>(?:{_CONDITION})+))?"
)
"""What is `held` is the lamp in "the table that the lamp is on"."""


class _Word(NamedTuple):
    text: str
    tag: str


class Mention(NamedTuple):
    text: str
    """A noun phrase with its conditions, as the grammar can read it."""
    words: frozenset[int]
    """The numbers of the words that it stands for."""
    link: str
    """What joins it to the mention before."""
    turn: int
    """-1 if it is wanted first, 1 if last, and else 0."""
    is_asked: bool
    """Whether its clause asks for it, or only lists it, and does not just tell of it."""


class Skimmed:
    def __init__(self, text: str, is_thing: Callable[[str], bool]) -> None:
        self._words = list(_tagged(normalised(text), is_thing))
        self._tags = "".join(word.tag for word in self._words)
        self.mentions = [mention for clause in _CLAUSE.finditer(self._tags) if (mention := self._mention(clause))]

    @property
    def has_order(self) -> bool:
        """Whether it says what comes first, other than by the order of its words."""
        return len(self.mentions) > 1 and bool(re.search("[ELel]", self._tags))

    @property
    def asks(self) -> bool:
        """Whether some clause asks for a thing, if only as "it"."""
        return bool(re.search("[ahT][^|]|h|e", self._tags)) or self.has_order

    def request(self, mentions: list[Mention]) -> Request:
        """For some of the mentions. The other words that say anything are named as not understood."""
        first, *rest = sorted(mentions, key=lambda mention: mention.turn)
        links = ["then" if self.has_order else mention.link for mention in rest]
        plain = " ".join([first.text, *(f"{link} {each.text}" for link, each in zip(links, rest, strict=True))])
        used = frozenset().union(*(mention.words for mention in mentions))
        return replace(parse_english(plain), ignored=self._unused(used), asks_how_many="h" in self._tags)

    def _mention(self, clause: re.Match[str]) -> Mention | None:
        tags = clause[0]
        if tags[0] == "N" or not (found := _MENTION.search(tags)):
            return None
        if tags[: found.start()].endswith("n"):  # "not the oven"
            return None
        name, held, conditions = (
            range(clause.start() + found.start(part), clause.start() + found.end(part))
            for part in ("name", "held", "conditions")
        )
        text = self._text(name) + (f" with {self._text(held)}" if held else f" {self._text(conditions)}")
        rest = tags[: found.start()] + tags[found.end() :]
        return Mention(
            text=text.strip(),
            words=frozenset([*name, *held, *conditions]),
            link=self._words[clause.start()].text if rest == "&" else "then",
            turn=-1 if re.search("[Ee]", rest) else int(bool(re.search("[Ll]", rest))),
            is_asked=bool(re.search("[ahTELelm]", rest)) or not re.search("[otgu]", rest),
        )

    def _text(self, numbers: range) -> str:
        return " ".join(self._words[number].text for number in numbers)

    def _unused(self, used: frozenset[int]) -> tuple[str, ...]:
        runs = groupby(range(len(self._words)), key=lambda number: number in used or self._tags[number] in "|T&ah")
        spans = [list(run) for is_used, run in runs if not is_used]
        said = [range(span[0], span[-1] + 1) for span in spans if any(self._tags[each] in "otsnuv" for each in span)]
        return tuple(map(self._text, said))


def _tagged(text: str, is_thing: Callable[[str], bool]) -> Iterator[_Word]:
    words = Scanner(text, load_lexicon("en"))
    last = ""
    while not words.is_done:
        start = words.position
        tag = _TAGS.get(words.take(*_TAGS), "")
        if not tag:
            words.take_word()
        word = text[start : words.position].strip()
        if tag == "q":  # one word, such as "for", does not ask by itself
            tag = "a" if " " in word or word.lower().startswith("wh") else "q"
        if not tag:
            word = word.removesuffix("'s") if is_thing(word.removesuffix("'s")) else word
            tag = "t" if is_thing(word) else "o"
        if last and is_thing(f"{last} {word}"):  # as in "trash can"
            tag = "t"
        last = word if tag in "ot" else ""
        yield _Word(word, tag)
