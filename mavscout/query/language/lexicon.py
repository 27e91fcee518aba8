"""A language's closed classes of words, read from its file in `words/`.

Under `[roles]`, a file lists each role's entries between commas. In an entry, `a(b|c|)` stands for ab, ac and a, and
`{role}` for each entry of that role. `words/en.toml` says what each role means.
"""

import re
import tomllib
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from mavscout.query.language.request import Storey

_MAX_NUMBER = 20
"""A larger number is more likely a size or a model than a count."""
_PUNCTUATION = {"comma": ",", "stop": "."}
_CHOICE = re.compile(r"\(([^()]*)\)|\{(\w+)\}")


@dataclass(frozen=True)
class Lexicon:
    letters: str
    """Those that it uses besides a to z."""
    caption: str
    adjective_first: bool
    has_articles: bool
    entries: Mapping[str, frozenset[str]]
    """By role."""
    roles: Mapping[str, set[str]]
    """By entry."""
    numbers: Mapping[str, int]
    storeys: Mapping[str, Storey]

    def can_spell(self, text: str) -> bool:
        return all(letter.isascii() or letter in self.letters for letter in text.lower() if letter.isalpha())


@cache
def load_lexicon(language: str) -> Lexicon:
    table = tomllib.loads((files(__package__) / "words" / f"{language}.toml").read_text(encoding="utf-8"))
    entries = {role: {mark} for role, mark in _PUNCTUATION.items()}
    for role, listing in table["roles"].items():
        entries[role] = set(_listed(listing, entries))
    numbers = _numbered(table["numbers"], "#")
    storeys: dict[str, Storey] = {}
    for ordinal, number in _numbered(table["ordinals"], table["digit_ordinal"]).items():
        for entry in _listed(table["nth_floor"], entries | {"ordinal": {ordinal}}):
            storeys[entry] = number - table["ground_floor_number"]
    named: dict[str, Storey] = {"up": "up", "down": "down", "ground": 0}
    storeys |= {entry: storey for role, storey in named.items() for entry in entries[role]}
    entries |= {"number": set(numbers), "storey": set(storeys)}

    roles = defaultdict(set)
    for role, group in entries.items():
        for entry in group:
            roles[entry].add(role)
    return Lexicon(
        letters=table["letters"],
        caption=table["caption"],
        adjective_first=table["adjective_first"],
        has_articles=table["has_articles"],
        entries={role: frozenset(group) for role, group in entries.items()},
        roles=_also_unaccented(roles),
        numbers=_also_unaccented(numbers),
        storeys=_also_unaccented(storeys),
    )


def _numbered(listings: list[str], in_digits: str) -> dict[str, int]:
    """`listings` are the words for 1, 2 and so on. In `in_digits`, # stands for the digits."""
    digits = [in_digits.replace("#", str(number)) for number in range(1, _MAX_NUMBER + 1)]
    numbered = [*enumerate(listings, 1), *enumerate(digits, 1)]
    return {entry: number for number, listing in numbered for entry in _listed(listing, {})}


def _listed(listing: str, entries: Mapping[str, set[str]]) -> Iterator[str]:
    for pattern in listing.split(","):
        yield from filter(None, _expanded(pattern, entries))


def _expanded(pattern: str, entries: Mapping[str, set[str]]) -> Iterator[str]:
    if not (choice := _CHOICE.search(pattern)):
        yield " ".join(pattern.split()).replace("' ", "'")
        return
    for option in entries[choice[2]] if choice[2] else choice[1].split("|"):
        yield from _expanded(pattern[: choice.start()] + option + pattern[choice.end() :], entries)


def _also_unaccented(by_entry: Mapping) -> dict:
    """People leave accents out. An entry that is spelled so anyway keeps its own meaning."""
    accented = (entry for entry in by_entry if not entry.isascii())
    bare = {re.sub("[\u0300-\u0305\u0308\u0327]", "", unicodedata.normalize("NFD", e)): e for e in accented}
    return {unicodedata.normalize("NFC", plain): by_entry[entry] for plain, entry in bare.items()} | dict(by_entry)
