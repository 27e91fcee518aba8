"""Reads a text from left to right, by the roles of its words."""

import re

from mavscout.query.language.lexicon import Lexicon

_WORD_END = re.compile(r"(?<=')|(?<=\S)(?= |$)")
_LONGEST_ENTRY = 48


class Scanner:
    """`text` has single spaces between its words and around its punctuation."""

    def __init__(self, text: str, lexicon: Lexicon) -> None:
        self.text = text
        self.position = 0
        self.taken = ""
        """The entry that was last taken, in lower case."""
        self._lexicon = lexicon
        self._known: dict[int, int] = {}
        self._entries: dict[int, list[str]] = {}

    @property
    def is_done(self) -> bool:
        return self.position >= len(self.text)

    @property
    def recognised(self) -> int:
        """How many characters were taken as closed-class words."""
        return sum(length for start, length in self._known.items() if start < self.position)

    def peek(self, *roles: str) -> str:
        """The role of the longest entry here that has one of `roles`, or "". Among equals, the first."""
        return self._longest(roles)[0]

    def take(self, *roles: str) -> str:
        """As `peek`, and moves past the entry."""
        role, entry = self._longest(roles)
        if role:
            self.taken = entry
            self._known[self.position] = sum(map(str.isalnum, entry))
            self._advance(len(entry))
        return role

    def skip(self, *roles: str) -> set[str]:
        """Takes entries for as long as there are any, and returns their roles."""
        return set(iter(lambda: self.take(*roles), ""))

    def after(self, *roles: str) -> Scanner:
        """A copy that has moved past one entry, to look ahead with."""
        ahead = self.copy()
        ahead.take(*roles)
        return ahead

    def copy(self) -> Scanner:
        twin = Scanner(self.text, self._lexicon)
        twin.position = self.position
        twin._entries = self._entries
        return twin

    def take_word(self) -> None:
        self._advance(len(self.text[self.position :].partition(" ")[0]))

    def since(self, start: int) -> str:
        return self.text[start : self.position].strip(" ,.").replace(" ,", ",")

    def _advance(self, length: int) -> None:
        self.position += length
        self.position += self.text.startswith(" ", self.position)

    def _longest(self, roles: tuple[str, ...]) -> tuple[str, str]:
        for entry in self._entries_here():
            for role in roles:
                if role in self._lexicon.roles[entry]:
                    return role, entry
        return "", ""

    def _entries_here(self) -> list[str]:
        """The longest first."""
        if self.position not in self._entries:
            rest = self.text[self.position : self.position + _LONGEST_ENTRY + 1].lower()
            starts = [rest[: end.start()] for end in _WORD_END.finditer(rest)]
            self._entries[self.position] = [start for start in reversed(starts) if start in self._lexicon.roles]
        return self._entries[self.position]
